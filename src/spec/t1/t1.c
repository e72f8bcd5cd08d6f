/* T1, the input format that KTT and Kernel Tuner share, as the tree of the spec that it means. */
#include "base/characters.h"
#include "spec/t1/translator.h"

struct node *emit_text(struct translator *t1, const struct node *origin, const char *format, ...)
{
    struct node *node = node_new(t1->arena, NODE_SCALAR, origin->place);
    va_list values;
    va_start(values, format);
    node->text = arena_vprintf(t1->arena, format, values);
    va_end(values);
    return node;
}

void emit_entry(struct translator *t1, struct node *map, const char *key, struct node *value)
{
    if (value)
        node_put(t1->arena, map, node_new_scalar(t1->arena, key, value->place), value);
}

struct node *emit_child(struct translator *t1, struct node *map, const char *key,
                        enum node_kind kind, const struct node *origin)
{
    struct node *child = node_new(t1->arena, kind, origin->place);
    emit_entry(t1, map, key, child);
    return child;
}

static bool is_free(const struct translator *t1, const char *name)
{
    return !names_is_reserved(name) && !node_get(t1->parameters, name) &&
           !node_get(t1->problem, name) && !node_get(t1->derived, name) &&
           !node_get(t1->arguments, name);
}

struct node *emit_name(struct translator *t1, const struct node *origin, const char *wanted)
{
    char *stem = arena_printf(t1->arena, "%s%.200s", is_word_start(*wanted) ? "" : "_", wanted);
    for (char *at = stem; *at; at++)
        if (!is_word_part(*at))
            *at = '_';
    struct node *name = emit_text(t1, origin, "%s", stem);
    for (size_t number = t1->arguments->count + 1; !is_free(t1, name->text); number++)
        name = emit_text(t1, origin, "%s_%zu", stem, number);
    return name;
}

bool t1_recognizes(const char *text)
{
    return text[strspn(text, " \t\n")] == '{' &&
           (strstr(text, "\"ConfigurationSpace\"") || strstr(text, "\"KernelSpecification\""));
}

static void translate_general(struct translator *t1, const struct node *document,
                              const struct node *kernel)
{
    const struct node *general = field_optional(t1, document, "General", NODE_MAP);
    field_take(t1, document, "$schema");
    const struct node *version = field_take(t1, general, "FormatVersion");
    if (version && !node_is_text(version, "1"))
        field_warn(t1, version, "'FormatVersion' is ignored; the file is read as version 1");
    struct node *name = field_take(t1, general, "BenchmarkName");
    if (name)
        field_take_if(t1, kernel, "BenchmarkName", name->text);
    emit_entry(t1, t1->root, "name", name ? name : field_take(t1, kernel, "BenchmarkName"));
}

struct node *t1_translate(struct spec *spec, const struct snapshot *snapshot, const char *text,
                          struct error *error)
{
    struct node *document = json_tree_read(&spec->arena, spec->path, text, error);
    if (!document)
        return NULL;
    struct node *root = node_new(&spec->arena, NODE_MAP, document->place);
    struct translator t1 = {spec, &spec->arena, snapshot, error, .root = root};
    t1.problem = emit_child(&t1, root, "problem", NODE_MAP, document);
    t1.parameters = emit_child(&t1, root, "parameters", NODE_MAP, document);
    t1.derived = emit_child(&t1, root, "derived", NODE_MAP, document);
    t1.constraints = emit_child(&t1, root, "constraints", NODE_LIST, document);
    t1.arguments = emit_child(&t1, root, "arguments", NODE_MAP, document);
    const struct node *space = field_required(&t1, document, "ConfigurationSpace", NODE_MAP);
    const struct node *kernel = field_required(&t1, document, "KernelSpecification", NODE_MAP);
    translate_general(&t1, document, kernel);
    t1_space(&t1, space);
    t1_kernel(&t1, kernel);
    t1_references(&t1, kernel);
    t1_search(&t1, document);
    if (t1.has_failed)
        return NULL;
    fields_report(&t1, document);
    return root;
}
