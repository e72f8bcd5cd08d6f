/* The winners as a header for C99 and C++, with a function for each name that picks one. */
#include "output/export/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/export/header_entries.h"
#include "output/export/header_fit.h"

extern const char embedded_prelude_inc[], embedded_numbers_inc[], embedded_pick_inc[];

/* The sizes of a launch's arrays. Headers that one program includes share them. */
struct room {
    size_t defines, constants;
};

/* The winners of one name. */
struct section {
    const char *prefix;
    const struct subject *subjects;
    size_t count;
    struct room *room;
    struct c_struct problem, config;
    struct header_entries *entries; /* for each subject */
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

static void make_room(struct section *section, const struct launches *launches)
{
    enum { LONGEST_NUMBER = 24 };
    section->most_launches = larger(section->most_launches, launches->count);
    for (const struct described_launch *launch = launches->items;
         launch < launches->items + launches->count; launch++) {
        size_t defines =
            strlen(launch->program->defines) + LONGEST_NUMBER * launch->kernel->define_count + 1;
        section->room->defines = larger(section->room->defines, defines);
        section->room->constants = larger(section->room->constants, launch->constant_count);
    }
}

static bool write_functions(struct section *section, const struct subject *subject,
                            const struct header_entry *entry, struct strbuf *row,
                            struct error *error)
{
    struct arena arena = {0};
    struct launches launches;
    struct strbuf body = {0};
    bool ok = subject_launches(&arena, subject, entry->config, &launches, error);
    if (ok) {
        make_room(section, &launches);
        header_write_own_fit(&launches, &body);
        add_function(section, &body, row);
        strbuf_set_length(&body, 0);
        bool may_serve = entry->reach > REACH_OWN_PROBLEM;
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

static bool write_row(struct section *section, size_t index, const struct header_entry *entry,
                      struct strbuf *row, struct error *error)
{
    const struct subject *subject = &section->subjects[index];
    const struct stored_target *target = subject->standing->target;
    const char *const texts[] = {target->device, target->info ? target->info->arch : "",
                                 target->info ? target->info->vendor : "", target->backend};
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        strbuf_puts(row, k ? ", " : "        {{");
        c_string(row, texts[k]);
    }
    strbuf_puts(row, "}, ");
    c_struct_initialize(row, &section->problem, target->problem);
    strbuf_puts(row, ", ");
    json_t *values = config_to_json(entry->config);
    c_struct_initialize(row, &section->config, values);
    json_decref(values);
    bool ok = write_functions(section, subject, entry, row, error);
    strbuf_printf(row, ", %d, %" PRIu64 "u, %zu},\n", (int)entry->reach,
                  entry->reach == REACH_ANYWHERE ? entry->risk : 0, index);
    return ok;
}

static bool find_entries(struct arena *arena, struct section *section, const struct standings *all,
                         struct error *error)
{
    const char *name = section->subjects->standing->target->name;
    struct failures failures = {0};
    bool ok = true;
    /* They are sorted by name, so the others of this name lie around the first subject's. */
    const struct standing *standing = section->subjects->standing;
    while (standing > all->items && strcmp(standing[-1].target->name, name) == 0)
        standing--;
    for (; ok && standing < all->items + all->count && strcmp(standing->target->name, name) == 0;
         standing++)
        ok = failures_add(&failures, standing, error);

    json_t *problems = json_array(), *configs = json_array();
    for (size_t k = 0; k < section->count; k++)
        json_array_append(problems, (json_t *)section->subjects[k].standing->target->problem);
    section->problem = c_struct_for(arena, problems);
    for (size_t k = 0; ok && k < section->count; k++) {
        struct header_entries *entries = &section->entries[k];
        ok = header_entries_find(entries, section->subjects[k].standing, &failures,
                                 &section->problem, error);
        for (size_t at = 0; at < entries->count; at++)
            json_array_append_new(configs, config_to_json(entries->items[at].config));
    }
    section->entry_count = json_array_size(configs);
    section->config = c_struct_for(arena, configs);
    json_decref(problems);
    json_decref(configs);
    failures_release(&failures);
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

static bool write_section(struct arena *arena, struct section section,
                          const struct subjects *subjects, struct strbuf *out, struct error *error)
{
    section.entries = arena_alloc(arena, section.count, sizeof *section.entries);
    bool ok = find_entries(arena, &section, subjects->all, error);
    for (size_t k = 0; k < section.count; k++) {
        for (size_t at = 0; ok && at < section.entries[k].count; at++)
            ok = write_row(&section, k, &section.entries[k].items[at],
                           at ? &section.others : &section.winners, error);
        header_entries_release(&section.entries[k]);
    }
    assemble(&section, out);
    if (section.lacks_c_form)
        strbuf_printf(subjects->notes,
                      "%sktune: %s_pick() may give nothing for an untuned problem, as not all that "
                      "depends on the problem has a form in C; see ktune-export(1)",
                      subjects->notes->length ? "\n" : "", section.prefix);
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

bool write_header(const struct subjects *subjects, struct strbuf *out, struct error *error)
{
    enum { USUAL_DEFINES = 2048, USUAL_CONSTANTS = 16 };
    struct arena arena = {0};
    struct strbuf sections = {0};
    struct room room = {0};
    json_t *prefixes = json_object();
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < subjects->count; first = end) {
        const char *name = subject_text(&subjects->items[first], "name");
        while (end < subjects->count &&
               strcmp(name, subject_text(&subjects->items[end], "name")) == 0)
            end++;
        struct section section = {c_identifier(&arena, name, prefixes), subjects->items + first,
                                  end - first, &room, .most_launches = 1};
        ok = write_section(&arena, section, subjects, &sections, error);
    }
    const char *middle = strstr(embedded_prelude_inc, "%%");
    strbuf_puts(out, "/* Tuned kernels, written by ktune export. See ktune-export(1). */\n\n");
    write_limit(out, "KTUNE_DEFINES_SIZE", room.defines, USUAL_DEFINES);
    write_limit(out, "KTUNE_MOST_CONSTANTS", room.constants, USUAL_CONSTANTS);
    strbuf_printf(out, "\n%.*s%s%s%s", (int)(middle - embedded_prelude_inc), embedded_prelude_inc,
                  embedded_numbers_inc, middle + 2, strbuf_text(&sections));
    strbuf_release(&sections);
    json_decref(prefixes);
    arena_release(&arena);
    return ok;
}
