/* The winners as a header for C99 and C++, with a function for each name that picks one. */
#include <string.h>

#include "export/formats.h"
#include "export/header_fit.h"

extern const char embedded_prelude_inc[], embedded_pick_inc[];

/* The winners of one name. */
struct section {
    const char *prefix;
    struct subject *const *subjects;
    size_t count;
    struct c_struct problem, config;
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
        if (section->problem.members[k].type == C_TEXT)
            strbuf_printf(out, "    apart *= a->%s && b->%s && strcmp(a->%s, b->%s) == 0;\n",
                          member, member, member, member);
        else
            strbuf_printf(out, "    apart *= ktune_apart((double)a->%s, (double)b->%s);\n", member,
                          member);
    }
    strbuf_puts(out, "    return apart;\n}\n\n");
}

static void write_fit(const struct section *section, size_t index, struct strbuf *out)
{
    const struct subject *subject = section->subjects[index];
    struct strbuf body = {0};
    strbuf_printf(
        out, "static inline int %s_fit_%zu(const %s_problem *problem, ktune_launch *launches)\n{\n",
        section->prefix, index, section->prefix);
    strbuf_printf(out, "    const %s_problem tuned = ", section->prefix);
    c_struct_initialize(out, &section->problem, json_object_get(subject->about, "problem"));
    strbuf_printf(out, ";\n    const int is_other = %s_apart(problem, &tuned) != 1;\n",
                  section->prefix);
    if (!header_write_fit(&subject->winner, &section->problem, &body))
        strbuf_puts(out, "    if (is_other) /* what this winner needs of it is not known here */\n "
                         "       return -1;\n");
    strbuf_printf(out, "%s}\n\n", strbuf_text(&body));
    strbuf_release(&body);
}

static void write_table(const struct section *section, struct strbuf *out)
{
    strbuf_printf(out,
                  "static inline const %s_winner *%s_winners(size_t *count)\n{\n"
                  "    static const %s_winner winners[] = {\n",
                  section->prefix, section->prefix, section->prefix);
    for (size_t k = 0; k < section->count; k++) {
        const struct subject *subject = section->subjects[k];
        const struct device_info *device = &subject->winner.plan.device;
        const char *const texts[] = {subject_text(subject, "device"), device->arch, device->vendor,
                                     subject_text(subject, "backend")};
        for (size_t at = 0; at < COUNT_OF(texts); at++) {
            strbuf_puts(out, at ? ", " : "        {{");
            c_string(out, texts[at]);
        }
        strbuf_puts(out, "}, ");
        c_struct_initialize(out, &section->problem, json_object_get(subject->about, "problem"));
        strbuf_puts(out, ", ");
        c_struct_initialize(out, &section->config, subject->winner.row.config);
        strbuf_printf(out, ", %s_fit_%zu},\n", section->prefix, k);
    }
    strbuf_printf(out, "    };\n    *count = %zu;\n    return winners;\n}\n", section->count);
}

static void write_section(struct arena *arena, struct section section, struct strbuf *out)
{
    json_t *problems = json_array(), *configs = json_array();
    size_t most_launches = 1;
    for (size_t k = 0; k < section.count; k++) {
        const struct subject *subject = section.subjects[k];
        json_array_append(problems, json_object_get(subject->about, "problem"));
        json_array_append(configs, subject->winner.row.config);
        if (subject->winner.launch_count > most_launches)
            most_launches = subject->winner.launch_count;
    }
    section.problem = c_struct_for(arena, problems);
    section.config = c_struct_for(arena, configs);
    json_decref(problems);
    json_decref(configs);

    const char *prefix = section.prefix, *middle = strstr(embedded_pick_inc, "%%");
    strbuf_printf(
        out,
        "\n#ifndef KTUNE_TUNED_%s\n#define KTUNE_TUNED_%s\n\nenum { %s_MOST_LAUNCHES = %zu };\n\n",
        prefix, prefix, prefix, most_launches);
    c_struct_declare(out, &section.problem, prefix, "problem");
    c_struct_declare(out, &section.config, prefix, "config");
    expand(out, embedded_pick_inc, middle, prefix);
    write_distance(&section, out);
    for (size_t k = 0; k < section.count; k++)
        write_fit(&section, k, out);
    write_table(&section, out);
    expand(out, middle + 2, middle + strlen(middle), prefix);
    strbuf_puts(out, "\n#endif\n");
}

bool write_header(struct subjects *subjects, struct strbuf *out, struct error *error)
{
    (void)error;
    struct arena arena = {0};
    json_t *prefixes = json_object();
    strbuf_printf(out, "/* Tuned kernels, written by ktune export. See ktune-export(1). */\n\n%s",
                  embedded_prelude_inc);
    for (size_t first = 0, end = 0; first < subjects->count; first = end) {
        const char *name = subject_text(subjects->items[first], "name");
        while (end < subjects->count &&
               strcmp(name, subject_text(subjects->items[end], "name")) == 0)
            end++;
        write_section(&arena,
                      (struct section){c_identifier(&arena, name, prefixes),
                                       subjects->items + first, .count = end - first},
                      out);
    }
    json_decref(prefixes);
    arena_release(&arena);
    return true;
}
