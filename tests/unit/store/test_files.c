/* What happens to the file: refusals, journals, kills and full disks. */
#include "unit/store/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "store/connection.h"

static struct hash file_hash(const char *path)
{
    struct strbuf bytes = {0};
    struct error error;
    assert_succeeds(file_read(path, 1 << 24, &bytes, &error), error);
    struct hash hash = hash_of(strbuf_text(&bytes), bytes.length);
    strbuf_release(&bytes);
    return hash;
}

static void assert_refused_untouched(struct fixture *fixture, const char *reason)
{
    struct hash before = file_hash(DATABASE);
    char *files = xstrdup(listing(fixture));
    for (int mode = STORE_READ; mode <= STORE_WRITE; mode++) {
        assert_null(store_open(DATABASE, (enum store_mode)mode, &fixture->error));
        assert_int_equal(fixture->error.kind, ERROR_MACHINE);
        assert_contains(fixture->error.message, DATABASE);
        assert_contains(fixture->error.message, reason);
        assert_true(hash_equal(file_hash(DATABASE), before));
        assert_string_equal(listing(fixture), files);
    }
    free(files);
}

static void text_is_refused_untouched(void **state)
{
    struct fixture *fixture = *state;
    static const char *const TEXTS[] = {"my notes\n", "SQLite format 3", "ab"};
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++) {
        assert_true(file_write(DATABASE, TEXTS[k], strlen(TEXTS[k]), &fixture->error));
        assert_refused_untouched(fixture, "not a ktune database");
    }
}

/* SQLite itself takes a file of one byte for an empty one. */
static void one_byte_is_refused_untouched(void **state)
{
    struct fixture *fixture = *state;
    assert_true(file_write(DATABASE, "\n", 1, &fixture->error));
    assert_refused_untouched(fixture, "not a ktune database");
}

static void another_programs_database_is_refused_untouched(void **state)
{
    ask(*state, "CREATE TABLE runs (id)");
    assert_refused_untouched(*state, "not a ktune database");
    ask(*state, "PRAGMA journal_mode = WAL; PRAGMA user_version = 1");
    assert_refused_untouched(*state, "not a ktune database");
}

static void leave_in_log(const char *sql)
{
    sqlite3 *handle;
    sqlite3_open(DATABASE, &handle);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    assert_int_equal(sqlite3_exec(handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL), 0);
    assert_int_equal(sqlite3_exec(handle, sql, NULL, NULL, NULL), 0);
    sqlite3_close(handle);
}

static void another_programs_log_is_not_replayed(void **state)
{
    leave_in_log("CREATE TABLE notes (text)");
    assert_refused_untouched(*state, "not a ktune database");
}

static void a_newer_schema_is_refused_untouched(void **state)
{
    begin(*state);
    finish(*state);
    leave_in_log("PRAGMA user_version = 1000");
    assert_refused_untouched(*state, "newer ktune");
    ask(*state, "PRAGMA journal_mode = DELETE");
    assert_refused_untouched(*state, "newer ktune");
}

static void assert_cannot_open(const char *path, enum store_mode mode, const char *reason)
{
    struct error error;
    assert_null(store_open(path, mode, &error));
    assert_int_equal(error.kind, ERROR_MACHINE);
    assert_contains(error.message, reason);
}

static void what_is_no_file_gets_its_reason_and_nothing_is_made(void **state)
{
    assert_cannot_open(DATABASE, STORE_READ, DATABASE ": no such file");
    assert_cannot_open("missing/x.db", STORE_WRITE, "folder does not exist");
    assert_cannot_open(".", STORE_WRITE, "not a regular file");
    assert_cannot_open("", STORE_WRITE, "no such file");
    assert_string_equal(listing(*state), "");
}

static void an_empty_file_is_a_new_database(void **state)
{
    struct fixture *fixture = *state;
    assert_true(file_write(DATABASE, "", 0, &fixture->error));
    fixture->store = store_open(DATABASE, STORE_READ, &fixture->error);
    assert_succeeds(fixture->store, fixture->error);
    json_t *rows = best_rows(fixture->store, (struct target_filter){0}, &fixture->error);
    assert_true(json_is_array(rows) && json_array_size(rows) == 0);
    json_decref(rows);
    finish(fixture);
    assert_true(hash_equal(file_hash(DATABASE), hash_of("", 0)));
    begin(fixture);
    assert_answer(fixture, "SELECT * FROM pragma_application_id, pragma_user_version",
                  "1802794350|2");
}

static void a_reader_cannot_write(void **state)
{
    struct fixture *fixture = *state;
    begin(fixture);
    finish(fixture);
    struct hash before = file_hash(DATABASE);
    fixture->store = store_open(DATABASE, STORE_READ, &fixture->error);
    assert_non_null(fixture->store);
    assert_false(try_begin(fixture));
    finish(fixture);
    assert_true(hash_equal(file_hash(DATABASE), before));
}

static void special_names_are_plain_files(void **state)
{
    struct fixture *fixture = *state;
    static const char *const NAMES[] = {":memory:", "file:x?mode=memory", "a%20b#c", "-"};
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        fixture->store = store_open(NAMES[k], STORE_WRITE, &fixture->error);
        assert_succeeds(fixture->store, fixture->error);
        finish(fixture);
    }
    assert_string_equal(listing(fixture), "- :memory: a%20b#c file:x?mode=memory");
}

static void descriptors_close_on_exec(void **state)
{
    enum { DESCRIPTORS = 64 };
    bool was_open[DESCRIPTORS];
    for (int k = 0; k < DESCRIPTORS; k++)
        was_open[k] = fcntl(k, F_GETFD) >= 0;
    begin(*state);
    int opened = 0;
    for (int k = 0; k < DESCRIPTORS; k++)
        if (!was_open[k] && fcntl(k, F_GETFD) >= 0) {
            assert_true(fcntl(k, F_GETFD) & FD_CLOEXEC);
            opened++;
        }
    assert_true(opened > 0);
}

static void wal_lasts_only_while_a_local_file_is_written(void **state)
{
    begin(*state);
    assert_answer(*state, "PRAGMA journal_mode", "wal");
    finish(*state);
    assert_string_equal(listing(*state), DATABASE);
    assert_answer(*state, "PRAGMA journal_mode", "delete");
}

static void shared_file_systems_get_a_rollback_journal(void **state)
{
    enum { EXT4 = 0xef53, TMPFS = 0x01021994, NFS = 0x6969, FUSE = 0x65735546 };
    assert_true(journal_wal_suits(EXT4) && journal_wal_suits(TMPFS));
    assert_false(journal_wal_suits(NFS) || journal_wal_suits(FUSE));

    struct fixture *fixture = *state;
    begin(fixture);
    finish(fixture);
    ask(fixture, "PRAGMA journal_mode = WAL");
    struct store_options options = {STORE_WRITE, .rollback_journal = true};
    fixture->store = store_open_with(DATABASE, &options, &fixture->error);
    begin(fixture);
    add(fixture, timed("{}", 1));
    assert_string_equal(listing(fixture), DATABASE);
}

static bool writes_without_wal(struct fixture *fixture)
{
    return try_begin(fixture) && try_add(fixture, 1) && access(DATABASE "-wal", F_OK) != 0;
}

static bool write_without_shared_memory(struct fixture *fixture)
{
    sqlite3_vfs_register(sqlite3_vfs_find("unix-none"), true);
    return writes_without_wal(fixture);
}

static void *refuse_to_map(void)
{
    return MAP_FAILED; // NOLINT(performance-no-int-to-ptr): the system's constant
}

static bool write_where_mapping_fails(struct fixture *fixture)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "mmap", (sqlite3_syscall_ptr)refuse_to_map);
    return writes_without_wal(fixture);
}

static void a_refused_wal_falls_back(void **state)
{
    assert_child_succeeds(start_child(write_without_shared_memory, *state));
    assert_child_succeeds(start_child(write_where_mapping_fails, *state));
    assert_answer(*state, "SELECT count(*) FROM measurements", "2");
}

static bool read_as_ordinary_user(struct fixture *fixture)
{
    enum { NOBODY = 65534 };
    if (geteuid() == 0 && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        return error_set(&fixture->error, ERROR_MACHINE, "cannot become an ordinary user");
    if (store_open(DATABASE, STORE_WRITE, &fixture->error) ||
        !strstr(fixture->error.message, "not writable"))
        return false;
    struct store *store = store_open(DATABASE, STORE_READ, &fixture->error);
    bool ok =
        store && json_array_size(best_rows(store, (struct target_filter){0}, &fixture->error)) == 1;
    store_close(store);
    return ok;
}

static bool query_as_ordinary_user(struct fixture *fixture)
{
    sqlite3 *handle;
    return read_as_ordinary_user(fixture) && sqlite3_open(DATABASE, &handle) == SQLITE_OK &&
           sqlite3_exec(handle, "SELECT * FROM best, saxpy_results", NULL, NULL, NULL) == SQLITE_OK;
}

static void assert_readable_from_read_only_folder(struct fixture *fixture,
                                                  bool (*read)(struct fixture *fixture))
{
    assert_int_equal(chmod(DATABASE, 0444) | chmod(".", 0555), 0);
    assert_child_succeeds(start_child(read, fixture));
    assert_int_equal(chmod(DATABASE, 0644) | chmod(".", 0755), 0);
}

static void a_finished_database_reads_from_a_read_only_folder(void **state)
{
    begin(*state);
    add(*state, timed("{'K':1}", 1));
    finish(*state);
    assert_readable_from_read_only_folder(*state, query_as_ordinary_user);
    /* As it is left when the last to close it is not ktune. */
    ask(*state, "PRAGMA journal_mode = WAL");
    assert_readable_from_read_only_folder(*state, read_as_ordinary_user);
}

enum { ROWS_BEFORE_KILL = 40 };

static bool add_until_killed(struct fixture *fixture)
{
    bool ok = try_begin(fixture);
    for (int k = 1; ok; k++) {
        ok = try_add(fixture, k);
        if (k == ROWS_BEFORE_KILL)
            ok = ok && file_write("ready", "", 0, &fixture->error);
    }
    return false;
}

static bool add_with_journal_until_killed(struct fixture *fixture)
{
    struct store_options options = {STORE_WRITE, .rollback_journal = true};
    fixture->store = store_open_with(DATABASE, &options, &fixture->error);
    return fixture->store && add_until_killed(fixture);
}

static void assert_whole(struct fixture *fixture)
{
    assert_answer(fixture, "PRAGMA integrity_check", "ok");
    assert_answer(
        fixture,
        "SELECT (SELECT count(*) FROM samples) = 3 * count(*),"
        " (SELECT count(*) FROM saxpy_results) = count(DISTINCT config) FROM measurements",
        "1|1");
}

static void assert_survives_kill(struct fixture *fixture, bool (*job)(struct fixture *fixture))
{
    int child = start_child(job, fixture);
    while (access("ready", F_OK) != 0) {
        assert_int_equal(waitpid(child, NULL, WNOHANG), 0);
        usleep(1000);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    fixture->store = store_open(DATABASE, STORE_READ, &fixture->error);
    assert_succeeds(fixture->store, fixture->error);
    size_t counts[STATUS_COUNT];
    assert_true(store_count(fixture->store, 1, counts, &fixture->error));
    assert_true(counts[STATUS_OK] >= ROWS_BEFORE_KILL);
    finish(fixture);
    assert_answer(fixture, "PRAGMA journal_mode", "delete");
    begin(fixture);
    assert_true(try_add(fixture, 0));
    assert_whole(fixture);
}

static void a_kill_loses_nothing_committed(void **state)
{
    assert_survives_kill(*state, add_until_killed);
}

static void a_kill_loses_nothing_committed_with_a_journal(void **state)
{
    assert_survives_kill(*state, add_with_journal_until_killed);
}

/* The failed row brings a new column, which must be made again when the row is. */
static bool fill_the_disk(struct fixture *fixture)
{
    struct rlimit limit, small;
    getrlimit(RLIMIT_FSIZE, &limit);
    small = (struct rlimit){1 << 20, limit.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    if (setrlimit(RLIMIT_FSIZE, &small) != 0 || !try_begin(fixture) || !try_add(fixture, 1))
        return false;
    struct measurement rows[] = {timed("{'K':2,'NEW':5}", 1), timed("{'K':3}", 1)};
    set_samples(&rows[0], 3, 0);
    set_samples(&rows[1], 100000, 0);
    struct store *store = fixture->store;
    bool refused =
        !store_add(store, fixture->run, fixture->revision_id, NULL, rows, 2, &fixture->error) &&
        rows[0].id == 0 && fixture->error.kind == ERROR_MACHINE &&
        strstr(fixture->error.message, "full");
    return refused && setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           store_add(store, fixture->run, fixture->revision_id, NULL, rows, 1, &fixture->error);
}

static void a_full_disk_fails_a_whole_batch_and_nothing_else(void **state)
{
    assert_child_succeeds(start_child(fill_the_disk, *state));
    assert_answer(*state, "SELECT K, NEW FROM saxpy_results", "1|NULL; 2|5");
    assert_whole(*state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(text_is_refused_untouched),
        fixture_test(one_byte_is_refused_untouched),
        fixture_test(another_programs_database_is_refused_untouched),
        fixture_test(another_programs_log_is_not_replayed),
        fixture_test(a_newer_schema_is_refused_untouched),
        fixture_test(what_is_no_file_gets_its_reason_and_nothing_is_made),
        fixture_test(an_empty_file_is_a_new_database),
        fixture_test(a_reader_cannot_write),
        fixture_test(special_names_are_plain_files),
        fixture_test(descriptors_close_on_exec),
        fixture_test(wal_lasts_only_while_a_local_file_is_written),
        fixture_test(shared_file_systems_get_a_rollback_journal),
        fixture_test(a_refused_wal_falls_back),
        fixture_test(a_finished_database_reads_from_a_read_only_folder),
        fixture_test(a_kill_loses_nothing_committed),
        fixture_test(a_kill_loses_nothing_committed_with_a_journal),
        fixture_test(a_full_disk_fails_a_whole_batch_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
