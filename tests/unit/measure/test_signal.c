/* child_signal(), against a kill() that only records its calls, so that no signal is sent. */
#include <limits.h>
#include <signal.h>

#include "base/child.h"
#include "base/memory.h"
#include "measure/worker/link.h"
#include "unit/testing.h"

static struct {
    int count, number;
    pid_t pid;
} calls;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int kill(pid_t pid, int number)
{
    calls.count++;
    calls.pid = pid;
    calls.number = number;
    return 0;
}

/* The tests pass signal 0, which even the real kill() would not deliver. */
static void a_pid_under_2_is_refused(void **state)
{
    (void)state;
    static const pid_t REFUSED[] = {1, 0, -1, -2, INT_MIN};
    calls.count = 0;
    for (size_t k = 0; k < COUNT_OF(REFUSED); k++) {
        assert_false(child_signal(REFUSED[k], SIGNAL_PROCESS, 0));
        assert_false(child_signal(REFUSED[k], SIGNAL_GROUP, 0));
        link_signal(&(struct link){.pid = REFUSED[k]}, 0);
    }
    assert_int_equal(calls.count, 0);
}

static void any_other_is_signalled_alone_or_with_its_group(void **state)
{
    (void)state;
    calls.count = 0;
    calls.number = -1;
    assert_true(child_signal(2, SIGNAL_PROCESS, 0));
    assert_int_equal(calls.pid, 2);
    assert_true(child_signal(2, SIGNAL_GROUP, 0));
    assert_int_equal(calls.pid, -2);
    assert_int_equal(calls.number, 0);
    assert_int_equal(calls.count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pid_under_2_is_refused),
        cmocka_unit_test(any_other_is_signalled_alone_or_with_its_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
