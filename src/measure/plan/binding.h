/* A spec's arguments in one configuration: their types, sizes and starting values. */
#pragma once

#include "base/data/type.h"
#include "measure/plan/plan.h"

enum { RANK_LIMIT = 8 };

struct bound_argument {
    struct type type;
    size_t elements, size; /* of a buffer or of local memory; the size in bytes */
    size_t extents[RANK_LIMIT], rank;
    struct image image;   /* zeroed unless it is one; `extents` then has the width last */
    struct hash contents; /* the same for two buffers that start alike */
};

struct binding {
    const struct spec *spec;
    const struct problem *problem;
    enum backend_kind backend;
    const struct plan *plan; /* NULL if it only describes launches, and nothing is compiled */
    struct value *slots;     /* with the parameters, and each scalar as its type rounds it */
    struct bound_argument *arguments;
};

bool binding_create(struct arena *arena, const struct plan *plan, const struct value *parameters,
                    struct binding *binding, struct error *error);

/* The same where there is no device to plan for. */
bool binding_create_without_plan(struct arena *arena, const struct problem *problem,
                                 enum backend_kind backend, const struct value *parameters,
                                 struct binding *binding, struct error *error);

/*
 * Whether the anchor's buffers take at most an eighth of the device's memory. A worker keeps
 * several copies of them, and those of other sizes.
 */
bool binding_fits_in_memory(const struct plan *plan);

/* Evaluates `formula` for a scalar argument: as bytes in `arena`, and as the value they hold. */
bool binding_scalar(struct arena *arena, const struct binding *binding, size_t argument,
                    const struct formula *formula, const struct value *slots, const void **bytes,
                    struct value *value, struct error *error);

/* For each slot, whether the formula depends on it, through definitions too. */
bool *binding_uses(struct arena *arena, const struct spec *spec, const struct formula *formula);

/* Whether two such sets of slots overlap. */
bool binding_share_a_slot(const struct spec *spec, const bool *some, const bool *others);

/* Adds all that a formula's value depends on: the slots that it uses, and its buffers' contents. */
void binding_hash_inputs(struct hash *hash, const struct binding *binding,
                         const struct formula *formula, const struct value *slots);

/* Marks the slots that a buffer's type and size depend on and, if asked, its starting contents. */
void binding_mark_shape(const struct spec *spec, size_t argument, bool with_contents, bool *used);

/* Adds what tells two images apart. It adds nothing for any other argument. */
void binding_hash_image(struct hash *hash, const struct bound_argument *bound);
