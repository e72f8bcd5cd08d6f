/* Every configuration, in written order. */
#include "search/searcher.h"

enum proposal exhaustive_propose(struct search *search, uint32_t *point, struct error *error)
{
    if (!search->cursor) {
        search->cursor = arena_alloc(&search->arena, 1, space_point_size(search->space));
        search->walk = space_walk_first(search->space, search->cursor);
    } else if (search->walk == WALK_FOUND) {
        search->walk = space_walk_next(search->space, search->cursor);
    }
    if (search->walk == WALK_ENDED)
        return PROPOSAL_DONE;
    if (search->walk == WALK_LOST)
        return proposal_error(error,
                              "valid configurations lie too far apart to be searched in order; "
                              "use another searcher than 'exhaustive'");
    space_copy_point(search->space, point, search->cursor);
    return PROPOSAL_MADE;
}

const struct searcher exhaustive_searcher = {.name = "exhaustive", .propose = exhaustive_propose};
