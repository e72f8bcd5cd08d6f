/* A KernelSpecification: its source, its launch, and the macros that its kernel expects. */
#include "base/file.h"
#include "spec/t1/translator.h"

enum { DIMENSIONS = 3 };

static const struct {
    const char *field, *divisors, *problem, *block, *grid;
} AXES[DIMENSIONS] = {
    {"X", "GridDivX", "problem_size_x", "block_size_x", "grid_size_x"},
    {"Y", "GridDivY", "problem_size_y", "block_size_y", "grid_size_y"},
    {"Z", "GridDivZ", "problem_size_z", "block_size_z", "grid_size_z"},
};

/* T1's words for a language, and for the convention that a global size follows. */
enum { T1_CUDA, T1_OPENCL, T1_VULKAN };
static const char *const T1_LANGUAGES[] = {
    [T1_CUDA] = "CUDA", [T1_OPENCL] = "OpenCL", [T1_VULKAN] = "Vulkan"};

/* Each is a list with an extent for every dimension, but `problem`, which may have fewer. */
struct geometry {
    struct node *problem, *block, *global;
    bool counts_threads; /* of `global`; otherwise it counts blocks */
};

static bool is_beside_spec(const struct translator *t1, const char *written)
{
    char *path = path_join(t1->spec->folder, written);
    bool exists = snapshot_has(t1->snapshot, path);
    free(path);
    return exists;
}

/* Kernel Tuner also looks one folder up. */
static struct node *find_source(struct translator *t1, struct node *file)
{
    struct node *above = emit_text(t1, file, "../%s", file->text);
    bool may_be_above = t1->is_for_kernel_tuner && file->text[0] != '/';
    return may_be_above && !is_beside_spec(t1, file->text) && is_beside_spec(t1, above->text)
               ? above
               : file;
}

/* The items, each between `before` and `after`, joined by `joint`. NULL on failure. */
static const char *join(struct translator *t1, struct node *items, const char *before,
                        const char *after, const char *joint)
{
    for (size_t k = 0; k < node_item_count(items); k++)
        if (node_item(items, k)->kind != NODE_SCALAR) {
            node_format_mismatch(node_item(items, k), "a string or a number", t1->error);
            return NULL;
        }
    struct strbuf text = {0};
    for (size_t k = 0; k < node_item_count(items); k++)
        strbuf_printf(&text, "%s%s%s%s", k ? joint : "", before, node_item(items, k)->text, after);
    return arena_take_text(t1->arena, &text);
}

static bool translate_program(struct translator *t1, const struct node *object,
                              const struct node *name, struct node *kernel)
{
    struct node *language, *file;
    enum backend_kind backend = 0;
    if (!field_required(t1, object, "Language", NODE_SCALAR, &language) ||
        !field_choice(t1, object, "Language", T1_LANGUAGES, COUNT_OF(T1_LANGUAGES),
                      &t1->language) ||
        !field_required(t1, object, "KernelFile", NODE_SCALAR, &file))
        return false;
    backend_from_name(T1_LANGUAGES[t1->language], &backend);
    t1->backend = backend_describe(backend);
    emit_entry(t1, kernel, "language", emit_text(t1, language, "%s", t1->backend->name));
    emit_entry(t1, kernel, "source", find_source(t1, file));
    struct node *options = field_take(t1, object, "CompilerOptions");
    if (options)
        emit_entry(t1, kernel, "options", options);
    struct node *types = field_take(t1, object, "KernelTypeNames");
    const char *joined = types ? join(t1, types, "", "", ", ") : "";
    if (joined && *joined)
        emit_entry(t1, kernel, "entry", emit_text(t1, name, "%s<%s>", name->text, joined));
    return joined;
}

/* A number becomes a problem value, which labels the results and which --set can replace. */
static bool translate_problem(struct translator *t1, struct node *written, struct node **extents)
{
    size_t count = node_item_count(written);
    if (count < 1 || count > DIMENSIONS)
        return refuse(t1, written, "'ProblemSize' takes one to three extents");
    *extents = node_new(t1->arena, NODE_LIST, written->place);
    for (size_t k = 0; k < count; k++) {
        struct node *extent = node_item(written, k);
        if (extent->kind != NODE_SCALAR)
            return node_mismatch(extent, "a string or a number", t1->error);
        if (extent->style == STYLE_PLAIN) {
            struct node *name = emit_name(t1, extent, AXES[k].problem);
            node_put(t1->arena, t1->problem, name, extent);
            extent = emit_text(t1, extent, "%s", name->text);
        }
        node_append(t1->arena, *extents, extent);
    }
    emit_entry(t1, t1->derived, "ProblemSize",
               written->kind == NODE_LIST ? *extents : (*extents)->items[0]);
    return true;
}

static bool translate_extents(struct translator *t1, const struct node *object, const char *field,
                              struct node **extents)
{
    struct node *written, *extent;
    if (!field_required(t1, object, field, NODE_MAP, &written) ||
        !field_required(t1, written, AXES[0].field, NODE_SCALAR, &extent))
        return false;
    *extents = node_new(t1->arena, NODE_LIST, written->place);
    for (size_t k = 0; k < DIMENSIONS; k++) {
        if (!field_optional(t1, written, AXES[k].field, NODE_SCALAR, &extent))
            return false;
        node_append(t1->arena, *extents, extent ? extent : emit_text(t1, written, "1"));
    }
    return true;
}

static bool translate_global_size(struct translator *t1, const struct node *object,
                                  struct geometry *geometry)
{
    int convention = t1->language;
    if (!translate_extents(t1, object, "GlobalSize", &geometry->global) ||
        !field_choice(t1, object, "GlobalSizeType", T1_LANGUAGES, COUNT_OF(T1_LANGUAGES),
                      &convention))
        return false;
    geometry->counts_threads = convention == T1_OPENCL;
    return true;
}

/* A dimension without divisors is divided by the block. */
static bool divide_problem(struct translator *t1, const struct node *object,
                           struct geometry *geometry)
{
    geometry->global = node_new(t1->arena, NODE_LIST, geometry->problem->place);
    for (size_t k = 0; k < DIMENSIONS; k++) {
        struct node *divisors = field_take(t1, object, AXES[k].divisors);
        if (!divisors || !node_item_count(divisors))
            divisors = geometry->block->items[k];
        const char *product = join(t1, divisors, "int(", ")", " * ");
        if (!product)
            return false;
        const char *extent = k < geometry->problem->count ? geometry->problem->items[k]->text : "1";
        node_append(t1->arena, geometry->global,
                    emit_text(t1, divisors, "ceil_div(%s, %s)", extent, product));
    }
    return true;
}

static bool translate_geometry(struct translator *t1, const struct node *object,
                               struct geometry *geometry)
{
    bool has_divisors = false;
    for (size_t k = 0; k < DIMENSIONS; k++)
        has_divisors |= node_get(object, AXES[k].divisors) != NULL;
    if (!translate_extents(t1, object, "LocalSize", &geometry->block))
        return false;
    return geometry->problem && (has_divisors || !node_get(object, "GlobalSize"))
               ? divide_problem(t1, object, geometry)
               : translate_global_size(t1, object, geometry);
}

static void define(struct translator *t1, struct node *defines, const char *name,
                   struct node *value)
{
    if (!node_get(t1->parameters, name))
        emit_entry(t1, defines, name, value);
}

/* Kernels written for Kernel Tuner rely on the macros that it adds. */
static void define_macros(struct translator *t1, const struct geometry *geometry,
                          struct node *kernel)
{
    struct node *defines = emit_child(t1, kernel, "defines", NODE_MAP, kernel);
    define(t1, defines, "kernel_tuner", emit_text(t1, kernel, "1"));
    for (size_t k = 0; k < DIMENSIONS; k++) {
        const struct node *block = geometry->block->items[k], *global = geometry->global->items[k];
        define(t1, defines, AXES[k].block, emit_text(t1, block, "int(%s)", block->text));
        define(t1, defines, AXES[k].grid,
               emit_text(t1, global, "ceil_div(%s, %s)", global->text,
                         geometry->counts_threads ? block->text : "1"));
    }
}

/* OpenCL has dynamic local memory only as an argument, which KTT passes last. */
static bool translate_shared_memory(struct translator *t1, const struct node *object,
                                    struct node *kernel)
{
    struct node *bytes;
    if (!field_optional(t1, object, "SharedMemory", NODE_SCALAR, &bytes))
        return false;
    if (!bytes || node_is_text(bytes, "0"))
        return true;
    if (!t1->backend->has_local_parameters) {
        emit_entry(t1, kernel, "shared_memory", bytes);
        return true;
    }
    struct node *name = emit_name(t1, bytes, "SharedMemory");
    struct node *local = emit_child(t1, t1->arguments, name->text, NODE_MAP, bytes);
    emit_entry(t1, local, "type", emit_text(t1, bytes, "'uint8'"));
    emit_entry(t1, local, "local", bytes);
    node_append(t1->arena, t1->passed, name);
    return true;
}

bool t1_kernel(struct translator *t1, const struct node *object)
{
    struct node *name, *problem = field_take(t1, object, "ProblemSize");
    struct node *kernel = node_new(t1->arena, NODE_MAP, object->place);
    struct geometry geometry = {0};
    t1->is_for_kernel_tuner = problem;
    t1->passed = emit_child(t1, kernel, "arguments", NODE_LIST, object);
    if (!field_required(t1, object, "KernelName", NODE_SCALAR, &name) ||
        !translate_program(t1, object, name, kernel) ||
        (problem && !translate_problem(t1, problem, &geometry.problem)) ||
        !translate_geometry(t1, object, &geometry) || !t1_arguments(t1, object) ||
        !translate_shared_memory(t1, object, kernel))
        return false;
    emit_entry(t1, kernel, "block", geometry.block);
    emit_entry(t1, kernel, geometry.counts_threads ? "threads" : "grid", geometry.global);
    if (t1->is_for_kernel_tuner)
        define_macros(t1, &geometry, kernel);
    const struct node *profiling = node_get(object, "Profiling");
    if (profiling && node_is_text(profiling, "false"))
        field_take(t1, object, "Profiling");
    node_put(t1->arena, emit_child(t1, t1->root, "kernels", NODE_MAP, object), name, kernel);
    return true;
}
