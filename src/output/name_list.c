#include "output/name_list.h"

#include <string.h>

bool name_list_add(struct arena *arena, struct name_list *list, const char *name)
{
    for (size_t k = 0; k < list->count; k++)
        if (strcmp(list->items[k], name) == 0)
            return false;
    ARENA_PUSH(arena, list->items, list->count, arena_strdup(arena, name));
    return true;
}

/* Most rows have the same names in the same order, which spares the search. */
void name_list_add_all(struct arena *arena, struct name_list *list, const struct config *values)
{
    for (size_t k = 0; values && k < values->count; k++)
        if (k >= list->count || strcmp(list->items[k], values->items[k].name) != 0)
            name_list_add(arena, list, values->items[k].name);
}

void name_list_add_keys(struct arena *arena, struct name_list *list, json_t *values)
{
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        name_list_add(arena, list, json_object_iter_key(at));
}
