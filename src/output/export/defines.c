/* The winners' macros as compiler flags. A set of flags is an object with one for each macro. */
#include <string.h>

#include "choose/dispatched.h"
#include "output/export/export.h"
#include "output/text/format.h"
#include "tune/command_text.h"

static const struct {
    const char *start;
    char letter;
} MACRO_OPTIONS[] = {{"-D", 'D'}, {"--define-macro", 'D'}, {"-U", 'U'}, {"--undefine-macro", 'U'}};

/* A flag may hold any bytes. One that replaces another keeps its place. */
static void put_flag(json_t *flags, const char *macro, const char *text)
{
    json_object_set_new_nocheck(flags, macro, json_string_nocheck(text));
}

/* Adds the option at `*at` if it sets or unsets a macro. Its definition may be the next word. */
static void put_option(struct arena *arena, json_t *flags, const struct program *program,
                       size_t *at)
{
    for (size_t k = 0; k < COUNT_OF(MACRO_OPTIONS); k++) {
        size_t length = strlen(MACRO_OPTIONS[k].start);
        if (strncmp(program->options[*at], MACRO_OPTIONS[k].start, length) != 0)
            continue;
        const char *rest = program->options[*at] + length;
        const char *definition = *rest || *at + 1 == program->option_count
                                     ? rest + (*rest == '=')
                                     : program->options[++*at];
        put_flag(flags, arena_strndup(arena, definition, identifier_length(definition)),
                 arena_printf(arena, "-%c%s", MACRO_OPTIONS[k].letter, definition));
        return;
    }
}

static void put_macro(struct arena *arena, json_t *flags, struct config_item macro)
{
    struct strbuf text = {0};
    strbuf_printf(&text, "-D%s=", macro.name);
    value_print(&text,
                macro.value.kind == VALUE_BOOL ? value_int(macro.value.integer) : macro.value);
    put_flag(flags, macro.name, arena_take_text(arena, &text));
}

/* The #define lines come after the options, and so replace them. */
static json_t *flags_of_launch(struct arena *arena, const struct described_launch *launch)
{
    json_t *flags = json_object();
    const struct config *macros = launch_macro_values(arena, launch);
    for (size_t k = 0; k < launch->program->option_count; k++)
        put_option(arena, flags, launch->program, &k);
    for (size_t k = 0; k < macros->count; k++)
        put_macro(arena, flags, macros->items[k]);
    return flags;
}

/* Without launches, the parameters are all that is known. */
static json_t *flags_of_config(struct arena *arena, const struct result *result)
{
    const struct spec *spec = result->problem ? result->problem->spec : NULL;
    const struct config *config = result->winner->config;
    json_t *flags = json_object();
    for (size_t k = 0; k < config->count; k++) {
        bool is_macro = true;
        for (size_t at = 0; spec && at < spec->parameter_count; at++)
            if (strcmp(spec->parameters[at].name, config->items[k].name) == 0)
                is_macro = spec->parameters[at].define;
        if (is_macro)
            put_macro(arena, flags, config->items[k]);
    }
    return flags;
}

/* Whether a macro could reach a kernel: through its source, or through the text of its flags. */
static bool may_use(const struct source *source, json_t *flags, const char *macro)
{
    bool may = !source || source_may_mention(source, macro);
    for (void *at = json_object_iter(flags); at; at = json_object_iter_next(flags, at))
        may |= strstr(json_string_value(json_object_iter_value(at)), macro) != NULL;
    return may;
}

/* Whether the launch compiles as it did, if it is given `all` in place of its own flags. */
static bool is_served_by(struct arena *arena, const struct launches *launches,
                         const struct described_launch *launch, json_t *all)
{
    const struct source *source =
        launches->sources ? &launches->sources->kernels[launch->written->kernel].source : NULL;
    json_auto_t *own = flags_of_launch(arena, launch);
    bool served = true;
    for (void *at = json_object_iter(all); served && at; at = json_object_iter_next(all, at)) {
        const char *macro = json_object_iter_key(at);
        const json_t *flag = json_object_get(own, macro);
        served = flag ? json_equal(flag, json_object_iter_value(at)) : !may_use(source, own, macro);
    }
    return served;
}

/* Takes the flags. A comment names the result and the kernel, each of which may be NULL. */
static void write_line(struct arena *arena, struct strbuf *out, const struct result *result,
                       const char *kernel, json_t *flags)
{
    if (result)
        strbuf_printf(
            out, "# %s%s%s%s\n", shown_heading(arena, &result->heading),
            result->variant ? arena_printf(arena, ": variant %zu", result->variant->variant) : "",
            kernel ? ": kernel " : "", kernel ? shown_text(arena, kernel) : "");
    for (void *at = json_object_iter(flags); at; at = json_object_iter_next(flags, at))
        strbuf_printf(out, "%s%s", at == json_object_iter(flags) ? "" : " ",
                      shell_word(arena, json_string_value(json_object_iter_value(at))));
    strbuf_putc(out, '\n');
    json_decref(flags);
}

static bool is_first_of_its_kernel(const struct launches *launches, size_t index)
{
    for (size_t k = 0; k < index; k++)
        if (launches->items[k].kernel == launches->items[index].kernel)
            return false;
    return true;
}

/* One line, or one for each kernel if no single line compiles them all as they were validated. */
static void write_winner(struct arena *arena, struct strbuf *out, const struct result *result,
                         const struct launches *launches, bool is_alone)
{
    json_auto_t *all = launches->count ? json_object() : flags_of_config(arena, result);
    for (size_t k = 0; k < launches->count; k++)
        json_object_update_new(all, flags_of_launch(arena, &launches->items[k]));
    bool one_serves = true;
    for (size_t k = 0; one_serves && k < launches->count; k++)
        one_serves = is_served_by(arena, launches, &launches->items[k], all);
    if (one_serves)
        write_line(arena, out, is_alone ? NULL : result, NULL, json_incref(all));
    for (size_t k = 0; !one_serves && k < launches->count; k++)
        if (is_first_of_its_kernel(launches, k))
            write_line(arena, out, result, launches->items[k].kernel->name,
                       flags_of_launch(arena, &launches->items[k]));
}

bool export_defines(const struct result *results, size_t count, struct output *output,
                    struct error *error)
{
    bool ok = true;
    results = export_at_set_problems(&output->arena, results, &count);
    for (size_t k = 0; ok && k < count; k++) {
        const struct result *result = &results[k];
        struct arena arena = {0};
        struct launches launches;
        if ((ok = result_launches(&arena, result, result->winner->config, &launches, error)))
            write_winner(&arena, output->text, result, &launches, count == 1);
        arena_release(&arena);
    }
    return ok;
}
