/* The winners as a header for C99 and C++, with a function for each name that picks one. */
#include <inttypes.h>
#include <string.h>

#include "base/table.h"
#include "choose/fallback.h"
#include "output/export/export.h"
#include "output/export/fitting.h"

extern const char embedded_prelude_inc[], embedded_numbers_inc[], embedded_pick_inc[];

/* The sizes of a launch's arrays. Headers that one program includes share them. */
struct array_sizes {
    size_t defines, constants;
};

/* The winners of one name. */
struct section {
    const char *prefix;
    const struct result *results;
    size_t count;
    struct array_sizes *sizes;
    struct c_struct problem, config;
    struct fallbacks *entries; /* for each result */
    size_t entry_count, most_launches;
    bool lacks_c_form; /* for some formula, so that an entry serves only its own problem */
    struct strbuf functions, winners, others; /* the last two are rows of the table */
    struct table function_numbers;            /* by their bodies */
};

/* In a template, @ stands for the prefix. */
static void expand(struct strbuf *out, const char *text, const char *end, const char *prefix)
{
    for (; text < end; text++)
        if (*text == '@')
            strbuf_puts(out, prefix);
        else
            strbuf_putc(out, *text);
}

static void write_distance(const struct section *section, struct strbuf *out)
{
    strbuf_printf(out,
                  "/* The factor by which two problems differ: 1 if they are equal, 0 if they "
                  "differ in text. */\n"
                  "static inline double %s_apart(const %s_problem *a, const %s_problem *b)\n"
                  "{\n    double apart = 1;\n    (void)a, (void)b;\n",
                  section->prefix, section->prefix, section->prefix);
    for (size_t k = 0; k < section->problem.count; k++) {
        const char *member = section->problem.members[k].identifier;
        const char *kind = section->problem.members[k].type == C_REAL ? "real" : "int";
        if (section->problem.members[k].type == C_TEXT)
            strbuf_printf(out, "    apart *= a->%s && b->%s && strcmp(a->%s, b->%s) == 0;\n",
                          member, member, member, member);
        else
            strbuf_printf(out, "    apart *= ktune_apart(ktune_%s(a->%s), ktune_%s(b->%s));\n",
                          kind, member, kind, member);
    }
    strbuf_puts(out, "    return apart;\n}\n\n");
}

/* Writes the function's name into a row, and the function itself unless another has that body. */
static void add_function(struct section *section, const struct strbuf *body, struct strbuf *row)
{
    struct hash key = hash_of(body->data, body->length);
    size_t number = section->function_numbers.count;
    if (!table_get(&section->function_numbers, key, &number)) {
        table_put(&section->function_numbers, key, number);
        strbuf_printf(&section->functions,
                      "static inline int %s_fit_%zu(const %s_problem *problem, ktune_launch "
                      "*launches)\n{\n%s}\n\n",
                      section->prefix, number, section->prefix, body->data);
    }
    strbuf_printf(row, ", %s_fit_%zu", section->prefix, number);
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void grow_sizes(struct section *section, const struct launches *launches)
{
    enum { LONGEST_NUMBER = 24 };
    section->most_launches = larger(section->most_launches, launches->count);
    for (const struct described_launch *launch = launches->items;
         launch < launches->items + launches->count; launch++) {
        size_t defines =
            strlen(launch->program->defines) + LONGEST_NUMBER * launch->kernel->define_count + 1;
        section->sizes->defines = larger(section->sizes->defines, defines);
        section->sizes->constants = larger(section->sizes->constants, launch->constant_count);
    }
}

static bool write_functions(struct section *section, const struct result *result,
                            const struct fallback *entry, struct strbuf *row, struct error *error)
{
    struct arena arena = {0};
    struct launches launches;
    struct strbuf body = {0};
    bool ok = result_launches(&arena, result, entry->config, &launches, error);
    if (ok) {
        grow_sizes(section, &launches);
        header_write_own_fit(&launches, &body);
        add_function(section, &body, row);
        strbuf_set_length(&body, 0);
        bool may_serve = entry->reach > 0 && entry->may_resize;
        if (may_serve &&
            header_write_other_fit(&launches, entry->config, &section->problem, &body)) {
            add_function(section, &body, row);
        } else {
            strbuf_puts(row, ", NULL");
            section->lacks_c_form |= may_serve;
        }
    }
    strbuf_release(&body);
    arena_release(&arena);
    return ok;
}

static bool write_row(struct section *section, size_t index, const struct fallback *entry,
                      struct strbuf *row, struct error *error)
{
    const struct result *result = &section->results[index];
    const struct device_info *device = result->device;
    const char *const texts[] = {result->heading.device, device ? device->arch : "",
                                 device ? device->vendor : "", result->heading.backend};
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        strbuf_puts(row, k ? ", " : "        {{");
        c_string(row, texts[k]);
    }
    strbuf_puts(row, "}, ");
    c_struct_initialize(row, &section->problem, result->heading.problem);
    strbuf_puts(row, ", ");
    c_struct_initialize(row, &section->config, entry->config);
    bool ok = write_functions(section, result, entry, row, error);
    strbuf_printf(row, ", %u, %" PRIu64 "u, %zu},\n", entry->reach, entry->risk, index);
    return ok;
}

static bool find_entries(struct arena *arena, struct section *section, struct error *error)
{
    for (size_t k = 0; k < section->count; k++)
        c_struct_extend(arena, &section->problem, section->results[k].heading.problem);
    struct fit_test test = {header_fit_parameters, header_fit_signature, &section->problem};
    section->entries = arena_alloc(arena, section->count, sizeof *section->entries);
    bool ok = fallbacks_read(section->results, section->count, &test, section->entries, error);
    for (size_t k = 0; k < section->count; k++) {
        for (size_t at = 0; at < section->entries[k].count; at++)
            c_struct_extend(arena, &section->config, section->entries[k].items[at].config);
        section->entry_count += section->entries[k].count;
    }
    return ok;
}

static void assemble(const struct section *section, struct strbuf *out)
{
    const char *prefix = section->prefix, *middle = strstr(embedded_pick_inc, "%%");
    strbuf_printf(out,
                  "\n#ifndef KTUNE_TUNED_%s\n#define KTUNE_TUNED_%s\n\nenum { %s_MOST_LAUNCHES = "
                  "%zu, %s_ENTRIES = %zu };\n\n",
                  prefix, prefix, prefix, section->most_launches, prefix, section->entry_count);
    c_struct_declare(out, &section->problem, prefix, "problem");
    c_struct_declare(out, &section->config, prefix, "config");
    expand(out, embedded_pick_inc, middle, prefix);
    write_distance(section, out);
    strbuf_puts(out, strbuf_text(&section->functions));
    strbuf_printf(out,
                  "/* The winners. Behind them, and not counted, lie those that serve where no "
                  "winner does. */\n"
                  "static inline const %s_winner *%s_winners(size_t *count)\n{\n"
                  "    static const %s_winner winners[] = {\n%s%s%s    };\n    *count = %zu;\n    "
                  "return winners;\n}\n",
                  prefix, prefix, prefix, strbuf_text(&section->winners),
                  section->others.length ? "\n" : "", strbuf_text(&section->others),
                  section->count);
    expand(out, middle + 2, middle + strlen(middle), prefix);
    strbuf_puts(out, "\n#endif\n");
}

static bool write_section(struct arena *arena, struct section section, struct strbuf *out,
                          struct strbuf *notes, struct error *error)
{
    bool ok = find_entries(arena, &section, error), awaits_sizes = false;
    for (size_t k = 0; k < section.count; k++) {
        for (size_t at = 0; ok && at < section.entries[k].count; at++)
            ok = write_row(&section, k, &section.entries[k].items[at],
                           at ? &section.others : &section.winners, error);
        awaits_sizes |= section.entries[k].awaits_sizes;
        fallbacks_release(&section.entries[k]);
    }
    assemble(&section, out);
    if (awaits_sizes)
        strbuf_printf(notes, "ktune: %s: " FALLBACK_AWAITS_SIZES "\n", section.prefix);
    if (section.lacks_c_form)
        strbuf_printf(notes,
                      "ktune: %s_pick() may give nothing for an untuned problem, as not all that "
                      "depends on the problem has a form in C; see ktune-export(1)\n",
                      section.prefix);
    strbuf_release(&section.functions);
    strbuf_release(&section.winners);
    strbuf_release(&section.others);
    table_release(&section.function_numbers);
    return ok;
}

static void write_limit(struct strbuf *out, const char *macro, size_t needed, size_t usual)
{
    strbuf_printf(out, "#ifndef %s\n#define %s %zu\n#endif\n", macro, macro, larger(needed, usual));
    if (needed > usual)
        strbuf_printf(out,
                      "#if %s < %zu\n#error \"include this before other headers of ktune export, "
                      "or define %s as %zu\"\n#endif\n",
                      macro, needed, macro, needed);
}

bool export_header(const struct result *results, size_t count, struct output *output,
                   struct error *error)
{
    enum { USUAL_DEFINES = 2048, USUAL_CONSTANTS = 16 };
    struct arena arena = {0};
    struct strbuf *out = output->text, sections = {0};
    struct array_sizes sizes = {0};
    struct name_list prefixes = {0};
    bool ok = true;
    for (size_t done = 0, same; ok && done < count; done += same) {
        same = results_of_first_name(results + done, count - done);
        struct section section = {c_identifier(&arena, results[done].heading.name, &prefixes),
                                  results + done, same, &sizes, .most_launches = 1};
        ok = write_section(&arena, section, &sections, &output->notes, error);
    }
    const char *middle = strstr(embedded_prelude_inc, "%%");
    strbuf_puts(out, "/* Tuned kernels, written by ktune export. See ktune-export(1). */\n\n");
    write_limit(out, "KTUNE_DEFINES_SIZE", sizes.defines, USUAL_DEFINES);
    write_limit(out, "KTUNE_MOST_CONSTANTS", sizes.constants, USUAL_CONSTANTS);
    strbuf_printf(out, "\n%.*s%s%s%s", (int)(middle - embedded_prelude_inc), embedded_prelude_inc,
                  embedded_numbers_inc, middle + 2, strbuf_text(&sections));
    strbuf_release(&sections);
    arena_release(&arena);
    return ok;
}
