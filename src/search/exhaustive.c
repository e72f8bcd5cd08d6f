/* Every configuration, in written order. */
#include <stdlib.h>
#include <string.h>

#include "search/searcher.h"

struct exhaustive {
    const struct space *space;
    enum walk walk;
    bool started;
    uint32_t config[];
};

static void *exhaustive_open(const struct search_context *context, struct error *error)
{
    (void)error;
    size_t size = space_axis_count(context->space) * sizeof(uint32_t);
    struct exhaustive *self = xcalloc(1, sizeof *self + size);
    self->space = context->space;
    self->walk = space_walk_first(self->space, self->config);
    return self;
}

static enum proposal exhaustive_propose(void *state, uint32_t *config, struct error *error)
{
    struct exhaustive *self = state;
    if (self->started && self->walk == WALK_FOUND)
        self->walk = space_walk_next(self->space, self->config);
    self->started = true;
    if (self->walk == WALK_ENDED)
        return PROPOSAL_DONE;
    if (self->walk == WALK_LOST) {
        error_format(error, ERROR_INPUT,
                     "valid configurations lie too far apart to be searched in order; "
                     "use another searcher than 'exhaustive'");
        return PROPOSAL_ERROR;
    }
    memcpy(config, self->config, space_axis_count(self->space) * sizeof *config);
    return PROPOSAL_MADE;
}

const struct searcher exhaustive_searcher = {
    .open = exhaustive_open,
    .close = free,
    .propose = exhaustive_propose,
};
