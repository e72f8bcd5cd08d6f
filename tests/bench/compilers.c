/*
 * What the compilers alone could deliver: prints the seconds that the pool takes for the programs
 * of `ktune SPEC --backend cuda --searcher random --evaluations COUNT`, with no device at work.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "search/search.h"
#include "tune/tuning.h"

static bool request_all(struct compile_pool *pool, const struct task_problem *problem, size_t count,
                        struct error *error)
{
    struct search_options options = {.searcher = "random", .seed = 1};
    struct search *search = search_open(problem->space, &options, error);
    uint32_t *config = xcalloc(space_axis_count(problem->space), sizeof *config);
    bool ok = search;
    for (; ok && count > 0 && search_ask(search, config, error) == PROPOSAL_MADE; count--) {
        struct arena arena = {0};
        struct recipe recipe;
        struct config *values = space_to_config(problem->space, config);
        ok = recipe_create(&arena, problem->plan, values, &recipe, error);
        for (size_t k = 0; ok && k < recipe.tuned_build_count; k++)
            compile_pool_request(pool, problem->plan, &recipe.builds.items[k]);
        config_release(values);
        arena_release(&arena);
    }
    if (search)
        search_close(search);
    free(config);
    return ok;
}

static bool compile_all(struct compile_pool *pool, struct error *error)
{
    struct link **links = xcalloc(pool->width, sizeof *links);
    bool ok;
    while ((ok = compile_pool_advance(pool, error)) && pool->effort->compiles < pool->binary_count)
        link_poll(links, compile_pool_links(pool, links), 1);
    free(links);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench_compilers SPEC COUNT\n", stderr);
        return 2;
    }
    struct task task;
    struct error error;
    struct device_info device;
    struct link link = {0};
    struct effort effort = {0};
    struct compile_pool pool = {.width = parallel_cpus(), .effort = &effort};
    const atomic_int never = 0;
    bool ok = task_load(&task, argv[1], &(struct spec_overrides){0}, &error) &&
              devices_choose(task.spec, (struct device_choice){"cuda", NULL}, -1, &never, &device,
                             &link, &error) &&
              task_build_spaces(&task, &device, &error) && task_plan(&task, &device, &error) &&
              request_all(&pool, task.problems, strtoull(argv[2], NULL, 10), &error);
    link_stop(&link, NULL);
    double start = clock_seconds();
    if (ok && (ok = compile_all(&pool, &error)))
        printf("%.3f\n", clock_seconds() - start);
    else
        fprintf(stderr, "%s\n", error.message);
    compile_pool_release(&pool);
    task_release(&task);
    return !ok;
}
