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
    return (remade->spec = spec_load(snapshot, request->spec_path, &request->overrides, error)) &&
           (remade->sources = sources_for_device(remade->spec, device, snapshot, error));
}

static void forget(struct remade_plan *kept)
{
    plan_free(kept->plan);
    config_release(kept->anchor);
    *kept = (struct remade_plan){.problem = kept->problem};
}

static struct remade_plan *find_or_add(struct remade_plans *remade,
                                       const struct device_info *device,
                                       const struct config *values, struct error *error)
{
    struct arena *arena = &remade->snapshot.arena;
    struct hash key = problem_key(values);
    size_t index;
    if (table_get(&remade->by_values, key, &index))
        return remade->all[index];
    const struct problem *near = remade->count ? remade->all[0]->problem : NULL;
    struct remade_plan *added = arena_alloc(arena, 1, sizeof *added);
    if (!(added->problem = problem_create(arena, remade->spec, device, values, near, error)))
        return NULL;
    table_put(&remade->by_values, key, remade->count);
    ARENA_PUSH(arena, remade->all, remade->count, added);
    return added;
}

/* Making a plan hashes the spec's data files, which may be large. */
static bool find_or_make(struct remade_plans *remade, const struct device_info *device,
                         const struct plan_request *request, struct error *error)
{
    struct remade_plan *kept = remade->current =
        find_or_add(remade, device, request->problem, error);
    if (!kept)
        return false;
    if (!kept->plan || !hash_equal(kept->plan->revision, request->revision) ||
        !config_equal(kept->anchor, request->anchor)) {
        forget(kept);
        kept->anchor = config_keep(request->anchor);
        kept->plan = plan_create(kept->problem, device, remade->sources, kept->anchor, error);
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
    struct hash origin = asked.has_same_files ? remade->origin : origin_of(asked);
    bool ok = hash_equal(origin, remade->origin);
    if (ok)
        snapshot_release(asked.snapshot);
    else if ((ok = load(remade, device, &asked, error)))
        remade->origin = origin;
    ok = ok && find_or_make(remade, device, &asked, error);
    config_release(asked.problem);
    config_release(asked.anchor);
    return ok;
}

void remake_release(struct remade_plans *remade)
{
    for (size_t k = 0; k < remade->count; k++)
        forget(remade->all[k]);
    table_release(&remade->by_values);
    sources_free(remade->sources);
    spec_free(remade->spec);
    snapshot_release(&remade->snapshot);
    *remade = (struct remade_plans){0};
}
