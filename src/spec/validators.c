/* The `validators` section. */
#include "spec/reader.h"

static bool read_expression(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node,
                        (struct usage){SEES_INPUTS, .takes_list = true, .is_data = true}, field);
}

#define FIELD(name) .offset = offsetof(struct spec_validator, name)
static const struct key C_KEYS[] = {
    {"source", read_path, FIELD(file), KEY_REQUIRED},
    {"function", read_text, FIELD(function), KEY_REQUIRED},
};
static const struct key_table C_REFERENCE = {"a C reference", C_KEYS, COUNT_OF(C_KEYS), 0};

static bool read_config(struct reader *reader, struct node *node, void *field)
{
    struct spec_validator *validator = field;
    if (node->kind != NODE_MAP)
        return node_mismatch(node, "a map from parameters to values", reader->error);
    validator->config_count = node->count;
    validator->config = arena_alloc(reader->arena, node->count, sizeof *validator->config);
    for (size_t k = 0; k < node->count; k++) {
        struct spec_named *entry = &validator->config[k];
        entry->name = node->keys[k]->text;
        if (!names_resolve(reader, node->keys[k], NAME_PARAMETER, "a parameter", &entry->slot) ||
            !parameter_value_read(reader, node->items[k], &entry->formula))
            return false;
    }
    return true;
}

static bool read_norm(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {[NORM_L1] = "l1", [NORM_L2] = "l2"};
    return read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), field);
}

static const struct key VALIDATOR_KEYS[] = {
    {"argument", buffer_read, FIELD(argument), KEY_REQUIRED},
    {"expression", read_expression, FIELD(expression), KEY_SELECTS, FORM(REFERENCE_EXPRESSION)},
    {"file", read_path, FIELD(file), KEY_SELECTS, FORM(REFERENCE_FILE)},
    {"kernel", launches_read, FIELD(steps), KEY_SELECTS, FORM(REFERENCE_STEPS)},
    {"steps", steps_read, FIELD(steps), KEY_SELECTS, FORM(REFERENCE_STEPS)},
    {"c", NULL, WHOLE, KEY_SELECTS, FORM(REFERENCE_C), &C_REFERENCE},
    {"command", read_command, FIELD(command), KEY_SELECTS, FORM(REFERENCE_COMMAND)},
    {"config", read_config, WHOLE, KEY_SELECTS | KEY_UNORDERED, FORM(REFERENCE_CONFIG)},
    {"rtol", read_number, FIELD(rtol)},
    {"atol", read_number, FIELD(atol)},
    {"count", read_number, FIELD(count)},
    {"norm", read_norm, FIELD(norm)},
};
static const struct key_table VALIDATOR = {"a validator", VALIDATOR_KEYS, COUNT_OF(VALIDATOR_KEYS),
                                           0};

bool validators_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    for (size_t k = 0; k < node_item_count(node); k++) {
        struct node *map = node_item(node, k);
        struct spec_validator validator = {.place = map->place};
        if (!keys_read(reader, map, &VALIDATOR, &validator))
            return false;
        validator.reference = map->form;
        if (map->form == REFERENCE_STEPS && !validator.steps.count)
            return refuse(reader, map, "the reference runs nothing");
        ARENA_PUSH(reader->arena, spec->validators, spec->validator_count, validator);
    }
    return true;
}
