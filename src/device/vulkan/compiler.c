/*
 * GLSL to SPIR-V, which needs no driver. prebuild.h then makes the binary of that code.
 *
 * The code is 32-bit words: the length of a module, that module as glslang made it, and then its
 * optimised form if one was asked for. Arguments are matched with the first, since an optimiser
 * drops those that a configuration does not use.
 */
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/interface.h"
#include "device/vulkan/prebuild.h"
#include "device/vulkan/spirv.h"

/* Programs that differ only in their variants have the same code, so the latest are kept. */
enum { KEPT_TRANSLATIONS = 32 };

struct translation {
    struct hash key; /* zero unless it has compiled */
    struct strbuf code, log;
};

struct compiler {
    glslang_resource_t resources;
    struct translation translations[KEPT_TRANSLATIONS];
    size_t translation_count; /* so far */
    struct device *device;    /* or NULL */
};

static const struct target {
    const char *name;
    glslang_target_client_version_t client;
    glslang_target_language_version_t language;
} TARGETS[] = {
    /* The default comes first: every device that is listed has it. */
    {"vulkan1.2", GLSLANG_TARGET_VULKAN_1_2, GLSLANG_TARGET_SPV_1_5},
    {"vulkan1.0", GLSLANG_TARGET_VULKAN_1_0, GLSLANG_TARGET_SPV_1_0},
    {"vulkan1.1", GLSLANG_TARGET_VULKAN_1_1, GLSLANG_TARGET_SPV_1_3},
    {"vulkan1.3", GLSLANG_TARGET_VULKAN_1_3, GLSLANG_TARGET_SPV_1_6},
};

static const char EXTENSIONS[] = "#extension GL_GOOGLE_cpp_style_line_directive : enable\n"
                                 "#extension GL_GOOGLE_include_directive : enable\n"
                                 "#extension GL_EXT_control_flow_attributes : enable\n";

struct options {
    struct strbuf macros;
    const struct target *target;
    bool optimize, debug;
};

struct compiler *vulkan_open_compiler(const struct device_info *target, struct error *error)
{
    if (!glslang_initialize_process()) {
        error_format(error, ERROR_MACHINE, "cannot start glslang");
        return NULL;
    }
    struct compiler *compiler = xcalloc(1, sizeof *compiler);
    compiler->device = vulkan_prebuild_open(target);
    compiler->resources = *glslang_default_resource();
    /* A block that is too large is refused at its launch, with the device's own limit. */
    compiler->resources.max_compute_work_group_size_x = INT_MAX;
    compiler->resources.max_compute_work_group_size_y = INT_MAX;
    compiler->resources.max_compute_work_group_size_z = INT_MAX;
    return compiler;
}

void vulkan_close_compiler(struct compiler *compiler)
{
    for (size_t k = 0; k < KEPT_TRANSLATIONS; k++) {
        strbuf_release(&compiler->translations[k].code);
        strbuf_release(&compiler->translations[k].log);
    }
    vulkan_device_close(compiler->device);
    glslang_finalize_process();
    free(compiler);
}

static bool add_macro(struct options *options, const char *flag, const char *macro,
                      struct error *error)
{
    int length = (int)strcspn(macro, "=");
    if (length == 0 || strchr(macro, '\n'))
        return error_set(error, ERROR_REFUSED, "option %s needs a macro, on one line", flag);
    if (flag[1] == 'U')
        strbuf_printf(&options->macros, "#undef %s\n", macro);
    else
        strbuf_printf(&options->macros, "#define %.*s %s\n", length, macro,
                      macro[length] ? macro + length + 1 : "1");
    return true;
}

static bool set_target(struct options *options, const char *name, struct error *error)
{
    for (size_t k = 0; k < COUNT_OF(TARGETS); k++) {
        if (strcmp(name, TARGETS[k].name) == 0) {
            options->target = &TARGETS[k];
            return true;
        }
    }
    return error_set(error, ERROR_REFUSED,
                     "option --target-env takes vulkan1.0 to vulkan1.3, not '%s'", name);
}

/* Whether option `*index` starts with `flag`. Its value is the rest of it, or the next option. */
static bool take_flag(const struct program *program, size_t *index, const char *flag,
                      const char **value)
{
    if (strncmp(program->options[*index], flag, strlen(flag)) != 0)
        return false;
    const char *rest = program->options[*index] + strlen(flag);
    bool is_next = !*rest && *index + 1 < program->option_count;
    *value = is_next ? program->options[++*index] : rest + (*rest == '=');
    return true;
}

static bool read_option(const struct program *program, size_t *index, struct options *options,
                        struct error *error)
{
    const char *option = program->options[*index], *value;
    if (take_flag(program, index, "--target-env", &value))
        return set_target(options, value, error);
    if (take_flag(program, index, "-D", &value))
        return add_macro(options, "-D", value, error);
    if (take_flag(program, index, "-U", &value))
        return add_macro(options, "-U", value, error);
    /* glslang has one set of passes, which it runs for GLSL only when asked to save size. */
    if (strcmp(option, "-O") == 0 || strcmp(option, "-Os") == 0)
        options->optimize = true;
    else if (strcmp(option, "-O0") == 0)
        options->optimize = false;
    else if (strcmp(option, "-g") == 0)
        options->debug = true;
    else
        return error_set(error, ERROR_REFUSED,
                         "unknown option '%s'; GLSL takes -D, -U, -O, -Os, -O0, -g and "
                         "--target-env",
                         option);
    return true;
}

/*
 * The preamble goes into the text, after #version. Given to glslang as its own, the #extension
 * lines would come out of the preprocessor ahead of #version, which the parser then refuses.
 */
static bool compose(const struct program *program, const struct options *options,
                    struct strbuf *source, struct error *error)
{
    const char *text = program->files[0].text;
    int version_length = (int)strcspn(text, "\n");
    if (strncmp(text + strspn(text, "# \t"), "version", strlen("version")) != 0)
        return error_set(error, ERROR_REFUSED,
                         "the shader must start with a #version line, such as #version 450");
    strbuf_printf(source, "%.*s\n%s%s\n%s#line 2%s", version_length, text, EXTENSIONS,
                  program->defines ? program->defines : "", strbuf_text(&options->macros),
                  text + version_length);
    return true;
}

static bool generate(glslang_program_t *linked, const struct options *options,
                     struct strbuf *module, struct strbuf *log)
{
    glslang_spv_options_t settings = {.generate_debug_info = options->debug,
                                      .disable_optimizer = !options->optimize,
                                      .optimize_size = options->optimize,
                                      .validate = true};
    glslang_program_SPIRV_generate_with_options(linked, GLSLANG_STAGE_COMPUTE, &settings);
    strbuf_add(module, glslang_program_SPIRV_get_ptr(linked),
               glslang_program_SPIRV_get_size(linked) * sizeof(uint32_t));
    const char *messages = glslang_program_SPIRV_get_messages(linked);
    if (!messages)
        return true;
    strbuf_puts(log, messages);
    return !strstr(messages, "error: ") && !strstr(messages, "Missing functionality");
}

static bool translate(const struct compiler *compiler, const char *source,
                      const struct options *options, struct strbuf *module, struct strbuf *log)
{
    glslang_input_t input = {.language = GLSLANG_SOURCE_GLSL,
                             .stage = GLSLANG_STAGE_COMPUTE,
                             .client = GLSLANG_CLIENT_VULKAN,
                             .client_version = options->target->client,
                             .target_language = GLSLANG_TARGET_SPV,
                             .target_language_version = options->target->language,
                             .code = source,
                             .default_version = 100,
                             .default_profile = GLSLANG_NO_PROFILE,
                             .messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT,
                             .resource = &compiler->resources};
    glslang_shader_t *shader = glslang_shader_create(&input);
    glslang_program_t *linked = glslang_program_create();
    bool done = glslang_shader_preprocess(shader, &input) && glslang_shader_parse(shader, &input);
    strbuf_puts(log, glslang_shader_get_info_log(shader));
    if (done) {
        glslang_program_add_shader(linked, shader);
        done = glslang_program_link(linked, (int)input.messages);
        strbuf_puts(log, glslang_program_get_info_log(linked));
    }
    done = done && generate(linked, options, module, log);
    glslang_program_delete(linked);
    glslang_shader_delete(shader);
    return done;
}

static bool translate_both(const struct compiler *compiler, const char *source,
                           const struct options *options, struct strbuf *code, struct strbuf *log)
{
    struct options plain = *options;
    plain.optimize = false;
    uint32_t word_count = 0;
    strbuf_add(code, &word_count, sizeof word_count);
    if (!translate(compiler, source, &plain, code, log))
        return false;
    word_count = (uint32_t)(code->length / sizeof word_count - 1);
    memcpy(code->data, &word_count, sizeof word_count);
    if (!options->optimize)
        return true;
    strbuf_set_length(log, 0);
    return translate(compiler, source, options, code, log);
}

static const struct translation *find_translation(struct compiler *compiler,
                                                  const struct program *program, const char *source,
                                                  const struct options *options)
{
    struct hash key = program_hash_tree(program);
    hash_add_text(&key, source);
    for (size_t k = 0; k < program->option_count; k++)
        hash_add_text(&key, program->options[k]);
    for (size_t k = 0; k < KEPT_TRANSLATIONS; k++)
        if (hash_equal(compiler->translations[k].key, key))
            return &compiler->translations[k];
    struct translation *made =
        &compiler->translations[compiler->translation_count++ % KEPT_TRANSLATIONS];
    strbuf_release(&made->code);
    strbuf_release(&made->log);
    bool done = translate_both(compiler, source, options, &made->code, &made->log);
    made->key = done ? key : (struct hash){0};
    return made;
}

static bool build(struct compiler *compiler, const struct program *program, const char *source,
                  const struct options *options, struct strbuf *binary, struct strbuf *log,
                  struct error *error)
{
    const struct translation *translation = find_translation(compiler, program, source, options);
    strbuf_puts(log, strbuf_text(&translation->log));
    if (hash_is_zero(translation->key))
        return error_set(error, ERROR_REFUSED, "the shader does not compile");
    bool done = program->entry_count == 1 && strcmp(program->entries[0], INTERFACE_ENTRY) == 0
                    ? interface_write(&translation->code, binary, error)
                    : vulkan_prebuild(compiler->device, program, &translation->code, binary, error);
    if (!done)
        strbuf_printf(log, "%s\n", error->message);
    return done;
}

/* Gives the words as translate_both() does. Pipelines start at "main", so that becomes its name. */
static bool adopt_spirv(const struct program *program, struct strbuf *code, struct error *error)
{
    struct arena arena = {0};
    struct spirv spirv;
    const uint32_t *words = program->binary;
    uint32_t word_count = 0, entries = 0;
    bool ok = spirv_index(&arena, &spirv, words, program->binary_size / sizeof *words, error);
    strbuf_add(code, &word_count, sizeof word_count);
    if (ok)
        strbuf_add(code, words, (size_t)(spirv.first - words) * sizeof *words);
    for (const uint32_t *at = ok ? spirv.first : NULL; at && at < spirv.end;
         at += spirv_length(at)) {
        uint32_t length = spirv_length(at), kept = 0;
        if (spirv_op(at) == SpvOpEntryPoint && length > 3 && at[1] == SpvExecutionModelGLCompute) {
            kept = 4 + (uint32_t)strnlen((const char *)&at[3], (length - 4) * sizeof *at) / 4;
            uint32_t start[5] = {(5 + length - kept) << SpvWordCountShift | SpvOpEntryPoint, at[1],
                                 at[2]};
            memcpy(&start[3], "main", sizeof "main");
            strbuf_add(code, start, sizeof start);
            entries++;
        }
        strbuf_add(code, at + kept, (length - kept) * sizeof *at);
    }
    word_count = (uint32_t)(code->length / sizeof word_count - 1);
    memcpy(code->data, &word_count, sizeof word_count);
    arena_release(&arena);
    return ok &&
           (entries == 1 ||
            error_set(error, ERROR_REFUSED,
                      "the SPIR-V binary must have one compute entry point, not %u", entries));
}

bool vulkan_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                    struct strbuf *log, struct error *error)
{
    struct options options = {.target = TARGETS};
    struct strbuf source = {0};
    bool done = true;
    for (size_t index = 0; done && index < program->option_count; index++)
        done = read_option(program, &index, &options, error);
    if (program->binary)
        done = done && adopt_spirv(program, &source, error) &&
               vulkan_prebuild(compiler->device, program, &source, binary, error);
    else
        done = done && compose(program, &options, &source, error) &&
               build(compiler, program, source.data, &options, binary, log, error);
    if (!done && log->length == 0)
        strbuf_printf(log, "%s\n", error->message);
    strbuf_release(&source);
    strbuf_release(&options.macros);
    return done;
}
