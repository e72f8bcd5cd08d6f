#include "api/lookup.h"

#include <math.h>

#include "api/call.h"
#include "api/config.h"
#include "store/survey.h"

_Static_assert((int)KTUNE_SAME_VENDOR == MATCH_VENDOR && (int)KTUNE_SAME_ARCH == MATCH_ARCH &&
                   (int)KTUNE_NEAREST_PROBLEM == MATCH_NEAREST_PROBLEM &&
                   (int)KTUNE_EXACT == MATCH_EXACT,
               "the library's matches are those of a pick");

bool lookup_pick(struct session *session, struct result_target target, struct pick *pick,
                 struct error *error)
{
    *pick = (struct pick){.variant = DISPATCH_NO_VARIANT};
    if (!session->store)
        return true;
    struct pick_request request = {session->name, target.backend, target.name, target.device,
                                   .problem = session->task.problems->problem};
    session->shipping.sets =
        (struct spec_texts){session->settings.sets, session->settings.set_count};
    store_begin_survey(session->store);
    bool ok = pick_find(&session->shipping, &request, pick, error);
    store_end_survey(session->store);
    session->shipping.sets = (struct spec_texts){0};
    return ok;
}

/* Only the winner of this very problem and device has a time. */
static ktune_config *describe(struct session *session, struct result_target target,
                              const struct pick *pick, struct error *error)
{
    struct task *task = &session->task;
    struct measurement row = {.config = pick->row.id ? pick->row.config : task->problems->baseline,
                              .time_ms = NAN};
    struct version *own =
        session->store ? NULL
                       : version_read(&task->snapshot, task->spec->path, (struct spec_texts){0});
    const struct sources *sources =
        version_sources(own ? own : session->shipping.present, target.backend);
    json_auto_t *extra = pick->variant == DISPATCH_NO_VARIANT
                             ? NULL
                             : json_pack("{sI}", "variant", (json_int_t)pick->variant);
    ktune_config *config =
        api_config_create(task->problems->problem, sources, target,
                          pick->match == MATCH_EXACT ? &pick->row : &row, extra, error);
    version_free(own);
    return config;
}

ktune_status ktune_lookup(ktune_tuner *tuner, ktune_config **config, ktune_match *match)
{
    if (config)
        *config = NULL;
    if (!tuner || !config)
        return call_fail(KTUNE_BAD_INPUT, "ktune_lookup: an argument is NULL");
    struct call call;
    struct session session;
    struct result_target target;
    struct pick pick = {0};
    struct error error;
    call_enter(&call);
    bool ok = session_open(&session, &tuner->settings, "lookup", false, &error) &&
              tuner_find_target(tuner, &session, &target, &error) &&
              session_open_store(&session, STORE_READ, &error) &&
              lookup_pick(&session, target, &pick, &error) &&
              (pick.baseline_has_failed || (*config = describe(&session, target, &pick, &error)));
    ktune_status status =
        !ok ? call_failure(&error)
        : *config
            ? KTUNE_OK
            : call_fail(
                  KTUNE_NONE_PASSED,
                  "%s: nothing that has passed fits this problem, and the baseline has failed",
                  session.task.spec->path);
    if (match)
        *match = ok ? (ktune_match)pick.match : KTUNE_NO_MATCH;
    measurement_release(&pick.row);
    session_close(&session);
    call_leave(&call);
    return status;
}
