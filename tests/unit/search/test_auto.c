#include <math.h>
#include <stdio.h>

#include "search/searcher.h"
#include "unit/space/fixture.h"
#include "unit/testing.h"

enum { WIDTH = 6, SEEDS = 3, FLIGHT_LIMIT = 128, PRIOR_ROWS = 150 };

static const char MILLION[] = "parameters:\n  A: range(10)\n  B: range(10)\n  C: range(10)\n"
                              "  D: range(10)\n  E: range(10)\n  F: range(10)\n";
static const uint32_t OPTIMUM[WIDTH] = {7, 2, 5, 3, 8, 4};

typedef struct outcome measure_function(const uint32_t *config);

/* How far a configuration is from the optimum. */
static double bowl_at(const uint32_t *config)
{
    double cost = 0;
    for (size_t axis = 0; axis < WIDTH; axis++)
        cost += fabs((double)config[axis] - OPTIMUM[axis]);
    return cost;
}

static struct outcome bowl(const uint32_t *config)
{
    return (struct outcome){.cost = 1 + bowl_at(config)};
}

static struct rng rng_at(const uint32_t *config)
{
    return (struct rng){hash_of(config, WIDTH * sizeof *config).low};
}

static struct search *open_auto(const struct space *space, struct search_options options)
{
    struct error error;
    struct search *search = search_open(space, &options, &error);
    require(search, "%s", error.message);
    return search;
}

/* Goes on until `limit` configurations are known, or the search ends. Answers are shuffled. */
static void drive(struct search *search, measure_function *measure, size_t limit, size_t in_flight)
{
    const struct history *history = &search->history;
    uint32_t out[FLIGHT_LIMIT][WIDTH] = {{0}};
    struct rng rng = {in_flight};
    for (size_t count = 0;;) {
        struct error error;
        while (count < in_flight && history->count < limit &&
               search_ask(search, out[count], &error) == PROPOSAL_MADE)
            assert_true(space_contains(history->space, out[count++]));
        if (!count)
            return;
        uint32_t *answered = out[rng_below(&rng, count)];
        search_tell(search, answered, measure(answered));
        memmove(answered, out[--count], sizeof *out);
    }
}

/* The mean over some seeds of how far the best that it finds is from the optimum. */
static double mean_miss(const char *text, struct search_options options, measure_function *measure,
                        size_t in_flight)
{
    struct fixture *fixture = fixture_open(text, USUAL_WORK);
    double miss = 0;
    for (options.seed = 0; options.seed < SEEDS; options.seed++) {
        struct search *search = open_auto(fixture->space, options);
        drive(search, measure, options.budget, in_flight);
        const struct point_evaluation *best = search->history.best;
        require(best, "nothing passed");
        miss += bowl_at(best->point) / SEEDS;
        search_close(search);
    }
    fixture_close(fixture);
    return miss;
}

#define assert_below(value, limit)                                                                 \
    do {                                                                                           \
        double got = (value);                                                                      \
        require(got < (limit), "%g is not below %g", got, (double)(limit));                        \
    } while (0)

static struct search_options within(uint64_t budget)
{
    return (struct search_options){.budget = budget};
}

static void it_finds_one_in_a_million(void **state)
{
    (void)state;
    assert_below(mean_miss(MILLION, within(100), bowl, 1), 0.5);
}

static void it_learns_with_many_proposals_out(void **state)
{
    (void)state;
    assert_below(mean_miss(MILLION, within(160), bowl, 16), 0.5);
    assert_below(mean_miss(MILLION, within(450), bowl, FLIGHT_LIMIT), 0.5);
}

static struct outcome noisy_gain(const uint32_t *config)
{
    struct rng rng = rng_at(config);
    return (struct outcome){.cost = -1e12 * (100 - bowl_at(config) + 0.5 * rng_normal(&rng))};
}

static void it_sees_through_noise_on_any_scale(void **state)
{
    (void)state;
    assert_below(mean_miss(MILLION, within(150), noisy_gain, 1), 1.5);
}

static struct outcome mostly_failing(const uint32_t *config)
{
    bool fails = config[0] < 5 || config[1] > 4;
    return fails ? (struct outcome){.status = STATUS_LAUNCH_FAILED} : bowl(config);
}

static void it_keeps_away_from_failures(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(MILLION, USUAL_WORK);
    struct search *search = open_auto(fixture->space, within(120));
    drive(search, mostly_failing, 120, 1);
    const struct history *history = &search->history;
    double failures = 0;
    for (size_t k = 0; k < history->count; k++)
        failures += history->evaluations[k]->outcome.status != STATUS_OK;
    assert_below(failures, 30);
    assert_below(bowl_at(history->best->point), 2);
    search_close(search);
    fixture_close(fixture);
}

static void it_takes_text_reals_and_constraints(void **state)
{
    (void)state;
    const char *text = "parameters:\n  A: [p, q, r, s, t, u, v, w]\n  B: [-1.5, 0, 0.25, 1e300]\n"
                       "  C: range(-5, 5)\n  D: [1, 2, one, two, 8]\n  E: range(10)\n"
                       "  F: range(10)\nconstraints: [E + F == 12]\n";
    assert_below(mean_miss(text, within(80), bowl, 1), 0.5);
}

static struct outcome wide_bowl(const uint32_t *config)
{
    double cost = 0;
    for (size_t axis = 0; axis < WIDTH; axis++)
        cost += fabs(log2((config[axis] + 1) / (100.0 * OPTIMUM[axis])));
    return (struct outcome){.cost = cost};
}

static void it_homes_in_on_long_axes_even_in_an_uncounted_space(void **state)
{
    (void)state;
    const char *text = "parameters:\n  A: range(1, 5000)\n  B: range(1, 5000)\n"
                       "  C: range(1, 5000)\n  D: range(1, 5000)\n  E: range(1, 5000)\n"
                       "  F: range(1, 5000)\nconstraints: [(A + B + C + D + E + F) % 3 != 0]\n";
    struct fixture *fixture = fixture_open(text, 0);
    assert_false(space_size(fixture->space).exact);
    struct search *search = open_auto(fixture->space, within(200));
    drive(search, wide_bowl, 200, 4);
    assert_below(search->history.best->outcome.cost, 1.5);
    search_close(search);
    fixture_close(fixture);
}

static struct hash order_for(const struct space *space, uint64_t seed)
{
    struct search *search = open_auto(space, (struct search_options){.seed = seed});
    drive(search, bowl, 60, 5);
    struct hash order = {0};
    for (size_t k = 0; k < 60; k++)
        hash_add_hash(&order, space_key(space, search->history.evaluations[k]->point));
    search_close(search);
    return order;
}

static void a_seed_and_the_answers_fix_its_order(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(MILLION, USUAL_WORK);
    assert_true(hash_equal(order_for(fixture->space, 1), order_for(fixture->space, 1)));
    assert_false(hash_equal(order_for(fixture->space, 1), order_for(fixture->space, 2)));
    fixture_close(fixture);
}

static struct outcome flat(const uint32_t *config)
{
    (void)config;
    return (struct outcome){.cost = 1};
}

static struct outcome failing(const uint32_t *config)
{
    (void)config;
    return (struct outcome){.status = STATUS_COMPILE_FAILED};
}

static size_t length_of(struct search_options options, measure_function *measure, size_t limit)
{
    struct fixture *fixture = fixture_open(MILLION, USUAL_WORK);
    struct search *search = open_auto(fixture->space, options);
    drive(search, measure, limit, 1);
    size_t length = search->history.count;
    search_close(search);
    fixture_close(fixture);
    return length;
}

static void it_stops_by_itself_only_without_a_budget(void **state)
{
    (void)state;
    assert_int_equal(length_of(within(0), flat, 400), 201);
    assert_in_range(length_of(within(0), bowl, 400), 220, 350);
    assert_int_equal(length_of(within(0), failing, 1100), 1000);
    assert_int_equal(length_of(within(250), flat, 250), 250);
    assert_int_equal(length_of((struct search_options){.timed = true}, flat, 250), 250);
    assert_int_equal(length_of((struct search_options){.patience = 900}, flat, 250), 250);
}

static void it_builds_on_a_long_history(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(MILLION, USUAL_WORK);
    struct search *search = open_auto(fixture->space, within(100000));
    struct rng rng = {1};
    for (int k = 0; k < 50000; k++) {
        uint32_t config[WIDTH];
        space_sample(fixture->space, &rng, config);
        if (bowl_at(config) > 2)
            search_tell(search, config, bowl(config));
    }
    drive(search, bowl, search->history.count + 20, 1);
    assert_memory_equal(search->history.best->point, OPTIMUM, sizeof OPTIMUM);
    search_close(search);
    fixture_close(fixture);
}

static bool block_of(void *context, const uint32_t *config, double extents[3])
{
    (void)context;
    extents[0] = 8.0 * (config[0] + 1);
    extents[1] = extents[2] = 1;
    return true;
}

static void it_starts_with_a_usual_block(void **state)
{
    (void)state;
    const char *names[] = {"block_size_x", "THREADS"};
    for (size_t k = 0; k < COUNT_OF(names); k++) {
        char text[100];
        snprintf(text, sizeof text, "parameters:\n  %s: range(8, 1025, 8)\n  B: range(4)",
                 names[k]);
        struct fixture *fixture = fixture_open(text, USUAL_WORK);
        struct search *search =
            open_auto(fixture->space, (struct search_options){.block.call = k ? block_of : NULL});
        uint32_t config[2];
        assert_int_equal(search_ask(search, config, &fixture->error), PROPOSAL_MADE);
        assert_true(8 * (config[0] + 1) == 128 || 8 * (config[0] + 1) == 256);
        search_close(search);
        fixture_close(fixture);
    }
}

/* The last axis decides how long compiling takes, and nothing else. */
static struct outcome slow_to_compile(const uint32_t *config)
{
    double cost = bowl_at(config) - fabs((double)config[WIDTH - 1] - OPTIMUM[WIDTH - 1]);
    return (struct outcome){.cost = cost, .compile_ms = 10 * pow(2, config[WIDTH - 1])};
}

static void it_prefers_quick_compiles_when_time_is_the_budget(void **state)
{
    (void)state;
    struct fixture *fixture = fixture_open(MILLION, USUAL_WORK);
    double spent[2] = {0};
    for (uint64_t run = 0; run / 2 < SEEDS; run++) {
        struct search *search =
            open_auto(fixture->space, (struct search_options){.seed = run / 2, .timed = run % 2});
        drive(search, slow_to_compile, 60, 1);
        for (size_t k = 0; k < 60; k++)
            spent[run % 2] += search->history.evaluations[k]->outcome.compile_ms;
        search_close(search);
    }
    assert_below(spent[1] / spent[0], 0.5);
    fixture_close(fixture);
}

static double estimate(void *sign, const uint32_t *config)
{
    return *(double *)sign * bowl_at(config);
}

static double miss_with_model(double sign, uint64_t budget)
{
    struct search_options options = {.budget = budget, .model = {estimate, &sign}};
    return mean_miss(MILLION, options, bowl, 1);
}

static void a_good_model_helps_and_a_bad_one_does_no_harm(void **state)
{
    (void)state;
    assert_below(miss_with_model(1, 10), 0.5);
    assert_below(miss_with_model(-1, 100), 0.5);
    assert_below(miss_with_model(NAN, 100), 0.5);
    assert_below(miss_with_model(0, 100), 0.5);
}

struct measured {
    uint32_t configs[PRIOR_ROWS][WIDTH];
    double costs[PRIOR_ROWS];
};

static struct search_prior prior_from(measure_function *measure, struct measured *measured)
{
    struct fixture *fixture = fixture_open(MILLION, USUAL_WORK);
    struct search *search = open_auto(fixture->space, within(PRIOR_ROWS));
    drive(search, measure, PRIOR_ROWS, 1);
    for (size_t k = 0; k < PRIOR_ROWS; k++) {
        const struct point_evaluation *evaluation = search->history.evaluations[k];
        memcpy(measured->configs[k], evaluation->point, sizeof measured->configs[k]);
        measured->costs[k] = evaluation->outcome.cost;
    }
    search_close(search);
    fixture_close(fixture);
    return (struct search_prior){measured->configs[0], measured->costs, PRIOR_ROWS, 0.7};
}

static double miss_with_priors(const struct search_prior *priors, size_t count, uint64_t budget)
{
    struct search_options options = {.budget = budget, .priors = priors, .prior_count = count};
    return mean_miss(MILLION, options, bowl, 1);
}

static struct outcome moved_bowl(const uint32_t *config)
{
    uint32_t moved[WIDTH];
    for (size_t axis = 0; axis < WIDTH; axis++)
        moved[axis] = (config[axis] + 5) % 10;
    return bowl(moved);
}

static void a_like_prior_helps_and_a_misleading_one_is_dropped(void **state)
{
    (void)state;
    struct measured like, unlike;
    struct search_prior priors[] = {prior_from(moved_bowl, &unlike), prior_from(bowl, &like)};
    priors[0].likeness = 1;
    assert_below(miss_with_priors(priors + 1, 1, 5), 0.5);
    assert_below(miss_with_priors(priors, 1, 100), 0.5);
    assert_below(miss_with_priors(priors, 2, 15), 0.5);
}

static void a_prior_may_lack_an_axis_or_values_or_results(void **state)
{
    (void)state;
    struct measured measured;
    struct search_prior priors[12] = {{.likeness = 1}};
    struct search_prior partial = prior_from(bowl, &measured);
    for (size_t k = 0; k < PRIOR_ROWS; k++) {
        measured.configs[k][0] = SEARCH_NO_INDEX;
        if (measured.configs[k][1] == 9)
            measured.configs[k][1] = SEARCH_NO_INDEX;
    }
    priors[1] = (struct search_prior){measured.configs[0], (double[]){NAN, NAN, NAN}, 3, 1};
    for (size_t k = 2; k < COUNT_OF(priors); k++)
        priors[k] = partial;
    assert_below(miss_with_priors(priors, COUNT_OF(priors), 25), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_one_in_a_million),
        cmocka_unit_test(it_learns_with_many_proposals_out),
        cmocka_unit_test(it_sees_through_noise_on_any_scale),
        cmocka_unit_test(it_keeps_away_from_failures),
        cmocka_unit_test(it_takes_text_reals_and_constraints),
        cmocka_unit_test(it_homes_in_on_long_axes_even_in_an_uncounted_space),
        cmocka_unit_test(a_seed_and_the_answers_fix_its_order),
        cmocka_unit_test(it_stops_by_itself_only_without_a_budget),
        cmocka_unit_test(it_builds_on_a_long_history),
        cmocka_unit_test(it_starts_with_a_usual_block),
        cmocka_unit_test(it_prefers_quick_compiles_when_time_is_the_budget),
        cmocka_unit_test(a_good_model_helps_and_a_bad_one_does_no_harm),
        cmocka_unit_test(a_like_prior_helps_and_a_misleading_one_is_dropped),
        cmocka_unit_test(a_prior_may_lack_an_axis_or_values_or_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
