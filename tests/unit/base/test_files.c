#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/snapshot.h"
#include "unit/testing.h"

static int enter_new_folder(void **state)
{
    const char *parent = getenv("TMPDIR");
    *state = path_join(parent ? parent : "/tmp", "ktune-files-XXXXXX");
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_folder(void **state)
{
    int status = chdir("/");
    folder_remove(*state);
    free(*state);
    return status;
}

static void write_text(const char *path, const char *text)
{
    struct error error;
    assert_succeeds(file_write(path, text, strlen(text), &error), error);
}

static void a_file_is_read_up_to_its_limit(void **state)
{
    (void)state;
    struct strbuf contents = {0};
    struct error error;
    write_text("five", "12345");
    strbuf_puts(&contents, ">");
    assert_succeeds(file_read("five", 5, &contents, &error), error);
    assert_string_equal(strbuf_text(&contents), ">12345");
    assert_false(file_read("five", 4, &contents, &error));
    assert_contains(error.message, "five is larger than the limit of 4 bytes");
    assert_false(file_read("absent", 4, &contents, &error));
    assert_contains(error.message, "cannot read absent");
    assert_false(file_read(".", 4, &contents, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    strbuf_release(&contents);
}

static void writing_to_a_link_writes_its_target(void **state)
{
    (void)state;
    write_text("target", "old");
    assert_int_equal(symlink("target", "link"), 0);
    write_text("link", "longer");
    struct stat status;
    assert_true(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("target", &status) == 0 && status.st_size == 6);
}

static void folders_are_made_and_removed_with_all_below_them(void **state)
{
    (void)state;
    struct error error;
    assert_false(file_write("a/b/file", "", 0, &error));
    assert_contains(error.message, "cannot write a/b/file");
    assert_succeeds(folder_make("a/b/", &error), error);
    assert_succeeds(folder_make("a/b", &error), error);
    write_text("a/b/file", "text");
    folder_remove("a");
    assert_int_not_equal(access("a", F_OK), 0);
}

static void a_file_is_not_taken_for_a_folder(void **state)
{
    (void)state;
    struct error error;
    write_text("plain", "");
    assert_false(folder_make("plain", &error));
    assert_contains(error.message, "cannot make the folder plain");
    assert_false(folder_make("plain/below", &error));
}

static void assert_path(char *path, const char *wanted)
{
    assert_string_equal(path, wanted);
    free(path);
}

static void paths_join_and_split(void **state)
{
    (void)state;
    assert_path(path_join("a", "b"), "a/b");
    assert_path(path_join("a", "/b"), "/b");
    assert_path(path_join(".", "b"), "b");
    assert_path(path_join("/", "b"), "/b");
    assert_path(path_folder("a/b/c"), "a/b");
    assert_path(path_folder("/c"), "/");
    assert_path(path_folder("c"), ".");
    assert_string_equal(path_last("a/b.c"), "b.c");
    assert_string_equal(path_last("b.c"), "b.c");
}

static void a_snapshot_ignores_later_edits_and_once_sealed_the_disk(void **state)
{
    (void)state;
    struct snapshot snapshot = {0};
    struct error error;
    write_text("kernel.cl", "first");
    const struct snapshot_file *file = snapshot_read(&snapshot, "kernel.cl", &error);
    assert_succeeds(file, error);
    write_text("kernel.cl", "second");
    write_text("header.h", "");
    assert_true(snapshot_has(&snapshot, "header.h") && !snapshot_has(&snapshot, "."));
    snapshot.sealed = true;
    assert_ptr_equal(snapshot_read(&snapshot, "kernel.cl", &error), file);
    assert_string_equal(file->text, "first");
    assert_false(snapshot_has(&snapshot, "header.h"));
    assert_null(snapshot_read(&snapshot, "header.h", &error));
    snapshot_release(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_read_up_to_its_limit),
        cmocka_unit_test(writing_to_a_link_writes_its_target),
        cmocka_unit_test(folders_are_made_and_removed_with_all_below_them),
        cmocka_unit_test(a_file_is_not_taken_for_a_folder),
        cmocka_unit_test(paths_join_and_split),
        cmocka_unit_test(a_snapshot_ignores_later_edits_and_once_sealed_the_disk),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
