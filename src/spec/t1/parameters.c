/* ConfigurationSpace, and the sizes that use a parameter's whole list. */
#include "base/characters.h"
#include "spec/t1/translator.h"

/* An array, or one value, as an expression that gives a list; or else NULL, with the error set. */
static struct node *list_literal(struct translator *t1, struct node *node, bool strings_are_text)
{
    struct strbuf items = {0};
    for (size_t k = 0; k < node_item_count(node); k++) {
        const struct node *item = node_item(node, k);
        if (item->kind != NODE_SCALAR) {
            node_format_mismatch(item, "a number, a boolean or a string", t1->error);
            strbuf_release(&items);
            return NULL;
        }
        strbuf_puts(&items, k ? ", " : "");
        if (strings_are_text && item->style != STYLE_PLAIN)
            value_print_literal(&items, value_text(item->text));
        else
            strbuf_puts(&items, item->text);
    }
    return emit_text(t1, node, "[%s]", arena_take_text(t1->arena, &items));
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

static void translate_values(struct translator *t1, const struct node *object, bool is_text,
                             struct arena *scratch, struct node *parameter)
{
    struct node *written = field_take(t1, object, "Values");
    if (written && written->kind == NODE_LIST)
        written = list_literal(t1, written, is_text);
    else
        written = field_required(t1, object, "Values", NODE_SCALAR);
    struct value values;
    if (!t1_check(t1, written && field_evaluate(t1, written, scratch, &values)))
        return;
    bool is_list = values.kind == VALUE_LIST;
    emit_entry(t1, parameter, "values",
               emit_text(t1, written, is_list ? "(%s)" : "[%s]", written->text));
    struct node *given = field_take(t1, object, "Default");
    if (given)
        add_default(t1, given, is_text, is_list ? values : value_list(scratch, &values, 1), scratch,
                    parameter);
}

static void translate_parameter(struct translator *t1, const struct node *object)
{
    static const char *const TYPES[] = {"int", "uint", "float", "double", "bool", "string"};
    enum { STRING = COUNT_OF(TYPES) - 1 };
    struct node *parameter = node_new(t1->arena, NODE_MAP, object->place);
    node_put(t1->arena, t1->parameters, field_required(t1, object, "Name", NODE_SCALAR), parameter);
    bool is_text = field_choice(t1, object, "Type", TYPES, COUNT_OF(TYPES), STRING) == STRING;
    struct arena scratch = {0};
    translate_values(t1, object, is_text, &scratch, parameter);
    arena_release(&scratch);
}

void t1_space(struct translator *t1, const struct node *space)
{
    field_required(t1, space, "TuningParameters", NODE_LIST);
    const struct node *parameters = field_objects(t1, space, "TuningParameters");
    const struct node *conditions = field_objects(t1, space, "Conditions");
    for (size_t k = 0; k < parameters->count; k++)
        translate_parameter(t1, parameters->items[k]);
    for (size_t k = 0; k < conditions->count; k++) {
        field_take(t1, conditions->items[k], "Parameters"); /* the expression itself shows them */
        node_append(t1->arena, t1->constraints,
                    field_required(t1, conditions->items[k], "Expression", NODE_SCALAR));
    }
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
        bool is_list = is_word_start(*at) && is_used_as_list(size->text, at, at + length);
        const char *name = is_list ? arena_strndup(t1->arena, at, length) : NULL;
        struct node *parameter = name ? node_get(t1->parameters, name) : NULL;
        if (parameter)
            strbuf_puts(&text, name_values(t1, size, name, parameter));
        else
            strbuf_add(&text, at, length);
        at += length;
    }
    return node_new_scalar(t1->arena, arena_take_text(t1->arena, &text), size->place);
}
