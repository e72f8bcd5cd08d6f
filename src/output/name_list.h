/* Distinct names in the order of adding, such as the columns of a table. A zeroed list is empty. */
#pragma once

#include "base/data/config.h"

struct name_list {
    const char **items;
    size_t count;
};

/* The name's index, or `list->count` if it is not there. */
size_t name_list_find(const struct name_list *list, const char *name);

/* Copies the name into `arena`, unless the list has it already. Says whether it is new. */
bool name_list_add(struct arena *arena, struct name_list *list, const char *name);

/* Adds the name of each value. `values` may be NULL. */
void name_list_add_all(struct arena *arena, struct name_list *list, const struct config *values);
