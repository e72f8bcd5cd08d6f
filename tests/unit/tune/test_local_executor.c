/* Real workers on the scripted back end, given jobs of several problems in any order. */
#include "unit/testing.h"

#include "base/file.h"
#include "tune/tuning.h"

enum { PROBLEMS = 3, VALUES = 4 };

/* The baseline is the reference, so a job that met another problem's data would be wrong. */
static const char SPEC[] = "problem: {size: [8, 16, 32]}\n"
                           "parameters: {P: [1, 2, 3, 4]}\n"
                           "arguments:\n"
                           "  y: {type: int, size: size, access: write}\n"
                           "  n: {type: int, value: size}\n"
                           "kernels: {k: {source: k.script, threads: size, block: 8}}\n";
static const char SCRIPT[] = "time n * P\n"
                             "y[i] = 0 if P == 3 and n == 16 else n + i\n";

static void write_text(const char *folder, const char *name, const char *text)
{
    struct error error;
    char *path = path_join(folder, name);
    assert_succeeds(file_write(path, text, strlen(text), &error), error);
    free(path);
}

static void assert_is_right(const struct job *job)
{
    const struct measurement *row = job->measurements;
    int64_t size = 8 << job->problem->index, p = config_get(row->config, "P").integer;
    if (p == 3 && size == 16) {
        assert_int_equal(row->status, STATUS_WRONG_RESULT);
    } else {
        assert_int_equal(row->status, STATUS_OK);
        assert_true(row->time_ms == (double)(size * p));
    }
}

static void problems_take_turns_and_share_their_programs(void **state)
{
    (void)state;
    static const atomic_int NEVER = 0;
    char folder[] = "/tmp/ktune-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("KTUNE_CACHE_DIR", folder, true);
    setenv("KTUNE_LOCK_DIR", folder, true);
    write_text(folder, "k.yaml", SPEC);
    write_text(folder, "k.script", SCRIPT);
    char *path = path_join(folder, "k.yaml");
    struct observer observer = observer_silent(&NEVER);
    struct task task;
    struct tuning tuning;
    struct error error;
    assert_succeeds(task_load(&task, path, &(struct spec_overrides){0}, &error) &&
                        tuning_open(&tuning, &task, &(struct tuning_options){.compilers = 2},
                                    &observer, &error),
                    error);
    for (int p = 1; p <= VALUES; p++)
        for (size_t k = 0; k < PROBLEMS; k++) {
            struct config *config = config_create(&(struct config_item){"P", value_int(p)}, 1);
            scheduler_submit(&tuning.scheduler,
                             job_create(JOB_SEARCH, &task.problems[k], &config, 1));
            config_release(config);
        }
    for (int left = PROBLEMS * VALUES; left;) {
        struct job *job;
        assert_succeeds(scheduler_wait(&tuning.scheduler, 1, &job, &error), error);
        if (job)
            assert_is_right(job);
        left -= job != NULL;
        job_free(job);
    }
    /* One for each value, and the kernel that checks results. */
    assert_int_equal(scheduler_effort(&tuning.scheduler).compiles, VALUES + 1);
    tuning_close(&tuning);
    task_release(&task);
    folder_remove(folder);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(problems_take_turns_and_share_their_programs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
