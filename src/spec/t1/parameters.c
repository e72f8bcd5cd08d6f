/* ConfigurationSpace, and the sizes that use a parameter's whole list. */
#include "base/characters.h"
#include "spec/t1/translator.h"

enum parameter_type { TYPE_INT, TYPE_UINT, TYPE_FLOAT, TYPE_DOUBLE, TYPE_BOOL, TYPE_STRING };

/* A JSON value as an expression. Its strings are text, or else expressions themselves. */
static bool print_literal(struct translator *t1, const struct node *node, bool strings_are_text,
                          struct strbuf *out)
{
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "a number, a boolean or a string", t1->error);
    if (strings_are_text && node->style != STYLE_PLAIN)
        value_print_literal(out, value_text(node->text));
    else
        strbuf_puts(out, node->text);
    return true;
}

/* An array, or one value, as an expression that gives a list. NULL on failure. */
static struct node *list_literal(struct translator *t1, struct node *node, bool strings_are_text)
{
    struct strbuf items = {0};
    bool printed = true;
    for (size_t k = 0; printed && k < node_item_count(node); k++) {
        strbuf_puts(&items, k ? ", " : "");
        printed = print_literal(t1, node_item(node, k), strings_are_text, &items);
    }
    struct node *list = printed ? emit_text(t1, node, "[%s]", strbuf_text(&items)) : NULL;
    strbuf_release(&items);
    return list;
}

static bool has_item(struct value list, struct value item)
{
    for (size_t k = 0; k < list.list->count; k++)
        if (value_equal(list.list->items[k], item))
            return true;
    return false;
}

/* Neither tuner reads Default, so published files have some that are not among their Values. */
static void add_default(struct translator *t1, struct node *written, bool is_text,
                        struct value values, struct arena *scratch, struct node *parameter)
{
    struct node *literal = list_literal(t1, written, is_text);
    struct value given;
    if (literal && field_evaluate(t1, literal, scratch, &given) && given.kind == VALUE_LIST &&
        given.list->count == 1 && has_item(values, given.list->items[0]))
        emit_entry(t1, parameter, "default", emit_text(t1, written, "%s[0]", literal->text));
    else
        field_warn(t1, written, "'Default' is ignored; it is not one of the 'Values'");
}

static bool translate_values(struct translator *t1, const struct node *object, bool is_text,
                             struct arena *scratch, struct node *parameter)
{
    struct node *written = field_take(t1, object, "Values");
    if (written && written->kind == NODE_LIST)
        written = list_literal(t1, written, is_text);
    else if (!field_required(t1, object, "Values", NODE_SCALAR, &written))
        return false;
    struct value values;
    if (!written || !field_evaluate(t1, written, scratch, &values))
        return false;
    bool is_list = values.kind == VALUE_LIST;
    emit_entry(t1, parameter, "values",
               emit_text(t1, written, is_list ? "(%s)" : "[%s]", written->text));
    struct node *given = field_take(t1, object, "Default");
    if (given)
        add_default(t1, given, is_text, is_list ? values : value_list(scratch, &values, 1), scratch,
                    parameter);
    return true;
}

static bool translate_parameter(struct translator *t1, const struct node *object)
{
    static const char *const TYPES[] = {
        [TYPE_INT] = "int",       [TYPE_UINT] = "uint", [TYPE_FLOAT] = "float",
        [TYPE_DOUBLE] = "double", [TYPE_BOOL] = "bool", [TYPE_STRING] = "string"};
    struct node *name, *parameter = node_new(t1->arena, NODE_MAP, object->place);
    int type = TYPE_STRING;
    if (!field_required(t1, object, "Name", NODE_SCALAR, &name) ||
        !field_choice(t1, object, "Type", TYPES, COUNT_OF(TYPES), &type))
        return false;
    node_put(t1->arena, t1->parameters, name, parameter);
    struct arena scratch = {0};
    bool translated = translate_values(t1, object, type == TYPE_STRING, &scratch, parameter);
    arena_release(&scratch);
    return translated;
}

bool t1_space(struct translator *t1, const struct node *space)
{
    struct node *parameters, *conditions, *expression;
    if (!field_required(t1, space, "TuningParameters", NODE_LIST, &parameters) ||
        !field_objects(t1, space, "TuningParameters", &parameters) ||
        !field_objects(t1, space, "Conditions", &conditions))
        return false;
    for (size_t k = 0; k < parameters->count; k++)
        if (!translate_parameter(t1, parameters->items[k]))
            return false;
    for (size_t k = 0; k < conditions->count; k++) {
        field_take(t1, conditions->items[k], "Parameters"); /* the expression itself shows them */
        if (!field_required(t1, conditions->items[k], "Expression", NODE_SCALAR, &expression))
            return false;
        node_append(t1->arena, t1->constraints, expression);
    }
    return true;
}

/* Whether `word`, and then only spaces, come just before `end`. */
static bool follows(const char *text, const char *end, const char *word)
{
    while (end > text && is_space(end[-1]))
        end--;
    size_t length = strlen(word);
    if ((size_t)(end - text) < length || strncmp(end - length, word, length) != 0)
        return false;
    end -= length;
    return !is_word_start(*word) || end == text || !is_word_part(end[-1]);
}

/* Whether the name from `start` to `end` is indexed, looped over, or given to max() or the like. */
static bool is_used_as_list(const char *text, const char *start, const char *end)
{
    static const char *const FUNCTIONS[] = {"max", "min", "len", "sum", "prod", "sorted", "list"};
    char next = end[strspn(end, " \t\n")];
    if (next == '[' || follows(text, start, "in"))
        return true;
    if (next != ')' || !follows(text, start, "("))
        return false;
    const char *bracket = memrchr(text, '(', (size_t)(start - text));
    for (size_t k = 0; k < COUNT_OF(FUNCTIONS); k++)
        if (follows(text, bracket, FUNCTIONS[k]))
            return true;
    return false;
}

/* The constraint keeps --set from bringing in a value for which the buffer has no room. */
static const char *name_values(struct translator *t1, const struct node *size, const char *name,
                               struct node *parameter)
{
    struct node *values = node_get(parameter, "values");
    for (size_t k = 0; k < t1->derived->count; k++)
        if (t1->derived->items[k] == values)
            return t1->derived->keys[k]->text;
    struct node *list = emit_name(t1, size, arena_printf(t1->arena, "%s_values", name));
    node_put(t1->arena, t1->derived, list, values);
    node_append(t1->arena, t1->constraints, emit_text(t1, size, "%s in %s", name, list->text));
    return list->text;
}

struct node *t1_size(struct translator *t1, struct node *size)
{
    struct strbuf text = {0};
    for (const char *at = size->text; *at;) {
        size_t length = is_word_part(*at) ? word_length(at) : 1;
        const char *name = is_word_start(*at) && is_used_as_list(size->text, at, at + length)
                               ? arena_strndup(t1->arena, at, length)
                               : NULL;
        struct node *parameter = name ? node_get(t1->parameters, name) : NULL;
        if (parameter)
            strbuf_puts(&text, name_values(t1, size, name, parameter));
        else
            strbuf_add(&text, at, length);
        at += length;
    }
    size = emit_text(t1, size, "%s", strbuf_text(&text));
    strbuf_release(&text);
    return size;
}
