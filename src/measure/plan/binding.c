#include "measure/plan/binding.h"

#include "measure/plan/trial_inputs.h"

/* Far past any device, and small enough that sums of sizes cannot overflow. */
static const uint64_t SIZE_LIMIT = UINT64_C(1) << 48;

static bool resolve_type_name(struct arena *arena, const struct binding *binding,
                              const struct formula *formula, bool is_field, struct type *type,
                              struct error *error)
{
    enum layout layout = backend_describe(binding->backend)->layout;
    struct value name;
    if (!formula_eval(formula, binding->slots, arena, &name, error))
        return false;
    if (name.kind != VALUE_TEXT)
        return place_error(formula->place, error, "a type must be a name such as float, not %s",
                           value_kind_name(name));
    return (is_field ? type_of_field : type_from_name)(arena, name.text, layout, type, error) ||
           place_error(formula->place, error, "%s", error->message);
}

static bool resolve_type(struct arena *arena, const struct binding *binding,
                         const struct spec_type *written, struct type *type, struct error *error)
{
    if (!written->field_count)
        return resolve_type_name(arena, binding, &written->name, false, type, error);
    const char **names = arena_alloc(arena, written->field_count, sizeof *names);
    struct type *fields = arena_alloc(arena, written->field_count, sizeof *fields);
    size_t numbers = 0;
    for (size_t k = 0; k < written->field_count; k++) {
        names[k] = written->fields[k].name;
        if (!resolve_type_name(arena, binding, &written->fields[k].formula, true, &fields[k],
                               error))
            return false;
        if ((numbers += fields[k].lane_count) > STRUCT_NUMBER_LIMIT)
            return place_error(written->fields[k].formula.place, error,
                               "a struct holds at most %d numbers", STRUCT_NUMBER_LIMIT);
    }
    *type = type_struct(arena, names, fields, written->field_count);
    return true;
}

static bool resolve_size(struct arena *arena, const struct binding *binding,
                         const struct spec_argument *written, struct bound_argument *bound,
                         struct error *error)
{
    struct place place = written->size.place;
    struct value size;
    if (!formula_eval(&written->size, binding->slots, arena, &size, error))
        return false;
    const struct value *extents = size.kind == VALUE_LIST ? size.list->items : &size;
    bound->rank = size.kind == VALUE_LIST ? size.list->count : 1;
    if (bound->rank < 1 || bound->rank > RANK_LIMIT)
        return place_error(place, error, "a size has 1 to %d extents", RANK_LIMIT);
    if (written->is_image && bound->rank > COUNT_OF(bound->image.extents))
        return place_error(place, error, "an image has 1 to 3 extents: width, height and depth");
    bound->size = bound->type.size;
    for (size_t k = 0; k < bound->rank; k++) {
        int64_t extent;
        if (!value_as_int(extents[k], &extent) || extent < written->is_image) {
            struct strbuf text = {0};
            value_print(&text, extents[k]);
            return place_error(place, error,
                               "the size of '%s' must be a whole number, %d or more, not %s",
                               written->name, written->is_image, arena_take_text(arena, &text));
        }
        bound->extents[written->is_image ? bound->rank - 1 - k : k] = (size_t)extent;
        if (__builtin_mul_overflow(bound->size, (size_t)extent, &bound->size) ||
            bound->size > SIZE_LIMIT)
            return place_error(place, error, "'%s' is larger than 2^48 bytes", written->name);
    }
    bound->elements = bound->size / bound->type.size;
    return true;
}

static bool resolve_image(const struct spec_argument *written, struct bound_argument *bound,
                          struct error *error)
{
    const struct type *type = &bound->type;
    enum number number = type->lanes->number;
    size_t size = number_info(number)->size;
    bool is_integer = !number_is_real(number);
    if (type->is_struct || (type->lane_count > 2 && type->lane_count != 4) ||
        !(is_integer ? size <= 4 : number == NUMBER_HALF || number == NUMBER_FLOAT))
        return place_error(written->place, error,
                           "image '%s' cannot hold %s; a pixel is 1, 2 or 4 of half, float, or an "
                           "integer of up to 32 bits",
                           written->name, type->name);
    if (written->is_normalized && !(is_integer && size <= 2))
        return place_error(
            written->place, error,
            "image '%s' holds %s, but only integers of 8 or 16 bits can be normalized",
            written->name, type->name);
    bound->image = (struct image){number,
                                  (unsigned)type->lane_count,
                                  (unsigned)bound->rank,
                                  written->is_normalized,
                                  {1, 1, 1}};
    for (size_t k = 0; k < bound->rank; k++)
        bound->image.extents[k] = bound->extents[bound->rank - 1 - k];
    return true;
}

void binding_hash_image(struct hash *hash, const struct bound_argument *bound)
{
    const struct image *image = &bound->image;
    if (!image->dimensions)
        return;
    type_hash(hash, &bound->type);
    hash_add_number(hash, image->is_normalized);
    hash_add(hash, image->extents, image->dimensions * sizeof *image->extents);
}

bool binding_scalar(struct arena *arena, const struct binding *binding, size_t argument,
                    const struct formula *formula, const struct value *slots, const void **bytes,
                    struct value *value, struct error *error)
{
    const struct type *type = &binding->arguments[argument].type;
    void *stored = arena_alloc(arena, 1, type->size);
    *bytes = stored;
    if (!formula_eval(formula, slots, arena, value, error))
        return false;
    if (!type_store(type, *value, stored, error))
        return place_error(formula->place, error, "argument '%s': %s",
                           binding->spec->arguments[argument].name, error->message);
    size_t count = type_items_per_element(type);
    struct value *items = arena_alloc(arena, count, sizeof *items);
    for (size_t k = 0; k < count; k++)
        items[k] = type_load_item(type, stored, k, arena);
    *value = count > 1 ? value_list(arena, items, count) : items[0];
    return true;
}

bool *binding_uses(struct arena *arena, const struct spec *spec, const struct formula *formula)
{
    bool *used = arena_alloc(arena, spec->scope.count, sizeof *used);
    if (formula->expr)
        expr_mark_names_transitively(formula->expr, used);
    return used;
}

bool binding_share_a_slot(const struct spec *spec, const bool *some, const bool *others)
{
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (some[slot] && others[slot])
            return true;
    return false;
}

static struct hash starting_contents(const struct binding *binding, size_t argument)
{
    const struct bound_argument *bound = &binding->arguments[argument];
    if (!hash_is_zero(bound->contents))
        return bound->contents;
    struct hash contents = binding->spec->digest;
    hash_add_number(&contents, argument);
    hash_add_number(&contents, bound->elements);
    type_hash(&contents, &bound->type);
    binding_hash_image(&contents, bound);
    trial_inputs_hash(&contents, binding, argument, &binding->spec->arguments[argument].fill);
    binding_hash_inputs(&contents, binding, &binding->spec->arguments[argument].fill.formula,
                        binding->slots);
    return binding->arguments[argument].contents = contents;
}

void binding_hash_inputs(struct hash *hash, const struct binding *binding,
                         const struct formula *formula, const struct value *slots)
{
    const struct spec *spec = binding->spec;
    struct arena arena = {0};
    const bool *used = binding_uses(&arena, spec, formula);
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (used[slot] && slots[slot].kind != VALUE_UNSET && slots[slot].kind != VALUE_ARRAY)
            value_hash(hash, slots[slot]);
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER && used[spec->arguments[k].slot])
            hash_add_hash(hash, starting_contents(binding, k));
    arena_release(&arena);
}

void binding_mark_shape(const struct spec *spec, size_t argument, bool with_contents, bool *used)
{
    const struct spec_argument *written = &spec->arguments[argument];
    const struct expr *exprs[] = {written->type.name.expr, written->size.expr,
                                  with_contents ? written->fill.formula.expr : NULL};
    for (size_t k = 0; k < COUNT_OF(exprs); k++)
        if (exprs[k])
            expr_mark_names_transitively(exprs[k], used);
    for (size_t k = 0; k < written->type.field_count; k++)
        expr_mark_names_transitively(written->type.fields[k].formula.expr, used);
}

/* Completes a binding that has its first four members. */
static bool bind(struct arena *arena, const struct value *parameters, struct binding *binding,
                 struct error *error)
{
    const struct spec *spec = binding->spec;
    binding->slots = problem_bind(arena, binding->problem, parameters);
    binding->arguments = arena_alloc(arena, spec->argument_count, sizeof *binding->arguments);
    for (size_t k = 0; k < spec->argument_count; k++) {
        const struct spec_argument *written = &spec->arguments[k];
        struct bound_argument *bound = &binding->arguments[k];
        if (written->kind == ARGUMENT_TENSOR_MAP || written->kind == ARGUMENT_SAMPLER)
            continue;
        if (!resolve_type(arena, binding, &written->type, &bound->type, error))
            return false;
        if (written->kind != ARGUMENT_SCALAR) {
            if (!resolve_size(arena, binding, written, bound, error) ||
                (written->is_image && !resolve_image(written, bound, error)))
                return false;
        } else if (written->slot != SPEC_NONE) {
            const void *bytes;
            struct value value;
            if (!binding_scalar(arena, binding, k, &written->value, binding->slots, &bytes, &value,
                                error))
                return false;
            /* An integer that is also passed as a float stays an integer in macros. */
            struct value *slot = &binding->slots[written->slot];
            if (slot->kind != VALUE_INT || !value_equal(*slot, value))
                *slot = value;
        }
    }
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER)
            starting_contents(binding, k);
    return true;
}

bool binding_create(struct arena *arena, const struct plan *plan, const struct value *parameters,
                    struct binding *binding, struct error *error)
{
    *binding = (struct binding){plan->spec, plan->problem, plan->device.backend, .plan = plan};
    return bind(arena, parameters, binding, error);
}

bool binding_create_without_plan(struct arena *arena, const struct problem *problem,
                                 enum backend_kind backend, const struct value *parameters,
                                 struct binding *binding, struct error *error)
{
    *binding = (struct binding){problem->spec, problem, .backend = backend};
    return bind(arena, parameters, binding, error);
}

bool binding_fits_in_memory(const struct plan *plan)
{
    enum { MEMORY_DIVISOR = 8 };
    struct arena arena = {0};
    struct binding binding;
    double bytes = 0;
    bool is_bound = binding_create(&arena, plan, plan->anchor, &binding, &(struct error){0});
    for (size_t k = 0; is_bound && k < plan->spec->argument_count; k++)
        bytes += (double)binding.arguments[k].size;
    arena_release(&arena);
    return bytes <= (double)plan->device.memory / MEMORY_DIVISOR;
}
