#include "choose/other_sizes.h"

#include <math.h>
#include <stdlib.h>

#include "base/rng.h"
#include "choose/fallback.h"

/* A larger size must not take much more memory or time than the problem. */
static const double USUAL_GROWTH = 3, MOST_GROWTH = 4.5;

/* Past this a value is no size, and twice it might overflow. Divisors are found up to its root. */
static const int64_t LARGEST_SIZE = INT64_C(1) << 40;

/* A smaller value that sizes no buffer is most likely a switch. */
enum { LEAST_COUNT = 3 };

/* Buffers may grow to so many elements in all, however small they were. */
static const double FEW_ELEMENTS = 0x1p20;

enum { SAMPLE_SIZE = 256 };

/*
 * The formula that computes a value from others, such as `padded: round_up(n, 32)`; or NULL. A bare
 * name, as in `n: m`, only saves typing, and so does a list of several.
 */
static const struct formula *computed_by(const struct problem *problem, size_t position)
{
    const struct spec *spec = problem->spec;
    const struct formula *formula = &spec->problems->values[position].formula;
    struct arena arena = {0};
    struct value value;
    struct error has_none;
    bool is_computed = spec->problem_count == 1 && problem_is_used_by(problem, formula) &&
                       spec_find(spec, formula->text) == SPEC_NONE &&
                       formula_eval(formula, problem->slots, &arena, &value, &has_none) &&
                       value_equal(value, problem->slots[problem->value_slots[position]]);
    arena_release(&arena);
    return is_computed ? formula : NULL;
}

bool other_sizes_is_computed(const struct problem *problem, size_t position)
{
    return computed_by(problem, position);
}

static bool sizes_a_buffer(const struct problem *problem, size_t position)
{
    const struct spec *spec = problem->spec;
    struct arena arena = {0};
    bool *used = arena_alloc(&arena, spec->scope.count, sizeof *used);
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER)
            expr_mark_names_transitively(spec->arguments[k].size.expr, used);
    for (size_t k = problem->value_count; k-- > 0;) {
        size_t user = spec->problems->order[k];
        if (used[problem->value_slots[user]] && computed_by(problem, user))
            expr_mark_names_transitively(computed_by(problem, user)->expr, used);
    }
    bool is_size = used[problem->value_slots[position]];
    arena_release(&arena);
    return is_size;
}

bool other_sizes_vary(const struct problem *problem, size_t position)
{
    struct value value = problem->slots[problem->value_slots[position]];
    return value.kind == VALUE_INT && value.integer >= 1 && value.integer <= LARGEST_SIZE &&
           !computed_by(problem, position) &&
           (value.integer >= LEAST_COUNT || sizes_a_buffer(problem, position));
}

static struct value *slots_at(struct arena *arena, const struct problem *problem,
                              const struct config *size)
{
    struct value *slots =
        arena_copy(arena, problem->slots, problem->spec->scope.count * sizeof *slots);
    for (size_t k = 0; k < problem->value_count; k++)
        slots[problem->value_slots[k]] = size->items[k].value;
    return slots;
}

struct config *other_sizes_set(const struct problem *problem, const struct config *size,
                               size_t position, int64_t value)
{
    struct arena arena = {0};
    struct value *slots = slots_at(&arena, problem, size);
    struct config_item *items = arena_copy(&arena, size->items, size->count * sizeof *items);
    bool ok = true;
    slots[problem->value_slots[position]] = items[position].value = value_int(value);
    for (size_t k = 0; ok && k < problem->value_count; k++) {
        size_t at = problem->spec->problems->order[k];
        const struct formula *formula = computed_by(problem, at);
        struct value *item = &items[at].value;
        struct error has_none;
        if (formula && item->kind == VALUE_INT)
            ok = formula_int(formula, slots, &arena, &item->integer, &has_none);
        else if (formula)
            ok = formula_eval(formula, slots, &arena, item, &has_none) && !value_has_items(*item);
        slots[problem->value_slots[at]] = *item;
    }
    struct config *changed = ok ? config_create(items, size->count) : NULL;
    arena_release(&arena);
    return changed;
}

/* As allowed_bind(), at another size. */
static const struct value *bind_at(struct arena *arena, const struct problem *problem,
                                   const struct config *config, const struct config *size)
{
    struct problem other = *problem;
    other.slots = slots_at(arena, problem, size);
    return allowed_bind(arena, &other, config);
}

bool other_sizes_meet_constraints(const struct problem *problem, const struct config *config,
                                  const struct config *size)
{
    struct arena arena = {0};
    bool does = allowed_by_constraints(problem->spec, bind_at(&arena, problem, config, size));
    arena_release(&arena);
    return does;
}

bool other_sizes_allow(const struct problem *problem, const struct device_info *device,
                       const struct config *config, const struct config *size)
{
    struct arena arena = {0};
    struct launches launches;
    bool allows =
        size && other_sizes_meet_constraints(problem, config, size) &&
        fallback_fits(&arena, problem, NULL, config,
                      allowed_near(&arena, problem_near(&arena, problem, device, size), problem),
                      device, &launches);
    arena_release(&arena);
    return allows;
}

enum direction { BELOW, ABOVE, SMALL, DIRECTION_COUNT };

struct walk {
    const struct problem *problem;
    const struct device_info *device;
    const struct config *config, *own;
    struct config *size; /* so far */
    double growth;
    unsigned moved; /* values so far */
};

static int ascending(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* A constraint that the value meets most likely asks for a multiple of one of these. */
static size_t list_steps(struct arena *arena, int64_t value, int64_t **steps)
{
    size_t count = 0;
    *steps = NULL;
    for (int64_t divisor = 1; divisor * divisor <= value; divisor++)
        if (value % divisor == 0) {
            ARENA_PUSH(arena, *steps, count, divisor);
            ARENA_PUSH(arena, *steps, count, value / divisor);
        }
    for (int64_t power = 2 * (value & -value); power < value; power *= 2)
        ARENA_PUSH(arena, *steps, count, power);
    if (count)
        qsort(*steps, count, sizeof **steps, ascending);
    return count;
}

/* NAN if the size has an error, which shows in the trial. */
static double buffer_elements(struct arena *arena, const struct spec_argument *buffer,
                              const struct value *slots)
{
    struct value value;
    struct error ignored;
    if (!formula_eval(&buffer->size, slots, arena, &value, &ignored))
        return NAN;
    bool is_list = value.kind == VALUE_LIST;
    double elements = 1, extent;
    for (size_t at = 0; at < (is_list ? value.list->count : 1); at++)
        elements *= value_as_real(is_list ? value.list->items[at] : value, &extent) ? extent : 1;
    return elements;
}

/*
 * Whether the buffers together stay small enough, as a value may be an exponent or stand for
 * several extents, and none of them shrinks to a null pointer.
 */
static bool suits_buffers(const struct walk *walk, const struct config *size)
{
    const struct spec *spec = walk->problem->spec;
    struct arena arena = {0};
    const struct value *slots = bind_at(&arena, walk->problem, walk->config, size);
    const struct value *own_slots = bind_at(&arena, walk->problem, walk->config, walk->own);
    double total = 0, own_total = 0;
    bool empties_one = false;
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        if (spec->arguments[k].kind != ARGUMENT_BUFFER)
            continue;
        double elements = buffer_elements(&arena, &spec->arguments[k], slots);
        double own = buffer_elements(&arena, &spec->arguments[k], own_slots);
        empties_one |= elements == 0 && own > 0;
        total += isnan(elements) ? 0 : elements;
        own_total += isnan(own) ? 0 : own;
    }
    arena_release(&arena);
    return !empties_one && total <= fmax(FEW_ELEMENTS, MOST_GROWTH * own_total);
}

/* Takes the size with that value, if it is allowed. With `ties`, equal values move too. */
static bool move_to(struct walk *walk, size_t position, int64_t value, bool ties)
{
    struct value own = walk->own->items[position].value;
    struct config *size = config_keep(walk->size);
    double growth = walk->growth;
    for (size_t k = ties ? 0 : position; size && k <= position; k++)
        if (value_same(walk->own->items[k].value, own) && other_sizes_vary(walk->problem, k)) {
            struct config *next = other_sizes_set(walk->problem, size, k, value);
            config_release(size);
            size = next;
            growth *= (double)value / (double)own.integer;
        }
    bool is_taken = growth <= MOST_GROWTH &&
                    other_sizes_allow(walk->problem, walk->device, walk->config, size) &&
                    suits_buffers(walk, size);
    config_release(is_taken ? walk->size : size);
    if (is_taken) {
        walk->size = size;
        walk->growth = growth;
        walk->moved++;
    }
    return is_taken;
}

/* The value that is a multiple of `step` away, by preference and then as a second choice; or 0. */
static int64_t candidate_value(const struct walk *walk, enum direction direction, int64_t own,
                               int64_t step, bool is_second)
{
    static const int64_t PRIMES[] = {13, 7, 5, 11, 3};
    int64_t odd = is_second ? 1 : 2 * (int64_t)walk->moved + 1, power = 1;
    if (direction == BELOW)
        return own - odd * step;
    if (direction == SMALL) {
        int64_t value = step * (is_second ? 1 : PRIMES[walk->moved % COUNT_OF(PRIMES)]);
        return value <= own / 2 ? value : 0;
    }
    while (2 * power < 3 * own)
        power *= 2;
    int64_t past = own + ((power - own) / step + odd) * step;
    past += step == 1 && past % 2 == 0;
    return !is_second && walk->growth * (double)past / (double)own <= USUAL_GROWTH ? past
           : is_second                                                             ? own + step
                                                                                   : 0;
}

static void move_value(struct walk *walk, enum direction direction, size_t position)
{
    struct arena arena = {0};
    int64_t own = walk->own->items[position].value.integer, *steps;
    size_t count = list_steps(&arena, own, &steps);
    bool has_moved = false;
    for (size_t k = 0; !has_moved && k < count; k++)
        for (int way = 0; !has_moved && way < 4; way++) {
            int64_t value = candidate_value(walk, direction, own, steps[k], way % 2);
            has_moved = value > 0 && move_to(walk, position, value, way >= 2);
        }
    arena_release(&arena);
}

struct config_list other_sizes_awkward(const struct problem *problem,
                                       const struct device_info *device,
                                       const struct config *config)
{
    struct config *own = problem_to_config(problem);
    struct config_list sizes = {0};
    for (enum direction direction = BELOW; direction < DIRECTION_COUNT; direction++) {
        struct walk walk = {problem, device, config, own, config_keep(own), .growth = 1};
        /* The last value is most often a row's length, where loops end, so it may grow first. */
        for (size_t k = own->count; k-- > 0;)
            if (other_sizes_vary(problem, k) &&
                (direction == BELOW || sizes_a_buffer(problem, k)) &&
                value_same(walk.size->items[k].value, own->items[k].value))
                move_value(&walk, direction, k);
        if (walk.moved)
            config_list_add(&sizes, walk.size);
        config_release(walk.size);
    }
    config_release(own);
    return sizes;
}

/* A power of two times an odd factor, of up to four times `own`. Half of them are near `own`. */
static int64_t draw_value(int64_t own, struct rng *rng)
{
    static const int64_t FACTORS[] = {1, 1, 3, 5, 7, 9, 15, 25, 75, 125};
    double most = 4 * (double)own;
    int64_t power = (int64_t)exp2(floor(rng_uniform(rng) * log2(most)));
    if (rng_next(rng) & 1)
        return (own / power | 1) * power;
    int64_t value = power * FACTORS[rng_below(rng, COUNT_OF(FACTORS))];
    return (double)value <= most ? value : power;
}

struct config_list other_sizes_sample(const struct problem *problem)
{
    struct config *own = problem_to_config(problem);
    struct config_list sizes = {0};
    bool *varies = xcalloc(own->count + 1, sizeof *varies);
    struct rng rng = {1};
    for (size_t k = 0; k < own->count; k++)
        varies[k] = other_sizes_vary(problem, k);
    for (size_t drawn = 0; drawn < SAMPLE_SIZE; drawn++) {
        struct config *size = config_keep(own);
        /* Some sizes have one draw for all their values, as square problems do. */
        struct rng shared = {rng_next(&rng)};
        for (size_t k = 0; size && k < own->count; k++) {
            if (!varies[k])
                continue;
            int64_t value = draw_value(own->items[k].value.integer,
                                       drawn % 4 ? &rng : &(struct rng){shared.state});
            struct config *next = other_sizes_set(problem, size, k, value);
            config_release(size);
            size = next;
        }
        if (size)
            ARRAY_PUSH(sizes.items, sizes.count, size);
    }
    free(varies);
    config_release(own);
    return sizes;
}
