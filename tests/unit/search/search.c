#include <math.h>

#include "search/searcher.h"
#include "unit/space/fixture.h"
#include "unit/testing.h"

enum { WIDTH = 5, LOG_LIMIT = 2000 };

static const char SMALL[] = "parameters:\n  A: range(4)\n  B: range(5)\n  C: range(3)\n"
                            "  D: range(6)\n  E: range(3)\nconstraints: [A + B != 2]";
enum { SMALL_COUNT = 17 * 3 * 6 * 3 };

static const char *const NAMES[] = {"auto", "exhaustive", "random"};
static const uint32_t OPTIMUM[WIDTH] = {3, 1, 2, 4, 1};
static const struct spec_indices GROUPS[] = {{(size_t[]){0, 1}, 2}, {(size_t[]){2, 3}, 2}};

/* What a run measured, in the order of its proposals. */
struct log {
    uint32_t points[LOG_LIMIT][WIDTH];
    size_t count;
};

/* A bowl around the optimum. Failures come with a tempting cost, which must be ignored. */
static struct outcome measure(const uint32_t *point)
{
    double cost = 1;
    for (size_t axis = 0; axis < WIDTH; axis++)
        cost += pow((double)point[axis] - OPTIMUM[axis], 2);
    if (point[1] == 4)
        return (struct outcome){.status = STATUS_WRONG_RESULT, .cost = 0};
    return (struct outcome){.status = STATUS_OK, .cost = cost};
}

static struct search *open_search(const struct space *space, struct search_options options)
{
    struct error error;
    struct search *search = search_open(space, &options, &error);
    require(search, "%s", error.message);
    return search;
}

/* Tells what the log holds, then adds to it up to `limit`, with answers out of order. */
static void run(const struct space *space, struct search_options options, size_t in_flight,
                size_t limit, struct log *log)
{
    struct search *search = open_search(space, options);
    for (size_t k = 0; k < log->count; k++)
        search_tell(search, log->points[k], measure(log->points[k]));
    struct rng rng = {in_flight};
    size_t out[16], out_count = 0;
    for (;;) {
        struct error error;
        enum proposal proposal = PROPOSAL_WAIT;
        if (log->count == limit)
            break;
        if (out_count < in_flight)
            proposal = search_ask(search, log->points[log->count], &error);
        if (proposal == PROPOSAL_DONE)
            break;
        if (proposal == PROPOSAL_MADE) {
            assert_true(space_contains(space, log->points[log->count]));
            out[out_count++] = log->count++;
            continue;
        }
        require(proposal == PROPOSAL_WAIT && out_count, "it waits for nothing, or failed");
        size_t *answered = &out[rng_below(&rng, out_count)];
        search_tell(search, log->points[*answered], measure(log->points[*answered]));
        *answered = out[--out_count];
    }
    search_close(search);
}

static void assert_distinct(const struct log *log)
{
    struct table seen = {0};
    for (size_t k = 0; k < log->count; k++)
        table_put(&seen, hash_of(log->points[k], sizeof log->points[k]), k);
    assert_int_equal(seen.count, log->count);
    table_release(&seen);
}

static void every_searcher_uses_up_a_small_space_and_ends(void **state)
{
    (void)state;
    for (int uncounted = 0; uncounted < 2; uncounted++) {
        struct fixture *fixture = fixture_open(SMALL, uncounted ? 0 : USUAL_WORK);
        for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
            struct log log = {0};
            struct search_options options = {NAMES[k], .budget = LOG_LIMIT};
            run(fixture->space, options, 7, LOG_LIMIT, &log);
            assert_int_equal(log.count, SMALL_COUNT);
            assert_distinct(&log);
        }
        fixture_close(fixture);
    }
}

static void exhaustive_keeps_written_order(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(SMALL, USUAL_WORK);
    struct log log = {0};
    run(fixture->space, (struct search_options){.searcher = "exhaustive"}, 4, SMALL_COUNT, &log);
    for (size_t k = 0; k < SMALL_COUNT; k++)
        assert_int_equal(space_index(fixture->space, log.points[k]), k);
    fixture_close(fixture);
}

static void a_seed_fixes_the_random_order_across_resumes(void **state)
{
    (void)state;
    const char *vast = "parameters:\n  A: range(9000)\n  B: range(9000)\n  C: range(9000)\n"
                       "  D: range(9000)\n  E: range(9000)";
    struct fixture *fixtures[] = {fixture_open(SMALL, USUAL_WORK), fixture_open(SMALL, 0),
                                  fixture_open(vast, USUAL_WORK)};
    for (size_t k = 0; k < COUNT_OF(fixtures); k++) {
        struct search_options options = {.searcher = "random", .seed = 5};
        struct log whole = {0}, resumed = {0}, other = {0};
        run(fixtures[k]->space, options, 1, 900, &whole);
        run(fixtures[k]->space, options, 16, 300, &resumed);
        run(fixtures[k]->space, options, 3, 900, &resumed);
        assert_memory_equal(&whole, &resumed, sizeof whole);
        options.seed++;
        run(fixtures[k]->space, options, 1, 900, &other);
        assert_memory_not_equal(&whole, &other, sizeof whole);
        fixture_close(fixtures[k]);
    }
}

static void every_random_order_is_as_likely(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open("parameters: {A: [1, 2, 3]}", USUAL_WORK);
    int tally[3][3] = {{0}};
    for (uint64_t seed = 0; seed < 6000; seed++) {
        struct search *search =
            open_search(fixture->space, (struct search_options){"random", .seed = seed});
        uint32_t first, second;
        assert_int_equal(search_ask(search, &first, &fixture->error), PROPOSAL_MADE);
        assert_int_equal(search_ask(search, &second, &fixture->error), PROPOSAL_MADE);
        tally[first][second]++;
        search_close(search);
    }
    for (int first = 0; first < 3; first++)
        for (int step = 1; step < 3; step++)
            assert_in_range(tally[first][(first + step) % 3], 880, 1120);
    fixture_close(fixture);
}

static void what_is_claimed_or_told_is_not_proposed(void **state)
{
    (void)state;
    struct fixture *fixture =
        fixture_open("parameters: {A: [1, 2, 3, 4]}\nconstraints: [A < 4]", USUAL_WORK);
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        struct search *search =
            open_search(fixture->space, (struct search_options){.searcher = NAMES[k]});
        assert_true(search_claim(search, (uint32_t[]){0}));
        assert_false(search_claim(search, (uint32_t[]){0}));
        search_tell(search, (uint32_t[]){2}, (struct outcome){.cost = 1});
        search_tell(search, (uint32_t[]){3}, (struct outcome){.cost = 1});
        uint32_t point;
        assert_int_equal(search_ask(search, &point, &fixture->error), PROPOSAL_MADE);
        assert_int_equal(point, 1);
        assert_int_equal(search_ask(search, &point, &fixture->error), PROPOSAL_DONE);
        search_close(search);
    }
    fixture_close(fixture);
}

static void a_later_failure_unseats_the_best(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open("parameters: {A: [1, 2, 3]}", USUAL_WORK);
    struct search *search = open_search(fixture->space, (struct search_options){0});
    search_tell(search, (uint32_t[]){0}, (struct outcome){.cost = 2});
    search_tell(search, (uint32_t[]){1}, (struct outcome){.cost = 1});
    search_tell(search, (uint32_t[]){2}, (struct outcome){.cost = -INFINITY});
    assert_int_equal(search->history.best->point[0], 1);
    search_tell(search, (uint32_t[]){1}, (struct outcome){.status = STATUS_CRASHED});
    assert_int_equal(search->history.best->point[0], 0);
    search_close(search);
    fixture_close(fixture);
}

static enum proposal stuck_propose(struct search *search, uint32_t *point, struct error *error)
{
    (void)error;
    space_first(search->space, point);
    return PROPOSAL_MADE;
}

static void a_searcher_that_repeats_itself_still_covers_the_space(void **state)
{
    (void)state;
    const struct searcher stuck = {.adapts = true, .propose = stuck_propose};
    struct fixture *fixture = fixture_digits(2, "P0 < P1", 0);
    struct search *search = search_open(
        fixture->space, &(struct search_options){.searcher = "random"}, &fixture->error);
    search->searcher = &stuck;
    uint32_t point[2];
    for (int k = 0; k <= 45; k++)
        assert_int_equal(search_ask(search, point, &fixture->error),
                         k < 45 ? PROPOSAL_MADE : PROPOSAL_DONE);
    search_close(search);
    fixture_close(fixture);
}

static void an_unknown_name_gets_the_nearest(void **state)
{
    (void)state;
    struct error error;
    assert_false(search_check_name("randon", &error));
    assert_contains(error.message, "did you mean 'random'");
}

static struct search_options grouped(const char *searcher, uint64_t budget)
{
    return (struct search_options){searcher, 3, budget, GROUPS, .group_count = COUNT_OF(GROUPS)};
}

static void groups_cost_a_sum_and_find_a_separable_optimum(void **state)
{
    (void)state;
    enum { SUM = 1 + 16 + 17 + 2 };
    struct fixture *fixture = fixture_open(SMALL, USUAL_WORK);
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        struct log log = {0};
        run(fixture->space, grouped(NAMES[k], 0), 8, LOG_LIMIT, &log);
        assert_int_equal(log.count, SUM);
        assert_distinct(&log);
        assert_memory_equal(log.points[0], (uint32_t[WIDTH]){0}, sizeof OPTIMUM);
        assert_memory_equal(log.points[SUM - 1], OPTIMUM, 4 * sizeof *OPTIMUM);
        struct search *search = open_search(fixture->space, grouped(NAMES[k], 0));
        assert_true(search_adapts(search) && search_extent(search) == SUM);
        search_close(search);
    }
    fixture_close(fixture);
}

static void groups_share_a_budget(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(SMALL, USUAL_WORK);
    struct log log = {0};
    run(fixture->space, grouped("random", 15), 4, 15, &log);
    assert_int_equal(log.count, 15);
    for (size_t k = 1; k < 15; k++) {
        assert_int_equal(log.points[k][2] || log.points[k][3], k > 6);
        assert_int_equal(log.points[k][4] != 0, k > 12);
    }
    fixture_close(fixture);
}

static void groups_resume_wherever_they_stopped(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(SMALL, USUAL_WORK);
    struct search_options variants[] = {grouped("random", 0), grouped("random", 15),
                                        grouped("random", 0)};
    variants[2].patience = 3;
    for (size_t k = 0; k < COUNT_OF(variants); k++) {
        struct log whole = {0};
        run(fixture->space, variants[k], 1, LOG_LIMIT, &whole);
        assert_true(!variants[k].patience || whole.count < 30);
        for (size_t stop = 0; stop <= whole.count; stop++) {
            struct log resumed = {0};
            run(fixture->space, variants[k], 1, stop, &resumed);
            run(fixture->space, variants[k], 1, LOG_LIMIT, &resumed);
            assert_memory_equal(&whole, &resumed, sizeof whole);
        }
    }
    fixture_close(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_searcher_uses_up_a_small_space_and_ends),
        cmocka_unit_test(exhaustive_keeps_written_order),
        cmocka_unit_test(a_seed_fixes_the_random_order_across_resumes),
        cmocka_unit_test(every_random_order_is_as_likely),
        cmocka_unit_test(what_is_claimed_or_told_is_not_proposed),
        cmocka_unit_test(a_later_failure_unseats_the_best),
        cmocka_unit_test(a_searcher_that_repeats_itself_still_covers_the_space),
        cmocka_unit_test(an_unknown_name_gets_the_nearest),
        cmocka_unit_test(groups_cost_a_sum_and_find_a_separable_optimum),
        cmocka_unit_test(groups_share_a_budget),
        cmocka_unit_test(groups_resume_wherever_they_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
