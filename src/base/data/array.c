#include "base/data/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/data/npy.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/rng.h"

enum { HUGE_PAGE = 2 << 20, DRAW_LIMIT = 16 };

static struct value read_item(const struct value_array *as_value, size_t index,
                              struct arena *scratch)
{
    const struct array *array = (const struct array *)as_value;
    return type_load_item(array->type, array->bytes, index, scratch);
}

bool array_create(struct array *array, const struct type *type, size_t elements,
                  struct error *error)
{
    *array = (struct array){
        .as_value = {elements * type_items_per_element(type), read_item},
        .type = type,
        .elements = elements,
        .size = elements * type->size,
    };
    void *bytes =
        mmap(NULL, array->size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return error_set(error, ERROR_REFUSED, "the host has no room for %zu bytes", array->size);
    /* Ask for huge pages: the page faults of small ones take longer than the fill. */
    if (array->size >= HUGE_PAGE)
        madvise(bytes, array->size, MADV_HUGEPAGE);
    array->bytes = bytes;
    return true;
}

void array_release(struct array *array)
{
    if (array->bytes)
        munmap(array->bytes, array->size + 1);
    *array = (struct array){0};
}

struct value array_value(const struct array *array)
{
    return (struct value){VALUE_ARRAY, .array = &array->as_value};
}

unsigned char array_poison(const struct type *type)
{
    for (size_t k = 0; k < type->lane_count; k++)
        if (number_is_real(type->lanes[k].number))
            return 0xff;
    return 0xa5;
}

struct random_fill {
    struct array *array;
    const struct distribution *distribution;
};

/* The count of a real type's numbers in [0, 1) if they are evenly spaced. */
static double steps_of(enum number number)
{
    return (double)(UINT64_C(2) << number_info(number)->mantissa_bits);
}

/* Cut to the type's precision, so that rounding does not reach the excluded end. */
static double draw_fraction(struct rng *rng, double steps)
{
    return (double)(int64_t)(rng_uniform(rng) * steps) * (1 / steps);
}

static double draw(const struct distribution *distribution, const struct lane *lane,
                   struct rng *rng)
{
    enum number number = lane->number;
    bool is_real = number_is_real(number);
    if (distribution->kind == DISTRIBUTION_NORMAL) {
        double real = distribution->first + distribution->second * rng_normal(rng);
        return is_real ? real : rint(real);
    }
    double low = is_real ? -1 : 0, high = is_real ? 1 : lane->is_boolean ? 2 : 100;
    if (distribution->kind == DISTRIBUTION_UNIFORM) {
        low = distribution->first;
        high = distribution->second;
    }
    if (!is_real)
        return ceil(low) + floor(rng_uniform(rng) * (ceil(high) - ceil(low)));
    return low + draw_fraction(rng, steps_of(number)) * (high - low);
}

/* The first integer that is not below one end of the range. */
static bool whole_bound(const struct distribution *distribution, size_t end, struct wide *bound)
{
    return (distribution->bounds && value_as_wide(distribution->bounds[end], bound)) ||
           wide_from_real(ceil(end ? distribution->second : distribution->first), bound);
}

/* For a range with more integers, or larger ones, than a double tells apart. */
static bool store_large_draw(const struct distribution *distribution, enum number number,
                             struct rng *rng, void *bytes, struct error *error)
{
    struct wide low, high, count, drawn;
    if (!whole_bound(distribution, 0, &low) || !whole_bound(distribution, 1, &high) ||
        !wide_add(high, wide_negate(low), &count) || count.magnitude - 1 > UINT64_MAX)
        return error_set(error, ERROR_INPUT, "the range does not fit in %s",
                         number_info(number)->name);
    uint64_t step =
        count.magnitude > UINT64_MAX ? rng_next(rng) : rng_below(rng, (uint64_t)count.magnitude);
    wide_add(low, (struct wide){.magnitude = step}, &drawn);
    return number_store(number, value_wide(&drawn), bytes, error);
}

/*
 * Draws again if rounding to the type gave the excluded upper end of the range. That happens in a
 * narrow range far from 0, where the type has few numbers.
 */
static bool store_draw(const struct distribution *distribution, const struct lane *lane,
                       struct rng *rng, void *bytes, struct error *error)
{
    enum number number = lane->number;
    if (lane->is_boolean)
        return number_store(number, value_bool(draw(distribution, lane, rng) != 0), bytes, error);
    bool has_range = distribution->kind == DISTRIBUTION_UNIFORM;
    bool may_round_out = has_range && number_is_real(number);
    if (has_range && !may_round_out &&
        (distribution->first < -0x1p52 || distribution->second > 0x1p53))
        return store_large_draw(distribution, number, rng, bytes, error);
    for (int attempt = 0; attempt < DRAW_LIMIT; attempt++) {
        if (!number_store(number, value_real(draw(distribution, lane, rng)), bytes, error))
            return false;
        if (!may_round_out || number_load(number, bytes).real < distribution->second)
            return true;
    }
    return number_store(number, value_real(distribution->first), bytes, error);
}

static bool fill_random(size_t begin, size_t end, void *context, struct error *error)
{
    const struct random_fill *fill = context;
    const struct type *type = fill->array->type;
    const struct distribution distribution = *fill->distribution;
    for (size_t k = 0; k < type->lane_count; k++) {
        const struct lane lane = type->lanes[k];
        /* Each trial draws these again, so they have a short way. */
        bool is_plain = distribution.kind == DISTRIBUTION_DEFAULT && number_is_real(lane.number);
        double steps = steps_of(lane.number);
        unsigned char *bytes = fill->array->bytes + begin * type->size + lane.offset;
        for (size_t element = begin; element < end; element++, bytes += type->size) {
            struct rng rng = rng_for_item(distribution.seed, element * type->lane_count + k);
            if (is_plain ? !number_store_real(lane.number, 2 * draw_fraction(&rng, steps) - 1,
                                              bytes, error)
                         : !store_draw(&distribution, &lane, &rng, bytes, error))
                return false;
        }
    }
    if (distribution.adjust)
        distribution.adjust(fill->array, begin, end, distribution.context);
    return true;
}

bool array_fill_random(struct array *array, const struct distribution *distribution,
                       struct error *error)
{
    struct random_fill fill = {array, distribution};
    return parallel_for(array->elements, fill_random, &fill, error);
}

struct computed_fill {
    struct array *array;
    const struct expr *expr;
    const struct value *slots;
    size_t slot_count, index_slot;
};

static bool fill_computed(size_t begin, size_t end, void *context, struct error *error)
{
    const struct computed_fill *fill = context;
    struct value *slots = xmemdup(fill->slots, fill->slot_count * sizeof *slots);
    struct arena scratch = {0};
    bool ok = true;
    for (size_t index = begin; ok && index < end; index++) {
        struct value item;
        slots[fill->index_slot] = value_int((int64_t)index);
        ok = expr_eval_wide(fill->expr, slots, &scratch, &item, error) &&
             type_store_item(fill->array->type, item, fill->array->bytes, index, error);
        if (!ok)
            error_prefix(error, "at i = %zu: ", index);
        if (scratch.newest)
            arena_reset(&scratch);
    }
    arena_release(&scratch);
    free(slots);
    return ok;
}

bool array_fill_computed(struct array *array, size_t items, const struct expr *expr,
                         const struct value *slots, size_t slot_count, size_t index_slot,
                         struct error *error)
{
    struct arena arena = {0};
    bool *varying = arena_alloc(&arena, slot_count, sizeof *varying);
    varying[index_slot] = true;
    struct computed_fill fill = {array, expr_specialize_wide(&arena, expr, slots, varying), slots,
                                 slot_count, index_slot};
    bool ok = parallel_for(items, fill_computed, &fill, error);
    arena_release(&arena);
    return ok;
}

bool array_fill_listed(struct array *array, struct value list, struct error *error)
{
    if (list.kind != VALUE_LIST)
        return error_set(error, ERROR_INPUT, "values must be a list, not %s",
                         value_kind_name(list));
    size_t count = list.list->count;
    if (count != array->as_value.count && count != array->elements)
        return error_set(error, ERROR_INPUT, "there are %zu values for %zu elements", count,
                         array->elements);
    for (size_t k = 0; k < count; k++) {
        struct value item = list.list->items[k];
        if (count == array->elements
                ? !type_store(array->type, item, array->bytes + k * array->type->size, error)
                : !type_store_item(array->type, item, array->bytes, k, error))
            return error_prefix(error, "value %zu: ", k);
    }
    return true;
}

bool array_check_size(const struct array *array, size_t items, size_t size, struct error *error)
{
    size_t prefix = items * array->type->size / type_items_per_element(array->type);
    return size == array->size || size == prefix ||
           error_set(error, ERROR_INPUT, "it holds %zu bytes, but %zu of %s take %zu", size,
                     array->elements, array->type->name, array->size);
}

static bool fill_from_raw(struct array *array, size_t items, const struct mapping *file,
                          struct error *error)
{
    if (!array_check_size(array, items, file->size, error))
        return false;
    memcpy(array->bytes, file->bytes, file->size);
    return true;
}

bool array_fill_from_file(struct array *array, size_t items, const char *path, struct error *error)
{
    struct mapping file;
    if (!mapping_open(path, &file, error))
        return false;
    const char *ending = strrchr(path, '.');
    struct arena arena = {0};
    struct npy npy;
    bool ok = npy_has_magic(file.bytes, file.size) || (ending && strcmp(ending, ".npy") == 0)
                  ? npy_parse(&arena, file.bytes, file.size, &npy, error) &&
                        npy_fill(&npy, array, items, error)
                  : fill_from_raw(array, items, &file, error);
    arena_release(&arena);
    mapping_close(&file);
    return ok || error_prefix(error, "%s: ", path);
}
