/* The `arguments` section, with its types and fills, and the lists that pass arguments. */
#include "base/characters.h"
#include "base/data/type.h"
#include "base/suggest.h"
#include "spec/reader.h"

/* The kinds of name that can give a scalar its value, or an argument its type. */
enum { NAMED_VALUES = NAME_PROBLEM | NAME_PARAMETER | NAME_DERIVED };

size_t arguments_find(const struct spec *spec, const char *name)
{
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (strcmp(spec->arguments[k].name, name) == 0)
            return k;
    return SPEC_NONE;
}

/* An argument of `forms`, by its name. */
static bool resolve(struct reader *reader, const struct node *node, unsigned forms,
                    const char *wanted, size_t *index)
{
    const struct spec *spec = reader->spec;
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, arena_printf(reader->arena, "the name of %s", wanted),
                             reader->error);
    *index = arguments_find(spec, node->text);
    if (*index != SPEC_NONE && forms & FORM(spec->arguments[*index].kind))
        return true;
    struct suggestion suggestion = {.typed = node->text};
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (forms & FORM(spec->arguments[k].kind))
            suggestion_offer(&suggestion, spec->arguments[k].name);
    bool is_undeclared = *index == SPEC_NONE && forms & FORM(ARGUMENT_SCALAR) &&
                         names_kind(reader, node->text) & NAMED_VALUES;
    return refuse(reader, node, "'%.80s' is not %s%s", node->text, wanted,
                  is_undeclared ? "; give it a type under 'arguments'"
                                : suggestion_hint(&suggestion));
}

bool buffer_read(struct reader *reader, struct node *node, void *field)
{
    return resolve(reader, node, FORM(ARGUMENT_BUFFER), "a buffer", field);
}

bool scalar_read(struct reader *reader, const struct node *node, size_t *argument)
{
    return resolve(reader, node, FORM(ARGUMENT_SCALAR), "a scalar", argument);
}

static bool check_type_name(struct reader *reader, const struct node *node, struct value name)
{
    struct type type;
    if (name.kind != VALUE_TEXT)
        return refuse(reader, node, "expected the name of a type, but this gives %s",
                      value_kind_name(name));
    return type_name_is_known(name.text) ||
           type_from_name(reader->arena, name.text, LAYOUT_CUDA, &type, reader->error) ||
           place_fail(node->place, reader->error);
}

/* The `[` of text such as `int8[32]`, or NULL. A list of the spec's own may have a type's name. */
static const char *find_extents(struct reader *reader, const struct node *node)
{
    const char *bracket = node->kind == NODE_SCALAR ? strchr(node->text, '[') : NULL;
    if (!bracket)
        return NULL;
    const char *stem = arena_strndup(reader->arena, node->text, (size_t)(bracket - node->text));
    return type_name_is_known(stem) && !(names_kind(reader, stem) & NAMED_VALUES) ? bracket : NULL;
}

static bool read_type_name(struct reader *reader, struct node *node, struct formula *name)
{
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "a type", reader->error);
    bool is_word = is_identifier(node->text);
    if (is_word ? !(names_kind(reader, node->text) & NAMED_VALUES)
                : type_name_is_known(node->text)) {
        *name = constant_formula(reader, node, value_text(node->text));
        return check_type_name(reader, node, value_text(node->text));
    }
    struct usage usage = {.sees = SEES_CONFIG, .word_kinds = is_word ? 0 : NAMED_VALUES};
    if (!read_formula(reader, node, usage, name))
        return false;
    struct arena scratch = {0};
    struct value value;
    bool is_type = !formula_is_constant(reader, name) ||
                   (formula_eval(name, NULL, &scratch, &value, reader->error) &&
                    check_type_name(reader, node, value));
    arena_release(&scratch);
    return is_type;
}

/*
 * A type's name with extents, as in `int8[n / 2]`, becomes a formula that gives such text with
 * numbers for them. Any other text is left to read_type_name().
 */
static bool read_field_type(struct reader *reader, struct node *node, struct formula *name)
{
    const char *bracket = find_extents(reader, node);
    if (!bracket)
        return read_type_name(reader, node, name);
    struct strbuf text = {0};
    strbuf_printf(&text, "'%.*s' + str(", (int)(bracket - node->text), node->text);
    int depth = 0;
    for (const char *at = bracket; *at; at++) {
        strbuf_puts(&text, *at == '[' && !depth && at != bracket ? ") + str(" : "");
        strbuf_putc(&text, *at);
        depth += (*at == '[') - (*at == ']');
    }
    strbuf_putc(&text, ')');
    struct node *joined = node_new(reader->arena, NODE_SCALAR, node->place);
    joined->text = arena_take_text(reader->arena, &text);
    joined->style = STYLE_PLAIN;
    node->is_expression = true;
    if (!read_formula(reader, joined, (struct usage){.sees = SEES_CONFIG}, name))
        return false;
    struct value value;
    struct type type;
    return !formula_is_constant(reader, name) ||
           (formula_eval(name, NULL, reader->arena, &value, reader->error) &&
            (value.kind == VALUE_TEXT || node_mismatch(node, "a type", reader->error)) &&
            (type_of_field(reader->arena, value.text, LAYOUT_CUDA, &type, reader->error) ||
             place_fail(node->place, reader->error)));
}

static bool read_fields(struct reader *reader, struct node *node, void *field)
{
    struct spec_type *type = field;
    if (node->kind != NODE_MAP || !node->count)
        return node_mismatch(node, "a map from fields to their types", reader->error);
    for (size_t k = 0; k < node->count; k++) {
        const struct node *key = node->keys[k];
        if (!is_identifier(key->text))
            return refuse(reader, key, "'%.80s' cannot name a field%s", key->text,
                          colon_hint(key->text));
        struct spec_named member = {.name = key->text, .slot = SPEC_NONE};
        if (!read_field_type(reader, node->items[k], &member.formula))
            return false;
        ARENA_PUSH(reader->arena, type->fields, type->field_count, member);
    }
    return true;
}

static const struct key TYPE_KEYS[] = {{"struct", read_fields, WHOLE, KEY_REQUIRED}};
static const struct key_table TYPE = {"a type", TYPE_KEYS, COUNT_OF(TYPE_KEYS), 0};

static bool read_type(struct reader *reader, struct node *node, void *field)
{
    struct spec_type *type = field;
    if (find_extents(reader, node))
        return refuse(reader, node,
                      "only a struct's field can be an array, as in {struct: {values: \"%.80s\"}}",
                      node->text);
    return node->kind == NODE_MAP ? keys_read(reader, node, &TYPE, type)
                                  : read_type_name(reader, node, &type->name);
}

static bool read_data(struct reader *reader, struct node *node, void *field)
{
    struct usage usage = {SEES_CONFIG, .takes_list = true, .is_data = true};
    return read_formula(reader, node, usage, field);
}

static bool read_pair(struct reader *reader, struct node *node, void *field)
{
    if (node->kind == NODE_LIST && node->count != 2)
        return refuse(reader, node, "'%s' takes two numbers", reader->context.key);
    return read_data(reader, node, field);
}

#define FILL_FIELD(name) .offset = offsetof(struct spec_fill, name)
static const struct key FILL_KEYS[] = {
    {"random", read_pair, FILL_FIELD(formula), KEY_SELECTS, FORM(FILL_RANDOM)},
    {"normal", read_pair, FILL_FIELD(formula), KEY_SELECTS, FORM(FILL_NORMAL)},
    {"values", read_data, FILL_FIELD(formula), KEY_SELECTS, FORM(FILL_VALUES)},
    {"file", read_path, FILL_FIELD(file), KEY_SELECTS, FORM(FILL_FILE)},
};
static const struct key_table FILL = {"a fill", FILL_KEYS, COUNT_OF(FILL_KEYS), 0};

bool fill_read(struct reader *reader, struct node *node, size_t buffer, unsigned sees,
               struct spec_fill *fill)
{
    fill->place = node->place;
    if (node->kind == NODE_MAP) {
        bool ok = keys_read(reader, node, &FILL, fill);
        fill->kind = node->form;
        return ok;
    }
    if (node->kind == NODE_LIST && !reader->spec->arguments[buffer].type.field_count)
        return refuse(reader, node, "to fill a buffer from a list, write {values: [...]}");
    fill->kind = node_is_text(node, "random") ? FILL_RANDOM : FILL_EXPRESSION;
    return fill->kind == FILL_RANDOM ||
           read_formula(reader, node, (struct usage){sees, .takes_list = true, .is_data = true},
                        &fill->formula);
}

static bool read_declared_fill(struct reader *reader, struct node *node, void *field)
{
    struct spec_argument *buffer = field;
    return fill_read(reader, node, (size_t)(buffer - reader->spec->arguments), SEES_INPUTS,
                     &buffer->fill);
}

static bool read_access(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {
        [ACCESS_READ] = "read", [ACCESS_WRITE] = "write", [ACCESS_READ_WRITE] = "read_write"};
    struct spec_argument *buffer = field;
    if (!read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), &buffer->access))
        return false;
    return buffer->access != ACCESS_READ || buffer->fill.kind != FILL_NONE ||
           refuse(reader, node, "a buffer that is only read needs a 'fill'");
}

static bool read_memory(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {[MEMORY_DEVICE] = "device",
                                          [MEMORY_HOST] = "host",
                                          [MEMORY_UNIFIED] = "unified",
                                          [MEMORY_CONSTANT] = "constant"};
    return read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), field);
}

#define MAP_FIELD(name) .offset = offsetof(struct spec_tensor_map, name)
static const struct key TENSOR_MAP_KEYS[] = {
    {"of", buffer_read, MAP_FIELD(of), KEY_REQUIRED},
    {"shape", read_numbers, MAP_FIELD(shape), KEY_REQUIRED},
    {"strides", read_numbers, MAP_FIELD(strides)},
    {"box", read_numbers, MAP_FIELD(box), KEY_REQUIRED},
    {"swizzle", read_number, MAP_FIELD(swizzle)},
};
static const struct key_table TENSOR_MAP = {"a tensor map", TENSOR_MAP_KEYS,
                                            COUNT_OF(TENSOR_MAP_KEYS), 0};

static bool read_filter(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {[FILTER_NEAREST] = "nearest", [FILTER_LINEAR] = "linear"};
    return read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), field);
}

/* It is read after `normalized`. */
static bool read_address(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {[ADDRESS_CLAMP] = "clamp",
                                          [ADDRESS_BORDER] = "border",
                                          [ADDRESS_REPEAT] = "repeat",
                                          [ADDRESS_MIRROR] = "mirror"};
    struct sampler *sampler = field;
    if (!read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), &sampler->address))
        return false;
    return sampler->address < ADDRESS_REPEAT || sampler->is_normalized ||
           refuse(reader, node, "'address: %s' needs 'normalized: true'",
                  CHOICES[sampler->address]);
}

#define SAMPLER_FIELD(name) .offset = offsetof(struct sampler, name)
static const struct key SAMPLER_KEYS[] = {
    {"filter", read_filter, SAMPLER_FIELD(filter)},
    {"normalized", read_boolean, SAMPLER_FIELD(is_normalized)},
    {"address", read_address, WHOLE},
};
static const struct key_table SAMPLER = {"a sampler", SAMPLER_KEYS, COUNT_OF(SAMPLER_KEYS), 0};

/* An image is read as a form of its own, and then is a buffer. */
enum { FORM_OF_IMAGE = ARGUMENT_SAMPLER + 1 };
#define FILLED_FORMS (FORM(ARGUMENT_BUFFER) | FORM(FORM_OF_IMAGE))

#define FIELD(name) .offset = offsetof(struct spec_argument, name)
static const struct key ARGUMENT_KEYS[] = {
    {"type", read_type, FIELD(type), KEY_REQUIRED,
     ~(FORM(ARGUMENT_TENSOR_MAP) | FORM(ARGUMENT_SAMPLER))},
    {"size", read_numbers, FIELD(size), KEY_SELECTS, FORM(ARGUMENT_BUFFER)},
    {"local", read_numbers, FIELD(size), KEY_SELECTS, FORM(ARGUMENT_LOCAL)},
    {"value", read_data, FIELD(value), KEY_SELECTS, FORM(ARGUMENT_SCALAR)},
    {"tensor_map", NULL, FIELD(tensor_map), KEY_SELECTS, FORM(ARGUMENT_TENSOR_MAP), &TENSOR_MAP},
    {"image", read_numbers, FIELD(size), KEY_SELECTS, FORM(FORM_OF_IMAGE)},
    {"sampler", NULL, FIELD(sampler), KEY_SELECTS, FORM(ARGUMENT_SAMPLER), &SAMPLER},
    {"fill", read_declared_fill, WHOLE, 0, FILLED_FORMS},
    {"access", read_access, WHOLE, 0, FILLED_FORMS},
    {"normalized", read_boolean, FIELD(is_normalized), 0, FORM(FORM_OF_IMAGE)},
    {"memory", read_memory, FIELD(memory), 0, FORM(ARGUMENT_BUFFER)},
    {"reinterpret", read_boolean, FIELD(reinterpret), 0,
     FORM(ARGUMENT_BUFFER) | FORM(ARGUMENT_LOCAL)},
    {"symbol", read_text, FIELD(symbol), 0, FORM(ARGUMENT_BUFFER) | FORM(ARGUMENT_SCALAR)},
};
static const struct key_table ARGUMENT = {"an argument", ARGUMENT_KEYS, COUNT_OF(ARGUMENT_KEYS),
                                          FORM(ARGUMENT_SCALAR)};

static const struct key IN_PLACE_KEYS[] = {
    {"type", read_type, FIELD(type), KEY_REQUIRED},
    {"value", read_data, FIELD(value), KEY_REQUIRED},
};
static const struct key_table IN_PLACE = {"a scalar in place", IN_PLACE_KEYS,
                                          COUNT_OF(IN_PLACE_KEYS), 0};

static bool declare_scalar(struct reader *reader, const struct node *key, const struct node *map)
{
    const struct node *value = node_get(map, "value");
    if (names_kind(reader, key->text) & NAMED_VALUES && (!value || node_is_text(value, key->text)))
        return true;
    if (!names_declare(reader, key, NAME_SCALAR))
        return false;
    struct suggestion suggestion = {.nearest = names_nearest(reader, key->text, NAMED_VALUES)};
    return value || refuse(reader, key,
                           "'%.80s' needs a 'size' or a 'value', as no problem value, parameter or "
                           "derived value has its name%s",
                           key->text, suggestion_hint(&suggestion));
}

static bool declare_argument(struct reader *reader, const struct node *key, struct node *map)
{
    struct spec *spec = reader->spec;
    if (!keys_check(reader, map, &ARGUMENT))
        return false;
    enum name_kind kind = NAME_OPAQUE;
    bool is_image = map->form == FORM_OF_IMAGE;
    if (map->form == ARGUMENT_BUFFER || is_image)
        kind = node_get(map, "fill") ? NAME_FILLED_BUFFER : NAME_BLANK_BUFFER;
    if (!(map->form == ARGUMENT_SCALAR ? declare_scalar(reader, key, map)
                                       : names_declare(reader, key, kind)))
        return false;
    struct spec_argument argument = {.name = key->text,
                                     .kind = is_image ? ARGUMENT_BUFFER : map->form,
                                     .is_image = is_image,
                                     .slot = spec_find(spec, key->text),
                                     .place = key->place};
    ARENA_PUSH(reader->arena, spec->arguments, spec->argument_count, argument);
    spec->declared_argument_count++;
    return true;
}

bool arguments_declare(struct reader *reader, const struct node *node)
{
    if (node && node->kind != NODE_MAP)
        return node_mismatch(node, "a map from names to arguments", reader->error);
    for (size_t k = 0; node && k < node->count; k++)
        if (!declare_argument(reader, node->keys[k], node->items[k]))
            return false;
    return true;
}

bool arguments_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    for (size_t k = 0; k < node->count; k++) {
        struct spec_argument *argument = &spec->arguments[k];
        struct node *name = arena_copy(reader->arena, node->keys[k], sizeof *name);
        if (!keys_read(reader, node->items[k], &ARGUMENT, argument))
            return false;
        if (reader->names[argument->slot].kind == NAME_SCALAR)
            names_define(reader, argument->slot, argument->value);
        else if (argument->kind == ARGUMENT_SCALAR && !argument->value.expr &&
                 !read_data(reader, name, &argument->value))
            return false;
    }
    return true;
}

static bool read_in_place(struct reader *reader, struct node *node, size_t *index)
{
    struct spec *spec = reader->spec;
    struct spec_argument scalar = {
        .kind = ARGUMENT_SCALAR, .slot = SPEC_NONE, .place = node->place};
    if (!keys_read(reader, node, &IN_PLACE, &scalar))
        return false;
    scalar.name = scalar.value.text;
    *index = spec->argument_count;
    ARENA_PUSH(reader->arena, spec->arguments, spec->argument_count, scalar);
    return true;
}

bool argument_list_read(struct reader *reader, struct node *node, void *field)
{
    struct spec_indices *list = field;
    if (node->kind != NODE_LIST)
        return node_mismatch(node, "a list of arguments", reader->error);
    if (node->count > NAME_LIMIT)
        return refuse(reader, node, "a kernel takes at most %d arguments", NAME_LIMIT);
    list->count = node->count;
    list->items = arena_alloc(reader->arena, node->count, sizeof *list->items);
    for (size_t k = 0; k < node->count; k++) {
        struct node *item = node->items[k];
        if (!(item->kind == NODE_MAP ? read_in_place(reader, item, &list->items[k])
                                     : resolve(reader, item, ~0u, "an argument", &list->items[k])))
            return false;
    }
    return true;
}

struct writes {
    struct reader *reader;
    bool refused;
};

/* `how` ends the error for a buffer that is only read; NULL allows such a buffer. */
static void note_write(struct writes *writes, size_t index, struct place place, const char *how)
{
    struct spec_argument *buffer = &writes->reader->spec->arguments[index];
    if (buffer->access == ACCESS_DEFAULT)
        buffer->access = ACCESS_READ_WRITE;
    if (buffer->access != ACCESS_READ || !how || writes->refused)
        return;
    writes->refused =
        !place_error(place, writes->reader->error,
                     "'%.80s' has 'access: read', and so cannot be %s", buffer->name, how);
}

static void note_writes_of_step(const struct spec_step *step, void *context)
{
    for (size_t k = 0; step->kind == STEP_FILL && k < step->assignment_count; k++)
        note_write(context, step->assignments[k].argument, step->place, "filled by a step");
    if (step->kind == STEP_COPY)
        note_write(context, step->to, step->place, "copied to");
    if (step->kind == STEP_SWAP) {
        note_write(context, step->from, step->place, NULL);
        note_write(context, step->to, step->place, NULL);
    }
}

bool arguments_finish(struct reader *reader)
{
    struct spec *spec = reader->spec;
    struct spec_named *fills = NULL;
    size_t fill_count = 0;
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        struct spec_argument *argument = &spec->arguments[k];
        struct spec_named fill = {argument->name, argument->slot, argument->fill.formula};
        if (argument->fill.kind == FILL_EXPRESSION)
            ARENA_PUSH(reader->arena, fills, fill_count, fill);
        if (argument->kind == ARGUMENT_BUFFER && argument->fill.kind == FILL_NONE &&
            argument->access == ACCESS_DEFAULT)
            argument->access = ACCESS_WRITE;
    }
    struct writes writes = {.reader = reader};
    for (size_t k = 0; k < spec->validator_count; k++)
        note_write(&writes, spec->validators[k].argument, spec->validators[k].place, "validated");
    spec_steps_visit(&spec->steps, note_writes_of_step, &writes);
    return !writes.refused && uses_order(reader, fills, fill_count, true, NULL);
}
