#include "spec/t1/t1.h"

#include "spec/json_tree.h"
#include "spec/t1/translator.h"

bool t1_recognizes(const char *text)
{
    return text[strspn(text, " \t\n")] == '{' &&
           (strstr(text, "\"ConfigurationSpace\"") || strstr(text, "\"KernelSpecification\""));
}

static bool translate_general(struct translator *t1, const struct node *document,
                              const struct node *kernel)
{
    struct node *general, *name;
    if (!field_optional(t1, document, "General", NODE_MAP, &general))
        return false;
    field_take(t1, document, "$schema");
    const struct node *version = field_take(t1, general, "FormatVersion");
    if (version && !node_is_text(version, "1"))
        field_warn(t1, version, "'FormatVersion' is ignored; the file is read as version 1");
    if ((name = field_take(t1, general, "BenchmarkName")) ||
        (name = field_take(t1, kernel, "BenchmarkName")))
        emit_entry(t1, t1->root, "name", name);
    const struct node *repeated = node_get(kernel, "BenchmarkName");
    if (name && repeated && node_is_text(repeated, name->text))
        field_take(t1, kernel, "BenchmarkName");
    return true;
}

struct node *t1_translate(struct spec *spec, const struct snapshot *snapshot, const char *text,
                          struct error *error)
{
    struct node *document = json_tree_from_text(&spec->arena, spec->path, text, error);
    if (!document)
        return NULL;
    struct node *root = node_new(&spec->arena, NODE_MAP, document->place), *space, *kernel;
    struct translator t1 = {spec, &spec->arena, snapshot, error, .root = root};
    t1.problem = emit_child(&t1, root, "problem", NODE_MAP, document);
    t1.parameters = emit_child(&t1, root, "parameters", NODE_MAP, document);
    t1.derived = emit_child(&t1, root, "derived", NODE_MAP, document);
    t1.constraints = emit_child(&t1, root, "constraints", NODE_LIST, document);
    t1.arguments = emit_child(&t1, root, "arguments", NODE_MAP, document);
    if (!field_required(&t1, document, "ConfigurationSpace", NODE_MAP, &space) ||
        !field_required(&t1, document, "KernelSpecification", NODE_MAP, &kernel) ||
        !translate_general(&t1, document, kernel) || !t1_space(&t1, space) ||
        !t1_kernel(&t1, kernel) || !t1_references(&t1, kernel) || !t1_search(&t1, document))
        return NULL;
    fields_report(&t1, document);
    return root;
}
