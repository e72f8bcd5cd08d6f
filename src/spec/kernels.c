/* The `kernels` section. */
#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/suggest.h"
#include "device/descriptor.h"
#include "spec/reader.h"

/* What `language`, or a key of a map by back end, names: a back end or one of its languages. */
struct target {
    bool is_given;
    enum backend_kind backend;
    const struct language *language; /* NULL if only the back end is named */
};

/* What a kernel's map is read into. */
struct draft {
    struct spec_kernel kernel;
    struct spec_launch launch;
    struct target target;
};

static bool read_target(struct reader *reader, struct node *node, void *field)
{
    struct target *target = field;
    *target = (struct target){.is_given = true};
    if (backend_from_name(node->text, &target->backend) ||
        (target->language = language_named(node->text, &target->backend)))
        return true;
    const char *names[BACKEND_COUNT];
    size_t count = 0;
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT; backend++)
        if (!backend_describe(backend)->is_for_tests)
            names[count++] = backend_name(backend);
    return read_choice(reader, node, names, count, &(int){0}); /* which words the refusal */
}

/* `seen` has an item for each back end. */
static bool read_target_key(struct reader *reader, struct node *key, bool *seen,
                            struct target *target)
{
    if (!read_target(reader, key, target))
        return false;
    if (seen[target->backend])
        return refuse(reader, key, "%s is given twice", backend_name(target->backend));
    seen[target->backend] = true;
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

static bool refuse_ending(struct reader *reader, const struct spec_path *file, bool is_call)
{
    enum backend_kind backend;
    if (!is_call && host_language_of_file(file->written, &backend))
        return refuse(reader, file,
                      "this is host code; name its function with 'call', or give a kernel's "
                      "'language'");
    if (is_call && language_of_file(file->written, &backend))
        return refuse(reader, file,
                      "%s has no host functions to 'call'; name a kernel with 'entry'",
                      backend_describe(backend)->title);
    return refuse(reader, file,
                  "cannot tell the language; give 'language', or end the file's name in %s",
                  (is_call ? backend_host_endings : backend_endings)().text);
}

static bool infer_target(struct reader *reader, const struct spec_source *source, bool is_call,
                         struct target *target)
{
    for (size_t k = 0; k < source->file_count; k++) {
        const struct language *language = (is_call ? host_language_of_file : language_of_file)(
            source->files[k].written, &target->backend);
        if (language && target->language && language != target->language)
            return refuse(reader, &source->files[k],
                          "the files of a list are joined, and must share a language; for "
                          "several back ends write {cuda: FILE, opencl: FILE}");
        target->language = language ? language : target->language;
    }
    return target->language || refuse_ending(reader, &source->files[0], is_call);
}

/* Where only a back end is named, a file's ending picks one of its languages, or else the first. */
static void keep_source(struct spec_kernel *kernel, struct target target, struct spec_source source)
{
    source.language = target.language;
    for (size_t k = 0; !source.language && k < source.file_count; k++)
        source.language = backend_language_of_file(target.backend, source.files[k].written);
    if (!source.language)
        source.language = backend_describe(target.backend)->languages[0];
    kernel->sources[target.backend] = source;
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

static bool read_sources_by_backend(struct reader *reader, struct node *map, key_reader *read,
                                    struct spec_kernel *kernel)
{
    bool seen[BACKEND_COUNT] = {0};
    for (size_t k = 0; k < map->count; k++) {
        struct target target;
        struct spec_source source = {0};
        if (!read_target_key(reader, map->keys[k], seen, &target) ||
            !read(reader, map->items[k], &source))
            return false;
        keep_source(kernel, target, source);
    }
    return true;
}

/* For both `source` and `code`. */
static bool read_sources(struct reader *reader, struct node *node, void *field)
{
    struct draft *draft = field;
    key_reader *read = strcmp(reader->context.key, "code") == 0 ? read_code_text : read_files;
    struct spec_source source = {0};
    struct target target = draft->target;
    if (node->kind == NODE_MAP && target.is_given)
        return refuse(reader, node, "a map by back end goes without 'language'");
    if (node->kind == NODE_MAP && node->count)
        return read_sources_by_backend(reader, node, read, &draft->kernel);
    if (!read(reader, node, &source))
        return false;
    if (!target.is_given && !source.file_count)
        return refuse(reader, node, "'code' needs a 'language': %s", backend_names(NULL).text);
    if (!target.is_given && !infer_target(reader, &source, draft->kernel.is_call, &target))
        return false;
    keep_source(&draft->kernel, target, source);
    return true;
}

static bool read_generator(struct reader *reader, struct node *node, void *field)
{
    struct draft *draft = field;
    if (!draft->target.is_given)
        return refuse(reader, node, "'generator' needs a 'language': %s", backend_names(NULL).text);
    keep_source(&draft->kernel, draft->target, (struct spec_source){0});
    return read_command(reader, node, &draft->kernel.generator);
}

static bool read_call(struct reader *reader, struct node *node, void *field)
{
    struct spec_kernel *kernel = field;
    kernel->is_call = true;
    if (!read_text(reader, node, &kernel->entry))
        return false;
    /* The name is put into a caller's text, and must not end that early. */
    const char *name = kernel->entry + strspn(kernel->entry, ":");
    size_t plain = strcspn(name, "<");
    bool is_name = (is_word_start(*name) || *name == '$') && !strpbrk(name, "\r\n;#\"\\") &&
                   !strstr(name, "//") && !strstr(name, "/*") && strcspn(name, "( ,") >= plain;
    return is_name || node_mismatch(node, "the name of a function, such as scale or ns::sum<float>",
                                    reader->error);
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
    bool seen[BACKEND_COUNT] = {0};
    struct target target;
    if (node->kind != NODE_MAP) {
        if (!read_option_words(reader, node, &options[0]))
            return false;
        for (int backend = 1; backend < BACKEND_COUNT; backend++)
            options[backend] = options[0];
    }
    for (size_t k = 0; node->kind == NODE_MAP && k < node->count; k++)
        if (!read_target_key(reader, node->keys[k], seen, &target) ||
            !read_option_words(reader, node->items[k], &options[target.backend]))
            return false;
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

#define FIELD(name) .offset = offsetof(struct draft, name)
static const struct key KERNEL_KEYS[] = {
    {"language", read_target, FIELD(target), KEY_NOT_DIGESTED},
    {"call", read_call, FIELD(kernel)},
    {"source", read_sources, WHOLE, KEY_SELECTS | KEY_NOT_DIGESTED, FORM(0)},
    {"code", read_sources, WHOLE, KEY_SELECTS | KEY_NOT_DIGESTED, FORM(1)},
    {"generator", read_generator, WHOLE, KEY_SELECTS, FORM(2)},
    {"entry", read_text, FIELD(kernel.entry)},
    {"arguments", argument_list_read, FIELD(launch.arguments)},
    {"block", block_read, FIELD(launch.block)},
    {"threads", extents_read, FIELD(launch.threads)},
    {"grid", extents_read, FIELD(launch.grid)},
    {"shared_memory", read_number, FIELD(kernel.shared_memory)},
    {"defines", read_defines, FIELD(kernel), KEY_UNORDERED},
    {"options", read_options, FIELD(kernel.options), KEY_NOT_DIGESTED},
    {"include", read_include, FIELD(kernel.include), KEY_NOT_DIGESTED},
    {"arch", read_text_formula, FIELD(kernel.arch)},
    {"cluster", extents_read, FIELD(kernel.cluster)},
    {"cooperative", read_number, FIELD(kernel.cooperative)},
    {"specialization", read_specialization, FIELD(kernel), KEY_UNORDERED},
    {"subgroup_size", read_number, FIELD(kernel.subgroup_size)},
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

/* A back end without a source of its own takes an earlier one's, if it has that language too. */
static void share_source(struct spec_kernel *kernel, enum backend_kind backend)
{
    for (enum backend_kind other = 0; !kernel->sources[backend].language && other < backend;
         other++) {
        const struct language *language = kernel->sources[other].language;
        if (!language || !(language = backend_language_named(backend, language->name)) ||
            (kernel->is_call && backend_describe(backend)->calls == CALLS_NONE))
            continue;
        kernel->sources[backend] = kernel->sources[other];
        kernel->sources[backend].language = language;
        if (!kernel->options[backend].count)
            kernel->options[backend] = kernel->options[other];
    }
}

bool call_refuse_launch_keys(struct reader *reader, const struct node *map)
{
    for (size_t k = 0; k < map->count; k++)
        if (word_in(map->keys[k]->text, "block threads grid shared_memory cluster cooperative "
                                        "specialization subgroup_size"))
            return refuse(reader, map->keys[k],
                          "a call has no '%s': the function launches what it likes, so pass it "
                          "an argument or a macro",
                          map->keys[k]->text);
    return true;
}

static bool check_calling(struct reader *reader, const struct node *key, const struct node *map,
                          const struct spec_kernel *kernel)
{
    if (kernel->is_call && node_get(map, "entry"))
        return refuse(reader, node_get(map, "entry"),
                      "a kernel cannot have both 'call' and 'entry'");
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT; backend++) {
        const struct backend_descriptor *descriptor = backend_describe(backend);
        if (!kernel->sources[backend].language)
            continue;
        if (kernel->is_call && descriptor->calls == CALLS_NONE)
            return refuse(reader, node_get(map, "call"),
                          "%s has no host functions to 'call'; name a kernel with 'entry'",
                          descriptor->title);
        if (!kernel->is_call && descriptor->calls == CALLS_ONLY)
            return refuse(reader, key, "'%.80s' runs on %s, and so needs 'call' to name a function",
                          key->text, descriptor->name);
    }
    return !kernel->is_call || call_refuse_launch_keys(reader, map);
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
    if (!keys_read(reader, map, &KERNEL, draft) || !check_calling(reader, key, map, &draft->kernel))
        return false;
    reader->context.is_in_kernel = false;
    keep_out_of_loops(reader, &draft->kernel);
    if (draft->launch.threads.expr && draft->launch.grid.expr)
        return refuse(reader, &draft->launch.grid,
                      "a kernel cannot have both 'threads' and 'grid'");
    bool has_any = false, is_counted = draft->launch.kernel < spec->kernel_count;
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT; backend++) {
        share_source(&draft->kernel, backend);
        spec->has_backend[backend] &= !is_counted || draft->kernel.sources[backend].language;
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
    spec->kernel_count = node->count - spec->uncounted_kernels;
    spec->kernels = arena_alloc(reader->arena, node->count, sizeof *spec->kernels);
    reader->kernel_launches = arena_alloc(reader->arena, node->count, sizeof(struct spec_launch));
    for (size_t k = 0; k < node->count; k++) {
        struct draft draft = {.launch = {.kernel = k, .arguments = passed}};
        reader->context.is_digested &= k < spec->kernel_count;
        if (!read_kernel(reader, node->keys[k], node->items[k], &draft))
            return false;
        spec->kernels[k] = draft.kernel;
        reader->kernel_launches[k] = draft.launch;
    }
    return true;
}

bool spec_is_for(const struct spec *spec, enum backend_kind backend)
{
    bool has_ordinary = false;
    for (enum backend_kind other = 0; other < BACKEND_COUNT; other++)
        has_ordinary |= spec->has_backend[other] && !backend_describe(other)->is_for_tests;
    return spec->has_backend[backend] && !(has_ordinary && backend_describe(backend)->is_for_tests);
}
