#include "tune/local/compile_ahead.h"

#include <stdlib.h>

#include "choose/other_sizes.h"
#include "measure/plan/recipe.h"
#include "tune/task.h"

/* The other compilers stay free for what turns out to be needed. */
static const double SHARE_OF_COMPILERS = 0.75;

struct compiled_ahead compile_ahead(struct compile_pool *pool, const struct job *round)
{
    const struct plan *plan = round->problem->plan;
    struct compiled_ahead ahead = {0};
    size_t most = plan->device.is_cpu ? 0 : (size_t)(SHARE_OF_COMPILERS * (double)pool->width);
    for (size_t k = 0; k < round->count && ahead.count < most; k++) {
        const struct config *config = round->measurements[k].config;
        struct config_list sizes = other_sizes_awkward(plan->problem, &plan->device, config);
        for (size_t at = 0; at < sizes.count && ahead.count < most; at++) {
            struct arena arena = {0};
            const struct plan *other =
                plan_vary(&arena, plan, (struct variation){.size = sizes.items[at]});
            struct recipe recipe;
            struct error shows_in_the_trial;
            bool ok = recipe_create(&arena, other, config, &recipe, &shows_in_the_trial);
            for (size_t build = 0; ok && build < recipe.tuned_build_count; build++)
                ARRAY_PUSH(ahead.binaries, ahead.count,
                           compile_pool_request(pool, other, &recipe.builds.items[build]));
            arena_release(&arena);
        }
        config_list_release(&sizes);
    }
    return ahead;
}

void compile_ahead_let_go(struct compile_pool *pool, struct compiled_ahead *ahead)
{
    while (ahead->count)
        compile_pool_let_go(pool, ahead->binaries[--ahead->count]);
    free(ahead->binaries);
    ahead->binaries = NULL;
}
