/* The ReferenceArguments of a KernelSpecification, as validators. */
#include "base/suggest.h"
#include "spec/t1/translator.h"

enum method { METHOD_SUM, METHOD_ABSOLUTE, METHOD_RELATIVE };

/* KTT's default threshold, and the difference that its relative comparison always lets pass. */
static const char SMALL_DIFFERENCE[] = "1e-4";

/* NULL if there is none. */
static struct target *find_target(struct translator *t1, const struct node *name)
{
    struct suggestion suggestion = {.typed = name->text};
    struct target *found = NULL;
    for (size_t k = 0; k < t1->target_count; k++) {
        struct target *target = &t1->targets[k];
        if (!target->written || !target->is_buffer)
            continue;
        suggestion_offer(&suggestion, target->written);
        if (!node_is_text(name, target->written))
            continue;
        if (found)
            t1_refuse(t1, name, "several arguments are named '%.80s'", name->text);
        found = target;
    }
    if (!found)
        t1_refuse(t1, name, "no Vector argument is named '%.80s'%s", name->text,
                  suggestion_hint(&suggestion));
    return found;
}

static void translate_tolerance(struct translator *t1, const struct node *object,
                                struct node *validator)
{
    static const char *const METHODS[] = {[METHOD_SUM] = "AbsoluteDifference",
                                          [METHOD_ABSOLUTE] = "SideBySideComparison",
                                          [METHOD_RELATIVE] = "SideBySideRelativeComparison"};
    int method =
        field_choice(t1, object, "ValidationMethod", METHODS, COUNT_OF(METHODS), METHOD_ABSOLUTE);
    struct node *threshold = field_optional(t1, object, "ValidationThreshold", NODE_SCALAR);
    struct node *small = emit_text(t1, object, "%s", SMALL_DIFFERENCE);
    threshold = threshold ? threshold : small;
    bool is_relative = method == METHOD_RELATIVE;
    emit_entry(t1, validator, "atol", is_relative ? small : threshold);
    emit_entry(t1, validator, "rtol", is_relative ? threshold : emit_text(t1, object, "0"));
    if (method == METHOD_SUM)
        emit_entry(t1, validator, "norm", emit_text(t1, object, "l1"));
}

static struct node *add_validator(struct translator *t1, struct node *validators,
                                  const struct node *origin, const struct target *target)
{
    struct node *validator = node_new(t1->arena, NODE_MAP, origin->place);
    emit_entry(t1, validator, "argument", target->name);
    node_append(t1->arena, validators, validator);
    return validator;
}

static void translate_reference(struct translator *t1, const struct node *object,
                                struct node *validators)
{
    field_take(t1, object, "Name"); /* only a label */
    struct node *source, *name = field_required(t1, object, "TargetName", NODE_SCALAR);
    struct target *target = find_target(t1, name);
    if (!target)
        return;
    enum t1_fill kind = t1_fill(t1, object, &source);
    if (kind == T1_RANDOM)
        t1_refuse(t1, node_get(object, "FillType"), "a reference cannot be Random");
    target->has_reference = true;
    struct node *validator = add_validator(t1, validators, name, target);
    emit_entry(t1, validator, kind == T1_BINARY_RAW ? "file" : "expression", source);
    if (target->is_real)
        translate_tolerance(t1, object, validator);
}

/* Without any reference there are no validators, and so the baseline judges every output. */
void t1_references(struct translator *t1, const struct node *kernel)
{
    const struct node *references = field_objects(t1, kernel, "ReferenceArguments");
    if (!references->count)
        return;
    struct node *validators = emit_child(t1, t1->root, "validators", NODE_LIST, references);
    for (size_t k = 0; k < references->count; k++)
        translate_reference(t1, references->items[k], validators);
    for (size_t k = 0; k < t1->target_count; k++) {
        const struct target *target = &t1->targets[k];
        if (target->is_output && !target->has_reference)
            emit_child(t1, add_validator(t1, validators, target->name, target), "config", NODE_MAP,
                       target->name);
    }
}
