#include "measure/worker/tolerance.h"

#include <float.h>
#include <math.h>

#include "measure/plan/trial_inputs.h"

static const struct defaults {
    double rtol; /* it passes another order of summation, but not a lower precision */
    /* atol over rtol * typical. The worst of many rounded numbers is further off than of few. */
    double atol_of_few, atol_of_many;
    double least_atol; /* a step between subnormal numbers, or all of them if devices flush those */
} DEFAULTS[NUMBER_COUNT] = {
    [NUMBER_FP8_E4M3] = {0.15, 1, 1, 0x1p-9}, [NUMBER_FP8_E5M2] = {0.3, 1, 1, 0x1p-16},
    [NUMBER_HALF] = {3e-3, 0.5, 2, 0x1p-24},  [NUMBER_BFLOAT16] = {1.6e-2, 0.5, 2, FLT_MIN},
    [NUMBER_FLOAT] = {1e-4, 1, 1, FLT_MIN},   [NUMBER_DOUBLE] = {1e-10, 1, 1, DBL_MIN},
};

enum { MANY_NUMBERS = 32 };

/*
 * A bias is found if over a third of the numbers, and a few more, are off by over this much. That
 * is for types narrower than float: kernels compute in a wider one, so only the last rounding
 * counts.
 */
static const double BIAS_SHARE_OF_RTOL = 0.25;
enum { BIAS_DIVISOR = 3, BIAS_ALLOWANCE = 4 };

/* Inputs of other magnitudes are there to show gross faults, and they round in other ways. */
static const double LEAST_SCALED_RTOL = 0.01;

/* A right kernel may work at the usual magnitude even for a small result, as exp(x) - 1 does. */
enum { ROUNDINGS_AT_USUAL_MAGNITUDE = 8 };

static bool is_default(const struct check *check)
{
    return isnan(check->rtol) && isnan(check->atol) && !check->validator.norm;
}

static void adapt_to_scaled_inputs(struct tolerance *tolerance, const struct field_profile *profile,
                                   double own_typical, bool is_atol_stated)
{
    double epsilon = profile->field.number == NUMBER_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
    double growth = is_atol_stated && own_typical > 0 ? fmax(1, profile->typical / own_typical) : 1;
    tolerance->rtol = fmax(tolerance->rtol, LEAST_SCALED_RTOL);
    tolerance->atol = fmax(tolerance->atol * growth, LEAST_SCALED_RTOL * profile->typical);
    tolerance->atol = fmax(tolerance->atol, ROUNDINGS_AT_USUAL_MAGNITUDE * epsilon * own_typical);
    tolerance->atol = fmax(tolerance->atol, DEFAULTS[profile->field.number].least_atol);
}

struct tolerance tolerance_for(const struct field_profile *profile, const struct check *check,
                               enum trial trial, double own_typical)
{
    enum number number = profile->field.number;
    const struct defaults *defaults = &DEFAULTS[number];
    struct tolerance tolerance = {
        .exact = !number_is_real(number) && !check_loosens_integers(check),
        .rtol = isnan(check->rtol) ? defaults->rtol : check->rtol,
        .atol = check->atol,
        .scale = profile->largest > 0 ? 1 / profile->largest : 1,
    };
    tolerance.norm = tolerance.exact ? 0 : check->validator.norm;
    /* Cancellation leaves a small element with the rounding error of typical ones. */
    if (isnan(check->atol))
        tolerance.atol = tolerance.norm ? 0 : tolerance.rtol * profile->typical;
    if (is_default(check) && number_is_real(number)) {
        if (trial < TRIAL_FRESH && number < NUMBER_FLOAT) {
            tolerance.bias_rtol = BIAS_SHARE_OF_RTOL * tolerance.rtol;
            tolerance.bias_atol = fmax(BIAS_SHARE_OF_RTOL * tolerance.atol, defaults->least_atol);
        }
        tolerance.atol *=
            profile->field.count < MANY_NUMBERS ? defaults->atol_of_few : defaults->atol_of_many;
        tolerance.atol = fmax(tolerance.atol, defaults->least_atol);
    }
    if (trial_scales_reals(trial) && number_is_real(number))
        adapt_to_scaled_inputs(&tolerance, profile, own_typical, !isnan(check->atol));
    if (tolerance.norm)
        tolerance.norm_bound = tolerance.atol + tolerance.rtol * profile->norms[tolerance.norm - 1];
    return tolerance;
}

bool tolerance_finds_bias(const struct finding *finding, struct field field)
{
    return finding->near_limit > field.count / BIAS_DIVISOR + BIAS_ALLOWANCE;
}

bool tolerance_follows_sensitivity(const struct field_profile *profile, const struct check *check,
                                   enum trial trial)
{
    return number_is_real(profile->field.number) && check->validator.reference != REFERENCE_FILE &&
           (trial >= TRIAL_FRESH || (profile->field.count == 1 && is_default(check)));
}

bool tolerance_passes_zeros(const struct profile *profile, const struct check *check)
{
    for (size_t k = 0; k < profile->field_count; k++) {
        const struct field_profile *field = &profile->fields[k];
        struct tolerance tolerance = tolerance_for(field, check, TRIAL_NONE, 0);
        if (tolerance.norm ? field->norms[tolerance.norm - 1] > tolerance.norm_bound
                           : field->largest > tolerance.atol + tolerance.rtol * field->largest)
            return false;
    }
    return !profile->nans && !profile->infinities && !profile_has_unwritten(profile);
}
