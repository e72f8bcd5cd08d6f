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

/* The items, each between `before` and `after`, joined by `joint`. */
static const char *join(struct translator *t1, struct node *items, const char *before,
                        const char *after, const char *joint)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < node_item_count(items); k++)
        if (t1_check_kind(t1, node_item(items, k), NODE_SCALAR))
            strbuf_printf(&text, "%s%s%s%s", k ? joint : "", before, node_item(items, k)->text,
                          after);
    return arena_take_text(t1->arena, &text);
}

static void translate_program(struct translator *t1, const struct node *object,
                              const struct node *name, struct node *kernel)
{
    const struct node *language = field_required(t1, object, "Language", NODE_SCALAR);
    t1->language = field_choice(t1, object, "Language", T1_LANGUAGES, COUNT_OF(T1_LANGUAGES), 0);
    enum backend_kind backend = 0;
    backend_from_name(T1_LANGUAGES[t1->language], &backend);
    t1->backend = backend_describe(backend);
    emit_entry(t1, kernel, "language", emit_text(t1, language, "%s", t1->backend->name));
    emit_entry(t1, kernel, "source",
               find_source(t1, field_required(t1, object, "KernelFile", NODE_SCALAR)));
    emit_entry(t1, kernel, "options", field_take(t1, object, "CompilerOptions"));
    const char *types = join(t1, field_take(t1, object, "KernelTypeNames"), "", "", ", ");
    if (*types)
        emit_entry(t1, kernel, "entry", emit_text(t1, name, "%s<%s>", name->text, types));
}

/* A number becomes a problem value, which labels the results and which --set can replace. */
static struct node *translate_problem(struct translator *t1, struct node *written)
{
    size_t count = node_item_count(written);
    if (count < 1 || count > DIMENSIONS)
        t1_refuse(t1, written, "'ProblemSize' takes one to three extents");
    struct node *extents = node_new(t1->arena, NODE_LIST, written->place);
    for (size_t k = 0; k < count && k < DIMENSIONS; k++) {
        struct node *extent = node_item(written, k);
        if (t1_check_kind(t1, extent, NODE_SCALAR) && extent->style == STYLE_PLAIN) {
            struct node *name = emit_name(t1, extent, AXES[k].problem);
            node_put(t1->arena, t1->problem, name, extent);
            extent = emit_text(t1, extent, "%s", name->text);
        }
        node_append(t1->arena, extents, extent);
    }
    emit_entry(t1, t1->derived, "ProblemSize",
               written->kind == NODE_LIST ? extents : extents->items[0]);
    return extents;
}

static struct node *translate_extents(struct translator *t1, const struct node *object,
                                      const char *field)
{
    const struct node *written = field_required(t1, object, field, NODE_MAP);
    struct node *extents = node_new(t1->arena, NODE_LIST, written->place);
    field_required(t1, written, AXES[0].field, NODE_SCALAR);
    for (size_t k = 0; k < DIMENSIONS; k++) {
        struct node *extent = field_optional(t1, written, AXES[k].field, NODE_SCALAR);
        node_append(t1->arena, extents, extent ? extent : emit_text(t1, written, "1"));
    }
    return extents;
}

/* A dimension without divisors is divided by the block. */
static void divide_problem(struct translator *t1, const struct node *object,
                           struct geometry *geometry)
{
    geometry->global = node_new(t1->arena, NODE_LIST, geometry->problem->place);
    for (size_t k = 0; k < DIMENSIONS; k++) {
        struct node *divisors = field_take(t1, object, AXES[k].divisors);
        if (!node_item_count(divisors))
            divisors = geometry->block->items[k];
        const char *product = join(t1, divisors, "int(", ")", " * ");
        const char *extent = k < geometry->problem->count ? geometry->problem->items[k]->text : "1";
        node_append(t1->arena, geometry->global,
                    emit_text(t1, divisors, "ceil_div(%s, %s)", extent, product));
    }
}

static void translate_geometry(struct translator *t1, const struct node *object,
                               struct geometry *geometry)
{
    bool has_divisors = false;
    for (size_t k = 0; k < DIMENSIONS; k++)
        has_divisors |= node_get(object, AXES[k].divisors) != NULL;
    geometry->block = translate_extents(t1, object, "LocalSize");
    if (geometry->problem && (has_divisors || !node_get(object, "GlobalSize"))) {
        divide_problem(t1, object, geometry);
        return;
    }
    geometry->global = translate_extents(t1, object, "GlobalSize");
    geometry->counts_threads = field_choice(t1, object, "GlobalSizeType", T1_LANGUAGES,
                                            COUNT_OF(T1_LANGUAGES), t1->language) == T1_OPENCL;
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
static void translate_shared_memory(struct translator *t1, const struct node *object,
                                    struct node *kernel)
{
    struct node *bytes = field_optional(t1, object, "SharedMemory", NODE_SCALAR);
    if (!bytes || node_is_text(bytes, "0"))
        return;
    if (!t1->backend->has_local_parameters) {
        emit_entry(t1, kernel, "shared_memory", bytes);
        return;
    }
    struct node *name = emit_name(t1, bytes, "SharedMemory");
    struct node *local = emit_child(t1, t1->arguments, name->text, NODE_MAP, bytes);
    emit_entry(t1, local, "type", emit_text(t1, bytes, "'uint8'"));
    emit_entry(t1, local, "local", bytes);
    node_append(t1->arena, t1->passed, name);
}

void t1_kernel(struct translator *t1, const struct node *object)
{
    struct node *problem = field_take(t1, object, "ProblemSize");
    struct node *name = field_required(t1, object, "KernelName", NODE_SCALAR);
    struct node *kernel = node_new(t1->arena, NODE_MAP, object->place);
    t1->is_for_kernel_tuner = problem;
    t1->passed = emit_child(t1, kernel, "arguments", NODE_LIST, object);
    translate_program(t1, object, name, kernel);
    struct geometry geometry = {.problem = problem ? translate_problem(t1, problem) : NULL};
    translate_geometry(t1, object, &geometry);
    const struct node *arguments = field_objects(t1, object, "Arguments");
    if (geometry.problem)
        t1_find_stand_ins(t1, arguments, join(t1, geometry.problem, "(", ")", " * "));
    for (size_t k = 0; k < arguments->count; k++)
        t1_argument(t1, arguments->items[k]);
    translate_shared_memory(t1, object, kernel);
    emit_entry(t1, kernel, "block", geometry.block);
    emit_entry(t1, kernel, geometry.counts_threads ? "threads" : "grid", geometry.global);
    if (t1->is_for_kernel_tuner)
        define_macros(t1, &geometry, kernel);
    field_take_if(t1, object, "Profiling", "false");
    node_put(t1->arena, emit_child(t1, t1->root, "kernels", NODE_MAP, object), name, kernel);
}
