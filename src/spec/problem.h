/* One problem of a spec on one device: all that is known before a configuration is picked. */
#pragma once

#include "base/data/config.h"
#include "spec/spec.h"

/* A parameter and its distinct values, in written order. */
struct axis {
    const char *name;
    const struct value *values;
    size_t count;
    size_t default_index; /* 0 if the default is left out, or is not among the values */
};

struct problem {
    const struct spec *spec;
    const struct value *slots; /* the problem's and the device's values; the rest are unset */
    const size_t *value_slots; /* of the problem's values, in written order */
    size_t value_count;
    const struct axis *axes; /* one for each parameter */
};

/*
 * Every problem, in `arena`. A range gives one typical value. `device` may be NULL unless the spec
 * uses it.
 */
bool problem_list(struct arena *arena, const struct spec *spec, const struct device_info *device,
                  const struct problem **problems, size_t *count, struct error *error);

/* The same without `axes`, which can be long, and which a typical value may lack. */
bool problem_list_values(struct arena *arena, const struct spec *spec,
                         const struct device_info *device, const struct problem **problems,
                         size_t *count, struct error *error);

/* Its values are `from`, `from + step` and so on. `from` is positive, and `to` is the last. */
struct problem_range {
    int64_t from, to, step;
};

/* Gives one of the range's values. `position` is that of its name among the problem's values. */
typedef int64_t problem_chooser(void *context, size_t position, struct problem_range range);

/*
 * As problem_list_values(), with the value of each range from `choose`. A range that is empty for
 * the values that it depends on gives no problem, so there may be none.
 */
bool problem_list_chosen(struct arena *arena, const struct spec *spec,
                         const struct device_info *device, problem_chooser *choose, void *context,
                         const struct problem **problems, size_t *count, struct error *error);

/*
 * Whether one of the spec's maps that have a range includes these values. The problems of its other
 * maps are all in problem_list().
 */
bool problem_is_in_ranges(const struct spec *spec, const struct device_info *device,
                          const json_t *values);

enum { PROBLEM_ATTEMPTS = 4096 };

/*
 * For a problem whose typical values will not do: sets `*values` to those of a problem with the
 * same items of the spec's lists, and with values from its ranges that depend on `attempt`; or to
 * NULL if the attempt gives none. False if the problem is not from a range.
 */
bool problem_vary_ranges(const struct problem *problem, const struct device_info *device,
                         unsigned attempt, struct config **values);

/* By the spec's `dispatch.weight`: finite, and not negative. */
bool problem_weight(const struct problem *problem, double *weight, struct error *error);

/*
 * The problem with these values, whether or not the spec lists it. NULL if the spec's problems have
 * other names, or it needs a device. A parameter whose values cannot be listed there has none.
 */
const struct problem *problem_at(struct arena *arena, const struct spec *spec,
                                 const struct device_info *device, const json_t *values);

/*
 * As problem_at(), for the spec and the device of `near`. It borrows each list of parameter values
 * that does not depend on the problem, since those can be long.
 */
const struct problem *problem_near(struct arena *arena, const struct problem *near,
                                   const struct device_info *device, const struct config *values);

/* As problem_near(), but any fault is an error. `near` may be NULL. */
const struct problem *problem_create(struct arena *arena, const struct spec *spec,
                                     const struct device_info *device, const struct config *values,
                                     const struct problem *near, struct error *error);

/* Whether the formula depends on one of its values. */
bool problem_is_used_by(const struct problem *problem, const struct formula *formula);

/* Its values by name, as a new configuration and as a new object. */
struct config *problem_to_config(const struct problem *problem);
json_t *problem_to_json(const struct problem *problem);

/* Tells the values of one problem from those of another, in whatever order they come. */
struct hash problem_key(const struct config *values);

/* A copy of its slots, with a value for each parameter, in the spec's order, filled in. */
struct value *problem_bind(struct arena *arena, const struct problem *problem,
                           const struct value *parameters);

/* A new configuration, with the value at each axis's index. */
struct config *axes_config(const struct axis *axes, size_t count, const uint32_t *indices);
