#include "api/tuner.h"

#include <stdlib.h>
#include <string.h>

#include "api/ask_tell.h"
#include "api/call.h"

static bool can_load(const struct settings *settings, struct error *error)
{
    struct session session;
    bool ok = session_open(&session, settings, "open", false, error);
    session_close(&session);
    return ok;
}

ktune_status ktune_open(const char *spec_path, ktune_tuner **tuner)
{
    if (tuner)
        *tuner = NULL;
    if (!spec_path || !tuner)
        return call_fail(KTUNE_BAD_INPUT, "ktune_open: an argument is NULL");
    struct call call;
    struct error error;
    call_enter(&call);
    ktune_tuner *made = xcalloc(1, sizeof *made);
    bool ok =
        settings_init(&made->settings, spec_path, &error) && can_load(&made->settings, &error);
    if (ok)
        *tuner = made;
    else
        ktune_close(made);
    return call_end(&call, ok, &error);
}

void ktune_close(ktune_tuner *tuner)
{
    if (!tuner)
        return;
    struct call call;
    call_enter(&call);
    ask_tell_free(tuner->ask_tell);
    settings_release(&tuner->settings);
    free(tuner);
    call_leave(&call);
}

/* A change is made to a copy, which takes the place of the settings only if the spec loads. */
struct change {
    struct call call;
    struct settings draft;
    struct error error;
};

static bool begin_change(const ktune_tuner *tuner, struct change *change)
{
    call_enter(&change->call);
    return settings_copy(&change->draft, &tuner->settings, &change->error);
}

static ktune_status end_change(ktune_tuner *tuner, struct change *change, bool made)
{
    bool ok = made && can_load(&change->draft, &change->error);
    if (ok) {
        ask_tell_free(tuner->ask_tell);
        tuner->ask_tell = NULL;
        settings_release(&tuner->settings);
        tuner->settings = change->draft;
    } else {
        settings_release(&change->draft);
    }
    return call_end(&change->call, ok, &change->error);
}

ktune_status ktune_option(ktune_tuner *tuner, const char *name, const char *value)
{
    if (!tuner || !name)
        return call_fail(KTUNE_BAD_INPUT, "ktune_option: an argument is NULL");
    tuner->knows_device &= strcmp(name, "backend") != 0 && strcmp(name, "device") != 0;
    struct change change;
    return end_change(tuner, &change,
                      begin_change(tuner, &change) &&
                          settings_put_option(&change.draft, name, value, &change.error));
}

ktune_status ktune_set(ktune_tuner *tuner, const char *name, const char *value)
{
    if (!tuner || !name)
        return call_fail(KTUNE_BAD_INPUT, "ktune_set: an argument is NULL");
    struct change change;
    return end_change(tuner, &change,
                      begin_change(tuner, &change) &&
                          settings_put_set(&change.draft, name, value, &change.error));
}

ktune_status ktune_set_data(ktune_tuner *tuner, const char *buffer, ktune_role role,
                            const void *bytes, size_t size)
{
    if (!tuner || !buffer)
        return call_fail(KTUNE_BAD_INPUT, "ktune_set_data: an argument is NULL");
    if (role != KTUNE_INPUT && role != KTUNE_EXPECTED)
        return call_fail(KTUNE_BAD_INPUT, "ktune_set_data: %d is not a ktune_role", (int)role);
    struct change change;
    return end_change(tuner, &change,
                      begin_change(tuner, &change) &&
                          settings_put_data(&change.draft, buffer, role == KTUNE_EXPECTED, bytes,
                                            size, &change.error));
}

bool tuner_find_target(ktune_tuner *tuner, struct session *session, struct result_target *target,
                       struct error *error)
{
    struct device_choice choice = session->preferences.how.choice;
    if (session->preferences.has_no_device) {
        *target = (struct result_target){BACKEND_OF_APPLICATION,
                                         choice.device ? choice.device : "host", NULL};
        return session_build_problem(session, NULL, error);
    }
    if (!tuner->knows_device) {
        struct link link = {0};
        tuner->knows_device = devices_choose(session->task.spec, choice, -1, &session->stop,
                                             &tuner->device, &link, error);
        link_stop(&link, NULL);
        if (!tuner->knows_device)
            return false;
    }
    const struct device_info *device =
        arena_copy(&session->task.arena, &tuner->device, sizeof tuner->device);
    *target = result_target_of(device);
    return session_build_problem(session, device, error);
}
