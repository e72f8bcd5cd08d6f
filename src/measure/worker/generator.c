#include "measure/worker/generator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_tokens.h"
#include "base/clock.h"
#include "base/file.h"
#include "device/host/call.h"
#include "device/variant.h"
#include "measure/plan/launch_choices.h"
#include "measure/worker/temporary_folder.h"
#include "search/line_process.h"

enum { ANSWER_LIMIT = 256 << 20, QUOTED_BYTES = 200 };

/* Its death is seen this soon, even if a child of its own keeps its output open. */
static const double POLL_SECONDS = 0.25;

struct running_generator {
    struct hash command;
    struct line_process process; /* its `pid` is 0 while it is not running */
};

static struct line_process *find_process(struct generators *generators,
                                         const struct program *program)
{
    struct running_generator wanted = {hash_of_text(program->origin ? program->origin : ""), {0}};
    for (size_t k = 0; k < program->generator_word_count; k++)
        hash_add_text(&wanted.command, program->generator[k]);
    size_t k = 0;
    while (k < generators->count && !hash_equal(generators->items[k].command, wanted.command))
        k++;
    if (k == generators->count)
        ARRAY_PUSH(generators->items, generators->count, wanted);
    return &generators->items[k].process;
}

/*
 * Python would hold an answer back until its buffer is full, and would take a module that is edited
 * within a second for the one that it has cached.
 */
static bool start(struct arena *arena, struct line_process *process, const struct program *program,
                  struct error *error)
{
    const char *scratch = temporary_folder_get(error);
    if (!scratch)
        return false;
    const char **words = arena_alloc(arena, program->generator_word_count + 1, sizeof *words);
    memcpy(words, program->generator, program->generator_word_count * sizeof *words);
    const char *const *environment = WORDS("PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1",
                                           arena_printf(arena, "TMPDIR=%s", scratch));
    return line_process_start_within(process, words, program->origin, environment, ANSWER_LIMIT,
                                     error) ||
           error_set(error, ERROR_INPUT, "generator: %s", arena_strdup(arena, error->message));
}

/* Skips blank lines. */
static enum line_process_event await_line(struct line_process *process, double deadline,
                                          const char **line, size_t *length)
{
    for (;;) {
        enum line_process_event event = line_process_receive(
            process, fmin(deadline, clock_seconds() + POLL_SECONDS), line, length);
        bool is_blank = event == LINE_PROCESS_LINE && strspn(*line, " \t\r") >= *length;
        if (!is_blank && event != LINE_PROCESS_QUIET)
            return event;
        if (clock_seconds() >= deadline)
            return LINE_PROCESS_QUIET;
    }
}

/* It is stopped, since its later lines could be taken for answers to other questions. */
static bool give_up(struct line_process *process, const char *fault, struct error *error)
{
    struct strbuf text = {0};
    int status = line_process_stop(process);
    if (fault) {
        strbuf_puts(&text, fault);
    } else {
        child_describe_end(status, &text);
        strbuf_puts(&text, " without an answer");
    }
    child_quote_output(&process->errors_tail, "; it printed", &text);
    strbuf_release(&process->errors_tail);
    error_format(error, ERROR_REFUSED, "the generator %s", text.data);
    strbuf_release(&text);
    return false;
}

static const char *quote_line(struct arena *arena, const char *what, const char *line,
                              size_t length)
{
    return arena_printf(arena, "%s: %.*s%s", what,
                        (int)(length < QUOTED_BYTES ? length : QUOTED_BYTES), line,
                        length > QUOTED_BYTES ? "..." : "");
}

static bool take_answer(struct arena *arena, struct line_process *process, double seconds,
                        json_t **answer, struct error *error)
{
    const char *line;
    size_t length;
    switch (await_line(process, clock_seconds() + seconds, &line, &length)) {
    case LINE_PROCESS_ENDED:
        return give_up(process, NULL, error);
    case LINE_PROCESS_QUIET:
        return give_up(process, arena_printf(arena, "gave no answer in %gs", seconds), error);
    case LINE_PROCESS_FLOODED:
        return give_up(
            process, arena_printf(arena, "printed more than %d MiB in a line", ANSWER_LIMIT >> 20),
            error);
    default:
        *answer = json_loadb(line, length, 0, NULL);
    }
    if (!json_is_object(*answer))
        return give_up(process,
                       quote_line(arena,
                                  "printed a line that is no JSON object (use stderr for messages)",
                                  line, length),
                       error);
    return true;
}

/* One that ends after an answer is started again for the next. */
static bool ask(struct arena *arena, struct line_process *process, const struct program *program,
                double seconds, json_t **answer, struct error *error)
{
    const char *line;
    size_t length;
    bool has_answered = process->pid;
    if (has_answered && await_line(process, 0, &line, &length) == LINE_PROCESS_LINE)
        return give_up(process,
                       quote_line(arena, "printed a further line after its answer", line, length),
                       error);
    if (!has_answered && !start(arena, process, program, error))
        return false;
    strbuf_set_length(&process->errors_tail, 0);
    strbuf_printf(&process->unsent, "%s\n", program->question);
    return take_answer(arena, process, seconds, answer, error) ||
           (has_answered && process->has_ended &&
            ask(arena, process, program, seconds, answer, error));
}

static bool check_keys(json_t *answer, struct error *error)
{
    size_t results = 0;
    for (void *at = json_object_iter(answer); at; at = json_object_iter_next(answer, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        bool is_result = word_in(key, "code binary error");
        if (!is_result && !word_in(key, "entry block shared_memory"))
            return error_set(error, ERROR_REFUSED, "it has the unknown key \"%.80s\"", key);
        if (is_result && !json_is_null(value) && !json_is_string(value))
            return error_set(error, ERROR_REFUSED, "\"%s\" must be text", key);
        results += is_result && json_is_string(value);
    }
    return results == 1 || error_set(error, ERROR_REFUSED,
                                     "it needs just one of \"code\", \"binary\" and \"error\"");
}

static bool take_choices(struct arena *arena, const json_t *answer,
                         const struct device_info *device, struct program *program,
                         struct error *error)
{
    struct launch_choices choices;
    if (!launch_choices_read(answer, &choices, error))
        return false;
    if (program->call_count && (choices.dimensions || choices.shared_memory > 0))
        return error_set(error, ERROR_REFUSED, "a call has no block and no shared memory");
    if (choices.shared_memory > 0 && !(device->features & FEATURE_DYNAMIC_SHARED))
        return error_set(error, ERROR_REFUSED, "\"shared_memory\" is not available through %s",
                         backend_name(device->backend));
    if (choices.entry) {
        const char *entry = arena_strdup(arena, choices.entry);
        struct call *calls = arena_copy(arena, program->calls, program->call_count * sizeof *calls);
        for (size_t k = 0; k < program->call_count; k++)
            calls[k].function = entry;
        program->calls = calls;
        program->entries = arena_copy(arena, &entry, sizeof entry);
    }
    struct program_variant *variants =
        arena_copy(arena, program->variants, program->variant_count * sizeof *variants);
    for (size_t k = 0; choices.dimensions && k < program->variant_count; k++)
        for (unsigned axis = 0; axis < 3; axis++)
            variants[k].block[axis] = axis < choices.dimensions ? choices.block[axis] : 1;
    program->variants = variants;
    return true;
}

/* Configurations whose code is the same then share a binary. */
static const char *drop_unused_macros(struct arena *arena, const struct program *program,
                                      const struct source *source)
{
    struct strbuf kept = {0};
    for (const char *line = program->defines; *line; line += strcspn(line, "\n") + 1) {
        const char *start = line + strlen("#define ");
        const char *name = arena_strndup(arena, start, identifier_length(start));
        /* Another macro, an option or a further source may name it too. */
        bool is_used = source_may_mention(source, name) || strstr(program->defines, "##") ||
                       c_find_word(program->defines, name) != start ||
                       c_find_word(start + strlen(name), name) ||
                       strncmp(name, "KTUNE_", strlen("KTUNE_")) == 0;
        for (size_t k = 0; k < program->option_count; k++)
            is_used |= strstr(program->options[k], name) || *program->options[k] == '@' ||
                       host_language_of_file(program->options[k], &(enum backend_kind){0});
        if (is_used)
            strbuf_add(&kept, line, strcspn(line, "\n") + 1);
    }
    return arena_take_text(arena, &kept);
}

/* Reads it as the spec's own `code` would be, with its headers. */
static bool take_code(struct generated *generated, const char *code, enum backend_kind backend,
                      struct build *build, struct error *error)
{
    struct arena *arena = &generated->arena;
    struct program *program = &build->program;
    struct spec_source written = {backend_language_named(backend, program->language), .code = code,
                                  .code_place = {"the generated code", 0, 0, NULL}};
    struct source_request request = {&written, program->origin, .include = {0}};
    /* The first folder is ktune's own, and the last is the tree's root. */
    for (size_t k = 1; k + 1 < program->folder_count; k++)
        ARENA_PUSH(arena, request.include.items, request.include.count,
                   program_real_path(arena, program, program->folders[k]));
    /* So far the main text includes only the files that `options` put first. */
    for (const char *at = program->files[0].text; (at = strchr(at, '"')); at = strchr(at, '\n'))
        ARENA_PUSH(
            arena, request.first.items, request.first.count,
            program_real_path(arena, program, arena_strndup(arena, at + 1, strcspn(at + 1, "\""))));
    struct source source;
    bool ok = source_read(arena, &generated->snapshot, &request, &source, error);
    if (ok) {
        program->files = source.tree.files;
        program->file_count = source.tree.file_count;
        program->head = program->tail = NULL;
        program->defines = drop_unused_macros(arena, program, &source);
        hash_add_hash(&build->key, source.digest);
    }
    for (size_t k = 0; ok && k < source.file_count; k++)
        if (snapshot_find(&generated->snapshot, source.files[k].path))
            ARENA_PUSH(arena, generated->headers.items, generated->headers.count,
                       source.files[k].label);
    source_release(&source);
    error->kind = ERROR_REFUSED;
    return ok;
}

static bool take_binary(struct arena *arena, const char *name, struct build *build,
                        struct error *error)
{
    static const struct program_file FOR_OTHERS = {
        "ktune.main", "#error a generator can give a binary only for CUDA and Vulkan kernels\n"};
    struct program *program = &build->program;
    struct strbuf bytes = {0};
    char *path = path_join(program->origin, name);
    bool ok = (path_is_file(path) || error_set(error, ERROR_REFUSED, "%s is not a file", name)) &&
              file_read(path, ANSWER_LIMIT, &bytes, error) &&
              (bytes.length || error_set(error, ERROR_REFUSED, "%s is empty", name));
    if (ok) {
        program->binary = arena_copy(arena, bytes.data, bytes.length + 1);
        program->binary_size = bytes.length;
        program->files = &FOR_OTHERS;
        program->file_count = 1;
        program->defines = "";
        program->head = program->tail = NULL;
        hash_add(&build->key, bytes.data, bytes.length);
    }
    free(path);
    strbuf_release(&bytes);
    error->kind = ERROR_REFUSED;
    return ok;
}

static bool take(struct generated *generated, json_t *answer, const struct device_info *device,
                 struct build *build, struct error *error)
{
    const char *code = json_string_value(json_object_get(answer, "code"));
    const char *binary = json_string_value(json_object_get(answer, "binary"));
    if (!check_keys(answer, error) ||
        !take_choices(&generated->arena, answer, device, &build->program, error) ||
        (binary && !take_binary(&generated->arena, binary, build, error)))
        return error_prefix(error, "the generator's answer cannot be used: ");
    if (!code && !binary)
        return error_set(error, ERROR_REFUSED, "the generator says: %s",
                         json_string_value(json_object_get(answer, "error")));
    generated->choices = launch_choices_extract(answer);
    return !code || take_code(generated, arena_strdup(&generated->arena, code), device->backend,
                              build, error);
}

bool generator_resolve(struct generators *generators, const struct device_info *device,
                       double seconds, struct build *build, struct generated *generated,
                       struct error *error)
{
    struct program *program = &build->program;
    if (!program->generator_word_count)
        return true;
    if (!program->origin)
        return error_set(error, ERROR_INPUT, "generator: the spec's folder is gone");
    json_auto_t *answer = NULL;
    build->key = (struct hash){0};
    double asked_at = clock_seconds();
    bool has_answer =
        ask(&generated->arena, find_process(generators, program), program, seconds, &answer, error);
    generated->seconds = clock_seconds() - asked_at;
    if (!has_answer || !take(generated, answer, device, build, error))
        return false;
    program->generator_word_count = 0;
    program->question = NULL;
    char *text = json_dumps(generated->choices, JSON_COMPACT);
    hash_add_text(&build->key, text);
    free(text);
    generated->answer = build->key;
    json_object_set_new(generated->choices, CHOICES_ANSWER, hash_json(generated->answer));
    build->key = builds_key(device, program, generated->answer);
    return true;
}

void generated_release(struct generated *generated)
{
    json_decref(generated->choices);
    snapshot_release(&generated->snapshot);
    arena_release(&generated->arena);
    *generated = (struct generated){0};
}
