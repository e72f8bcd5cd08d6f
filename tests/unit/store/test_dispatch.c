/* Storing a dispatch, and what the views show of it. */
#include "unit/store/fixture.h"

#include <math.h>

#include "store/dispatch.h"
#include "store/verdict.h"

enum { SIZES = 3 };

static const char *const PROBLEMS[SIZES] = {"{'n':1}", "{'n':2}", "{'n':3}"};

/* K=3 is the fastest at every size, but no variant. K=1 has had its trials at n=1, and K=2 none. */
static struct dispatch measure(struct fixture *fixture)
{
    struct dispatch dispatch = {.most_variants = 4};
    struct arena *arena = &dispatch.arena;
    for (size_t k = 0; k < SIZES; k++) {
        set_problem(fixture, PROBLEMS[k]);
        begin(fixture);
        struct measurement rows[] = {timed("{'K':1}", 3), timed("{'K':2}", 2), timed("{'K':3}", 1)};
        rows[0].needs_trials = rows[1].needs_trials = true;
        rows[0].is_tried = k == 0;
        for (size_t at = 0; at < COUNT_OF(rows); at++)
            add(fixture, rows[at]);
        struct dispatch_size size = {
            config_of(parse(PROBLEMS[k])), fixture->revision_id, 0.25, k == 2, 0.5, NAN};
        ARENA_PUSH(arena, dispatch.sizes, dispatch.size_count, size);
    }
    for (size_t k = 0; k < 2; k++) {
        struct dispatch_variant variant = {config_of(json_pack("{si}", "K", (int)k + 1)), 0.5};
        struct dispatch_estimate estimate = {k, 0, k ? "2.0" : "n"};
        struct dispatch_losses losses = {{0.5 / (double)(k + 1), 1, 2}, {NAN, NAN, NAN}};
        ARENA_PUSH(arena, dispatch.variants, dispatch.variant_count, variant);
        ARENA_PUSH(arena, dispatch.estimates, dispatch.estimate_count, estimate);
        ARENA_PUSH(arena, dispatch.losses, dispatch.loss_count, losses);
    }
    return dispatch;
}

static int64_t store(struct fixture *fixture, const struct dispatch *dispatch, const char *sets)
{
    json_t *array = parse(sets);
    int64_t id;
    assert_succeeds(
        store_add_dispatch(fixture->store, fixture->run, array, dispatch, &id, &fixture->error),
        fixture->error);
    json_decref(array);
    return id;
}

static void a_dispatch_is_read_as_it_was_stored(void **state)
{
    struct fixture *fixture = *state;
    struct dispatch dispatch = measure(fixture), read;
    dispatch.sizes[1].variant = DISPATCH_NO_VARIANT;
    int64_t id = store(fixture, &dispatch, "[]");
    assert_true(store_read_dispatch(fixture->store, id, &read, &fixture->error));
    assert_true(read.most_variants == 4 && read.variant_count == 2 && read.estimate_count == 2 &&
                read.size_count == SIZES && read.loss_count == 2);
    for (size_t k = 0; k < SIZES; k++) {
        assert_true(config_equal(read.sizes[k].values, dispatch.sizes[k].values));
        assert_int_equal(read.sizes[k].variant, dispatch.sizes[k].variant);
        assert_int_equal(read.sizes[k].revision, dispatch.sizes[k].revision);
        assert_true(read.sizes[k].loss == 0.5 && isnan(read.sizes[k].unseen_loss));
    }
    assert_true(config_equal(read.variants[1].config, dispatch.variants[1].config));
    assert_string_equal(read.estimates[1].cost, "2.0");
    assert_true(read.losses[1].measured.mean == 0.25 && isnan(read.losses[1].unseen.worst));

    assert_answer(fixture,
                  "SELECT name, variant, config, share, estimate, tried_problem FROM dispatch",
                  "saxpy|0|{'K':1}|0.5|n|{'n':1}; saxpy|1|{'K':2}|0.5|2.0|{'n':1}");
    assert_answer(fixture, "SELECT problem, variant, config, unseen_loss FROM dispatch_sizes",
                  "{'n':1}|0|{'K':1}|NULL; {'n':2}|NULL|NULL|NULL; {'n':3}|1|{'K':2}|NULL");
    assert_answer(fixture, "SELECT variants, chosen, mean FROM dispatch_losses",
                  "1|0|0.5; 2|1|0.25");
    dispatch_release(&read);
    dispatch_release(&dispatch);
}

static void a_dispatch_replaces_the_one_with_the_same_sets(void **state)
{
    struct fixture *fixture = *state;
    struct dispatch dispatch = measure(fixture);
    store(fixture, &dispatch, "['a=1','b=2']");
    store(fixture, &dispatch, "[]");
    assert_int_equal(store(fixture, &dispatch, "[]"), 3);
    store(fixture, &dispatch, "['b=2','a=1']");
    assert_answer(fixture, "SELECT dispatch_id, sets FROM dispatch WHERE variant = 0",
                  "3|[]; 4|['a=1','b=2']");
    assert_answer(fixture, "SELECT count(*) FROM kt_dispatch_size", "6");
    dispatch_release(&dispatch);
}

static void best_shows_the_variants_that_have_had_their_trials(void **state)
{
    static const char BEST[] = "SELECT problem, config FROM best";
    struct fixture *fixture = *state;
    struct dispatch dispatch = measure(fixture);
    store(fixture, &dispatch, "[]");
    assert_answer(fixture, BEST, "{'n':1}|{'K':1}; {'n':2}|{'K':1}");

    assert_true(store_pass_trials(fixture->store, dispatch.sizes[0].revision,
                                  dispatch.variants[1].config, 0, &fixture->error));
    assert_answer(fixture, BEST, "{'n':1}|{'K':1}; {'n':2}|{'K':1}; {'n':3}|{'K':2}");

    assert_true(store_end_dispatches(fixture->store, fixture->revision_id, &fixture->error));
    assert_answer(fixture, BEST, "{'n':1}|{'K':3}; {'n':2}|{'K':3}; {'n':3}|{'K':3}");
    assert_answer(fixture, "SELECT count(*) FROM dispatch", "0");
    dispatch_release(&dispatch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_dispatch_is_read_as_it_was_stored),
        fixture_test(a_dispatch_replaces_the_one_with_the_same_sets),
        fixture_test(best_shows_the_variants_that_have_had_their_trials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
