/* What has been promised: a database that version 1 wrote, and the queries in the manual. */
#include "unit/store/fixture.h"

#include <unistd.h>

extern const char embedded_version_1_sql[], embedded_ktune_results_5_md[];

static void load_version_1(struct fixture *fixture)
{
    ask(fixture, embedded_version_1_sql);
    fixture->store = store_open(DATABASE, STORE_WRITE, &fixture->error);
    assert_succeeds(fixture->store, fixture->error);
}

static void version_1_still_answers(void **state)
{
    struct fixture *fixture = *state;
    load_version_1(fixture);
    assert_answer(fixture, "SELECT device, config, time_ms FROM best",
                  "Big GPU|{'BLOCK':128,'ITEMS':2,'TYPE':'half','SCALE':0.5}|1.25; "
                  "Small GPU|{'BLOCK':64,'ITEMS':1,'TYPE':'half','SCALE':0.5}|8.0");
    assert_answer(fixture, "SELECT BLOCK, status FROM saxpy_results WHERE device = 'Big GPU'",
                  "64|ok; 128|ok; 256|compile_failed");
    assert_answer(fixture, "SELECT id FROM pareto", "6; 2; 8");

    struct catalog catalog = {0};
    struct snapshot sources = {0};
    struct stored_build *builds;
    size_t count;
    assert_true(catalog_builds(&catalog, fixture->store, "saxpy", "cuda", &builds, &count,
                               &fixture->error));
    assert_true(count && store_read_sources(fixture->store, builds->id, &sources, &fixture->error));
    assert_string_equal(snapshot_read(&sources, builds->spec_path, &fixture->error)->text,
                        "name: saxpy\n");
    snapshot_release(&sources);
    catalog_release(&catalog);

    json_t *rows = best_rows(fixture->store, (struct target_filter){0}, &fixture->error);
    assert_int_equal(json_array_size(rows), 2);
    json_decref(rows);
}

/* It fails if the way that problems, configurations or devices are told apart has changed. */
static void version_1_resumes(void **state)
{
    struct fixture *fixture = *state;
    load_version_1(fixture);
    fixture->revision.device_info =
        &(struct device_info){.compute_units = 8, .subgroup_size = 32, .max_block = 1024};
    begin(fixture);
    assert_int_equal(fixture->revision_id, 2);
    add(fixture, timed("{'ITEMS':1,'BLOCK':256,'TYPE':'half','SCALE':0.5}", 0.5));
    assert_answer(fixture, "SELECT time_ms FROM saxpy_results WHERE device = 'Big GPU'",
                  "2.0; 1.25; 0.5");
}

static void version_1_upgrades_to_the_schema_of_a_new_file(void **state)
{
    static const char SCHEMA[] =
        "SELECT sql FROM sqlite_master WHERE name NOT LIKE '%results' ORDER BY name";
    struct fixture *fixture = *state;
    load_version_1(fixture);
    char *upgraded = xstrdup(ask(fixture, SCHEMA));
    finish(fixture);
    unlink(DATABASE);
    begin(fixture);
    assert_answer(fixture, SCHEMA, upgraded);
    free(upgraded);
}

static void every_query_in_the_manual_finds_rows(void **state)
{
    static const char FENCE[] = "```sql\n";
    struct fixture *fixture = *state;
    load_version_1(fixture);
    finish(fixture);
    int queries = 0;
    for (const char *at = embedded_ktune_results_5_md; (at = strstr(at, FENCE)); queries++) {
        at += strlen(FENCE);
        const char *end = strstr(at, "```");
        require(end, "a block of the manual is not closed");
        char *sql = xasprintf("PRAGMA query_only = ON; %.*s", (int)(end - at), at);
        require(*ask(fixture, sql), "no rows from %s", sql);
        free(sql);
    }
    assert_true(queries >= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(version_1_still_answers),
        fixture_test(version_1_resumes),
        fixture_test(version_1_upgrades_to_the_schema_of_a_new_file),
        fixture_test(every_query_in_the_manual_finds_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
