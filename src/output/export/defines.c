/* The winners' macros as compiler flags. */
#include "output/export/formats.h"

#include <stdlib.h>
#include <string.h>

#include "output/text/format.h"
#include "output/text/markup.h"

static const struct {
    const char *start;
    char letter;
} MACRO_OPTIONS[] = {{"-D", 'D'}, {"--define-macro", 'D'}, {"-U", 'U'}, {"--undefine-macro", 'U'}};

/* Adds the option at `*at` if it sets or unsets a macro. Its definition may be the next word. */
static void put_option(json_t *flags, const struct program *program, size_t *at)
{
    for (size_t k = 0; k < COUNT_OF(MACRO_OPTIONS); k++) {
        size_t length = strlen(MACRO_OPTIONS[k].start);
        if (strncmp(program->options[*at], MACRO_OPTIONS[k].start, length) != 0)
            continue;
        const char *rest = program->options[*at] + length;
        const char *definition = *rest || *at + 1 == program->option_count
                                     ? rest + (*rest == '=')
                                     : program->options[++*at];
        char *name = xasprintf("%.*s", (int)identifier_length(definition), definition);
        json_object_set_new(flags, name,
                            json_sprintf("-%c%s", MACRO_OPTIONS[k].letter, definition));
        free(name);
        return;
    }
}

static void put_macro(json_t *flags, const char *name, const char *text)
{
    json_object_set_new(flags, name, json_sprintf("-D%s=%s", name, text));
}

/* A new object with a flag for each macro's name. The #define lines come after the options, and
 * win. */
static json_t *flags_of_launch(const struct described_launch *launch)
{
    json_t *flags = json_object(), *macros = launch_macros(launch);
    for (size_t k = 0; k < launch->program->option_count; k++)
        put_option(flags, launch->program, &k);
    for (void *at = json_object_iter(macros); at; at = json_object_iter_next(macros, at))
        put_macro(flags, json_object_iter_key(at), json_string_value(json_object_iter_value(at)));
    json_decref(macros);
    return flags;
}

/* Without launches, the parameters are all that is known. */
static json_t *flags_of_config(const struct standing *standing)
{
    const struct spec *spec = standing->allowed.problem ? standing->allowed.problem->spec : NULL;
    json_t *flags = json_object();
    const struct config *config = standing->winner.config;
    for (size_t k = 0; k < config->count; k++) {
        struct strbuf text = {0};
        struct value value = config->items[k].value;
        value_print(&text, value.kind == VALUE_BOOL ? value_int(value.integer) : value);
        put_macro(flags, config->items[k].name, strbuf_text(&text));
        strbuf_release(&text);
    }
    for (size_t k = 0; spec && k < spec->parameter_count; k++)
        if (!spec->parameters[k].define)
            json_object_del(flags, spec->parameters[k].name);
    return flags;
}

/* Whether the launch compiles as it did, if it is given `all` in place of its own flags. */
static bool is_served_by(const struct launches *launches, const struct described_launch *launch,
                         json_t *all)
{
    const struct source *source =
        launches->sources ? &launches->sources->kernels[launch->written->kernel].source : NULL;
    json_t *own = flags_of_launch(launch);
    char *own_text = json_dumps(own, JSON_COMPACT);
    bool served = true;
    for (void *at = json_object_iter(all); served && at; at = json_object_iter_next(all, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *flag = json_object_get(own, name);
        served = flag ? json_equal(flag, json_object_iter_value(at))
                      : source && !source_may_mention(source, name) && own_text &&
                            !strstr(own_text, name);
    }
    free(own_text);
    json_decref(own);
    return served;
}

/* Takes the flags. */
static void write_line(struct strbuf *out, const struct subject *subject, bool has_heading,
                       const char *kernel, json_t *flags)
{
    if (has_heading) {
        strbuf_puts(out, "# ");
        format_heading(out, subject->about);
        strbuf_puts(out, kernel ? ": kernel " : "");
        format_text(out, kernel ? kernel : "");
        strbuf_putc(out, '\n');
    }
    for (void *at = json_object_iter(flags); at;) {
        markup_shell(out, json_string_value(json_object_iter_value(at)));
        at = json_object_iter_next(flags, at);
        strbuf_puts(out, at ? " " : "");
    }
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
static void write_winner(struct strbuf *out, const struct subject *subject,
                         const struct launches *launches, bool is_alone)
{
    json_t *all = launches->count ? json_object() : flags_of_config(subject->standing);
    for (size_t k = 0; k < launches->count; k++)
        json_object_update_missing_new(all, flags_of_launch(&launches->items[k]));
    bool one_serves = true;
    for (size_t k = 0; one_serves && k < launches->count; k++)
        one_serves = is_served_by(launches, &launches->items[k], all);
    if (one_serves)
        write_line(out, subject, !is_alone, NULL, json_incref(all));
    for (size_t k = 0; !one_serves && k < launches->count; k++)
        if (is_first_of_its_kernel(launches, k))
            write_line(out, subject, true, launches->items[k].kernel->name,
                       flags_of_launch(&launches->items[k]));
    json_decref(all);
}

bool write_defines(const struct subjects *subjects, struct strbuf *out, struct error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && k < subjects->count; k++) {
        const struct subject *subject = &subjects->items[k];
        struct arena arena = {0};
        struct launches launches;
        if ((ok = subject_launches(&arena, subject, subject->standing->winner.config, &launches,
                                   error)))
            write_winner(out, subject, &launches, subjects->count == 1);
        arena_release(&arena);
    }
    return ok;
}
