#include "choose/last_two.h"

#include <string.h>

bool last_two_find(struct arena *arena, const struct standing *standing,
                   struct used_revision two[2], struct error *error)
{
    two[0] = two[1] = (struct used_revision){0};
    for (size_t k = 0; k < standing->target->revision_count; k++) {
        struct used_revision each = {.revision = &standing->revisions[k]};
        if (standing->version && each.revision->state == REVISION_FOREIGN)
            continue;
        if (!store_read_use(arena, standing->shipping->store, each.revision->stored->id, &each.use,
                            error))
            return false;
        for (int at = 1; at >= 0 && each.use.latest_at; at--)
            if (!two[at].revision || strcmp(each.use.latest_at, two[at].use.latest_at) > 0) {
                struct used_revision displaced = two[at];
                two[at] = each;
                each = displaced;
            }
    }
    return true;
}
