/*
 * Where sizes are compiled in, the binaries from a variant's trials serve only that size. So each
 * other size's variant is validated once more, in a job that brings them back for `export --embed`.
 */
#include "store/binaries.h"
#include "measure/plan/builds.h"
#include "tune/workload/state.h"

static bool needs_own_binaries(const struct size *size, const struct config *variant)
{
    const struct engine_options *options = &size->search.options;
    const struct plan *plan = options->trying ? options->problem->plan : NULL;
    bool has_sizes = false;
    for (size_t k = 0; plan && k < plan->spec->kernel_count; k++)
        has_sizes |=
            builds_binary_has_sizes(plan->problem, &plan->spec->kernels[k], plan->device.backend);
    return has_sizes && !store_has_binaries(options->store, size->revision, variant);
}

bool binaries_fetch(struct workload *workload, struct error *error)
{
    const struct dispatch *dispatch = &workload->dispatch;
    bool ok = true;
    for (size_t k = 0; ok && k < dispatch->size_count && !jobs_are_halted(workload); k++) {
        struct size *size = workload->fitted_sizes[k];
        const struct engine_options *options = &size->search.options;
        size_t variant = dispatch->sizes[k].variant;
        if (variant == DISPATCH_NO_VARIANT ||
            !needs_own_binaries(size, dispatch->variants[variant].config))
            continue;
        struct job *job =
            job_create(JOB_TRIALS, options->problem, &dispatch->variants[variant].config, 1);
        job->trying = TRY_CHOSEN;
        ok = scheduler_run(workload->options.scheduler, &job, error);
        workload->has_left_jobs |= !job;
        if (ok && job)
            ok = job_first_pass(job)
                     ? store_add_binaries(options->store, size->revision, job->measurements, error)
                     : engine_store_rows(options, size->revision, job, job->measurements, 1, error);
        job_free(job);
    }
    return ok;
}
