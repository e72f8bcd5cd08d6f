/* All that it takes to compile, run and validate one configuration. It lives in an arena. */
#pragma once

#include "measure/plan/builds.h"

/* Steps, with the arguments and the kernels of one configuration. */
struct routine {
    struct binding binding;
    const struct spec_steps *steps;
    const struct built_kernel *kernels;
};

/* A validator of the spec or, without that key, a comparison of a buffer with the baseline's. */
struct check {
    struct spec_validator validator;
    const char *name; /* of the buffer that it validates */
    const struct type *type;
    size_t items, size;       /* how many are compared, and their bytes */
    bool is_of_baseline;      /* the baseline is the reference, for want of a validator */
    double rtol, atol;        /* NAN for the default */
    struct routine reference; /* for references that run on the device */
    const struct source *c_source;
    struct hash run;      /* the same for checks that one run of a reference serves */
    struct hash expected; /* the same for checks whose expected output is */
};

/* Integers are compared exactly unless atol is 1 or more: a smaller one is meant for reals. */
static inline bool check_loosens_integers(const struct check *check)
{
    return check->atol >= 1;
}

struct recipe {
    struct routine tuned;
    struct check *checks;
    size_t check_count;
    /* The tuned kernels' programs, then the references', the local filler and the inspector. */
    struct builds builds;
    size_t tuned_build_count;
    size_t local_filler; /* its build, or SPEC_NONE; a device may refuse it, and do without */
    bool inspects_double;
    bool has_common_buffers; /* every configuration needs the same memory */
};

/* Marks the slots that shape the inputs of these steps, or the buffer that is validated. */
void recipe_mark_shapes(struct arena *arena, const struct spec *spec,
                        const struct spec_steps *steps, size_t validated, bool *shapes);

bool recipe_create(struct arena *arena, const struct plan *plan, const struct config *config,
                   struct recipe *recipe, struct error *error);
