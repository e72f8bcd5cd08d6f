#include "api/session.h"

#include <errno.h>
#include <unistd.h>

#include "api/call.h"
#include "spec/range.h"

bool session_open(struct session *session, const struct settings *settings, const char *purpose,
                  bool needs_kernels, struct error *error)
{
    *session = (struct session){0};
    struct preferences *preferences = &session->preferences;
    if (!settings_copy(&session->settings, settings, error) ||
        !settings_read(&session->settings, preferences, error))
        return false;
    preferences->overrides.needs_no_kernel = !needs_kernels;
    preferences->how.command = arena_printf(&session->settings.arena, "%s (libktune: %s)",
                                            program_invocation_name, purpose);
    if (!task_load(&session->task, session->settings.spec_path, &preferences->overrides, error))
        return false;
    preferences->has_no_device |=
        session->task.spec->lacks_kernels && !preferences->how.choice.backend;
    return true;
}

void session_close_store(struct session *session)
{
    shipping_release(&session->shipping);
    store_close(session->store);
    session->store = NULL;
}

void session_close(struct session *session)
{
    session_close_store(session);
    task_release(&session->task);
    settings_release(&session->settings);
}

static bool keep_waiting(double waited_seconds, void *context)
{
    enum { OPENING_SECONDS = 60 };
    const struct session *session = context;
    /* Even a session that is closing lets its last measurement wait out another's commit. */
    return session->stop ? waited_seconds < 5 : session->store || waited_seconds < OPENING_SECONDS;
}

bool session_open_store(struct session *session, enum store_mode mode, struct error *error)
{
    const char *path = session->preferences.db;
    session_close_store(session);
    if (mode == STORE_READ && access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    struct store_options options = {mode, .keep_waiting = keep_waiting, .context = session};
    return (session->store = store_open_with(path, &options, error)) &&
           task_open_shipping(&session->task, session->store, &session->shipping, &session->name,
                              error);
}

bool session_build_problem(struct session *session, const struct device_info *device,
                           struct error *error)
{
    struct task *task = &session->task;
    if (!device && task->spec->uses_device)
        return error_set(error, ERROR_INPUT,
                         "%s: it uses device.NAME, so set the option backend to %s",
                         task->spec->path, backend_names(NULL).text);
    return range_require_none(task->spec, error) && task_build_spaces(task, device, error) &&
           (task->problem_count == 1 ||
            error_set(error, ERROR_INPUT, "%s: it has %zu problems; set values to leave one",
                      task->spec->path, task->problem_count));
}

bool session_observes_nothing(const struct session *session, struct error *error)
{
    const struct spec *spec = session->task.spec;
    return !spec->observed_count ||
           place_error(spec->observed->place, error, "`observe` is for tuning offline only");
}

struct engine *session_open_engine(struct session *session, struct problem_search *setup,
                                   struct error *error)
{
    struct engine_options *options = &setup->options;
    options->problem = session->task.problems;
    options->store = session->store;
    options->shipping = &session->shipping;
    options->revision.name = session->name;
    options->command = session->preferences.how.command;
    options->fresh = session->preferences.how.fresh;
    options->stays_in_space = options->revision.defers = true;
    return problem_search_prepare(setup, error) ? engine_open(options, error) : NULL;
}

ktune_status session_none_passed(const struct session *session)
{
    return call_fail(
        KTUNE_NONE_PASSED,
        "%s: no configuration has passed; the view `measurements` of %s has the causes",
        session->task.spec->path, session->preferences.db);
}
