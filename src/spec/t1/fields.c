/* Taking fields from the T1 document, and warning of the rest. */
#include "base/suggest.h"
#include "spec/t1/translator.h"

static const struct {
    const char *field, *advice;
} ADVICE[] = {
    {"Device", "--device picks the device"},
    {"GlobalSize", "ProblemSize decides the grid"},
    {"GlobalSizeType", "ProblemSize decides the grid"},
    {"LoggingLevel", "use --quiet or --verbose"},
    {"OutputFile", "results go to the database, and ktune export writes files"},
    {"OutputFormat", "ktune export takes a --format"},
    {"RandomSeed", "an argument's name seeds its contents"},
    {"SimulationInput", "ktune replay searches recorded results"},
    {"TimeUnit", "times are stored in milliseconds"},
};

static bool is_known(const struct translator *t1, const char *name)
{
    for (size_t k = 0; k < t1->known_fields.count; k++)
        if (strcmp(t1->known_fields.items[k], name) == 0)
            return true;
    return false;
}

struct node *field_take(struct translator *t1, const struct node *object, const char *name)
{
    if (!is_known(t1, name))
        ARENA_PUSH(t1->arena, t1->known_fields.items, t1->known_fields.count, name);
    for (size_t k = 0; object && !t1->has_failed && k < object->count; k++)
        if (node_is_text(object->keys[k], name) && object->items[k]->kind != NODE_NULL) {
            object->keys[k]->is_taken = true;
            return object->items[k];
        }
    return NULL;
}

struct node *field_take_if(struct translator *t1, const struct node *object, const char *name,
                           const char *text)
{
    return node_is_text(node_get(object, name), text) ? field_take(t1, object, name) : NULL;
}

bool t1_check_kind(struct translator *t1, const struct node *node, enum node_kind kind)
{
    static const char *const WANTED[] = {
        [NODE_SCALAR] = "a string or a number", [NODE_LIST] = "an array", [NODE_MAP] = "an object"};
    return node->kind == kind || t1_check(t1, node_mismatch(node, WANTED[kind], t1->error));
}

struct node *field_optional(struct translator *t1, const struct node *object, const char *name,
                            enum node_kind kind)
{
    struct node *value = field_take(t1, object, name);
    return value && t1_check_kind(t1, value, kind) ? value : NULL;
}

struct node *field_required(struct translator *t1, const struct node *object, const char *name,
                            enum node_kind kind)
{
    struct node *value = field_optional(t1, object, name, kind);
    if (value)
        return value;
    for (size_t k = 0; !t1->has_failed && k < object->count; k++) {
        struct suggestion suggestion = {.typed = object->keys[k]->text};
        suggestion_offer(&suggestion, name);
        if (suggestion.nearest && !is_known(t1, suggestion.typed))
            t1_refuse(t1, object->keys[k], "unknown field '%.80s'%s", suggestion.typed,
                      suggestion_hint(&suggestion));
    }
    t1_refuse(t1, object, "this object needs '%s'", name);
    return node_new(t1->arena, kind, object->place);
}

struct node *field_objects(struct translator *t1, const struct node *object, const char *name)
{
    struct node *list = field_optional(t1, object, name, NODE_LIST);
    if (node_item_count(list) > NAME_LIMIT)
        t1_refuse(t1, list, "'%s' holds at most %d items", name, NAME_LIMIT);
    for (size_t k = 0; !t1->has_failed && k < node_item_count(list); k++)
        t1_check_kind(t1, list->items[k], NODE_MAP);
    return list && !t1->has_failed ? list : node_new(t1->arena, NODE_LIST, t1->root->place);
}

int field_choice(struct translator *t1, const struct node *object, const char *name,
                 const char *const *choices, size_t count, int fallback)
{
    struct reader reader = {.arena = t1->arena, .error = t1->error};
    const struct node *node = field_take(t1, object, name);
    int choice;
    return node && t1_check(t1, read_choice(&reader, node, choices, count, &choice)) ? choice
                                                                                     : fallback;
}

bool field_evaluate(struct translator *t1, const struct node *scalar, struct arena *scratch,
                    struct value *value)
{
    size_t offset = 0;
    struct formula formula = {expr_parse(scratch, scalar->text, NULL, &offset, t1->error),
                              scalar->text, .place = scalar->place};
    return formula.expr ? formula_eval(&formula, NULL, scratch, value, t1->error)
                        : place_fail(node_place_at(scalar, offset), t1->error);
}

double field_number(struct translator *t1, const struct node *scalar)
{
    struct arena scratch = {0};
    struct value value;
    double number = 0;
    if (t1_check_kind(t1, scalar, NODE_SCALAR) &&
        t1_check(t1, field_evaluate(t1, scalar, &scratch, &value)))
        t1_check(t1, value_as_real(value, &number) || node_mismatch(scalar, "a number", t1->error));
    arena_release(&scratch);
    return number;
}

static void take_whole(const struct node *node)
{
    for (size_t k = 0; k < node->count; k++) {
        if (node->kind == NODE_MAP)
            node->keys[k]->is_taken = true;
        take_whole(node->items[k]);
    }
}

void field_warn(struct translator *t1, const struct node *node, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    struct warning warning = {node->place, arena_vprintf(t1->arena, format, values)};
    va_end(values);
    ARENA_PUSH(t1->arena, t1->warnings, t1->warning_count, warning);
    take_whole(node);
}

static void warn_of_field(struct translator *t1, const struct node *key)
{
    struct suggestion suggestion = {.typed = key->text};
    for (size_t k = 0; k < t1->known_fields.count; k++)
        suggestion_offer(&suggestion, t1->known_fields.items[k]);
    const char *hint = is_known(t1, key->text) ? "" : suggestion_hint(&suggestion);
    for (size_t k = 0; k < COUNT_OF(ADVICE); k++)
        if (node_is_text(key, ADVICE[k].field))
            hint = arena_printf(t1->arena, "; %s", ADVICE[k].advice);
    field_warn(t1, key, "'%.80s' is ignored%s", key->text, hint);
}

static void warn_of_untaken(struct translator *t1, const struct node *node)
{
    for (size_t k = 0; k < node->count; k++)
        if (node->kind == NODE_LIST || node->keys[k]->is_taken)
            warn_of_untaken(t1, node->items[k]);
        else if (node->items[k]->kind != NODE_NULL)
            warn_of_field(t1, node->keys[k]);
}

static int compare_places(const void *left, const void *right)
{
    struct place a = ((const struct warning *)left)->place;
    struct place b = ((const struct warning *)right)->place;
    if (a.line != b.line)
        return a.line < b.line ? -1 : 1;
    return (a.column > b.column) - (a.column < b.column);
}

void fields_report(struct translator *t1, const struct node *document)
{
    warn_of_untaken(t1, document);
    if (t1->warning_count)
        qsort(t1->warnings, t1->warning_count, sizeof *t1->warnings, compare_places);
    for (size_t k = 0; k < t1->warning_count; k++) {
        struct place place = t1->warnings[k].place;
        const char *line = arena_printf(t1->arena, "%s:%u:%u: warning: %s", place.file, place.line,
                                        place.column, t1->warnings[k].text);
        ARENA_PUSH(t1->arena, t1->spec->warnings.items, t1->spec->warnings.count, line);
    }
}
