/*
 * The model that every printer takes: what the database holds for one name, device and problem.
 * A result is small, so that a command can hold thousands. A printer reads the larger parts that it
 * needs, one result at a time, and releases each part even if reading it fails.
 */
#pragma once

#include "measure/plan/launches.h"
#include "output/name_list.h"
#include "store/verdict.h"

struct store;

/* What a piece of output is about. It owns nothing. */
struct heading {
    const char *name, *backend, *device;
    const struct config *problem; /* its values, by name */
};

struct objective_name {
    const char *name; /* a metric or a formula, as written */
    bool maximize, is_time;
};

struct result {
    struct heading heading;
    struct objective_name objective;   /* the one that picks the winner */
    struct objective_name *objectives; /* with several, all of them; else none */
    size_t objective_count;
    struct name_list parameters, metrics; /* those that the spec named; rows may have more */

    /* Only results_read() sets these. */
    const struct device_info *device; /* NULL for a recording */
    const struct problem *problem;    /* in the spec as it now stands; NULL if that lacks it */
    const struct measurement *winner; /* NULL if there is none */
    const char *outdated; /* the edit that keeps all of its rows from shipping; or NULL */

    /* In an export, if the result is a variant's, at a size where that has had its trials. */
    struct dispatch_standing *dispatch;
    const struct tried_variant *variant;

    /* Private to the model. */
    struct store *store;
    int64_t revision;
    struct standing *standing;
    const struct standings *neighbours; /* the array that `standing` lies in */
    const struct row_filter *filter;    /* for the rows that may win; NULL if all may */
    struct measurement former_winner;
};

/* The result of one revision, such as a run has just searched. It lives in `arena`. */
bool result_read(struct arena *arena, struct store *store, int64_t revision, struct result *result,
                 struct error *error);

/* How many of the results have the name of the first. They are sorted by name. */
size_t results_of_first_name(const struct result *results, size_t count);

/* A row's metric or objective of this name; unset if it has none. */
struct value result_value(struct arena *arena, const struct result *result,
                          const struct measurement *row, const char *name);

/* The rows that count, whole, by configuration. Free them with measurements_free(). */
bool result_read_rows(const struct result *result, struct measurement **rows, size_t *count,
                      struct error *error);

/* The id of a configuration's row; 0 if it was not measured. */
bool result_find_row(const struct result *result, const struct config *config, int64_t *id,
                     struct error *error);

/* A new object: the winner's row in the view `measurements`, which only the database defines. */
json_t *result_winner_view(const struct result *result, struct error *error);

/* The launches of one of its configurations, in `arena`. Without a `problem` there are none. */
bool result_launches(struct arena *arena, const struct result *result, const struct config *config,
                     struct launches *launches, struct error *error);

/*
 * Named values: an object's members (none for NULL), a problem's values, and the macros of a
 * launch's #define lines, as text. They live in `arena`, and so must not be kept or released.
 */
const struct config *values_from_json(struct arena *arena, const json_t *object);
const struct config *problem_values(struct arena *arena, const struct problem *problem);
const struct config *launch_macro_values(struct arena *arena,
                                         const struct described_launch *launch);

/* Failures that have the same status, and the same message apart from numbers and paths. */
struct cause {
    enum status status;
    size_t count;
    /* Of the first such failure. */
    int64_t measurement;
    size_t revision; /* an index into those that were read */
    struct config *config;
    char *excerpt; /* the telling lines of its message, each ending in a newline */
};

/* See output/yardsticks.h. */
struct yardstick_results {
    struct yardstick_result *items;
    size_t count;
};

struct summary {
    const struct result *result;
    size_t counts[STATUS_COUNT], total;
    struct measurement *leaders; /* the best few rows, best first, and then `further_ties` more */
    size_t leader_count, further_ties;
    struct verdict verdict;    /* of the first */
    bool awaits_trials;        /* there is no leader, but the trials may yet give one */
    struct measurement *front; /* the Pareto front, if there are several objectives */
    size_t front_count;
    struct measurement baseline; /* its id is 0 if it was not measured */
    struct cause *causes;        /* by status, and then the commonest first */
    size_t cause_count;
    struct yardstick_results yardsticks; /* of the first leader, or of a dispatch */
    struct arena arena;
    const struct share *shares; /* as in struct conclusion; only the end of a run has them */
    size_t share_count;
};

enum { SUMMARY_MOST_TIES = 100 };

/* `baseline` may be NULL. */
bool summary_read(const struct result *result, const struct config *baseline,
                  struct summary *summary, struct error *error);
void summary_release(struct summary *summary);

/* A part of summary_read(): the counts and the causes, over these revisions of its result's store.
 */
bool summary_read_totals(struct summary *summary, const int64_t *revisions, size_t count,
                         struct error *error);

/* Whether the measurements cannot tell a row from the winner. False of the winner itself. */
bool summary_is_tie(const struct summary *summary, const struct measurement *row);

/* Whether it is their times back to back that put this row behind the winner; see store/ties.h. */
bool summary_was_settled(const struct summary *summary, const struct measurement *row);

/* The baseline's time over the winner's; NAN if either is missing. */
double summary_speed_up(const struct summary *summary);

/* False if the row has too few samples for a 95% interval, which is then just its time. */
bool row_interval(const struct measurement *row, struct estimate *interval);
size_t row_throttled_samples(const struct measurement *row);

/* The rows that count, held compactly by column, in the order of first measurement. */
struct row_columns {
    struct brief_row {
        int64_t id;
        enum status status;
        bool may_win, awaits_trials;
        double time_ms, objective;
        double elapsed_ms; /* since its run measured the row before; 0 for a run's first */
        size_t message;    /* an index into `messages`, or SIZE_MAX */
    } * rows;
    size_t *ranking; /* the rows that may win, best first */
    size_t row_count, ranked_count;

    struct name_list parameter_names, metric_names;
    struct parameter_column {
        struct value *values; /* distinct: numbers ascending, then text, then unset */
        size_t value_count;
        uint32_t *codes; /* for each row, an index into `values` */
    } * parameters;
    double **metrics, **costs; /* by metric or objective, then by row; NAN where there is none */
    size_t cost_count;
    struct name_list messages; /* shortened, and limited in number */
    struct arena arena;
};

bool row_columns_read(const struct result *result, struct row_columns *columns,
                      struct error *error);
void row_columns_release(struct row_columns *columns);

/* The configurations of one result that the rule in choose/pick.h could pick, the winner first. */
struct fallbacks {
    struct fallback {
        struct config *config;
        unsigned reach;  /* an enum reach: 0 if it may serve no other problem */
        uint64_t risk;   /* fallback_risk(), or 0 if it may serve no other device */
        bool may_resize; /* false if it may serve no other problem, on whichever device */
    } * items;
    size_t count;
    bool awaits_sizes; /* as in fallback_awaits_sizes() */
};

/* Tells which configurations fit the same problems, so that only the best of them are kept. */
struct fit_test {
    /* For each parameter, whether its value can change the signature. */
    bool *(*deciding_parameters)(struct arena *arena, const struct problem *problem);
    /* The same for two configurations that fit the same problems. */
    struct hash (*signature)(const struct launches *launches, const struct config *config,
                             const void *context);
    const void *context;
};

/* Fills a zeroed `fallbacks[k]` for each of the results, which share a name and have winners. */
bool fallbacks_read(const struct result *results, size_t count, const struct fit_test *test,
                    struct fallbacks *fallbacks, struct error *error);
void fallbacks_release(struct fallbacks *fallbacks);
