#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/parallel.h"
#include "unit/testing.h"

enum { ITEMS = 100000 };

static bool count_visits(size_t begin, size_t end, void *visits, struct error *error)
{
    (void)error;
    while (begin < end)
        ((unsigned char *)visits)[begin++]++;
    return true;
}

static void each_item_is_visited_once(void **state)
{
    (void)state;
    static unsigned char visits[ITEMS + 1];
    struct error error;
    assert_true(parallel_for(ITEMS, count_visits, visits, &error));
    for (size_t k = 0; k <= ITEMS; k++)
        assert_int_equal(visits[k], k < ITEMS);
}

static bool fail_from(size_t begin, size_t end, void *first, struct error *error)
{
    size_t at = *(size_t *)first;
    return end <= at || error_set(error, ERROR_INPUT, "%zu", begin > at ? begin : at);
}

static void the_lowest_failure_is_reported(void **state)
{
    (void)state;
    struct error error;
    assert_false(parallel_for(ITEMS, fail_from, &(size_t){4321}, &error));
    assert_string_equal(error.message, "4321");
}

struct caller {
    pthread_t thread;
    locale_t locale;
    atomic_bool helped;
};

/* The caller waits, or it could take every range before another thread starts. */
static bool compare_locale(size_t begin, size_t end, void *context, struct error *error)
{
    (void)begin, (void)end;
    struct caller *caller = context;
    if (!pthread_equal(pthread_self(), caller->thread))
        caller->helped = true;
    while (!caller->helped)
        usleep(100);
    return uselocale(NULL) == caller->locale || error_set(error, ERROR_INPUT, "another locale");
}

static void every_thread_has_the_callers_locale(void **state)
{
    (void)state;
    if (parallel_cpus() == 1)
        skip();
    struct caller caller = {pthread_self(), newlocale(LC_ALL_MASK, "C", NULL), false};
    locale_t before = uselocale(caller.locale);
    struct error error;
    bool same = parallel_for(ITEMS, compare_locale, &caller, &error);
    uselocale(before);
    freelocale(caller.locale);
    assert_true(same);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_is_visited_once),
        cmocka_unit_test(the_lowest_failure_is_reported),
        cmocka_unit_test(every_thread_has_the_callers_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
