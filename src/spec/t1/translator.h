/* What the files that translate T1 share. A field that none of them takes gets a warning. */
#pragma once

#include "device/descriptor.h"
#include "spec/reader.h"

struct warning {
    struct place place;
    const char *text;
};

/* What a reference needs to know of an argument. */
struct target {
    const char *written; /* its Name, or NULL */
    struct node *name;   /* in the spec */
    bool is_buffer, is_real, is_output, has_reference;
};

struct translator {
    struct spec *spec;
    struct arena *arena; /* the spec's */
    const struct snapshot *snapshot;
    struct error *error;
    int language; /* an index into T1's words for them */
    const struct backend_descriptor *backend;
    bool is_for_kernel_tuner; /* it has a ProblemSize, which only that tuner reads */

    struct node *root, *problem, *parameters, *derived, *constraints, *arguments;
    struct node *passed; /* the names of the kernel's arguments */
    struct target *targets;
    size_t target_count;

    struct spec_texts known_fields;
    struct warning *warnings;
    size_t warning_count;
};

/* fields.c. A field that is null counts as left out, and `object` may be NULL. */

struct node *field_take(struct translator *t1, const struct node *object, const char *name);
bool field_optional(struct translator *t1, const struct node *object, const char *name,
                    enum node_kind kind, struct node **value);
bool field_required(struct translator *t1, const struct node *object, const char *name,
                    enum node_kind kind, struct node **value);

/* An optional array of objects; an empty list if it is left out. */
bool field_objects(struct translator *t1, const struct node *object, const char *name,
                   struct node **list);

/* Leaves `*choice` as it is if the field is left out. */
bool field_choice(struct translator *t1, const struct node *object, const char *name,
                  const char *const *choices, size_t count, int *choice);

/* The value of a scalar as an expression without names. */
bool field_evaluate(struct translator *t1, const struct node *scalar, struct arena *scratch,
                    struct value *value);
bool field_number(struct translator *t1, const struct node *scalar, double *number);

/* One warning for the node and all that is in it. */
void field_warn(struct translator *t1, const struct node *node, const char *format, ...)
    PRINTF_LIKE(3);
void fields_report(struct translator *t1, const struct node *document);

/* emit.c */

struct node *emit_text(struct translator *t1, const struct node *origin, const char *format, ...)
    PRINTF_LIKE(3);
void emit_entry(struct translator *t1, struct node *map, const char *key, struct node *value);
struct node *emit_child(struct translator *t1, struct node *map, const char *key,
                        enum node_kind kind, const struct node *origin);

/* `wanted`, or a name like it, that is valid in a spec and not yet in use. */
struct node *emit_name(struct translator *t1, const struct node *origin, const char *wanted);

/* The sections, in the order in which they are translated. */

bool t1_space(struct translator *t1, const struct node *space);
bool t1_kernel(struct translator *t1, const struct node *kernel); /* calls t1_arguments() */
bool t1_arguments(struct translator *t1, const struct node *kernel);
bool t1_references(struct translator *t1, const struct node *kernel);
bool t1_search(struct translator *t1, const struct node *document);

/* A Size, in which a parameter's name stands for all its values wherever a list is needed. */
struct node *t1_size(struct translator *t1, struct node *size);

enum t1_fill { T1_CONSTANT, T1_RANDOM, T1_GENERATOR, T1_BINARY_RAW };

/* The FillType of an argument or a reference, and its FillValue or DataSource unless it is random.
 */
bool t1_fill(struct translator *t1, const struct node *object, enum t1_fill *kind,
             struct node **source);
