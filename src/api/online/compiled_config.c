#include "api/online/compiled_config.h"

#include <stdlib.h>

static bool await_binary(struct local_executor *local, const struct binary *binary,
                         struct error *error)
{
    struct compile_pool *pool = &local->pool;
    struct link **links = xcalloc(pool->width, sizeof *links);
    bool ok = true;
    while (ok && !binary->done) {
        compile_pool_pause(pool, false);
        ok = (!*local->supervisor.observer->stop ||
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

static bool collect_binaries(struct local_executor *local, const struct plan *plan,
                             struct compiled_config *compiled, struct error *error)
{
    size_t count = compiled->recipe.tuned_build_count;
    struct binary **binaries = arena_alloc(&compiled->arena, count, sizeof *binaries);
    compiled->binaries = arena_alloc(&compiled->arena, count, sizeof *compiled->binaries);
    for (size_t k = 0; k < count; k++)
        binaries[k] = compile_pool_request(&local->pool, plan, &compiled->recipe.builds.items[k]);
    bool ok = true;
    for (size_t k = 0; k < count; k++) {
        const struct strbuf *output = &binaries[k]->output;
        if ((ok = ok && await_binary(local, binaries[k], error)))
            compiled->binaries[k] = (struct blob){
                arena_copy(&compiled->arena, output->data, output->length), output->length};
        compile_pool_let_go(&local->pool, binaries[k]);
    }
    return ok;
}

struct compiled_config *compiled_config_create(struct local_executor *local,
                                               const struct plan *plan, struct config *config,
                                               struct error *error)
{
    struct arena arena = {0};
    struct compiled_config *compiled = arena_alloc(&arena, 1, sizeof *compiled);
    *compiled = (struct compiled_config){.arena = arena, .config = config_keep(config)};
    if (recipe_create(&compiled->arena, plan, config, &compiled->recipe, error) &&
        collect_binaries(local, plan, compiled, error))
        return compiled;
    compiled_config_free(compiled);
    return NULL;
}

void compiled_config_free(struct compiled_config *compiled)
{
    if (!compiled)
        return;
    config_release(compiled->config);
    struct arena arena = compiled->arena;
    arena_release(&arena);
}
