/* The memory limit, on processes that the test forks and that hold a known amount. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/memory.h"
#include "measure/worker/memory_limit.h"
#include "unit/testing.h"

static const uint64_t MIB = 1 << 20;

static void hold(uint64_t bytes, int flags)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
    if (memory == MAP_FAILED)
        _exit(1);
    if (!(flags & MAP_NORESERVE))
        memset(memory, 1, bytes);
}

enum manner { ITSELF, IN_SHARED_PAGES, IN_A_CHILD, WITH_THREE_FORKS, ONLY_RESERVED };

/* Returns once the memory is held. The processes end with the test, when their pipe closes. */
static pid_t start_worker(enum manner manner, uint64_t bytes, struct memory_limit limit)
{
    int ready[2], alive[2];
    char byte;
    require(pipe(ready) == 0 && pipe(alive) == 0, "no pipe");
    pid_t pid = fork();
    require(pid >= 0, "no fork");
    if (pid == 0) {
        setpgid(0, 0);
        close(alive[1]);
        if (manner != IN_A_CHILD || fork() == 0)
            hold(bytes, manner == IN_SHARED_PAGES ? MAP_SHARED
                        : manner == ONLY_RESERVED ? MAP_PRIVATE | MAP_NORESERVE
                                                  : MAP_PRIVATE);
        for (int k = 0; manner == WITH_THREE_FORKS && k < 3 && fork() > 0; k++)
            continue;
        close(ready[1]);
        _exit((int)read(alive[0], &byte, 1));
    }
    close(ready[1]);
    close(alive[0]);
    assert_int_equal(read(ready[0], &byte, 1), 0);
    close(ready[0]);
    memory_watch_add(pid, limit);
    return pid;
}

static void await_check(void)
{
    usleep((useconds_t)(1e6 * memory_watch_check()) + 1000);
    memory_watch_check();
}

/* Gives whether the limit had killed it. */
static bool stop_worker(pid_t pid)
{
    bool killed = memory_watch_has_killed(pid);
    memory_watch_remove(pid);
    child_signal(pid, SIGNAL_GROUP, SIGTERM);
    int status = child_wait(pid);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), killed ? SIGKILL : SIGTERM);
    return killed;
}

static bool is_killed(enum manner manner, uint64_t bytes)
{
    pid_t pid = start_worker(manner, bytes, (struct memory_limit){128 * MIB, false});
    await_check();
    return stop_worker(pid);
}

static void a_worker_answers_for_its_own_memory_and_its_childrens(void **state)
{
    (void)state;
    assert_false(is_killed(ITSELF, 64 * MIB));
    assert_true(is_killed(ITSELF, 160 * MIB));
    assert_true(is_killed(IN_SHARED_PAGES, 160 * MIB));
    assert_true(is_killed(IN_A_CHILD, 160 * MIB));
}

static void reserved_addresses_are_free_and_forked_pages_count_once(void **state)
{
    (void)state;
    assert_false(is_killed(ONLY_RESERVED, 1024 * MIB));
    assert_false(is_killed(WITH_THREE_FORKS, 64 * MIB));
}

static void a_shared_limit_costs_only_the_worker_that_has_grown_most(void **state)
{
    (void)state;
    struct memory_limit limit = {256 * MIB, true};
    pid_t largest = start_worker(ITSELF, 160 * MIB, limit);
    await_check();
    memory_watch_note_request(largest);
    pid_t small = start_worker(ITSELF, 8 * MIB, limit);
    pid_t grown = start_worker(ITSELF, 128 * MIB, limit);
    await_check();
    await_check();
    assert_false(stop_worker(largest));
    assert_false(stop_worker(small));
    assert_true(stop_worker(grown));
}

static void assert_limit(const char *text, uint64_t bytes, const char *description)
{
    struct memory_limit limit;
    struct error error;
    struct strbuf described = {0};
    setenv("KTUNE_WORKER_MEMORY", text, true);
    assert_succeeds(memory_limit_get(&limit, &error), error);
    assert_int_equal(limit.bytes, bytes);
    assert_int_equal(limit.is_shared, !*text);
    memory_limit_describe(limit, &described);
    assert_contains(described.data, description);
    strbuf_release(&described);
}

static void the_variable_replaces_the_default(void **state)
{
    (void)state;
    assert_limit("", memory_total() / 4 * 3, "that all workers share (KTUNE_WORKER_MEMORY");
    assert_limit("2GiB", 2048 * MIB, "the memory limit of 2GiB (KTUNE_WORKER_MEMORY)");
    assert_limit("0.5 g", 512 * MIB, "of 512MiB");
    assert_limit("300MB", 300000000, "of 286.1MiB");
    static const char *const BAD[] = {"lots",  "2",     "GiB",  "0GiB",
                                      "-1GiB", "2GiB!", "nanG", "1e30G"};
    for (size_t k = 0; k < COUNT_OF(BAD); k++) {
        struct memory_limit limit;
        struct error error;
        setenv("KTUNE_WORKER_MEMORY", BAD[k], true);
        assert_false(memory_limit_get(&limit, &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, "KTUNE_WORKER_MEMORY: expected a size");
        assert_contains(error.message, BAD[k]);
    }
}

static void a_cgroup_has_the_least_limit_of_its_ancestors(void **state)
{
    (void)state;
    static const char *const FILES[][2] = {
        {"a/memory.max", "3000\n"},
        {"a/b/memory.max", "max\n"},
        {"a/c/memory.max", "1000\n"},
        {"memory/memory.limit_in_bytes", "2000\n"},
    };
    char mount[] = "/tmp/ktune-cgroup-XXXXXX";
    assert_non_null(mkdtemp(mount));
    for (size_t k = 0; k < COUNT_OF(FILES); k++) {
        char *path = path_join(mount, FILES[k][0]), *folder = path_folder(path);
        struct error error;
        assert_succeeds(folder_make(folder, &error) &&
                            file_write(path, FILES[k][1], strlen(FILES[k][1]), &error),
                        error);
        free(folder);
        free(path);
    }
    assert_int_equal(memory_cgroup_limit("0::/a/b\n", mount), 3000);
    assert_int_equal(memory_cgroup_limit("0::/a/c\n", mount), 1000);
    assert_int_equal(memory_cgroup_limit("5:cpu:/a/c\n4:memory:/not/mounted\n0::/\n", mount), 2000);
    assert_true(memory_cgroup_limit("0::/\n", mount) == UINT64_MAX);
    assert_true(memory_cgroup_limit("", mount) == UINT64_MAX);
    folder_remove(mount);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_answers_for_its_own_memory_and_its_childrens),
        cmocka_unit_test(reserved_addresses_are_free_and_forked_pages_count_once),
        cmocka_unit_test(a_shared_limit_costs_only_the_worker_that_has_grown_most),
        cmocka_unit_test(the_variable_replaces_the_default),
        cmocka_unit_test(a_cgroup_has_the_least_limit_of_its_ancestors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
