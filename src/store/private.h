/* What the files behind store.h and read.h share. */
#pragma once

#include "base/table.h"
#include "store/connection.h"

struct store {
    struct arena arena; /* holds the database and the arrays below */
    struct database *database;
    struct objective *scorers; /* how this process scores rows: `text`, `maximize` and `digest` */
    size_t scorer_count;
    struct table scorer_places;  /* by revision, for those that this process has begun */
    struct table known_columns;  /* spares a query for each value of each row */
    struct table viewed_columns; /* this and the next are for columns_update_view() */
    int64_t *unsettled_names;
    size_t unsettled_count;
    struct hash *keys; /* what inputs_find_key() has given */
    size_t key_count;
    struct table key_places;
};

/* As database_commit(), and forgets what a rollback undoes. */
bool store_commit(struct store *store, struct error *error);

/* Columns of kt_measurement as m, for row_next(). */
#define ROW_BRIEF                                                                                  \
    "m.id, m.phase, m.status, m.config, m.message, m.compile_ms, m.time_ms, m.objective, "         \
    "m.costs, m.decisive < 0, m.needs_trials, m.failed_trial"
#define ROW_WHOLE                                                                                  \
    ROW_BRIEF ", m.observed, m.metrics, EXISTS (SELECT 1 FROM kt_verdict AS v"                     \
              " WHERE v.revision_id = m.revision_id AND v.config_key = m.config_key)"

/* The rows that count for the revision ?1, from kt_current as c; and those of them that failed. */
#define OF_REVISION                                                                                \
    " FROM kt_current AS c CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id"              \
    " WHERE c.revision_id = ?1"
#define FAILURES OF_REVISION " AND c.cost IS NULL AND m.status != 'ok'"

extern const char *const PHASE_NAMES[PHASE_CHECK + 1]; /* as databases hold them */

/* Steps a query that selects ROW_BRIEF or more of ROW_WHOLE. If true, release the measurement. */
bool row_next(struct database *database, sqlite3_stmt *query, struct measurement *measurement);

/* What is stored for each of these: a failure has no objective, whatever it was given. */
json_t *row_metrics(const struct measurement *measurement);
double row_objective(const struct measurement *measurement);
double row_sustained_objective(const struct measurement *measurement);
json_t *row_costs(const struct measurement *measurement);

struct config *row_config(struct database *database, sqlite3_stmt *query, int column);

/* As store_pass_trials(), within a transaction. */
void verdict_add_trials(struct store *store, int64_t revision, const struct config *config,
                        unsigned trials);

/* Adds a row that has just come to count to the Pareto front, if it belongs there. */
void front_offer(struct database *database, int64_t revision, int64_t measurement,
                 const json_t *costs);

/* For when a member of the front no longer counts, or the costs have changed. */
void front_rebuild(struct database *database, int64_t revision);

/* Ranks a revision's near-ties by their back-to-back times; see store/ties.h. */
void ties_settle(struct database *database, int64_t revision);

/* Records the columns that the spec names, in its order. */
void columns_declare(struct store *store, int64_t id, const struct store_revision *revision);

/* Records the columns that a row has values for. Says whether any is new. */
bool columns_note(struct store *store, int64_t revision, const struct measurement *measurement);

void columns_forget_metrics(struct store *store, int64_t revision);

/*
 * Gives the view of the revision's name all of that revision's columns. Rebuilding a view reads
 * every problem, so it is done only for a set of columns that is new since the views were last
 * settled.
 */
void columns_update_view(struct store *store, int64_t revision);

/* Also drops the columns that no shown revision has any more. */
void columns_settle_views(struct store *store);

/* It adds the row if that is not there, and so belongs within a transaction. */
int64_t revision_add_content(struct database *database, const char *bytes, size_t size);

/* The revision's own key, unless an input of its compiles has changed. See inputs.c. */
struct hash inputs_find_key(struct store *store, const struct store_revision *revision);

/* A new object: the revision's `files`, and the inputs that are known for the one of that key. */
json_t *inputs_list_all(struct database *database, struct hash key,
                        const struct store_revision *revision);
int64_t inputs_add_content(struct database *database, const json_t *files); /* 0 for none */

/* Adds a measurement's inputs to the files of a run's build. */
void inputs_note(struct database *database, int64_t run, int64_t revision, const json_t *inputs);

/* Whether they were built from the files as the run's build lists them; else ERROR_INPUT. */
bool inputs_agree(struct database *database, int64_t run, int64_t revision,
                  const struct measurement *measurements, size_t count, struct error *error);
