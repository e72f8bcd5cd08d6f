/* What the database has results for, and which specs and sources those came from. */
#pragma once

#include "store/store.h"

/* One run's use of a revision. */
struct stored_build {
    int64_t id;             /* 0 if there is none, as for a recording */
    struct hash sources;    /* within one database, the same for builds that read the same files */
    int64_t files;          /* for store_read_files(); 0 if there are none */
    const char *spec_path;  /* as it was typed */
    const char *places[2];  /* where that file may be now, the likelier first; each may be NULL */
    const char *started_at; /* in a form that strcmp() orders; "" if it was restored */
    const json_t *overrides;
    const char *backend; /* only from catalog_builds() */
};

struct stored_revision {
    int64_t id;
    struct hash key;
    struct hash reference;     /* as in struct store_revision */
    bool is_tuned;             /* and not only checked, or still being searched behind another */
    bool is_shown;             /* by the views */
    struct stored_build build; /* its latest */
};

/* What can have a winner. */
struct stored_target {
    const char *name, *backend, *device, *shape;
    const struct device_info
        *info; /* as far as formulas can see it; NULL if there is only a name */
    const json_t *problem;
    struct stored_revision *revisions; /* the shown one, then the others from the last tuned */
    size_t revision_count;
};

/* `info` may be NULL. */
bool stored_target_is_on(const struct stored_target *target, const char *device,
                         const struct device_info *info);

/* Whether both are on one device, through one back end. */
bool stored_targets_share_device(const struct stored_target *a, const struct stored_target *b);

/* A NULL member lets all through. */
struct target_filter {
    const char *name, *backend;
    const char *device; /* part of its name, in any case */
    /* Each of these needs a name beside it, and not the other. */
    const json_t *problem;
    const struct config *failed; /* in some revision, or at other sizes beside one */
};

/* It owns all that the functions below give. A zeroed catalog is empty. */
struct catalog {
    struct arena arena;
    json_t *kept;
};

void catalog_release(struct catalog *catalog);

/* In an order that owes nothing to their history: by name, back end, device and problem. */
bool catalog_targets(struct catalog *catalog, struct store *store,
                     const struct target_filter *filter, struct stored_target **targets,
                     size_t *count, struct error *error);

/*
 * A build for each distinct back end, place, text and `--set` that a name's spec was used with, the
 * latest first. `backend` may be NULL.
 */
bool catalog_builds(struct catalog *catalog, struct store *store, const char *name,
                    const char *backend, struct stored_build **builds, size_t *count,
                    struct error *error);

/* What a dispatch (store/dispatch.h) is stored under. */
struct stored_dispatch {
    int64_t id;
    const char *backend, *device, *shape;
    const json_t *sets; /* the run's --set options, sorted */
};

/* Those of a name, by back end and device, and then the latest first. `backend` may be NULL. */
bool catalog_dispatches(struct catalog *catalog, struct store *store, const char *name,
                        const char *backend, struct stored_dispatch **dispatches, size_t *count,
                        struct error *error);

/* Adds the spec and sources that a build read to the snapshot, and seals it. */
bool store_read_sources(struct store *store, int64_t build, struct snapshot *snapshot,
                        struct error *error);

/* A new object: the `files` of struct store_revision. */
json_t *store_read_files(struct store *store, int64_t files, struct error *error);

/* Whether a revision has a row that could win, and whether it has a failure. */
bool store_has_pass(struct store *store, int64_t revision);
bool store_has_failure(struct store *store, int64_t revision);

/*
 * Whether a row's configuration has failed in another revision since the row was measured. Timing
 * out does not count, as each revision has its own timeout.
 */
bool store_has_failed_since(struct store *store, int64_t revision, const struct measurement *row);

/* The three above leave a failure of the database for this to report. */
bool store_check(struct store *store, struct error *error);

/* Visits the encode_identity() of each configuration that counts as failed. */
bool store_visit_failed_keys(struct store *store, int64_t revision,
                             void (*visit)(struct hash key, enum status status, void *context),
                             void *context, struct error *error);

/* Another revision of the same name, which may be for another problem or device. */
struct relative {
    int64_t revision;
    bool same_problem, same_device, same_objective;
};

/* Up to `limit` that have a result, never `present`: the most alike first, then the newest. */
bool store_relatives(struct store *store, const struct store_revision *present, size_t limit,
                     struct relative *relatives, size_t *count, struct error *error);

/*
 * Visits at most `limit` configurations: the best few, and an arbitrary but repeatable sample of
 * the rest. The cost is the time unless the objective is the same, and NAN for a failure.
 */
bool store_visit_relative(struct store *store, const struct relative *relative, size_t limit,
                          void (*visit)(const struct config *config, double cost, void *context),
                          void *context, struct error *error);
