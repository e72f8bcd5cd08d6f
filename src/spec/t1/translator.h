/*
 * What the files that translate T1 share. A field that none of them takes gets a warning.
 * Translation runs to its end even after an error, so that no step has to check those before it:
 * the first error is kept, and from then on every field counts as left out.
 */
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
    struct error *error; /* `discarded` after a failure, so that the first error stays */
    struct error discarded;
    bool has_failed;
    int language; /* an index into T1's words for them */
    const struct backend_descriptor *backend;
    bool is_for_kernel_tuner;  /* it has a ProblemSize, which only that tuner reads */
    const char *stand_in_size; /* for inputs whose Size only holds a place; NULL if none does */

    struct node *root, *problem, *parameters, *derived, *constraints, *arguments;
    struct node *passed; /* the names of the kernel's arguments */
    struct target *targets;
    size_t target_count;

    struct spec_texts known_fields;
    struct warning *warnings;
    size_t warning_count;
};

/* fields.c. A field that is null counts as left out, and `object` may be NULL. */

/* Gives `ok`. If that is false, the translation fails with the error that was just set. */
static inline bool t1_check(struct translator *t1, bool ok)
{
    t1->has_failed |= !ok;
    if (!ok)
        t1->error = &t1->discarded;
    return ok;
}

#define t1_refuse(t1, node, ...) t1_check(t1, refuse(t1, node, __VA_ARGS__))
bool t1_check_kind(struct translator *t1, const struct node *node, enum node_kind kind);

/* These give NULL for a field that is left out; field_take_if() also for one with other text. */
struct node *field_take(struct translator *t1, const struct node *object, const char *name);
struct node *field_take_if(struct translator *t1, const struct node *object, const char *name,
                           const char *text);
struct node *field_optional(struct translator *t1, const struct node *object, const char *name,
                            enum node_kind kind);

/* These give an empty node in place of NULL. The second takes an optional array of objects. */
struct node *field_required(struct translator *t1, const struct node *object, const char *name,
                            enum node_kind kind);
struct node *field_objects(struct translator *t1, const struct node *object, const char *name);

/* The index of the field's text among `choices`, or `fallback` if it is left out. */
int field_choice(struct translator *t1, const struct node *object, const char *name,
                 const char *const *choices, size_t count, int fallback);

/* The value of a scalar as an expression without names. Only the second fails the translation. */
bool field_evaluate(struct translator *t1, const struct node *scalar, struct arena *scratch,
                    struct value *value);
double field_number(struct translator *t1, const struct node *scalar);

/* One warning for the node and all that is in it. */
void field_warn(struct translator *t1, const struct node *node, const char *format, ...)
    PRINTF_LIKE(3);
void fields_report(struct translator *t1, const struct node *document);

/* t1.c: making the nodes of the spec. An entry whose value is NULL is left out. */

struct node *emit_text(struct translator *t1, const struct node *origin, const char *format, ...)
    PRINTF_LIKE(3);
void emit_entry(struct translator *t1, struct node *map, const char *key, struct node *value);
struct node *emit_child(struct translator *t1, struct node *map, const char *key,
                        enum node_kind kind, const struct node *origin);

/* `wanted`, or a name like it, that is valid in a spec and not yet in use. */
struct node *emit_name(struct translator *t1, const struct node *origin, const char *wanted);

/* The sections, in the order in which they are translated. */

void t1_space(struct translator *t1, const struct node *space);
void t1_kernel(struct translator *t1, const struct node *object); /* calls t1_argument() */
/* Sets `stand_in_size` to `points` if that is needed. Call it before t1_argument(). */
void t1_find_stand_ins(struct translator *t1, const struct node *arguments, const char *points);
void t1_argument(struct translator *t1, const struct node *object);
void t1_references(struct translator *t1, const struct node *kernel);
void t1_search(struct translator *t1, const struct node *document);

/* A Size, in which a parameter's name stands for all its values wherever a list is needed. */
struct node *t1_size(struct translator *t1, struct node *size);

enum t1_fill { T1_CONSTANT, T1_RANDOM, T1_GENERATOR, T1_BINARY_RAW };

/* The FillType of an argument or a reference. `source` is its FillValue or DataSource, or NULL. */
enum t1_fill t1_fill(struct translator *t1, const struct node *object, struct node **source);
