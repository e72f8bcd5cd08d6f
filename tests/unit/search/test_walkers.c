/* annealing, genetic and local, with many proposals in flight and answers out of order. */
#include <math.h>

#include "base/clock.h"
#include "search/searcher.h"
#include "unit/space/fixture.h"
#include "unit/testing.h"

enum { WIDTH = 8 };

static const char *const WALKERS[] = {"annealing", "genetic", "local"};

struct course {
    size_t count;
    double best;
    struct hash order;
};

/* A bowl whose bottom, -5, has 3 on every axis. One in ten configurations fails. */
static struct outcome bowl(const struct space *space, const uint32_t *point)
{
    double cost = -5;
    for (size_t axis = 0; axis < space_axis_count(space); axis++)
        cost += fabs(point[axis] - 3.0);
    return (struct outcome){point[0] == 1 ? STATUS_CRASHED : STATUS_OK, cost, 0, 0};
}

static struct course run(const struct space *space, const char *name, uint64_t seed, size_t budget)
{
    struct error error;
    struct search_options options = {.searcher = name, .seed = seed, .budget = budget};
    struct search *search = search_open(space, &options, &error);
    assert_succeeds(search, error);
    struct course course = {0};
    struct rng rng = {seed};
    uint32_t flying[WIDTH][MAX_AXES];
    for (size_t out = 0;;) {
        enum proposal proposal = PROPOSAL_DONE;
        while (out < WIDTH && course.count < budget &&
               (proposal = search_ask(search, flying[out], &error)) == PROPOSAL_MADE) {
            assert_true(space_contains(space, flying[out]));
            hash_add_hash(&course.order, space_key(space, flying[out++]));
            course.count++;
        }
        assert_true(proposal == PROPOSAL_MADE || proposal == PROPOSAL_DONE);
        if (!out)
            break;
        uint32_t *landed = flying[rng_below(&rng, out--)];
        search_tell(search, landed, bowl(space, landed));
        memmove(landed, flying[out], sizeof *flying);
    }
    course.best = search->history.best->outcome.cost;
    search_close(search);
    return course;
}

static void each_finds_the_bottom_of_a_bowl_among_millions(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(7, "P0 + P1 + P2 < 20", USUAL_WORK);
    for (size_t k = 0; k < COUNT_OF(WALKERS); k++)
        for (uint64_t seed = 1; seed <= 5; seed++) {
            double best = run(fixture->space, WALKERS[k], seed, 800).best;
            require(best <= -4, "%s reached only %g", WALKERS[k], best);
        }
    fixture_close(fixture);
}

static void a_seed_repeats_also_in_an_uncounted_space(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(5, "(P0 * P1 + P2 * P3 + P4) % 3 == 0", 10);
    for (size_t k = 0; k < COUNT_OF(WALKERS); k++) {
        struct hash first = run(fixture->space, WALKERS[k], 1, 100).order;
        assert_true(hash_equal(first, run(fixture->space, WALKERS[k], 1, 100).order));
        assert_false(hash_equal(first, run(fixture->space, WALKERS[k], 2, 100).order));
    }
    fixture_close(fixture);
}

static void each_uses_up_a_small_space_and_ends(void **state)
{
    (void)state;
    static const char *const CONSTRAINTS[] = {"P0 + P1 == 2", "P0 == P1", "P0 > 0"};
    for (size_t at = 0; at < COUNT_OF(CONSTRAINTS); at++) {
        struct fixture *fixture = fixture_digits(2, CONSTRAINTS[at], USUAL_WORK);
        for (size_t k = 0; k < COUNT_OF(WALKERS); k++)
            assert_int_equal(run(fixture->space, WALKERS[k], 1, 1000).count,
                             space_size(fixture->space).count);
        fixture_close(fixture);
    }
}

static void a_group_whose_time_is_up_yields_to_the_next(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_digits(2, "P0 > 0", USUAL_WORK);
    struct search_options options = {.searcher = "local",
                                     .groups = &(struct spec_indices){(size_t[]){0}, 1},
                                     .group_count = 1,
                                     .deadline = clock_seconds()};
    struct error error;
    struct search *search = search_open(fixture->space, &options, &error);
    uint32_t point[2];
    size_t count = 0;
    for (; search_ask(search, point, &error) == PROPOSAL_MADE; count++) {
        assert_int_equal(point[0], 0);
        search_tell(search, point, bowl(fixture->space, point));
    }
    assert_int_equal(count, 10);
    search_close(search);
    fixture_close(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_finds_the_bottom_of_a_bowl_among_millions),
        cmocka_unit_test(a_seed_repeats_also_in_an_uncounted_space),
        cmocka_unit_test(each_uses_up_a_small_space_and_ends),
        cmocka_unit_test(a_group_whose_time_is_up_yields_to_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
