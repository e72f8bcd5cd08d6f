/* Every configuration, in written order. */
#include "search/searcher.h"

struct exhaustive {
    const struct space *space;
    enum walk walk;
    bool started;
    uint32_t point[];
};

static void *exhaustive_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct exhaustive *self =
        arena_alloc(context->arena, 1, sizeof *self + space_point_size(context->space));
    self->space = context->space;
    self->walk = space_walk_first(self->space, self->point);
    return self;
}

static enum proposal exhaustive_propose(void *state, uint32_t *point, struct error *error)
{
    struct exhaustive *self = state;
    if (self->started && self->walk == WALK_FOUND)
        self->walk = space_walk_next(self->space, self->point);
    self->started = true;
    if (self->walk == WALK_ENDED)
        return PROPOSAL_DONE;
    if (self->walk == WALK_LOST) {
        error_format(error, ERROR_INPUT,
                     "valid configurations lie too far apart to be searched in order; "
                     "use another searcher than 'exhaustive'");
        return PROPOSAL_ERROR;
    }
    space_copy_point(self->space, point, self->point);
    return PROPOSAL_MADE;
}

const struct searcher exhaustive_searcher = {
    .open = exhaustive_open,
    .propose = exhaustive_propose,
};
