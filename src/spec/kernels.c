/* The `kernels` section. */
#include <strings.h>

#include "base/characters.h"
#include "base/suggest.h"
#include "spec/reader.h"

enum { NO_LANGUAGE = -1 };

static const struct {
    const char *ending;
    enum backend_kind backend;
} ENDINGS[] = {
    {".cu", BACKEND_CUDA},
    {".cl", BACKEND_OPENCL},
    {".comp", BACKEND_VULKAN},
    {".glsl", BACKEND_VULKAN},
};

/* What a kernel's map is read into. */
struct draft {
    struct spec_kernel kernel;
    struct spec_launch launch;
    int language;
};

static bool read_language(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {"cuda", "opencl", "vulkan"};
    enum backend_kind backend = BACKEND_VULKAN;
    if (!backend_from_name(node->text, &backend) && strcasecmp(node->text, "glsl") != 0)
        return read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), field);
    *(int *)field = (int)backend;
    return true;
}

/* Reads each value of a map by back end into its item of `fields`. */
static bool read_by_backend(struct reader *reader, struct node *map, key_reader *read, void *fields,
                            size_t field_size)
{
    unsigned seen = 0;
    for (size_t k = 0; k < map->count; k++) {
        int backend;
        if (!read_language(reader, map->keys[k], &backend))
            return false;
        if (seen & 1u << backend)
            return refuse(reader, map->keys[k], "%s is given twice", backend_name(backend));
        seen |= 1u << backend;
        if (!read(reader, map->items[k], (char *)fields + (size_t)backend * field_size))
            return false;
    }
    return true;
}

static bool read_files(struct reader *reader, struct node *node, void *field)
{
    struct spec_source *source = field;
    source->file_count = node_item_count(node);
    source->files = arena_alloc(reader->arena, source->file_count, sizeof *source->files);
    for (size_t k = 0; k < source->file_count; k++)
        if (!read_path(reader, node_item(node, k), &source->files[k]))
            return false;
    return source->file_count || node_mismatch(node, "a file", reader->error);
}

static bool infer_language(struct reader *reader, const struct spec_source *source, int *language)
{
    for (size_t k = 0; k < source->file_count; k++) {
        const char *ending = strrchr(source->files[k].written, '.');
        for (size_t known = 0; ending && known < COUNT_OF(ENDINGS); known++) {
            if (strcasecmp(ending, ENDINGS[known].ending) != 0)
                continue;
            if (*language != NO_LANGUAGE && *language != (int)ENDINGS[known].backend)
                return refuse(reader, &source->files[k],
                              "the files of a list are joined, and must share a language; for "
                              "several back ends write {cuda: FILE, opencl: FILE}");
            *language = (int)ENDINGS[known].backend;
        }
    }
    return *language != NO_LANGUAGE ||
           refuse(reader, &source->files[0],
                  "cannot tell the language; give 'language', or end the file's name in .cu, .cl, "
                  ".comp or .glsl");
}

static bool read_code_text(struct reader *reader, struct node *node, void *field)
{
    struct spec_source *source = field;
    if (node->kind != NODE_SCALAR || !*node->text)
        return node_mismatch(node, "source code", reader->error);
    source->code = node->text;
    source->code_place = node->place;
    const char *newline = node->place.line_text ? strchr(node->place.line_text, '\n') : NULL;
    if (node->style == STYLE_BLOCK && newline)
        source->code_place = (struct place){node->place.file, node->place.line + 1,
                                            (unsigned)strspn(newline + 1, " ") + 1, newline + 1};
    return true;
}

static bool read_sources(struct reader *reader, struct node *node, key_reader *read,
                         struct draft *draft)
{
    struct spec_source source = {0};
    if (node->kind == NODE_MAP && draft->language != NO_LANGUAGE)
        return refuse(reader, node, "a map by back end goes without 'language'");
    if (node->kind == NODE_MAP && node->count)
        return read_by_backend(reader, node, read, draft->kernel.sources, sizeof source);
    if (!read(reader, node, &source))
        return false;
    if (draft->language == NO_LANGUAGE && !source.file_count)
        return refuse(reader, node, "'code' needs a 'language': cuda, opencl or vulkan");
    if (draft->language == NO_LANGUAGE && !infer_language(reader, &source, &draft->language))
        return false;
    draft->kernel.sources[draft->language] = source;
    return true;
}

static bool read_source(struct reader *reader, struct node *node, void *field)
{
    return read_sources(reader, node, read_files, field);
}

static bool read_code(struct reader *reader, struct node *node, void *field)
{
    return read_sources(reader, node, read_code_text, field);
}

static bool check_substitutions(struct reader *reader, const struct node *node)
{
    for (const char *at = node->text; (at = strchr(at, '$')); at++) {
        bool is_braced = at[1] == '{';
        const char *start = at + 1 + is_braced;
        size_t length = word_length(start), slot;
        bool is_name = length && (!is_braced || start[length] == '}');
        struct node name = {NODE_SCALAR, .text = arena_strndup(reader->arena, start, length)};
        if (is_name && names_kind(reader, name.text) == NAME_PARAMETER)
            continue;
        name.place = node_place_at(node, (size_t)(at - node->text));
        return is_name ? names_resolve(reader, &name, NAME_PARAMETER, "a parameter", &slot)
                       : refuse(reader, &name, "expected $NAME or ${NAME}");
    }
    return true;
}

static bool read_option_words(struct reader *reader, struct node *node, void *field)
{
    for (size_t k = 0; k < node_item_count(node); k++)
        if (!read_words(reader, node_item(node, k), field) ||
            !check_substitutions(reader, node_item(node, k)))
            return false;
    return true;
}

static bool read_options(struct reader *reader, struct node *node, void *field)
{
    struct spec_texts *options = field;
    if (node->kind == NODE_MAP)
        return read_by_backend(reader, node, read_option_words, options, sizeof *options);
    if (!read_option_words(reader, node, &options[0]))
        return false;
    for (int backend = 1; backend < BACKEND_COUNT; backend++)
        options[backend] = options[0];
    return true;
}

static bool read_include(struct reader *reader, struct node *node, void *field)
{
    struct spec_texts *folders = field;
    for (size_t k = 0; k < node_item_count(node); k++) {
        struct spec_path folder;
        if (!read_path(reader, node_item(node, k), &folder))
            return false;
        ARENA_PUSH(reader->arena, folders->items, folders->count, folder.path);
    }
    return true;
}

static bool read_text_formula(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){SEES_CONFIG, .word_kinds = SEES_CONFIG},
                        field);
}

static bool is_macro_already(const struct spec *spec, const char *name)
{
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (strcmp(spec->parameters[k].name, name) == 0)
            return spec->parameters[k].define;
    return false;
}

/* In a list of names, `key` and `value` are one node. */
static bool read_define(struct reader *reader, const struct node *key, struct node *value,
                        struct spec_kernel *kernel)
{
    struct spec_named macro = {.name = key->text, .slot = SPEC_NONE};
    size_t slot;
    if (key == value && !names_resolve(reader, key, SEES_CONFIG, "a value of the spec", &slot))
        return false;
    if (!is_identifier(key->text))
        return refuse(reader, key, "'%.80s' cannot name a macro%s", key->text,
                      colon_hint(key->text));
    if (is_macro_already(reader->spec, key->text))
        return node_is_text(value, key->text) ||
               refuse(reader, key, "the parameter '%.80s' is a macro already", key->text);
    if (!(key == value ? read_number : read_text_formula)(reader, value, &macro.formula))
        return false;
    ARENA_PUSH(reader->arena, kernel->defines, kernel->define_count, macro);
    return true;
}

static bool read_defines(struct reader *reader, struct node *node, void *field)
{
    bool is_map = node->kind == NODE_MAP;
    for (size_t k = 0; k < (is_map ? node->count : node_item_count(node)); k++) {
        struct node *value = is_map ? node->items[k] : node_item(node, k);
        if (!read_define(reader, is_map ? node->keys[k] : value, value, field))
            return false;
    }
    return true;
}

static bool read_specialization(struct reader *reader, struct node *node, void *field)
{
    struct spec_kernel *kernel = field;
    if (node->kind != NODE_MAP)
        return node_mismatch(node, "a map from constant ids to values", reader->error);
    for (size_t k = 0; k < node->count; k++) {
        const char *text = node->keys[k]->text;
        unsigned long long id = strtoull(text, NULL, 10);
        if (text[strspn(text, "0123456789")] || (text[0] == '0' && text[1]) || id > UINT32_MAX)
            return node_mismatch(node->keys[k], "a constant id, such as 0", reader->error);
        struct spec_constant constant = {.id = (uint32_t)id};
        if (!read_number(reader, node->items[k], &constant.formula))
            return false;
        ARENA_PUSH(reader->arena, kernel->specialization, kernel->specialization_count, constant);
    }
    return true;
}

bool extents_read(struct reader *reader, struct node *node, void *field)
{
    if (node->kind == NODE_LIST && (node->count < 1 || node->count > 3))
        return refuse(reader, node, "'%s' takes one to three extents", reader->context.key);
    return read_numbers(reader, node, field);
}

bool block_read(struct reader *reader, struct node *node, void *field)
{
    *(struct formula *)field = (struct formula){0};
    return node_is_text(node, "auto") || extents_read(reader, node, field);
}

#define FIELD(name) offsetof(struct draft, name)
static const struct key KERNEL_KEYS[] = {
    {"language", read_language, FIELD(language), KEY_NOT_DIGESTED, 0},
    {"source", read_source, 0, KEY_SELECTS | KEY_NOT_DIGESTED, FORM(0)},
    {"code", read_code, 0, KEY_SELECTS | KEY_NOT_DIGESTED, FORM(1)},
    {"entry", read_text, FIELD(kernel.entry), 0, 0},
    {"arguments", argument_list_read, FIELD(launch.arguments), 0, 0},
    {"block", block_read, FIELD(launch.block), 0, 0},
    {"threads", extents_read, FIELD(launch.threads), 0, 0},
    {"grid", extents_read, FIELD(launch.grid), 0, 0},
    {"shared_memory", read_number, FIELD(kernel.shared_memory), 0, 0},
    {"defines", read_defines, FIELD(kernel), KEY_UNORDERED, 0},
    {"options", read_options, FIELD(kernel.options), KEY_NOT_DIGESTED, 0},
    {"include", read_include, FIELD(kernel.include), KEY_NOT_DIGESTED, 0},
    {"arch", read_text_formula, FIELD(kernel.arch), 0, 0},
    {"cluster", extents_read, FIELD(kernel.cluster), 0, 0},
    {"cooperative", read_number, FIELD(kernel.cooperative), 0, 0},
    {"specialization", read_specialization, FIELD(kernel), KEY_UNORDERED, 0},
    {"subgroup_size", read_number, FIELD(kernel.subgroup_size), 0, 0},
};
static const struct key_table KERNEL = {"a kernel", KERNEL_KEYS, COUNT_OF(KERNEL_KEYS), 0};

/* Only a kernel's launch keys may use loop variables, which each launch then checks. */
static void keep_out_of_loops(struct reader *reader, const struct spec_kernel *kernel)
{
    const struct formula *formulas[] = {&kernel->shared_memory, &kernel->arch, &kernel->cluster,
                                        &kernel->cooperative, &kernel->subgroup_size};
    for (size_t k = 0; k < COUNT_OF(formulas); k++)
        uses_add(reader, formulas[k], NULL, SEES_CONFIG);
    for (size_t k = 0; k < kernel->define_count; k++)
        uses_add(reader, &kernel->defines[k].formula, NULL, SEES_CONFIG);
    for (size_t k = 0; k < kernel->specialization_count; k++)
        uses_add(reader, &kernel->specialization[k].formula, NULL, SEES_CONFIG);
}

static bool read_kernel(struct reader *reader, struct node *key, struct node *map,
                        struct draft *draft)
{
    struct spec *spec = reader->spec;
    draft->kernel.place = key->place;
    if (!read_text(reader, key, &draft->kernel.name))
        return false;
    draft->kernel.entry = draft->kernel.name;
    reader->context.is_in_kernel = true;
    if (!keys_read(reader, map, &KERNEL, draft))
        return false;
    reader->context.is_in_kernel = false;
    keep_out_of_loops(reader, &draft->kernel);
    if (draft->launch.threads.expr && draft->launch.grid.expr)
        return refuse(reader, &draft->launch.grid,
                      "a kernel cannot have both 'threads' and 'grid'");
    bool has_any = false;
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        const struct spec_source *source = &draft->kernel.sources[backend];
        spec->has_backend[backend] &= source->file_count || source->code;
        has_any |= spec->has_backend[backend];
    }
    return has_any ||
           refuse(reader, key, "'%.80s' shares no back end with the kernels before it", key->text);
}

bool kernels_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    if (node->kind != NODE_MAP || !node->count)
        return node_mismatch(node, "a map from names to kernels", reader->error);
    if (node->count > NAME_LIMIT)
        return refuse(reader, node, "a spec has at most %d kernels", NAME_LIMIT);
    struct spec_indices passed = {0};
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (!spec->arguments[k].symbol)
            ARENA_PUSH(reader->arena, passed.items, passed.count, k);
    for (int backend = 0; backend < BACKEND_COUNT; backend++)
        spec->has_backend[backend] = true;
    spec->kernel_count = node->count;
    spec->kernels = arena_alloc(reader->arena, node->count, sizeof *spec->kernels);
    reader->kernel_launches = arena_alloc(reader->arena, node->count, sizeof(struct spec_launch));
    for (size_t k = 0; k < node->count; k++) {
        struct draft draft = {.launch = {.kernel = k, .arguments = passed},
                              .language = NO_LANGUAGE};
        if (!read_kernel(reader, node->keys[k], node->items[k], &draft))
            return false;
        spec->kernels[k] = draft.kernel;
        reader->kernel_launches[k] = draft.launch;
    }
    return true;
}
