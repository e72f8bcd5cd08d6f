#include "measure/worker/profile.h"

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

#include "base/parallel.h"
#include "base/stats.h"

enum { SAMPLE_SIZE = 4096, DISTINCT_FOR_A_REPEAT = 16 };

/* A mask's magnitudes lie within MASK_WIDTH of each other, and over MASK_GAP above all others. */
enum { MASK_WIDTH = 4, MASK_GAP = 16, FEWEST_MASKED = 8 };

bool is_poison(const struct type *type, enum number number, const unsigned char *bytes)
{
    unsigned char poison = array_poison(type);
    for (unsigned k = 0; k < number_info(number)->size; k++)
        if (bytes[k] != poison)
            return false;
    return true;
}

struct survey {
    const struct array *array;
    struct field field;
    enum complex_part part;
    pthread_mutex_t lock;
    size_t unwritten, nans, infinities, zeros, first_nan;
    double largest;
    long double sum, sum_of_squares;
    double
        sample[SAMPLE_SIZE]; /* for each stretch of the field, its first magnitude that is not 0 */
    size_t stretch;
};

static double integer_at(enum number number, const void *bytes)
{
    double real = 0;
    value_as_real(number_load(number, bytes), &real);
    return real;
}

/* Threads share out whole stretches, so that the sample does not depend on how many there are. */
static bool survey_stretches(size_t begin, size_t end, void *context, struct error *error)
{
    (void)error;
    struct survey *survey = context;
    const struct field field = survey->field;
    size_t unwritten = 0, nans = 0, infinities = 0, zeros = 0;
    size_t first_nan = SIZE_MAX, next_stretch = begin;
    size_t stop = MIN(end * survey->stretch, field.count);
    double largest = 0;
    long double sum = 0, sum_of_squares = 0;
    bool is_real = number_is_real(field.number);
    ptrdiff_t to_other_part =
        (survey->part == PART_REAL ? 1 : -1) * (ptrdiff_t)number_info(field.number)->size;
    for (size_t k = begin * survey->stretch; k < stop; k++) {
        const unsigned char *bytes = survey->array->bytes + field_offset(field, k);
        double magnitude =
            fabs(is_real ? number_load_real(field.number, bytes) : integer_at(field.number, bytes));
        if (!is_real || isnan(magnitude)) {
            bool poisoned = is_poison(survey->array->type, field.number, bytes);
            unwritten += poisoned;
            if (is_real && !poisoned && !nans++)
                first_nan = k;
        }
        infinities += isinf(magnitude) != 0;
        if (survey->part != PART_WHOLE)
            magnitude = hypot(magnitude, number_load_real(field.number, bytes + to_other_part));
        zeros += magnitude == 0;
        if (!isfinite(magnitude) || magnitude == 0)
            continue;
        largest = magnitude > largest ? magnitude : largest;
        sum += magnitude;
        sum_of_squares += (long double)magnitude * magnitude;
        if (k >= next_stretch * survey->stretch) {
            next_stretch = k / survey->stretch;
            survey->sample[next_stretch++] = magnitude;
        }
    }
    pthread_mutex_lock(&survey->lock);
    survey->unwritten += unwritten;
    survey->nans += nans;
    survey->infinities += infinities;
    survey->zeros += zeros;
    survey->first_nan = first_nan < survey->first_nan ? first_nan : survey->first_nan;
    survey->largest = fmax(survey->largest, largest);
    survey->sum += sum;
    survey->sum_of_squares += sum_of_squares;
    pthread_mutex_unlock(&survey->lock);
    return true;
}

/*
 * Of ascending magnitudes: how many of the last ones are a mask, such as the -1e9 or x - 10000 that
 * stands for "no score". A few outliers that all differ are no mask, but chance.
 */
static size_t count_masked(const double *magnitudes, size_t count)
{
    size_t first = count - 1;
    bool repeats = false;
    for (; first && magnitudes[first - 1] * MASK_GAP >= magnitudes[first]; first--)
        repeats |= magnitudes[first - 1] == magnitudes[first];
    bool is_mask = magnitudes[count - 1] <= MASK_WIDTH * magnitudes[first] &&
                   (repeats || count - first >= FEWEST_MASKED);
    return is_mask ? count - first : 0;
}

/*
 * Of ascending magnitudes, which it overwrites. A value that stands everywhere, such as a border's,
 * says little of the computed ones, so none counts for more than a small share.
 */
static double median_of_varied(double *magnitudes, size_t count)
{
    size_t distinct = 1, kept = 0;
    for (size_t k = 1; k < count; k++)
        distinct += magnitudes[k] > magnitudes[k - 1];
    size_t most = 1 + distinct / DISTINCT_FOR_A_REPEAT;
    for (size_t k = 0; k < count; k++)
        if (kept < most || magnitudes[k] > magnitudes[kept - most])
            magnitudes[kept++] = magnitudes[k];
    return magnitudes[(kept - 1) / 2];
}

static double typical_magnitude(struct survey *survey)
{
    double *sample = survey->sample, most = INFINITY;
    size_t count = SAMPLE_SIZE, masked = 0;
    stats_sort(sample, count);
    for (; count && *sample == 0; count--)
        sample++;
    while (count && (masked = count_masked(sample, count)) && masked < count)
        count -= masked;
    /* Zeros beside nothing but a mask have no scale of their own, so they get the usual one. */
    if (count && masked && survey->zeros)
        most = 1;
    return count ? fmin(most, median_of_varied(sample, count)) : 0;
}

static void profile_field(struct profile *profile, const struct array *array, size_t index)
{
    struct field_profile *result = &profile->fields[index];
    struct survey survey = {
        .array = array,
        .field = result->field,
        .part = array->type->lanes[result->lane].part,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .first_nan = SIZE_MAX,
        /* Odd, so that the samples do not all come from one column of a matrix. */
        .stretch = (result->field.count / SAMPLE_SIZE + 1) | 1,
    };
    struct error never;
    parallel_for((survey.field.count + survey.stretch - 1) / survey.stretch, survey_stretches,
                 &survey, &never);
    result->typical = typical_magnitude(&survey);
    result->largest = survey.largest;
    result->norms[0] = (double)survey.sum;
    result->norms[1] = (double)sqrtl(survey.sum_of_squares);
    profile->numbers += survey.field.count;
    profile->unwritten += survey.unwritten;
    profile->nans += survey.nans;
    profile->infinities += survey.infinities;
    if (survey.first_nan != SIZE_MAX && profile->first_nan == SIZE_MAX)
        profile->first_nan = profile_item(profile, array->type, index, survey.first_nan);
}

/* The lanes of an array's later items belong to the fields of its first. */
static bool starts_a_field(const struct type *type, size_t lane)
{
    const struct field_shape *shape = type->lanes[lane].shape;
    return !shape || lane < shape->item_lanes ||
           type->lanes[lane - shape->item_lanes].shape != shape;
}

struct profile *profile_create(const struct array *expected, size_t items)
{
    const struct type *type = expected->type;
    size_t number_size = number_info(type->lanes[0].number)->size, count = 0;
    bool dense =
        !type->is_struct && !type_is_complex(type) && type->size == type->lane_count * number_size;
    size_t lanes = dense ? 1 : type->lane_count;
    for (size_t k = 0; k < lanes; k++)
        count += starts_a_field(type, k);
    struct profile *profile = xcalloc(1, profile_size(count));
    profile->first_nan = SIZE_MAX;
    profile->field_count = count;
    for (size_t k = 0, next = 0; k < lanes; k++) {
        const struct lane *lane = &type->lanes[k];
        if (!starts_a_field(type, k))
            continue;
        struct field field = {
            .number = lane->number,
            .offset = lane->offset,
            .stride = dense ? number_size : type->size,
            .count = dense ? items : items / type_items_per_element(type),
            .run = lane->shape ? lane->shape->items : 0,
            .step = lane->shape ? lane->shape->item_size : 0,
        };
        field.count *= field_run(field);
        profile->fields[next] = (struct field_profile){field, .lane = k};
        profile_field(profile, expected, next++);
    }
    return profile;
}

size_t profile_item(const struct profile *profile, const struct type *type, size_t field,
                    size_t index)
{
    return type->is_struct || type_is_complex(type)
               ? index / field_run(profile->fields[field].field)
               : index * profile->field_count + field;
}

void profile_print_member(struct strbuf *out, const struct profile *profile,
                          const struct type *type, size_t field, size_t index)
{
    const struct lane *lane = &type->lanes[profile->fields[field].lane];
    if (lane->field)
        strbuf_printf(out, ".%s", lane->field);
    size_t inner = lane->shape ? lane->shape->items : 1;
    for (size_t axis = 0; lane->shape && axis < lane->shape->rank; axis++) {
        inner /= lane->shape->extents[axis];
        strbuf_printf(out, "[%zu]", index / inner % lane->shape->extents[axis]);
    }
    if (lane->part != PART_WHOLE)
        strbuf_puts(out, lane->part == PART_REAL ? ".real" : ".imag");
}

bool profile_has_unwritten(const struct profile *profile)
{
    enum number number = profile->fields[0].field.number;
    return profile->unwritten && (number_is_real(number) || number_info(number)->size >= 4);
}
