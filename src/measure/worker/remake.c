#include "measure/worker/remake.h"

#include <stdlib.h>

static struct hash origin_of(struct plan_request request)
{
    struct strbuf bytes = {0};
    protocol_put_plan(&bytes, &(struct plan_request){request.snapshot, request.spec_path,
                                                     .overrides = request.overrides});
    struct hash origin = hash_of(bytes.data, bytes.length);
    strbuf_release(&bytes);
    return origin;
}

/* Takes the request's snapshot. */
static bool load(struct remade_plan *remade, const struct device_info *device,
                 const struct plan_request *request, struct error *error)
{
    size_t count;
    remake_release(remade);
    remade->snapshot = request->snapshot;
    return (remade->spec =
                spec_load(remade->snapshot, request->spec_path, &request->overrides, error)) &&
           problem_list(&remade->snapshot->arena, remade->spec, device, &remade->problems, &count,
                        error) &&
           (remade->sources = sources_for_device(remade->spec, device, remade->snapshot, error));
}

bool remake_plan(struct remade_plan *remade, const struct device_info *device, struct wire *request,
                 struct error *error)
{
    struct plan_request asked = {.snapshot = xcalloc(1, sizeof *asked.snapshot)};
    protocol_get_plan(request, &asked);
    struct hash origin = origin_of(asked);
    bool ok = hash_equal(origin, remade->origin);
    if (ok) {
        snapshot_release(asked.snapshot);
        free(asked.snapshot);
    } else if ((ok = load(remade, device, &asked, error))) {
        remade->origin = origin;
    }
    plan_free(remade->plan);
    config_release(remade->anchor);
    remade->anchor = asked.anchor;
    remade->plan = ok ? plan_create(&remade->problems[asked.problem], device, remade->sources,
                                    asked.anchor, error)
                      : NULL;
    return remade->plan &&
           (hash_equal(remade->plan->revision, asked.revision) ||
            error_set(error, ERROR_INPUT, "a data file of %s changed while it was being tuned",
                      remade->spec->path));
}

void remake_release(struct remade_plan *remade)
{
    plan_free(remade->plan);
    config_release(remade->anchor);
    sources_free(remade->sources);
    spec_free(remade->spec);
    if (remade->snapshot)
        snapshot_release(remade->snapshot);
    free(remade->snapshot);
    *remade = (struct remade_plan){0};
}
