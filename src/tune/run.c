#include "tune/run.h"

#include "base/clock.h"
#include "measure/plan/binding.h"
#include "store/dispatch.h"
#include "tune/driver.h"
#include "tune/generator_answers.h"
#include "tune/idle/idle.h"
#include "tune/limits/complete.h"
#include "tune/mpi/cluster.h"
#include "tune/problem_search.h"
#include "tune/references.h"
#include "tune/workload/workload.h"

/*
 * A problem may run past its share of the time: by a slow first compile, or by its first final
 * round. Up to this much of that, in all, is not taken from the problems after it.
 */
static const double SPARE_SECONDS = 2;

/* Of `search->options`, the caller has set what is the same for all problems. */
static bool prepare_problem(struct tuning *tuning, size_t problem, struct problem_search *search,
                            struct error *error)
{
    struct engine_options *options = &search->options;
    options->problem = task_problem_at(tuning->task, problem);
    options->baseline_is_reference = task_baseline_is_reference(tuning->task, problem);
    return generator_answers_describe(tuning, problem, options->store, options->revision.name,
                                      &options->revision, error) &&
           problem_search_prepare(search, error);
}

static bool search_problem(struct tuning *tuning, size_t problem,
                           const struct engine_options *options, struct engine_state *state,
                           struct error *error)
{
    struct problem_search search = {.options = *options};
    bool ok = prepare_problem(tuning, problem, &search, error);
    search.options.budget.seconds = options->budget.seconds;
    ok = ok &&
         (*tuning->observer->stop || driver_run(&search.options, &tuning->scheduler, state, error));
    problem_search_release(&search);
    return ok;
}

static void warn_of_idle(struct tuning *tuning, double seconds)
{
    if (tuning->locals.count)
        idle_warn_from_compiler(tuning->task, &tuning->locals.executors[0]->pool, seconds,
                                tuning->observer);
}

/* Each problem gets an equal share of the time that is left. `seconds` is 0 for no limit. */
static bool search_problems(struct tuning *tuning, struct engine_options options, double seconds,
                            bool *all_won, struct error *error)
{
    const struct spec *written = options.shipping->present->spec;
    size_t count = tuning->task->problem_count;
    double spare = SPARE_SECONDS, ends_at = clock_seconds() + seconds;
    bool ok = true;
    for (size_t k = 0; ok && k < count && !*tuning->observer->stop; k++) {
        double start = clock_seconds(), share = fmax((ends_at - start) / (double)(count - k), 1e-3);
        struct engine_state state = {0};
        options.budget.seconds = seconds ? share : 0;
        options.time_limit.spare_seconds = spare / 2;
        ok = search_problem(tuning, k, &options, &state, error) &&
             (k || !state.revision || written->dispatch.variants ||
              store_end_dispatches(options.store, state.revision, error));
        *all_won &= state.has_winner;
        options.time_limit.has_made_progress |= state.measured > 0;
        double forgiven =
            fmin(spare, fmax(0, clock_seconds() - start - state.unbudgeted_seconds - share));
        ends_at += state.unbudgeted_seconds + forgiven;
        spare -= forgiven;
    }
    if (ok && options.time_limit.has_made_progress)
        warn_of_idle(tuning, seconds ? fmax(0, ends_at - clock_seconds()) + spare / 2 : INFINITY);
    return ok;
}

static bool prepare_size(void *context, size_t index, const struct workload_size *size,
                         struct problem_search *search, struct error *error)
{
    struct tuning *tuning = context;
    (void)index;
    const struct task_problem *problem = task_add_problem(tuning->task, size->values, error);
    if (!problem)
        return !size->is_listed && error->kind != ERROR_MACHINE;
    if (size->is_listed || binding_fits_in_memory(problem->plan))
        return prepare_problem(tuning, problem->index, search, error);
    tuning->observer->note(tuning->observer, "sizes whose buffers take more than an eighth of the "
                                             "device's memory are not measured");
    return true;
}

static bool search_workload(struct tuning *tuning, const struct engine_options *common,
                            double seconds, bool *all_won, struct error *error)
{
    struct task *task = tuning->task;
    json_auto_t *overrides = task_overrides_json(task, NULL);
    struct workload_options options = {
        .most_variants = task->spec->dispatch.variants,
        .seconds = seconds,
        .sets = json_object_get(overrides, "set"),
        .scheduler = &tuning->scheduler,
        .common = *common,
        .prepare = prepare_size,
        .context = tuning,
    };
    bool serves_all = false;
    bool ok = workload_list_sizes(task, &tuning->device, &options, error) &&
              workload_tune(&options, &serves_all, error);
    *all_won &= serves_all;
    if (ok && scheduler_effort(&tuning->scheduler).compiles)
        warn_of_idle(tuning, seconds ? SPARE_SECONDS / 2 : INFINITY);
    workload_release_sizes(&options);
    return ok;
}

static bool search_kind(const struct tune_run *run, struct tuning *tuning, double seconds,
                        bool *all_won, struct error *error)
{
    const struct spec *spec = tuning->task->spec;
    struct store *store = run->open_store(run->context, error);
    struct store_run row = {NULL, run->options.command, spec->search.searcher,
                            search_section_seed(&spec->search)};
    struct shipping shipping = {0};
    struct share_finder finder = share_finder_create(tuning);
    struct engine_options options = {
        .store = store,
        .shipping = &shipping,
        .observer = &finder.observer,
        .fresh = run->options.fresh,
        .corrects_drift = true,
        .trying = TRY_IF_BEST,
        .sanitizes = run->options.sanitizes,
        .repeats_final_round = references_follow_parameters(spec),
        .time_limit.is_strict = true,
    };
    bool ok = store && task_open_shipping(tuning->task, store, &shipping, &row.name, error) &&
              store_begin_run(store, &row, &options.run, error);
    if (ok) {
        struct error later;
        options.revision.name = row.name;
        ok = spec->dispatch.variants ? search_workload(tuning, &options, seconds, all_won, error)
                                     : search_problems(tuning, options, seconds, all_won, error);
        ok &= store_end_run(store, options.run, ok ? error : &later);
    }
    shipping_release(&shipping);
    return ok;
}

bool run_tune(const struct tune_run *run, struct task *task)
{
    const struct tuning_options *options = &run->options;
    struct mpi_transport alone = {.size = 1};
    struct cluster cluster;
    struct error error;
    cluster_open(&cluster, run->ranks ? run->ranks : &alone, run->observer);
    bool on_many = run->ranks || devices_are_several(options->choice), all_won = true;
    bool is_assigned = !on_many || cluster_assign(&cluster, task, options, &error);
    if (!is_assigned)
        run->fail(run->context, &error);
    size_t kinds = on_many ? cluster.assignments.kind_count : 1;
    for (size_t kind = 0; is_assigned && kind < kinds && !*run->observer->stop; kind++) {
        struct tuning tuning;
        bool ok = on_many ? tuning_open_kind(&tuning, task, options, &cluster, kind, &error)
                          : tuning_open(&tuning, task, options, run->observer, &error);
        /* The kinds take turns, and the time is for all of them. */
        if (!ok || !search_kind(run, &tuning, task->spec->search.seconds / (double)kinds, &all_won,
                                &error))
            run->fail(run->context, &error);
        tuning_close(&tuning);
    }
    cluster_close(&cluster);
    return all_won;
}
