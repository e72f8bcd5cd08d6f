#include "tune/local/compile_ahead.h"

#include <stdlib.h>

#include "choose/other_sizes.h"
#include "measure/plan/recipe.h"
#include "tune/task.h"

/* More would hold up what turns out to be needed. */
static const double PROGRAMS_FOR_A_COMPILER = 1.5;

static void request(struct compile_pool *pool, const struct plan *plan, const struct build *build,
                    struct compiled_ahead *ahead)
{
    struct binary *binary = compile_pool_request(pool, plan, build);
    if (binary->done || binary->users > 1)
        compile_pool_let_go(pool, binary);
    else
        ARRAY_PUSH(ahead->binaries, ahead->count, binary);
}

struct compiled_ahead compile_ahead(struct compile_pool *pool, const struct job *round)
{
    const struct plan *plan = round->problem->plan;
    struct compiled_ahead ahead = {0};
    size_t most = (size_t)(PROGRAMS_FOR_A_COMPILER * (double)pool->width);
    for (size_t k = 0; k < round->sized_next.count && ahead.count < most; k++) {
        const struct config *config = round->sized_next.items[k];
        struct config_list sizes = other_sizes_awkward(plan->problem, &plan->device, config);
        for (size_t at = 0; at < sizes.count && ahead.count < most; at++) {
            struct arena arena = {0};
            const struct plan *other =
                plan_vary(&arena, plan, (struct variation){.size = sizes.items[at]});
            struct recipe recipe;
            struct error shows_in_the_trial;
            bool ok = recipe_create(&arena, other, config, &recipe, &shows_in_the_trial);
            for (size_t build = 0; ok && build < recipe.builds.count; build++)
                request(pool, other, &recipe.builds.items[build], &ahead);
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
