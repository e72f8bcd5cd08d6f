/*
 * The results database: opening it, and what a run writes. Each call that writes is one committed
 * transaction. Other processes may use the file at the same time. Every failure is ERROR_MACHINE.
 */
#pragma once

#include "base/hash.h"
#include "base/snapshot.h"
#include "device/info.h"
#include "store/measurement.h"

struct store;

enum store_mode { STORE_READ, STORE_WRITE /* creates a missing file */ };

/* A foreign file, or one from a newer ktune, is refused untouched. */
struct store *store_open(const char *path, enum store_mode mode, struct error *error);
void store_close(struct store *store); /* takes NULL */

struct store_options {
    enum store_mode mode;
    bool rollback_journal; /* as on a network file system, wherever the file is */
    bool leaves_as_is;     /* a reader does not even tidy up after a writer that was killed */
    /*
     * Asked many times a second while another process holds a lock; false fails the call. Without
     * it, opening gives up after a minute, and later calls wait for as long as it takes.
     */
    bool (*keep_waiting)(double waited_seconds, void *context);
    void *context;
};

struct store *store_open_with(const char *path, const struct store_options *options,
                              struct error *error);

struct store_run {
    const char *name, *command, *searcher;
    uint64_t seed;
};

bool store_begin_run(struct store *store, const struct store_run *run, int64_t *id,
                     struct error *error);
bool store_end_run(struct store *store, int64_t id, struct error *error);

/*
 * What the database shows as the back end. They keep a recording from ever displacing a winner that
 * ktune has validated, and a replay from displacing an import.
 */
#define BACKEND_OF_IMPORT "import"
#define BACKEND_OF_REPLAY "replay"

/* What a search optimises. For an import it is zeroed, which stands for the least time. */
struct objective {
    const char *text; /* of the first objective, as written */
    bool maximize;
    const json_t *all;  /* with several, all of them, as [{"minimize": "time_ms"}, ...] */
    struct hash digest; /* changes with any formula behind `metrics`, `objective` and `costs` */
    /*
     * Sets those three members of a measurement. The store calls it for each of its rows if
     * `digest` is not what it was, with the three unset and without the samples.
     */
    void (*score)(struct measurement *measurement, void *context);
    void *context;
};

struct store_revision {
    struct hash key; /* with the name, it identifies the revision */
    const char *name;
    const char *backend, *device;
    const struct device_info *device_info; /* NULL for a recording */
    const json_t *problem;

    /* The columns of NAME_results, beside the problem's values and the metrics that rows have. */
    const char *const *parameters;
    size_t parameter_count;
    const char *const *metrics;
    size_t metric_count;

    /* What it takes to build the kernel again as it was tuned; NULL for a recording. */
    const struct snapshot *sources;
    const char *spec_path;
    const json_t *overrides;
    const json_t *files; /* the hashes of other files that were read, by path; or NULL */
    bool is_restored; /* from the database, so that it says nothing of the spec as it now stands */

    struct hash reference; /* of what the command and C references gave; zero if none was run */

    struct objective objective;
    bool defers;   /* the views keep showing another revision, if that has a winner */
    bool is_check; /* for `check` rows: what the views show, and how rows are scored, stay as is */
};

/*
 * Finds or adds the revision, and makes it the one that `best` and NAME_results show. If another
 * process then gives it a different objective, the rows added here have none until this is called
 * again, which a run may do at any time.
 */
bool store_begin_revision(struct store *store, int64_t run, const struct store_revision *revision,
                          int64_t *id, struct error *error);

/* The one that store_begin_revision() would find, or 0. It adds nothing. */
bool store_find_revision(struct store *store, const struct store_revision *revision, int64_t *id,
                         struct error *error);

/* Whether a stored revision's rows were all scored by these formulas. */
bool store_is_scored(struct store *store, int64_t id, struct hash scoring);

/*
 * Scores them as `revision` says, and ends any survey. A store that is open for reading changes no
 * file: from here on it reads a temporary copy.
 */
bool store_score_again(struct store *store, int64_t id, const struct store_revision *revision,
                       struct error *error);

/* Sets the measurements' ids. All of them are stored, or none. */
bool store_add(struct store *store, int64_t run, int64_t revision, const char *device_uuid,
               struct measurement *measurements, size_t count, struct error *error);

/*
 * Makes a stored `check` row count, as one from a search does: a failure unseats its configuration,
 * and a pass lets it ship. A pass does not displace an earlier one.
 */
bool store_count_check(struct store *store, int64_t revision, const struct measurement *row,
                       struct error *error);

/* Keeps just these rows, an array of ids, from the revision's leaders, `best` and `pareto`. */
bool store_exclude(struct store *store, int64_t revision, const json_t *measurements,
                   struct error *error);

/* Hides a failure that turned out to be the device's. The configuration counts as not measured. */
bool store_retract(struct store *store, int64_t measurement, struct error *error);

/*
 * Visits the row that counts for each configuration of a revision, its newest but for mere
 * checks, in the order of first measurement. The rows come without samples, `observed`,
 * `metrics` and `is_tried`.
 */
bool store_visit_current(struct store *store, int64_t revision,
                         void (*visit)(const struct measurement *measurement, void *context),
                         void *context, struct error *error);

/* It sees each row without its samples. */
struct row_filter {
    bool (*accepts)(const struct measurement *row, void *context); /* NULL accepts all */
    void *context;
    bool sees_excluded; /* it takes the place of what store_exclude() was last told */
    bool sees_untried;  /* a row that awaits its trials may come first */
};

/*
 * The best `limit` of those rows that are ok, have an objective and pass the filter, which may be
 * NULL; best first, and whole. Those that await their trials are left out until one has come that
 * does not, so the first may ship. Free them with measurements_free().
 */
bool store_leaders(struct store *store, int64_t revision, const struct row_filter *filter,
                   size_t limit, struct measurement **leaders, size_t *count, struct error *error);

/* The first of them; zeroed if there is none. Release it. */
bool store_leader(struct store *store, int64_t revision, const struct row_filter *filter,
                  struct measurement *leader, struct error *error);
