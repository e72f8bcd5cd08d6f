#include "api/online/offer.h"

#include <stdlib.h>

static bool await_binary(struct pipeline *pipeline, const struct binary *binary,
                         struct error *error)
{
    struct compile_pool *pool = &pipeline->pool;
    struct link **links = xcalloc(pool->width, sizeof *links);
    bool ok = true;
    while (ok && !binary->done) {
        compile_pool_pause(pool, false);
        ok = (!*pipeline->station.observer->stop ||
              error_set(error, ERROR_MACHINE, "it was stopped")) &&
             compile_pool_advance(pool, error);
        if (ok && !binary->done)
            link_poll(links, compile_pool_links(pool, links), 0.1);
    }
    free(links);
    return ok && (binary->status == STATUS_OK ||
                  error_set(error, ERROR_REFUSED, "it has passed, but no longer compiles: %s",
                            strbuf_text(&binary->output)));
}

static bool collect_binaries(struct pipeline *pipeline, const struct plan *plan,
                             struct offer *offer, struct error *error)
{
    size_t count = offer->recipe.tuned_build_count;
    struct binary **binaries = arena_alloc(&offer->arena, count, sizeof *binaries);
    offer->binaries = arena_alloc(&offer->arena, count, sizeof *offer->binaries);
    for (size_t k = 0; k < count; k++)
        binaries[k] =
            compile_pool_request(&pipeline->pool, &plan->device, &offer->recipe.builds.items[k]);
    bool ok = true;
    for (size_t k = 0; k < count; k++) {
        const struct strbuf *output = &binaries[k]->output;
        if ((ok = ok && await_binary(pipeline, binaries[k], error)))
            offer->binaries[k] = (struct blob){
                arena_copy(&offer->arena, output->data, output->length), output->length};
        compile_pool_let_go(&pipeline->pool, binaries[k]);
    }
    return ok;
}

struct offer *offer_create(struct pipeline *pipeline, const struct plan *plan,
                           struct config *config, struct error *error)
{
    struct arena arena = {0};
    struct offer *offer = arena_alloc(&arena, 1, sizeof *offer);
    *offer = (struct offer){.arena = arena, .config = config_keep(config)};
    if (recipe_create(&offer->arena, plan, config, &offer->recipe, error) &&
        collect_binaries(pipeline, plan, offer, error))
        return offer;
    offer_free(offer);
    return NULL;
}

void offer_free(struct offer *offer)
{
    if (!offer)
        return;
    config_release(offer->config);
    struct arena arena = offer->arena;
    arena_release(&arena);
}
