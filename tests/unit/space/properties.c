/* Random small specs, against trying every configuration in turn. */
#include <math.h>

#include "unit/space/fixture.h"
#include "unit/testing.h"

enum { SEEDS = 300, WIDTH = 5, MAX_TOTAL = 5 * 5 * 5 * 5 * 5 };

struct listing {
    uint32_t rows[MAX_TOTAL][WIDTH];
    size_t count;
};

#define PICK(rng, array) (array)[rng_below(rng, COUNT_OF(array))]

/* In a pattern, @ stands for some name and # for some small number. */
static void write_pattern(struct strbuf *text, struct rng *rng, const char *pattern, size_t names)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            strbuf_putc(text, (char)('A' + rng_below(rng, names)));
        else if (*pattern == '#')
            strbuf_printf(text, "%d", (int)rng_below(rng, 9) + 1);
        else
            strbuf_putc(text, *pattern);
    }
}

static char *random_spec(struct rng *rng)
{
    static const char *const values[] = {"[4]",           "[0, 1]",           "[false, true]",
                                         "[3, 1, 2]",     "[1, 2, 4, 8]",     "range(5)",
                                         "[0.1, 2, 0.7]", "[-2, 0, 5, 3, 1]", "range(1, 6)"};
    static const char *const whens[] = {"@ > 1", "@ % @ == 0", "@ + @ < #"};
    static const char *const constraints[] = {
        "@ <= @",
        "@ % @ == 0",
        "@ * @ <= # + #",
        "@ + @ + @ + @ >= #",
        "@ - @ + @ * @ - @ < #",
        "@ + @ + @ != 0.1 + 0.7 + 2",
        "@ * @ * @ * 2 < # * #",
        "@ == 0 or # / @ > @",
        "not (@ == 1 and @ == 2 and @ > 0)",
        "(@ if @ > 1 else @) != #",
        "sum([@, @, @, @]) > #",
        "max(@, @, @) - min(@, @) < #",
        "@ in [1, 2, @]",
        "0 < @ + @ <= @ + #",
        "sum([k * @ + @ for k in range(3)]) > @",
        "len([k for k in [@, @, @] if k > @]) < 2",
    };
    struct strbuf text = {0};
    strbuf_puts(&text, "parameters:\n");
    for (size_t axis = 0; axis < WIDTH; axis++) {
        const char *list = PICK(rng, values);
        strbuf_printf(&text, "  %c:\n    values: %s\n", (char)('A' + axis), list);
        if (strncmp(list, "range", 5) == 0)
            strbuf_puts(&text, "    default: 2\n");
        if (axis && rng_below(rng, 5) == 0) {
            strbuf_puts(&text, "    when: ");
            write_pattern(&text, rng, PICK(rng, whens), axis);
            strbuf_putc(&text, '\n');
        }
    }
    write_pattern(&text, rng, "derived:\n  F: '@ * @ + #'\n", WIDTH);
    write_pattern(&text, rng, "  G: 'F - @'\nconstraints:\n", WIDTH);
    for (uint64_t left = 1 + rng_below(rng, 3); left; left--) {
        strbuf_puts(&text, "  - ");
        write_pattern(&text, rng, PICK(rng, constraints), WIDTH + 2);
        strbuf_putc(&text, '\n');
    }
    return strbuf_detach(&text);
}

static bool holds(const struct formula *formula, const struct value *slots, struct arena *arena)
{
    bool truth;
    struct error error;
    if (formula_truth(formula, slots, arena, &truth, &error))
        return truth;
    require(error.kind == ERROR_ZERO_DIVISION, "%s", error.message);
    return false;
}

static bool is_valid(const struct problem *problem, const uint32_t *config)
{
    const struct spec *spec = problem->spec;
    struct arena arena = {0};
    struct value values[WIDTH];
    for (size_t axis = 0; axis < WIDTH; axis++)
        values[axis] = problem->axes[axis].values[config[axis]];
    const struct value *slots = problem_bind(&arena, problem, values);
    bool valid = true;
    for (size_t axis = 0; axis < WIDTH; axis++)
        if (spec->parameters[axis].when.expr && config[axis] != problem->axes[axis].default_index)
            valid = valid && holds(&spec->parameters[axis].when, slots, &arena);
    for (size_t k = 0; k < spec->constraint_count; k++)
        valid = valid && holds(&spec->constraints[k], slots, &arena);
    arena_release(&arena);
    return valid;
}

static bool next_in_product(const struct axis *axes, uint32_t *config)
{
    for (size_t axis = WIDTH; axis--; config[axis] = 0)
        if (++config[axis] < axes[axis].count)
            return true;
    return false;
}

static void list_add(struct listing *listing, const uint32_t *config)
{
    memcpy(listing->rows[listing->count++], config, sizeof listing->rows[0]);
}

static int compare_rows(const void *left, const void *right)
{
    const uint32_t *a = left, *b = right;
    for (size_t axis = 0; axis < WIDTH; axis++)
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    return 0;
}

/* The listing's count if it is not there. */
static size_t list_find(const struct listing *listing, const uint32_t *config)
{
    const char *row =
        bsearch(config, listing->rows, listing->count, sizeof listing->rows[0], compare_rows);
    return row ? (size_t)(row - (const char *)listing->rows) / sizeof listing->rows[0]
               : listing->count;
}

static size_t distance(const uint32_t *a, const uint32_t *b)
{
    size_t count = 0;
    for (size_t axis = 0; axis < WIDTH; axis++)
        count += a[axis] != b[axis];
    return count;
}

typedef void property(const struct space *space, const struct listing *valid, struct rng *rng);

/* From each row twice over, and out of order. */
static struct space *space_of_listing(const struct axis *axes, const struct listing *valid)
{
    size_t count = 2 * valid->count;
    uint32_t *rows = xcalloc(count, sizeof valid->rows[0]);
    for (size_t k = 0; k < count; k++)
        memcpy(rows + k * WIDTH, valid->rows[(count - k) % valid->count], sizeof valid->rows[0]);
    struct error error;
    struct space *space = space_from_rows(axes, WIDTH, rows, count, &error);
    free(rows);
    require(space, "%s", error.message);
    return space;
}

/* Each spec is built counted, wholly or partly uncounted, and from its list of rows. */
static struct example {
    struct fixture *counted, *starved;
    struct space *from_rows;
    struct listing valid;
    struct rng rng;
} examples[SEEDS];

static void make_example(struct example *example, uint64_t seed)
{
    example->rng = rng_for_item(1, seed);
    char *text = random_spec(&example->rng);
    struct fixture *counted = example->counted = fixture_try(text, USUAL_WORK);
    struct fixture *starved = example->starved = fixture_try(text, seed % 2 ? 0 : 200);
    struct listing *valid = &example->valid;
    uint32_t config[WIDTH] = {0};
    do
        if (is_valid(counted->problem, config))
            list_add(valid, config);
    while (next_in_product(counted->problem->axes, config));

    require(!counted->space == !valid->count && !starved->space == !valid->count, "%s", text);
    if (valid->count) {
        require(space_size(counted->space).count == valid->count, "%s", text);
        example->from_rows = space_of_listing(counted->problem->axes, valid);
    } else {
        assert_contains(counted->error.message, "the space is empty");
        assert_string_equal(counted->error.message, starved->error.message);
    }
    free(text);
}

/* All properties share the examples, which take longer to make than most take to check. */
static int make_examples(void **state)
{
    (void)state;
    size_t uncounted = 0, empty = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct example *example = &examples[seed];
        make_example(example, seed);
        uncounted += example->valid.count && !space_size(example->starved->space).exact;
        empty += !example->valid.count;
    }
    assert_in_range(uncounted, SEEDS / 4, SEEDS);
    assert_in_range(empty, 1, SEEDS / 3);
    return 0;
}

static int free_examples(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < SEEDS && examples[seed].starved; seed++) {
        space_free(examples[seed].from_rows);
        fixture_close(examples[seed].counted);
        fixture_close(examples[seed].starved);
    }
    return 0;
}

static void for_all_spaces(property *check)
{
    for (const struct example *example = examples; example < examples + SEEDS; example++) {
        if (!example->valid.count)
            continue;
        struct rng rng = example->rng;
        check(example->counted->space, &example->valid, &rng);
        check(example->starved->space, &example->valid, &rng);
        check(example->from_rows, &example->valid, &rng);
    }
}

static void check_walk(const struct space *space, const struct listing *valid, struct rng *rng)
{
    (void)rng;
    struct space_size size = space_size(space);
    if (size.exact)
        assert_true(size.count == valid->count && size.valid == (double)valid->count);
    else
        assert_true(!size.count && fabs(size.valid / (double)valid->count - 1) < 0.25);
    uint32_t config[WIDTH];
    space_first(space, config);
    for (size_t k = 0; k < valid->count; k++) {
        assert_memory_equal(config, valid->rows[k], sizeof config);
        assert_int_equal(space_walk_next(space, config),
                         k + 1 < valid->count ? WALK_FOUND : WALK_ENDED);
    }
}

static void check_members(const struct space *space, const struct listing *valid, struct rng *rng)
{
    (void)rng;
    uint32_t config[WIDTH] = {0}, read[WIDTH];
    do {
        bool expected = list_find(valid, config) < valid->count;
        assert_int_equal(space_contains(space, config), expected);
        struct config *values = space_to_config(space, config);
        assert_int_equal(space_from_config(space, values, read), expected);
        assert_memory_equal(read, config, sizeof config);
        config_release(values);
    } while (next_in_product(space_axes(space), config));
}

static void check_index(const struct space *space, const struct listing *valid, struct rng *rng)
{
    (void)rng;
    for (uint64_t k = 0; k < space_size(space).count; k++) {
        uint32_t config[WIDTH];
        space_at(space, k, config);
        assert_memory_equal(config, valid->rows[k], sizeof config);
        assert_int_equal(space_index(space, config), k);
    }
}

/* Pearson's statistic, against a bound that chance passes less than once in a million times. */
static void assert_uniform(const unsigned *tally, size_t count, double expected)
{
    double statistic = 0;
    for (size_t k = 0; k < count; k++)
        statistic += pow(tally[k] - expected, 2) / expected;
    assert_true(statistic < (double)count + 6 * sqrt(2 * (double)count) + 20);
}

static void check_samples(const struct space *space, const struct listing *valid, struct rng *rng)
{
    enum { EACH = 20 };
    unsigned tally[MAX_TOTAL + 1] = {0};
    for (size_t k = 0; k < EACH * valid->count; k++) {
        uint32_t config[WIDTH];
        space_sample(space, rng, config);
        tally[list_find(valid, config)]++;
    }
    assert_int_equal(tally[valid->count], 0);
    assert_uniform(tally, valid->count, EACH);
}

static void check_neighbours(const struct space *space, const struct listing *valid,
                             struct rng *rng)
{
    const uint32_t *config = valid->rows[rng_below(rng, valid->count)];
    struct listing near = {0};
    for (size_t k = 0; k < valid->count; k++)
        if (distance(valid->rows[k], config) == 1)
            list_add(&near, valid->rows[k]);

    unsigned tally[MAX_TOTAL + 1] = {0};
    uint32_t other[WIDTH];
    for (struct neighbours all = {.reach = REACH_ANY};
         space_next_neighbour(space, config, &all, other);)
        tally[list_find(&near, other)]++;
    for (size_t k = 0; k <= near.count; k++)
        assert_int_equal(tally[k], k < near.count);
}

static void check_adjacent(const struct space *space, const struct listing *valid, struct rng *rng)
{
    const uint32_t *config = valid->rows[rng_below(rng, valid->count)];
    struct neighbours cursor = {.reach = REACH_ADJACENT};
    uint32_t expected[WIDTH], got[WIDTH];
    for (size_t side = 0; side < 2 * WIDTH; side++) {
        size_t axis = side / 2, count = space_axes(space)[axis].count;
        memcpy(expected, config, sizeof expected);
        do
            expected[axis] += side % 2 ? 1 : UINT32_MAX;
        while (expected[axis] < count && list_find(valid, expected) == valid->count);
        if (expected[axis] < count) {
            assert_true(space_next_neighbour(space, config, &cursor, got));
            assert_memory_equal(got, expected, sizeof got);
            assert_int_equal(cursor.axis, axis);
        }
    }
    assert_false(space_next_neighbour(space, config, &cursor, got));
}

static void check_repair(const struct space *space, const struct listing *valid, struct rng *rng)
{
    for (int round = 0; round < 20; round++) {
        uint32_t broken[WIDTH], repaired[WIDTH];
        for (size_t axis = 0; axis < WIDTH; axis++)
            broken[axis] = repaired[axis] = (uint32_t)rng_below(rng, space_axes(space)[axis].count);
        size_t least = WIDTH;
        for (size_t k = 0; k < valid->count; k++)
            if (distance(valid->rows[k], broken) < least)
                least = distance(valid->rows[k], broken);
        space_repair(space, rng, repaired);
        assert_true(list_find(valid, repaired) < valid->count);
        assert_true(least > 1 || distance(repaired, broken) == least);
    }
}

static void check_slices_to_depth(const struct space *space, const struct listing *valid,
                                  struct rng *rng, int depth)
{
    const uint32_t *config = valid->rows[rng_below(rng, valid->count)];
    bool varying[WIDTH];
    for (size_t axis = 0; axis < WIDTH; axis++)
        varying[axis] = rng_below(rng, 3);
    struct listing kept = {0};
    for (size_t k = 0; k < valid->count; k++) {
        bool agrees = true;
        for (size_t axis = 0; axis < WIDTH; axis++)
            agrees = agrees && (varying[axis] || valid->rows[k][axis] == config[axis]);
        if (agrees)
            list_add(&kept, valid->rows[k]);
    }
    struct error error;
    struct space *slice = space_slice(space, config, varying, &error);
    require(slice && kept.count, "%s", error.message);
    check_walk(slice, &kept, rng);
    check_index(slice, &kept, rng);
    check_neighbours(slice, &kept, rng);
    if (depth)
        check_slices_to_depth(slice, &kept, rng, depth - 1);
    space_free(slice);
}

static void check_slices(const struct space *space, const struct listing *valid, struct rng *rng)
{
    check_slices_to_depth(space, valid, rng, 1);
}

static void run_property(void **state)
{
    for_all_spaces(*(property **)*state);
}

int main(void)
{
    static struct {
        const char *name;
        property *check;
    } properties[] = {
        {"counts_and_walks_in_written_order", check_walk},
        {"contains_and_reads_back_just_the_valid", check_members},
        {"indexes_in_written_order", check_index},
        {"samples_uniformly", check_samples},
        {"lists_neighbours", check_neighbours},
        {"adjacent_neighbours_are_the_nearest_valid", check_adjacent},
        {"repairs_in_one_axis_where_that_will_do", check_repair},
        {"slices_hold_the_other_axes", check_slices},
    };
    struct CMUnitTest tests[COUNT_OF(properties)];
    for (size_t k = 0; k < COUNT_OF(properties); k++)
        tests[k] = (struct CMUnitTest){properties[k].name, run_property,
                                       .initial_state = &properties[k].check};
    return cmocka_run_group_tests(tests, make_examples, free_examples);
}
