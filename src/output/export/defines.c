/* The winners' macros as compiler flags. */
#include <string.h>

#include "output/export/export.h"
#include "output/text/format.h"
#include "output/text/markup.h"

static const struct {
    const char *start;
    char letter;
} MACRO_OPTIONS[] = {{"-D", 'D'}, {"--define-macro", 'D'}, {"-U", 'U'}, {"--undefine-macro", 'U'}};

/* One flag for each macro, in an arena. */
struct flags {
    struct name_list macros;
    const char **texts;
};

/* NULL if the macro has none. */
static const char *flag_of(const struct flags *flags, const char *macro)
{
    size_t index = name_list_find(&flags->macros, macro);
    return index < flags->macros.count ? flags->texts[index] : NULL;
}

static void put_flag(struct arena *arena, struct flags *flags, const char *macro, const char *text)
{
    size_t index = name_list_find(&flags->macros, macro);
    if (name_list_add(arena, &flags->macros, macro))
        ARENA_PUSH(arena, flags->texts, index, text);
    else
        flags->texts[index] = text;
}

/* Adds the option at `*at` if it sets or unsets a macro. Its definition may be the next word. */
static void put_option(struct arena *arena, struct flags *flags, const struct program *program,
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
        put_flag(arena, flags, arena_strndup(arena, definition, identifier_length(definition)),
                 arena_printf(arena, "-%c%s", MACRO_OPTIONS[k].letter, definition));
        return;
    }
}

static void put_macro(struct arena *arena, struct flags *flags, struct config_item macro)
{
    struct strbuf text = {0};
    strbuf_printf(&text, "-D%s=", macro.name);
    value_print(&text,
                macro.value.kind == VALUE_BOOL ? value_int(macro.value.integer) : macro.value);
    put_flag(arena, flags, macro.name, arena_take_text(arena, &text));
}

/* The #define lines come after the options, and so replace them. */
static struct flags flags_of_launch(struct arena *arena, const struct described_launch *launch)
{
    struct flags flags = {0};
    struct config *macros = launch_macro_values(launch);
    for (size_t k = 0; k < launch->program->option_count; k++)
        put_option(arena, &flags, launch->program, &k);
    for (size_t k = 0; k < macros->count; k++)
        put_macro(arena, &flags, macros->items[k]);
    config_release(macros);
    return flags;
}

/* Without launches, the parameters are all that is known. */
static struct flags flags_of_config(struct arena *arena, const struct result *result)
{
    const struct spec *spec = result->problem ? result->problem->spec : NULL;
    const struct config *config = result->winner->config;
    struct flags flags = {0};
    for (size_t k = 0; k < config->count; k++) {
        bool is_macro = true;
        for (size_t at = 0; spec && at < spec->parameter_count; at++)
            if (strcmp(spec->parameters[at].name, config->items[k].name) == 0)
                is_macro = spec->parameters[at].define;
        if (is_macro)
            put_macro(arena, &flags, config->items[k]);
    }
    return flags;
}

/* Whether a macro could reach a kernel: through its source, or through the text of its flags. */
static bool may_use(const struct source *source, const struct flags *flags, const char *macro)
{
    bool may = !source || source_may_mention(source, macro);
    for (size_t k = 0; k < flags->macros.count; k++)
        may |= strstr(flags->texts[k], macro) != NULL;
    return may;
}

/* Whether the launch compiles as it did, if it is given `all` in place of its own flags. */
static bool is_served_by(struct arena *arena, const struct launches *launches,
                         const struct described_launch *launch, const struct flags *all)
{
    const struct source *source =
        launches->sources ? &launches->sources->kernels[launch->written->kernel].source : NULL;
    struct flags own = flags_of_launch(arena, launch);
    bool served = true;
    for (size_t k = 0; served && k < all->macros.count; k++) {
        const char *macro = all->macros.items[k], *flag = flag_of(&own, macro);
        served = flag ? strcmp(flag, all->texts[k]) == 0 : !may_use(source, &own, macro);
    }
    return served;
}

/* `heading` and `kernel` may be NULL. */
static void write_line(struct strbuf *out, const struct heading *heading, const char *kernel,
                       struct flags flags)
{
    if (heading) {
        strbuf_puts(out, "# ");
        format_heading(out, heading);
        strbuf_puts(out, kernel ? ": kernel " : "");
        format_text(out, kernel ? kernel : "");
        strbuf_putc(out, '\n');
    }
    for (size_t k = 0; k < flags.macros.count; k++) {
        strbuf_puts(out, k ? " " : "");
        markup_shell(out, flags.texts[k]);
    }
    strbuf_putc(out, '\n');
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
    struct flags all = launches->count ? (struct flags){0} : flags_of_config(arena, result);
    for (size_t k = 0; k < launches->count; k++) {
        struct flags own = flags_of_launch(arena, &launches->items[k]);
        for (size_t at = 0; at < own.macros.count; at++)
            put_flag(arena, &all, own.macros.items[at], own.texts[at]);
    }
    bool one_serves = true;
    for (size_t k = 0; one_serves && k < launches->count; k++)
        one_serves = is_served_by(arena, launches, &launches->items[k], &all);
    if (one_serves)
        write_line(out, is_alone ? NULL : &result->heading, NULL, all);
    for (size_t k = 0; !one_serves && k < launches->count; k++)
        if (is_first_of_its_kernel(launches, k))
            write_line(out, &result->heading, launches->items[k].kernel->name,
                       flags_of_launch(arena, &launches->items[k]));
}

bool export_defines(const struct result *results, size_t count, struct output *output,
                    struct error *error)
{
    bool ok = true;
    for (const struct result *result = results; ok && result < results + count; result++) {
        struct arena arena = {0};
        struct launches launches;
        if ((ok = result_launches(&arena, result, result->winner->config, &launches, error)))
            write_winner(&arena, output->text, result, &launches, count == 1);
        arena_release(&arena);
    }
    return ok;
}
