/* Distinct names in the order of adding, such as the columns of a table. A zeroed list is empty. */
#pragma once

#include "base/data/config.h"

struct name_list {
    const char **items;
    size_t count;
};

/* Copies the name into `arena`, unless the list has it already. Says whether it is new. */
bool name_list_add(struct arena *arena, struct name_list *list, const char *name);

/* Each adds the name of every value. `values` may be NULL. */
void name_list_add_all(struct arena *arena, struct name_list *list, const struct config *values);
void name_list_add_keys(struct arena *arena, struct name_list *list, json_t *values);
