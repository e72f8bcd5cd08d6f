/* The programs that a configuration needs compiled. */
#pragma once

#include "measure/plan/binding.h"

struct build {
    struct program program;
    struct hash key; /* of the program and the compiler: equal keys give equal binaries */
};

struct builds {
    struct build *items;
    size_t count;
};

struct built_kernel {
    size_t build; /* SPEC_NONE if these steps never launch it */
    const char *entry;
};

/* The launch steps that a configuration does not rule out, in written order. */
struct reachable_launches {
    const struct spec_launch **items;
    size_t count;
    const bool *assigned; /* for each slot, whether a step changes it */
};

struct reachable_launches builds_find_launches(struct arena *arena, const struct binding *binding,
                                               const struct spec_steps *steps);

/*
 * The program of one of the spec's kernels, with that one entry. Without a plan it has no files,
 * and it has every macro and option that the spec gives.
 */
bool builds_describe_program(struct arena *arena, const struct binding *binding, size_t index,
                             struct program *program, struct error *error);

/*
 * Adds the programs for the kernels that `steps` can launch, and gives an array with an item for
 * each kernel of the spec. Kernels with the same text and options share a program. It needs a plan.
 */
const struct built_kernel *builds_add_steps(struct arena *arena, struct builds *builds,
                                            const struct binding *binding,
                                            const struct spec_steps *steps, struct error *error);

/* The key of a whole program, given the hash of its source. */
struct hash builds_key(const struct device_info *device, const struct program *program,
                       struct hash source);

/* Whether it has code that may use any parameter: a generator's, or a further source in `options`.
 */
bool builds_has_unread_source(const struct spec *spec, const struct spec_kernel *kernel,
                              enum backend_kind backend);

/* Adds ktune's own kernel, which checks buffers. */
void builds_add_inspector(struct arena *arena, struct builds *builds, const struct plan *plan,
                          bool with_double);

/* Adds the descriptor's `local_filler`, and gives its index; SPEC_NONE if there is none. */
size_t builds_add_local_filler(struct arena *arena, struct builds *builds, const struct plan *plan);

/* The bytes of local memory that it fills. */
size_t local_filler_size(const struct device_info *device);

/* Marks the slots that a kernel's `entry`, or one of its options, may take a value from. */
void builds_mark_substituted(const struct spec *spec, const char *text, bool is_entry, bool *used);

/* For each slot, whether a kernel's entry, options, arch or generated source may depend on it. */
bool *builds_text_uses(struct arena *arena, const struct spec *spec,
                       const struct spec_kernel *kernel, enum backend_kind backend);

/*
 * Whether a problem with other numbers may need another binary of the kernel, through those or a
 * macro. False for a host function, which has no binary to ship.
 */
bool builds_binary_has_sizes(const struct problem *problem, const struct spec_kernel *kernel,
                             enum backend_kind backend);
