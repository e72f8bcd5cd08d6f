#include "measure/worker/profile.h"

#include <math.h>
#include <pthread.h>
#include <sys/param.h>

#include "base/parallel.h"
#include "base/stats.h"

enum { SAMPLE_SIZE = 4096 };

/* These pass another order of summation, but not a dropped term or a lower precision. */
static const double DEFAULT_RTOL[NUMBER_COUNT] = {
    [NUMBER_FP8_E4M3] = 0.15, [NUMBER_FP8_E5M2] = 0.3, [NUMBER_HALF] = 1e-2,
    [NUMBER_BFLOAT16] = 4e-2, [NUMBER_FLOAT] = 1e-4,   [NUMBER_DOUBLE] = 1e-10,
};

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
    pthread_mutex_t lock;
    size_t unwritten, first_nan;
    double largest;
    long double sum, sum_of_squares;
    double
        sample[SAMPLE_SIZE]; /* for each stretch of the field, its first magnitude that is not 0 */
    size_t stretch;
};

/* Threads share out whole stretches, so that the sample does not depend on how many there are. */
static bool survey_stretches(size_t begin, size_t end, void *context, struct error *error)
{
    (void)error;
    struct survey *survey = context;
    const struct field field = survey->field;
    size_t unwritten = 0, first_nan = SIZE_MAX, next_stretch = begin;
    size_t stop = MIN(end * survey->stretch, field.count);
    double largest = 0;
    long double sum = 0, sum_of_squares = 0;
    bool is_real = number_is_real(field.number);
    for (size_t k = begin * survey->stretch; k < stop; k++) {
        const unsigned char *bytes = survey->array->bytes + field.offset + k * field.stride;
        struct value value = number_load(field.number, bytes);
        double magnitude = fabs(value.kind == VALUE_REAL ? value.real : (double)value.integer);
        if (!is_real || isnan(magnitude)) {
            bool poisoned = is_poison(survey->array->type, field.number, bytes);
            unwritten += poisoned;
            if (is_real && !poisoned && first_nan == SIZE_MAX)
                first_nan = k;
        }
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
    survey->first_nan = first_nan < survey->first_nan ? first_nan : survey->first_nan;
    survey->largest = fmax(survey->largest, largest);
    survey->sum += sum;
    survey->sum_of_squares += sum_of_squares;
    pthread_mutex_unlock(&survey->lock);
    return true;
}

static void profile_field(struct profile *profile, const struct array *array, size_t index)
{
    struct field_profile *result = &profile->fields[index];
    struct survey survey = {
        .array = array,
        .field = result->field,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .first_nan = SIZE_MAX,
        /* Odd, so that the samples do not all come from one column of a matrix. */
        .stretch = (result->field.count / SAMPLE_SIZE + 1) | 1,
    };
    struct error never;
    parallel_for((survey.field.count + survey.stretch - 1) / survey.stretch, survey_stretches,
                 &survey, &never);
    stats_sort(survey.sample, SAMPLE_SIZE);
    size_t distinct = 0;
    for (size_t k = 0; k < SAMPLE_SIZE; k++)
        if (survey.sample[k] > (distinct ? survey.sample[distinct - 1] : 0))
            survey.sample[distinct++] = survey.sample[k];
    result->typical = distinct ? survey.sample[(distinct - 1) / 2] : 0;
    result->largest = survey.largest;
    result->norms[0] = (double)survey.sum;
    result->norms[1] = (double)sqrtl(survey.sum_of_squares);
    profile->numbers += survey.field.count;
    profile->unwritten += survey.unwritten;
    if (survey.first_nan != SIZE_MAX && profile->first_nan == SIZE_MAX)
        profile->first_nan = profile_item(profile, array->type, index, survey.first_nan);
}

struct profile *profile_create(const struct array *expected, size_t items)
{
    const struct type *type = expected->type;
    size_t number_size = number_info(type->lanes[0].number)->size;
    bool dense = !type->is_struct && type->size == type->lane_count * number_size;
    size_t count = dense ? 1 : type->lane_count;
    struct profile *profile = xcalloc(1, sizeof *profile + count * sizeof *profile->fields);
    profile->first_nan = SIZE_MAX;
    profile->field_count = count;
    for (size_t k = 0; k < count; k++) {
        profile->fields[k].field = (struct field){
            .number = type->lanes[k].number,
            .offset = type->lanes[k].offset,
            .stride = dense ? number_size : type->size,
            .count = dense ? items : items / type_items_per_element(type),
        };
        profile_field(profile, expected, k);
    }
    return profile;
}

size_t profile_item(const struct profile *profile, const struct type *type, size_t field,
                    size_t index)
{
    return type->is_struct ? index : index * profile->field_count + field;
}

struct tolerance profile_tolerance(const struct field_profile *profile, const struct check *check)
{
    enum number number = profile->field.number;
    struct tolerance tolerance = {
        .exact = !number_is_real(number) && !check_loosens_integers(check),
        .rtol = isnan(check->rtol) ? DEFAULT_RTOL[number] : check->rtol,
        .atol = check->atol,
        .scale = profile->largest > 0 ? 1 / profile->largest : 1,
    };
    tolerance.norm = tolerance.exact ? 0 : check->validator.norm;
    /* Cancellation leaves a small element with the rounding error of typical ones. */
    if (isnan(check->atol))
        tolerance.atol = tolerance.norm ? 0 : tolerance.rtol * profile->typical;
    if (tolerance.norm)
        tolerance.norm_bound = tolerance.atol + tolerance.rtol * profile->norms[tolerance.norm - 1];
    return tolerance;
}

bool profile_passes_zeros(const struct profile *profile, const struct check *check)
{
    for (size_t k = 0; k < profile->field_count; k++) {
        const struct field_profile *field = &profile->fields[k];
        struct tolerance tolerance = profile_tolerance(field, check);
        if (tolerance.norm ? field->norms[tolerance.norm - 1] > tolerance.norm_bound
                           : field->largest > tolerance.atol + tolerance.rtol * field->largest)
            return false;
    }
    return true;
}
