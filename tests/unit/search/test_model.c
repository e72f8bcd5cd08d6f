#include <math.h>

#include "search/search.h"
#include "unit/space/fixture.h"
#include "unit/testing.h"

/* The distance from 6 on every axis; unknown where the first is 0. */
static double distance(void *space, const uint32_t *point)
{
    double sum = 0;
    for (size_t axis = 0; axis < space_axis_count(space); axis++)
        sum += fabs(point[axis] - 6.0);
    return point[0] ? sum : NAN;
}

static struct search *open_model(struct space *space)
{
    struct error error;
    struct search_options options = {.searcher = "model", .model = {distance, space}};
    struct search *search = search_open(space, &options, &error);
    assert_succeeds(search, error);
    return search;
}

/* Gives how many came, up to `limit`. */
static size_t check_ascending(struct space *space, size_t limit)
{
    struct search *search = open_model(space);
    struct error error;
    uint32_t point[MAX_AXES];
    size_t count = 0;
    for (double last = 0; count < limit && search_ask(search, point, &error) == PROPOSAL_MADE;
         count++) {
        double estimate = isnan(distance(space, point)) ? INFINITY : distance(space, point);
        assert_true(space_contains(space, point));
        assert_true(count ? estimate >= last : estimate == 0);
        last = estimate;
    }
    search_close(search);
    return count;
}

static void a_listed_space_comes_in_order_with_the_unknown_last(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(3, "P0 + P1 < 17", USUAL_WORK);
    assert_int_equal(check_ascending(fixture->space, SIZE_MAX), space_size(fixture->space).count);
    fixture_close(fixture);
}

static void a_huge_space_starts_at_the_lowest_estimate(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(14, "P0 + P1 < 17", USUAL_WORK);
    assert_int_equal(check_ascending(fixture->space, 300), 300);
    fixture_close(fixture);
}

static void an_uncounted_space_is_used_up(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(3, "P0 * P1 * P2 % 7 == 0", 10);
    assert_false(space_size(fixture->space).count);
    assert_int_equal(check_ascending(fixture->space, SIZE_MAX), 1000 - 9 * 9 * 9);
    fixture_close(fixture);
}

static void it_needs_a_model(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(1, "P0 > 0", USUAL_WORK);
    struct error error;
    assert_null(search_open(fixture->space, &(struct search_options){.searcher = "model"}, &error));
    assert_contains(error.message, "'model' under 'search'");
    fixture_close(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listed_space_comes_in_order_with_the_unknown_last),
        cmocka_unit_test(a_huge_space_starts_at_the_lowest_estimate),
        cmocka_unit_test(an_uncounted_space_is_used_up),
        cmocka_unit_test(it_needs_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
