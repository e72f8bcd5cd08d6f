#include "unit/store/fixture.h"

#include <dirent.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "output/results.h"

int fixture_setup(void **state)
{
    struct fixture *fixture = xcalloc(1, sizeof *fixture);
    *fixture = (struct fixture){
        .folder = "/tmp/ktune-store-XXXXXX",
        .revision = {.key = {.low = 1},
                     .name = "saxpy",
                     .backend = "cuda",
                     .device = "Big GPU",
                     .objective = {.text = "time_ms"}},
    };
    *state = fixture;
    set_problem(fixture, "{'n':8}");
    return mkdtemp(fixture->folder) ? chdir(fixture->folder) : -1;
}

int fixture_teardown(void **state)
{
    struct fixture *fixture = *state;
    store_close(fixture->store);
    chmod(fixture->folder, 0700);
    folder_remove(fixture->folder);
    json_decref(fixture->problem);
    strbuf_release(&fixture->answer);
    free(fixture);
    return 0;
}

static void replace(char *text, char from, char to)
{
    for (; text && *text; text++)
        if (*text == from)
            *text = to;
}

json_t *parse(const char *json)
{
    char *text = xstrdup(json);
    replace(text, '\'', '"');
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    free(text);
    require(value, "not JSON: %s", json);
    return value;
}

void set_problem(struct fixture *fixture, const char *json)
{
    json_decref(fixture->problem);
    fixture->problem = parse(json);
    fixture->revision.problem = fixture->problem;
}

bool try_begin(struct fixture *fixture)
{
    struct store_run run = {fixture->revision.name, "ktune spec.yaml", "auto", 7};
    if (!fixture->store)
        fixture->store = store_open(DATABASE, STORE_WRITE, &fixture->error);
    return fixture->store &&
           store_begin_run(fixture->store, &run, &fixture->run, &fixture->error) &&
           store_begin_revision(fixture->store, fixture->run, &fixture->revision,
                                &fixture->revision_id, &fixture->error);
}

void begin(struct fixture *fixture)
{
    assert_succeeds(try_begin(fixture), fixture->error);
}

void finish(struct fixture *fixture)
{
    store_close(fixture->store);
    fixture->store = NULL;
}

struct measurement timed(const char *config, double time_ms)
{
    return (struct measurement){.config = config_of(parse(config)),
                                .compile_ms = NAN,
                                .time_ms = time_ms,
                                .objective = time_ms};
}

struct measurement failed(const char *config, enum status status, const char *message)
{
    struct measurement row = timed(config, NAN);
    row.status = status;
    row.message = message ? xstrdup(message) : NULL;
    return row;
}

void set_samples(struct measurement *row, size_t count, double spread)
{
    row->samples = xcalloc(count, sizeof *row->samples);
    row->sample_count = count;
    for (size_t k = 0; k < count; k++)
        row->samples[k].time_ms =
            row->time_ms + (count > 1 ? spread * (2.0 * (double)k / (double)(count - 1) - 1) : 0);
}

static int64_t store_row(struct fixture *fixture, struct measurement *row)
{
    bool ok = store_add(fixture->store, fixture->run, fixture->revision_id, "uuid-1", row, 1,
                        &fixture->error);
    int64_t id = ok ? row->id : 0;
    measurement_release(row);
    return id;
}

int64_t add(struct fixture *fixture, struct measurement row)
{
    int64_t id = store_row(fixture, &row);
    assert_succeeds(id, fixture->error);
    return id;
}

bool try_add(struct fixture *fixture, int number)
{
    struct measurement row = timed("{}", 1);
    set_config(&row, json_pack("{si}", "K", number));
    set_samples(&row, 3, 0);
    return store_row(fixture, &row);
}

static int add_answer(void *answer, int count, char **values, char **names)
{
    (void)names;
    struct strbuf *out = answer;
    for (int k = 0; k < count; k++)
        strbuf_printf(out, "%s%s",
                      k             ? "|"
                      : out->length ? "; "
                                    : "",
                      values[k] ? values[k] : "NULL");
    return 0;
}

const char *ask(struct fixture *fixture, const char *sql)
{
    sqlite3 *handle;
    strbuf_set_length(&fixture->answer, 0);
    assert_int_equal(sqlite3_open(DATABASE, &handle), SQLITE_OK);
    require(sqlite3_exec(handle, sql, add_answer, &fixture->answer, NULL) == SQLITE_OK, "%s: %s",
            sqlite3_errmsg(handle), sql);
    sqlite3_close(handle);
    replace(fixture->answer.data, '"', '\'');
    return strbuf_text(&fixture->answer);
}

const char *listing(struct fixture *fixture)
{
    struct dirent **entries;
    int count = scandir(".", &entries, NULL, alphasort);
    require(count >= 0, "cannot list the folder");
    strbuf_set_length(&fixture->answer, 0);
    for (int k = 0; k < count; k++) {
        if (entries[k]->d_name[0] != '.')
            strbuf_printf(&fixture->answer, "%s%s", fixture->answer.length ? " " : "",
                          entries[k]->d_name);
        free(entries[k]);
    }
    free(entries);
    return strbuf_text(&fixture->answer);
}

int start_child(bool (*job)(struct fixture *fixture), struct fixture *fixture)
{
    int child = fork();
    require(child >= 0, "cannot fork");
    if (child)
        return child;
    bool ok = job(fixture);
    if (!ok)
        fprintf(stderr, "child: %s\n", fixture->error.message);
    _exit(!ok);
}

void assert_child_succeeds(int child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

bool print_winners(struct store *store, struct target_filter filter, const struct printer *printer,
                   struct strbuf *text, struct error *error)
{
    struct results results = {.shipping.store = store, .filter = filter};
    bool ok = results_open(&results, error) &&
              results_read(&results, SCOPE_LISTED_WINNERS, error) &&
              printer->winners(results.items, results.count, &(struct output){.text = text}, error);
    results_close(&results);
    return ok;
}

json_t *best_rows(struct store *store, struct target_filter filter, struct error *error)
{
    struct strbuf text = {0};
    json_t *rows = print_winners(store, filter, &JSON_PRINTER, &text, error)
                       ? json_loads(text.data, 0, NULL)
                       : NULL;
    strbuf_release(&text);
    return rows;
}

struct config *config_of(json_t *json)
{
    struct config *config = config_from_json(json);
    json_decref(json);
    return config;
}

void set_config(struct measurement *row, json_t *json)
{
    config_release(row->config);
    row->config = config_of(json);
}
