#include "measure/worker/service.h"

static struct hash origin_of(struct plan_request request)
{
    struct strbuf bytes = {0};
    protocol_carry_plan(WIRE_TO(&bytes), &(struct plan_request){request.snapshot, request.spec_path,
                                                                .overrides = request.overrides});
    struct hash origin = hash_of(bytes.data, bytes.length);
    strbuf_release(&bytes);
    return origin;
}

/* Takes the request's snapshot. */
static bool load(struct remade_plans *remade, const struct device_info *device,
                 const struct plan_request *request, struct error *error)
{
    remake_release(remade);
    remade->snapshot = *request->snapshot;
    struct snapshot *snapshot = &remade->snapshot;
    size_t count;
    if (!(remade->spec = spec_load(snapshot, request->spec_path, &request->overrides, error)) ||
        !problem_list(&snapshot->arena, remade->spec, device, &remade->problems, &count, error))
        return false;
    remade->of_problem = arena_alloc(&snapshot->arena, count, sizeof *remade->of_problem);
    remade->problem_count = count;
    return (remade->sources = sources_for_device(remade->spec, device, snapshot, error));
}

static void forget(struct remade_plan *kept)
{
    plan_free(kept->plan);
    config_release(kept->anchor);
    *kept = (struct remade_plan){0};
}

/* Making a plan hashes the spec's data files, which may be large. */
static bool find_or_make(struct remade_plans *remade, const struct device_info *device,
                         const struct plan_request *request, struct error *error)
{
    struct remade_plan *kept = remade->current = &remade->of_problem[request->problem];
    if (!kept->plan || !hash_equal(kept->plan->revision, request->revision) ||
        !config_equal(kept->anchor, request->anchor)) {
        forget(kept);
        kept->anchor = config_keep(request->anchor);
        kept->plan = plan_create(&remade->problems[request->problem], device, remade->sources,
                                 kept->anchor, error);
    }
    return kept->plan &&
           (hash_equal(kept->plan->revision, request->revision) ||
            error_set(error, ERROR_INPUT, "a data file of %s changed while it was being tuned",
                      remade->spec->path));
}

bool remake_plan(struct remade_plans *remade, const struct device_info *device,
                 struct wire *request, struct error *error)
{
    struct plan_request asked = {.snapshot = &(struct snapshot){.count = 0}};
    protocol_carry_plan(request, &asked);
    struct hash origin = origin_of(asked);
    bool ok = hash_equal(origin, remade->origin);
    if (ok)
        snapshot_release(asked.snapshot);
    else if ((ok = load(remade, device, &asked, error)))
        remade->origin = origin;
    ok = ok && find_or_make(remade, device, &asked, error);
    config_release(asked.anchor);
    return ok;
}

void remake_release(struct remade_plans *remade)
{
    for (size_t k = 0; k < remade->problem_count; k++)
        forget(&remade->of_problem[k]);
    sources_free(remade->sources);
    spec_free(remade->spec);
    snapshot_release(&remade->snapshot);
    *remade = (struct remade_plans){0};
}
