/* The winners as a header for C99 and C++, with a function for each name that picks one. */
#include <inttypes.h>
#include <string.h>

#include "choose/fallback.h"
#include "output/export/export.h"
#include "output/export/fitting.h"
#include "output/export/section.h"

extern const char embedded_prelude_inc[], embedded_numbers_inc[], embedded_pick_inc[];

void section_expand_part(const struct section *section, const char *text, unsigned part,
                         const char *suffix, struct strbuf *out)
{
    for (; part; part--)
        text = strstr(text, "%%") + 2;
    for (; *text && strncmp(text, "%%", 2) != 0; text++)
        if (*text == '@' || *text == '$')
            strbuf_puts(out, *text == '@' ? section->prefix : suffix);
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

/* Writes NAME_KIND_N() unless another has that body, and gives its N. */
static size_t add_function(struct section *section, const char *kind, const char *more_parameters,
                           const struct strbuf *body)
{
    struct hash key = hash_of(body->data, body->length);
    size_t number = section->function_numbers.count;
    if (!table_get(&section->function_numbers, key, &number)) {
        table_put(&section->function_numbers, key, number);
        strbuf_printf(&section->functions,
                      "%sstatic inline int %s_%s_%zu(const %s_problem *problem%s)\n{\n%s}\n\n",
                      section->variant_count ? "KTUNE_FLAT " : "", section->prefix, kind, number,
                      section->prefix, more_parameters, body->data);
    }
    return number;
}

/* Writes its name into a row. */
static void add_fit(struct section *section, const struct strbuf *body, struct strbuf *row)
{
    strbuf_printf(row, ", %s_fit_%zu", section->prefix,
                  add_function(section, "fit", ", ktune_launch *launches", body));
}

/* Puts the body of the row's function for other problems in place of `body`, if it can have one. */
static bool write_other_fit(struct arena *arena, struct section *section, struct section_row *row,
                            const struct launches *launches, struct strbuf *body)
{
    const struct config *config = row->entry.config;
    strbuf_set_length(body, 0);
    if (!header_write_rules(launches, config, &section->problem, body))
        return false;
    row->rules = add_function(section, "allows", "", body);
    strbuf_set_length(body, 0);
    return header_write_other_fit(launches, config, &section->problem,
                                  arena_printf(arena, "%s_allows_%zu", section->prefix, row->rules),
                                  body);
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

static bool write_functions(struct section *section, struct section_row *row, struct strbuf *out,
                            struct error *error)
{
    const struct fallback *entry = &row->entry;
    struct arena arena = {0};
    struct launches launches;
    struct strbuf body = {0};
    row->rules = SIZE_MAX;
    bool ok = result_launches(&arena, row->result, entry->config, &launches, error) &&
              (!section->embedding ||
               embedding_add(section->embedding, section->prefix, row->result, entry->config,
                             &launches, out == &section->counted.text, &row->embedded, error));
    if (ok) {
        strbuf_printf(out, ", %s, %d", row->embedded.binaries ? row->embedded.binaries : "NULL",
                      row->embedded.least_match);
        grow_sizes(section, &launches);
        header_write_own_fit(&launches, &body);
        add_fit(section, &body, out);
        /* A recording has no launches, and so the same function serves for every problem. */
        bool may_serve = entry->reach > 0 && entry->may_resize && !row->embedded.is_for_own_problem;
        if (may_serve && row->result->problem) {
            row->lacks_c_form = !write_other_fit(&arena, section, row, &launches, &body);
            section->lacks_c_form |= row->lacks_c_form;
        }
        if (may_serve && !row->lacks_c_form)
            add_fit(section, &body, out);
        else
            strbuf_puts(out, ", NULL");
    }
    strbuf_release(&body);
    arena_release(&arena);
    return ok;
}

bool section_add_row(struct section *section, struct section_rows *rows, struct section_row *row,
                     struct error *error)
{
    const struct result *result = row->result;
    const struct device_info *device = result->device;
    const char *const texts[] = {result->heading.device, device ? device->arch : "",
                                 device ? device->vendor : "", result->heading.backend};
    struct strbuf *out = &rows->text;
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        strbuf_puts(out, k ? ", " : "        {{");
        c_string(out, texts[k]);
    }
    strbuf_puts(out, "}, ");
    c_struct_initialize(out, &section->problem, result->heading.problem);
    strbuf_puts(out, ", ");
    c_struct_initialize(out, &section->config, row->entry.config);
    strbuf_printf(out, ", %lld", row->variant);
    bool ok = write_functions(section, row, out, error);
    strbuf_printf(out, ", %u, %" PRIu64 "u, %zu},\n", row->entry.reach, row->entry.risk,
                  row->winner);
    rows->count++;
    return ok;
}

static bool find_entries(struct arena *arena, struct section *section, struct error *error)
{
    size_t count = section->winner_count;
    for (size_t k = 0; k < count; k++)
        c_struct_extend(arena, &section->problem, section->winners[k].heading.problem);
    header_extend_for_dispatches(arena, section);
    struct fit_test test = {header_fit_parameters, header_fit_signature, &section->problem};
    section->entries = arena_alloc(arena, count, sizeof *section->entries);
    bool ok = !count || fallbacks_read(section->winners, count, &test, section->entries, error);
    for (size_t k = 0; k < count; k++)
        for (size_t at = 0; at < section->entries[k].count; at++)
            c_struct_extend(arena, &section->config, section->entries[k].items[at].config);
    return ok;
}

static void assemble(const struct section *section, const char *dispatches, struct strbuf *out)
{
    enum { PART_TYPES, PART_PICK };
    const char *prefix = section->prefix;
    strbuf_printf(out,
                  "\n#ifndef KTUNE_TUNED_%s\n#define KTUNE_TUNED_%s\n\nenum { %s_MOST_LAUNCHES = "
                  "%zu, %s_ENTRIES = %zu };\n\n",
                  prefix, prefix, prefix, section->most_launches, prefix,
                  section->counted.count + section->others.count);
    c_struct_declare(out, &section->problem, prefix, "problem");
    c_struct_declare(out, &section->config, prefix, "config");
    section_expand_part(section, embedded_pick_inc, PART_TYPES, "", out);
    if (section->winner_count)
        write_distance(section, out);
    strbuf_puts(out, strbuf_text(&section->functions));
    strbuf_printf(out,
                  "/* The winners. Behind them, and not counted, lie those that serve where no "
                  "winner does. */\n"
                  "static inline const %s_winner *%s_winners(size_t *count)\n{\n"
                  "    static const %s_winner winners[] = {\n%s%s%s    };\n    *count = %zu;\n    "
                  "return winners;\n}\n",
                  prefix, prefix, prefix, strbuf_text(&section->counted.text),
                  section->others.count ? "\n" : "", strbuf_text(&section->others.text),
                  section->counted.count);
    if (section->winner_count)
        section_expand_part(section, embedded_pick_inc, PART_PICK,
                            section->variant_count ? "_winner" : "", out);
    strbuf_printf(out, "%s\n#endif\n", dispatches);
}

static bool write_section(struct arena *arena, struct section section, struct strbuf *out,
                          struct strbuf *notes, struct error *error)
{
    bool ok = find_entries(arena, &section, error), awaits_sizes = false;
    for (size_t k = 0; k < section.winner_count; k++) {
        for (size_t at = 0; ok && at < section.entries[k].count; at++) {
            struct section_row row = {&section.winners[k], section.entries[k].items[at], k,
                                      .variant = -1};
            ok = section_add_row(&section, at ? &section.others : &section.counted, &row, error);
        }
        awaits_sizes |= section.entries[k].awaits_sizes;
        fallbacks_release(&section.entries[k]);
    }
    struct strbuf dispatches = {0};
    ok = ok && (!section.variant_count || header_write_dispatches(&section, &dispatches, error));
    header_write_completion(&section, &section.functions, notes);
    assemble(&section, strbuf_text(&dispatches), out);
    if (ok && section.embedding)
        embedding_end_name(section.embedding, section.prefix, notes);
    if (awaits_sizes)
        strbuf_printf(notes, "ktune: %s: " FALLBACK_AWAITS_SIZES "\n", section.prefix);
    if (section.lacks_c_form)
        strbuf_printf(notes,
                      "ktune: %s_pick() may give nothing for an untuned problem, as not all that "
                      "depends on the problem has a form in C; see ktune-export(1)\n",
                      section.prefix);
    strbuf_release(&dispatches);
    strbuf_release(&section.functions);
    strbuf_release(&section.counted.text);
    strbuf_release(&section.others.text);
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

static bool write_header(const struct result *results, size_t count, struct embedding *embedding,
                         struct output *output, struct error *error)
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
                                  &sizes, embedding, .most_launches = 1};
        for (size_t k = done; k < done + same; k++)
            if (results[k].variant)
                ARENA_PUSH(&arena, section.variants, section.variant_count, results[k]);
            else
                ARENA_PUSH(&arena, section.winners, section.winner_count, results[k]);
        ok = write_section(&arena, section, &sections, &output->notes, error);
    }
    const char *middle = strstr(embedded_prelude_inc, "%%");
    strbuf_puts(out, "/* Tuned kernels, written by ktune export. See ktune-export(1). */\n\n");
    write_limit(out, "KTUNE_DEFINES_SIZE", sizes.defines, USUAL_DEFINES);
    write_limit(out, "KTUNE_MOST_CONSTANTS", sizes.constants, USUAL_CONSTANTS);
    strbuf_printf(out, "\n%.*s%s%s", (int)(middle - embedded_prelude_inc), embedded_prelude_inc,
                  embedded_numbers_inc, middle + 2);
    ok = ok && (!embedding || embedding_write(embedding, out, error));
    strbuf_puts(out, strbuf_text(&sections));
    strbuf_release(&sections);
    arena_release(&arena);
    return ok;
}

bool export_header(const struct result *results, size_t count, struct output *output,
                   struct error *error)
{
    return write_header(results, count, NULL, output, error);
}

bool export_embedded_header(const struct result *results, size_t count, struct output *output,
                            struct error *error)
{
    struct embedding embedding = {0};
    bool ok = write_header(results, count, &embedding, output, error);
    embedding_release(&embedding);
    return ok;
}
