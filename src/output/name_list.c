#include "output/name_list.h"

#include <string.h>

size_t name_list_find(const struct name_list *list, const char *name)
{
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index], name) != 0)
        index++;
    return index;
}

bool name_list_add(struct arena *arena, struct name_list *list, const char *name)
{
    bool is_new = name_list_find(list, name) == list->count;
    if (is_new)
        ARENA_PUSH(arena, list->items, list->count, arena_strdup(arena, name));
    return is_new;
}

/* Most rows have the same names in the same order, which spares the search. */
void name_list_add_all(struct arena *arena, struct name_list *list, const struct config *values)
{
    for (size_t k = 0; values && k < values->count; k++)
        if (k >= list->count || strcmp(list->items[k], values->items[k].name) != 0)
            name_list_add(arena, list, values->items[k].name);
}
