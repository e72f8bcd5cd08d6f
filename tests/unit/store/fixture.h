/* A database in a folder of its own, which is the current one. JSON is written with ' for ". */
#pragma once

#include "unit/testing.h"

#include "base/strbuf.h"
#include "store/catalog.h"
#include "store/read.h"

#define DATABASE "ktune.db"

struct fixture {
    char folder[64];
    struct store *store;
    struct store_revision revision; /* saxpy on one device, minimising time_ms; change it freely */
    json_t *problem;
    int64_t run, revision_id;
    struct error error;
    struct strbuf answer;
};

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

json_t *parse(const char *json) NEVER_NULL;

void set_problem(struct fixture *fixture, const char *json);

/* Opens the database if it is closed, and begins a run of `fixture->revision`. */
void begin(struct fixture *fixture);
void finish(struct fixture *fixture);

/* Rows as the tuner would make them, with the time for an objective. */
struct measurement timed(const char *config, double time_ms);
struct measurement failed(const char *config, enum status status, const char *message);

/* Gives the row `count` samples that spread evenly over its time, give or take `spread`. */
void set_samples(struct measurement *row, size_t count, double spread);

/* Stores the row, releases it, and gives its id. */
int64_t add(struct fixture *fixture, struct measurement row);

/* The same for a child process, which must not assert. Its configuration is K=`number`. */
bool try_add(struct fixture *fixture, int number);
bool try_begin(struct fixture *fixture);

/* Appends what `ktune best` prints for this filter. */
struct printer;
bool print_winners(struct store *store, struct target_filter filter, const struct printer *printer,
                   struct strbuf *text, struct error *error);

/* A new array: what `ktune best --json` gives for this filter. NULL if the database fails. */
json_t *best_rows(struct store *store, struct target_filter filter, struct error *error);

/* Runs SQL as a user would. Gives "a|b; c|d", with ' for " and NULL as such, until the next call.
 */
const char *ask(struct fixture *fixture, const char *sql);
#define assert_answer(fixture, sql, expected) assert_string_equal(ask(fixture, sql), expected)

/* The names in the folder, sorted, with a space between them. */
const char *listing(struct fixture *fixture);

/* Runs `job` in a new process, whose exit status says what it returned. */
int start_child(bool (*job)(struct fixture *fixture), struct fixture *fixture);
void assert_child_succeeds(int child);

/* A configuration of that JSON, whose reference it takes. */
struct config *config_of(json_t *json);

/* Gives the row this configuration in place of its own. */
void set_config(struct measurement *row, json_t *json);
