/* Several processes on one file. */
#include "unit/store/fixture.h"

#include <sqlite3.h>
#include <unistd.h>

#include "base/file.h"

enum { WRITERS = 3, OPENINGS = 3, ROWS = 5, ROUNDS = 15 };

static bool open_and_write_repeatedly(struct fixture *fixture)
{
    for (int opening = 0; opening < OPENINGS; opening++) {
        if (!try_begin(fixture))
            return false;
        for (int k = 0; k < ROWS; k++)
            if (!try_add(fixture, k))
                return false;
        finish(fixture);
    }
    return true;
}

/* It may find no view yet, or a lock, but never a damaged file. */
static bool poll_until_told(struct fixture *fixture)
{
    while (access("stop", F_OK) != 0) {
        sqlite3 *handle;
        sqlite3_open(DATABASE, &handle);
        int code = sqlite3_exec(handle, "SELECT * FROM measurements", NULL, NULL, NULL);
        sqlite3_close(handle);
        if (code != SQLITE_OK && code != SQLITE_ERROR && code != SQLITE_BUSY)
            return error_set(&fixture->error, ERROR_MACHINE, "%s", sqlite3_errstr(code));
        usleep(200);
    }
    return true;
}

static void write_together(struct fixture *fixture, bool polled)
{
    int poller = polled ? start_child(poll_until_told, fixture) : 0, writers[WRITERS];
    for (int k = 0; k < WRITERS; k++)
        writers[k] = start_child(open_and_write_repeatedly, fixture);
    for (int k = 0; k < WRITERS; k++)
        assert_child_succeeds(writers[k]);
    assert_true(file_write("stop", "", 0, &fixture->error));
    if (polled)
        assert_child_succeeds(poller);
    assert_int_equal(strtol(ask(fixture, "SELECT count(*) FROM measurements"), NULL, 10),
                     WRITERS * OPENINGS * ROWS);
    assert_answer(fixture, "PRAGMA integrity_check", "ok");
    assert_string_equal(listing(fixture), DATABASE " stop");
    assert_int_equal(unlink("stop") | unlink(DATABASE), 0);
}

static void writers_that_start_together_all_succeed(void **state)
{
    for (int round = 0; round < ROUNDS; round++)
        write_together(*state, false);
}

static void a_polling_reader_breaks_nothing(void **state)
{
    for (int round = 0; round < ROUNDS; round++)
        write_together(*state, true);
}

static sqlite3 *hold_open(void)
{
    sqlite3 *reader;
    sqlite3_open(DATABASE, &reader);
    assert_int_equal(sqlite3_exec(reader, "BEGIN; SELECT * FROM runs", NULL, NULL, NULL), 0);
    return reader;
}

static void a_long_read_stops_neither_writing_nor_closing(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    sqlite3 *reader = hold_open();
    add(fixture, timed("{}", 1));
    finish(fixture);
    sqlite3_close(reader);
    assert_answer(fixture, "SELECT count(*) FROM best", "1");
}

static void the_last_writer_to_close_leaves_wal(void **state)
{
    struct fixture *fixture = *state, other = *fixture;
    begin(fixture);
    begin(&other);
    finish(fixture);
    add(&other, timed("{}", 1));
    assert_answer(fixture, "PRAGMA journal_mode", "wal");
    finish(&other);
    assert_answer(fixture, "PRAGMA journal_mode", "delete");
}

struct waiter {
    sqlite3 *reader;
    int calls;
    bool gives_up;
};

static bool let_go_on_the_third_call(double waited_seconds, void *context)
{
    (void)waited_seconds;
    struct waiter *waiter = context;
    if (++waiter->calls == 3 && !waiter->gives_up)
        sqlite3_close(waiter->reader);
    return waiter->calls < 3 || !waiter->gives_up;
}

static void with_a_journal_a_write_outwaits_a_reader(void **state)
{
    struct fixture *fixture = *state;
    struct waiter waiter = {0};
    struct store_options options = {STORE_WRITE, true, .keep_waiting = let_go_on_the_third_call,
                                    &waiter};
    fixture->store = store_open_with(DATABASE, &options, &fixture->error);
    begin(fixture);
    waiter.reader = hold_open();
    add(fixture, timed("{}", 1));
    assert_int_equal(waiter.calls, 3);
    assert_answer(fixture, "SELECT count(*) FROM best", "1");
}

static void opening_waits_for_a_reader_until_told_not_to(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    finish(fixture);
    struct waiter waiter = {hold_open(), .gives_up = true};
    struct store_options options = {STORE_WRITE, false, .keep_waiting = let_go_on_the_third_call,
                                    &waiter};
    assert_null(store_open_with(DATABASE, &options, &fixture->error));
    assert_contains(fixture->error.message, "another program");

    waiter = (struct waiter){.reader = waiter.reader};
    fixture->store = store_open_with(DATABASE, &options, &fixture->error);
    assert_succeeds(fixture->store, fixture->error);
    assert_answer(fixture, "PRAGMA journal_mode", "wal");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(writers_that_start_together_all_succeed),
        fixture_test(a_polling_reader_breaks_nothing),
        fixture_test(a_long_read_stops_neither_writing_nor_closing),
        fixture_test(the_last_writer_to_close_leaves_wal),
        fixture_test(with_a_journal_a_write_outwaits_a_reader),
        fixture_test(opening_waits_for_a_reader_until_told_not_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
