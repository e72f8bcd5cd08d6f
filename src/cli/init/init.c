#include "cli/init/init.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/characters.h"
#include "cli/init/draft.h"

enum { COMMENT_COLUMN = 44, NAME_LIMIT = 1000, FIXED_SHOWN = 4 };

/* The value of each size, by how many multiply to give a buffer's: 2**18 elements or more. */
static const char *const SIZES[DIMENSIONS + 1] = {"2**20", "2**20", "512", "64"};

bool init_takes(const char *path)
{
    enum backend_kind backend;
    return language_of_file(path, &backend);
}

/* NULL if it is not UTF-8. */
static const char *quote_path(struct arena *arena, const char *path)
{
    bool is_plain = true;
    for (const char *at = path; *at; at++)
        is_plain &= is_word_part(*at) || is_one_of(*at, "./") || (*at == '-' && at > path);
    if (is_plain)
        return path;
    json_t *json = json_string(path);
    char *text = json_dumps(json, JSON_ENCODE_ANY);
    const char *quoted = text ? arena_strdup(arena, text) : NULL;
    free(text);
    json_decref(json);
    return quoted;
}

static void write_entry(struct strbuf *out, int indent, struct entry entry)
{
    size_t start = out->length;
    strbuf_printf(out, "%*s%s:%s%s", indent, "", entry.key, *entry.value ? " " : "", entry.value);
    size_t width = out->length - start;
    if (entry.comment)
        strbuf_printf(out, "%*s# %s",
                      width + 2 < COMMENT_COLUMN ? (int)(COMMENT_COLUMN - width) : 2, "",
                      entry.comment);
    strbuf_putc(out, '\n');
}

/* Numbers that a kernel uses and the source fixes are often what its author wants to tune. */
static void write_fixed_macros(struct draft *draft, struct strbuf *out)
{
    const struct unit *unit = draft->unit;
    const char *names[FIXED_SHOWN];
    size_t count = 0;
    for (size_t k = 0; k < unit->macro_count && count < FIXED_SHOWN; k++) {
        const struct macro *macro = &unit->macros[k];
        long number;
        if (macro->is_fixed && macro->body.begin + 1 == macro->body.end &&
            token_integer(macro->body.begin, &number) && tokens_find(unit->code, macro->name))
            names[count++] = macro->name;
    }
    if (count)
        strbuf_printf(out,
                      "# To tune %s, put %s #define under #ifndef, and run ktune init again.\n",
                      draft_join(draft, names, count, " or "), count == 1 ? "its" : "the");
}

static void write_values(struct draft *draft, struct strbuf *out)
{
    write_entry(out, 0, (struct entry){"problem", "", "set the sizes that you will use"});
    const char *size = draft->is_quadratic && draft->factors == 1 ? "4096" : SIZES[draft->factors];
    for (size_t k = 0; k < draft->size_count; k++)
        write_entry(out, 2, (struct entry){draft->sizes[k].name, size, NULL});
    if (draft->parameter_count)
        write_entry(out, 0, (struct entry){"parameters", "", "list the values to try"});
    else
        strbuf_puts(out, "# Nothing varies yet. Use macros in the source, and list their values:\n"
                         "# parameters:\n#   BLOCK: [64, 128, 256]\n");
    for (size_t k = 0; k < draft->parameter_count; k++)
        write_entry(out, 2, parameter_entry(draft, draft->parameters[k]));
    write_fixed_macros(draft, out);
    if (draft->arguments.count)
        write_entry(out, 0, (struct entry){"arguments", "", "check each size, in elements"});
    for (size_t k = 0; k < draft->arguments.count; k++)
        write_entry(out, 2, draft->arguments.items[k]);
}

static bool write_spec(struct draft *draft, const char *path, const char *path_in_spec,
                       struct strbuf *out, struct error *error)
{
    const struct unit *unit = draft->unit;
    draft->kernels =
        unit->language->is_shader ? shader_find(unit) : kernels_find(unit, &draft->kernel_count);
    if (!draft->kernels)
        return error_set(error, ERROR_INPUT, "%s defines no %s", path, unit->language->kernel_noun);
    const char *source = quote_path(unit->arena, path_in_spec);
    if (!source)
        return error_set(error, ERROR_INPUT, "a spec cannot name %s, as that is not UTF-8", path);
    parameters_from_macros(draft);
    struct entries launches[KERNEL_LIMIT] = {0};
    for (size_t k = 0; k < draft->kernel_count; k++)
        launches[k] = launch_draft(draft, &draft->kernels[k]);
    if (draft->taken.count > NAME_LIMIT)
        return error_set(error, ERROR_INPUT, "%s has more arguments than one spec can hold", path);
    strbuf_puts(out, "# Guessed from the kernel's source. ktune-spec(5) describes every key.\n");
    if (draft->has_host_code)
        strbuf_printf(out, "# %s\n", unit->language->host_code_advice);
    write_values(draft, out);
    const char *order = "these run in order; drop any that should not";
    write_entry(out, 0, (struct entry){"kernels", "", draft->kernel_count > 1 ? order : NULL});
    for (size_t k = 0; k < draft->kernel_count; k++) {
        write_entry(out, 2, (struct entry){draft->kernels[k].name, "", NULL});
        write_entry(out, 4, (struct entry){"source", source, NULL});
        for (size_t at = 0; at < launches[k].count; at++)
            write_entry(out, 4, launches[k].items[at]);
    }
    strbuf_puts(out, "# Outputs are compared with those of the first configuration. To say what is "
                     "right:\n# validators:\n#   - {argument: OUTPUT, expression: 2 * INPUT[i]}\n");
    return true;
}

bool init_write_spec(struct snapshot *snapshot, const char *path, const char *path_in_spec,
                     struct strbuf *out, struct error *error)
{
    enum backend_kind backend;
    const struct language *language = language_of_file(path, &backend);
    if (!language)
        return error_set(error, ERROR_INPUT,
                         "cannot tell the language of %s; a kernel's file ends in %s", path,
                         backend_endings().text);
    struct arena arena = {0};
    struct unit unit = {&arena, language, .layout = backend_describe(backend)->layout};
    struct draft draft = {.unit = &unit, .kernel_count = 1};
    bool ok = unit_read(&unit, snapshot, path, error) &&
              write_spec(&draft, path, path_in_spec, out, error);
    table_release(&draft.taken);
    unit_release(&unit);
    arena_release(&arena);
    return ok;
}
