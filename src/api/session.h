/* A spec, loaded with its own copy of the settings, for as long as one piece of work takes. */
#pragma once

#include "api/ktune.h"
#include "api/settings.h"
#include "tune/problem_search.h"

/* It does not move. */
struct session {
    struct settings settings;
    struct preferences preferences;
    struct task task;
    struct store *store; /* or NULL; the next two come with it */
    struct shipping shipping;
    const char *name; /* that the spec has there */
    atomic_int stop;
};

/*
 * `purpose` is for the column `command` of `runs`. Only a spec that ktune is to run needs kernels.
 * Close the session even if this fails.
 */
bool session_open(struct session *session, const struct settings *settings, const char *purpose,
                  bool needs_kernels, struct error *error);
void session_close(struct session *session);

/* Replaces the store. For reading, a database that does not exist leaves it NULL. */
bool session_open_store(struct session *session, enum store_mode mode, struct error *error);

void session_close_store(struct session *session);

/* Builds the spaces, and refuses a spec of several problems. */
bool session_build_problem(struct session *session, const struct device_info *device,
                           struct error *error);

/* Refuses a spec with `observe`, for measurements that an application's own calls give. */
bool session_observes_nothing(const struct session *session, struct error *error);

/*
 * An engine for the one problem, with a run of its own; NULL on an error. Of the options, the
 * caller has set `observer` and `revision`. Release `setup` after the engine, even if this fails.
 */
struct engine *session_open_engine(struct session *session, struct problem_search *setup,
                                   struct error *error);

/* Gives KTUNE_NONE_PASSED, with a message that says where the causes are. */
ktune_status session_none_passed(const struct session *session);
