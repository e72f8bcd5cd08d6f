/* The dispatches of one name in a header: their variants, estimates and measured sizes. */
#include <inttypes.h>
#include <string.h>

#include "choose/dispatched.h"
#include "output/export/section.h"

extern const char embedded_dispatch_inc[];

static const uint64_t HASH_FACTOR = 0x9e3779b97f4a7c15;

enum { PART_TYPES, PART_PICK, PART_PICK_OF_BOTH, PART_VARIANT };

struct writing {
    struct arena arena;
    struct section *section;
    struct strbuf functions, tables, rules, list; /* the last is the macro NAME_VARIANTS */
    size_t rule_count, most_estimates;

    struct dispatch_standing *dispatch; /* the one that is being written */
    size_t first_number;                /* that of its first variant */
    struct section_row *rows;           /* for each of its `tried` */
};

/* A size, and the row that serves it. */
struct table_size {
    const struct config *values;
    long long row;
};

void header_extend_for_dispatches(struct arena *arena, struct section *section)
{
    for (const struct result *result = section->variants;
         result < section->variants + section->variant_count; result++) {
        const struct dispatch *dispatch = &result->dispatch->dispatch;
        bool is_first = result == section->variants || result[-1].dispatch != result->dispatch;
        for (size_t k = 0; is_first && k < dispatch->size_count; k++)
            c_struct_extend(arena, &section->problem, dispatch->sizes[k].values);
        c_struct_extend(arena, &section->config, result->winner->config);
    }
}

static void write_comparison(const struct section *section, const char *name, const char *body,
                             struct strbuf *out)
{
    strbuf_printf(out,
                  "static inline int %s_%s(const %s_problem *a, const %s_problem *b)\n"
                  "{\n    (void)a, (void)b;\n    return %s;\n}\n\n",
                  section->prefix, name, section->prefix, section->prefix, body);
}

/* Whether some dispatch takes the member for a boolean. */
static bool is_boolean(const struct section *section, const struct c_member *member)
{
    for (size_t k = 0; k < section->variant_count; k++)
        if (config_get(section->variants[k].dispatch->kinds, member->name).kind == VALUE_BOOL)
            return true;
    return false;
}

/* Numbers are compared without branches, as no processor could predict those. */
static void write_comparisons(struct arena *arena, const struct section *section,
                              struct strbuf *out)
{
    const char *categories = "1", *numbers = "1";
    for (size_t k = section->problem.count; k--;) {
        const char *member = section->problem.members[k].identifier;
        if (section->problem.members[k].type == C_TEXT) {
            categories = arena_printf(arena, "a->%s && strcmp(a->%s, b->%s) == 0 && %s", member,
                                      member, member, categories);
            continue;
        }
        if (is_boolean(section, &section->problem.members[k]))
            categories = arena_printf(arena, "a->%s == b->%s && %s", member, member, categories);
        numbers = arena_printf(arena, "(a->%s == b->%s) & %s", member, member, numbers);
    }
    write_comparison(section, "same_categories", categories, out);
    write_comparison(section, "same_numbers", numbers, out);
}

static void write_hash(const struct section *section, struct strbuf *out)
{
    strbuf_printf(out,
                  "static inline unsigned long long %s_hash(const %s_problem *problem)\n"
                  "{\n    unsigned long long hash = 0;\n    (void)problem;\n",
                  section->prefix, section->prefix);
    for (size_t k = 0; k < section->problem.count; k++) {
        const struct c_member *member = &section->problem.members[k];
        if (member->type != C_TEXT)
            strbuf_printf(out, "    hash = (hash + %s(problem->%s)) * %#" PRIx64 "u;\n",
                          member->type == C_REAL ? "ktune_bits" : "(unsigned long long)",
                          member->identifier, HASH_FACTOR);
    }
    strbuf_puts(out, "    return hash;\n}\n\n");
}

/* As NAME_hash(). */
static uint64_t hash_of_size(const struct c_struct *type, const struct config *values)
{
    uint64_t hash = 0;
    for (size_t k = 0; k < type->count; k++) {
        struct value value = config_get_at(values, k, type->members[k].name);
        double real;
        uint64_t bits = (uint64_t)value.integer;
        if (type->members[k].type == C_REAL && value_as_real(value, &real)) {
            memcpy(&bits, &real, sizeof bits);
            bits = real == 0 ? 0 : bits ^ bits >> 32;
        }
        if (type->members[k].type != C_TEXT)
            hash = (hash + bits) * HASH_FACTOR;
    }
    return hash;
}

static bool add_row(struct writing *writing, const struct result *result, bool may_resize,
                    struct section_row *row, struct error *error)
{
    const struct tried_variant *tried = result->variant;
    struct section *section = writing->section;
    *row = (struct section_row){result,
                                {tried->row.config, tried->reach, tried->risk, may_resize},
                                section->counted.count,
                                .variant = (long long)(writing->first_number + tried->variant)};
    return section_add_row(section, &section->counted, row, error);
}

/*
 * A variant needs a row for each measured size that it serves if its launches have no form in C, or
 * if each size has binaries of its own.
 */
static bool find_row(struct writing *writing, size_t size, long long *index, struct error *error)
{
    struct dispatch_standing *dispatch = writing->dispatch;
    const struct tried_variant *named = dispatch_named(dispatch, size);
    struct section_row row =
        named ? writing->rows[named - dispatch->tried] : (struct section_row){0};
    *index = named ? (long long)row.winner : -1;
    if (!named || named->size == size || !(row.lacks_c_form || row.embedded.is_for_own_problem))
        return true;
    struct standing *standing = dispatch_judge_size(dispatch, size, error);
    if (!standing)
        return false;
    struct result result = *row.result;
    result.heading.problem = dispatch->dispatch.sizes[size].values;
    result.problem = standing->allowed.problem;
    result.revision = standing->source ? standing->source->stored->id : 0;
    if (row.embedded.is_for_own_problem)
        result.standing = standing;
    struct dispatch_question question = {result.heading.problem, .asked = standing->allowed};
    if (!result.problem || dispatch_choose(dispatch, &question) != named)
        return true;
    *index = (long long)writing->section->counted.count;
    return add_row(writing, &result, false, &row, error);
}

/* Starts a new line of an array for its first item, and after a long one. */
static void start_item(struct strbuf *out, size_t index, size_t *line)
{
    enum { LINE_WIDTH = 100 };
    if (index && out->length - *line <= LINE_WIDTH)
        return;
    *line = out->length;
    strbuf_puts(out, "\n        ");
}

/* Writes the two tables, and their members of the rule. */
static void write_sizes(struct writing *writing, const struct table_size *sizes, size_t count)
{
    struct section *section = writing->section;
    struct strbuf *out = &writing->tables;
    size_t number = writing->rule_count, last = 0, line = 0;
    while (last < 2 * count)
        last = 2 * last + 1;
    size_t *places = arena_alloc(&writing->arena, last + 1, sizeof *places);
    if (count)
        strbuf_printf(out, "    static const %s_measured_size sizes_%zu[] = {", section->prefix,
                      number);
    for (size_t k = 0; k < count; k++) {
        size_t at = hash_of_size(&section->problem, sizes[k].values) >> 32;
        while (places[at &= last])
            at++;
        places[at] = k + 1;
        start_item(out, k, &line);
        strbuf_putc(out, '{');
        c_struct_initialize(out, &section->problem, sizes[k].values);
        strbuf_printf(out, ", %lld},", sizes[k].row);
    }
    strbuf_printf(out, "%s    static const unsigned places_%zu[] = {", count ? "\n    };\n" : "",
                  number);
    for (size_t k = 0; k <= last; k++) {
        start_item(out, k, &line);
        strbuf_printf(out, "%zu,", places[k]);
    }
    strbuf_puts(out, "\n    };\n");
    strbuf_printf(&writing->rules, "%s, places_%zu, %zu},\n",
                  count ? arena_printf(&writing->arena, "sizes_%zu", number) : "NULL", number,
                  last);
}

/* For the results that have the categories of the first. */
static bool write_rule(struct writing *writing, const struct result *results, size_t count,
                       struct error *error)
{
    struct section *section = writing->section;
    const struct dispatch *dispatch = &writing->dispatch->dispatch;
    struct hash category = results->variant->category;
    size_t first_row = section->counted.count, estimates = 0, number = writing->rule_count;
    const struct cost_estimate **costs = arena_alloc(&writing->arena, count, sizeof *costs);
    strbuf_printf(
        &writing->functions,
        "KTUNE_FLAT static inline void %s_exclude_%zu(const %s_problem *problem, double *costs)\n"
        "{\n    (void)problem, (void)costs;\n",
        section->prefix, number, section->prefix);
    for (const struct result *result = results; result < results + count; result++) {
        const struct tried_variant *tried = result->variant;
        if (!hash_equal(tried->category, category))
            continue;
        struct section_row *row = &writing->rows[tried - writing->dispatch->tried];
        if (!add_row(writing, result, tried->cost, row, error))
            return false;
        /* A variant's own function would refuse the problem too, but that takes longer. */
        if (row->rules != SIZE_MAX)
            strbuf_printf(
                &writing->functions,
                "    if (!%s_allows_%zu(problem))\n        costs[%zu] = KTUNE_REAL_MAX;\n",
                section->prefix, row->rules, estimates);
        if (tried->cost)
            costs[estimates++] = tried->cost;
    }
    strbuf_puts(&writing->functions, "}\n\n");
    struct config *values =
        config_update(dispatch->sizes->values, dispatch->sizes[results->variant->size].values);
    header_write_estimates(section, number, costs, estimates, values, &writing->functions);
    config_release(values);

    struct table_size *sizes = NULL;
    size_t size_count = 0;
    for (size_t k = 0; k < dispatch->size_count; k++) {
        struct table_size size = {.values = dispatch->sizes[k].values};
        if (dispatch->sizes[k].variant == DISPATCH_NO_VARIANT ||
            !hash_equal(dispatch_category_key(size.values, writing->dispatch->kinds), category))
            continue;
        if (!find_row(writing, k, &size.row, error))
            return false;
        ARENA_PUSH(&writing->arena, sizes, size_count, size);
    }
    strbuf_printf(&writing->rules, "        {%zu, %zu, %s_estimate_%zu, %s_exclude_%zu, ",
                  first_row, estimates, section->prefix, number, section->prefix, number);
    write_sizes(writing, sizes, size_count);
    if (estimates > writing->most_estimates)
        writing->most_estimates = estimates;
    writing->rule_count++;
    return true;
}

static void list_variant(struct writing *writing, const struct result *results, size_t count,
                         size_t variant)
{
    const struct result *result = results;
    while (result < results + count && result->variant->variant != variant)
        result++;
    if (result == results + count)
        return;
    strbuf_printf(&writing->list, " \\\n    X(%zu", writing->first_number + variant);
    c_struct_list(&writing->list, &writing->section->config, result->winner->config, ", ");
    strbuf_putc(&writing->list, ')');
}

/* The results are those of one dispatch. */
static bool write_dispatch(struct writing *writing, const struct result *results, size_t count,
                           struct error *error)
{
    struct dispatch_standing *dispatch = writing->dispatch = results->dispatch;
    writing->rows = arena_alloc(&writing->arena, dispatch->tried_count, sizeof *writing->rows);
    struct table categories = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < count; k++)
        if (table_add(&categories, results[k].variant->category, 0))
            ok = write_rule(writing, results + k, count - k, error);
    table_release(&categories);
    for (size_t k = 0; k < dispatch->dispatch.variant_count; k++)
        list_variant(writing, results, count, k);
    writing->first_number += dispatch->dispatch.variant_count;
    return ok;
}

static void assemble(struct writing *writing, struct strbuf *out)
{
    const struct section *section = writing->section;
    const char *prefix = section->prefix;
    strbuf_printf(out, "\nenum { %s_VARIANT_COUNT = %zu, %s_MOST_ESTIMATES = %zu };\n\n", prefix,
                  writing->first_number, prefix, writing->most_estimates);
    strbuf_puts(out, "/* X(variant");
    for (size_t k = 0; k < section->config.count; k++)
        strbuf_printf(out, ", %s", section->config.members[k].identifier);
    strbuf_printf(out, ") for each variant. */\n#define %s_VARIANTS(X)%s\n", prefix,
                  strbuf_text(&writing->list));
    section_expand_part(section, embedded_dispatch_inc, PART_TYPES, "", out);
    write_comparisons(&writing->arena, section, out);
    write_hash(section, out);
    strbuf_printf(out,
                  "%sstatic inline const %s_dispatch_rule *%s_dispatch_rules(size_t *count)\n{\n%s"
                  "    static const %s_dispatch_rule rules[] = {\n%s    };\n    *count = %zu;\n"
                  "    return rules;\n}\n",
                  strbuf_text(&writing->functions), prefix, prefix, strbuf_text(&writing->tables),
                  prefix, strbuf_text(&writing->rules), writing->rule_count);
    section_expand_part(section, embedded_dispatch_inc, PART_PICK,
                        section->winner_count ? "_variant" : "", out);
    if (section->winner_count)
        section_expand_part(section, embedded_dispatch_inc, PART_PICK_OF_BOTH, "", out);
    section_expand_part(section, embedded_dispatch_inc, PART_VARIANT, "", out);
}

bool header_write_dispatches(struct section *section, struct strbuf *out, struct error *error)
{
    struct writing writing = {.section = section, .most_estimates = 1};
    const struct result *results = section->variants;
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < section->variant_count; first = end) {
        while (end < section->variant_count && results[end].dispatch == results[first].dispatch)
            end++;
        ok = write_dispatch(&writing, results + first, end - first, error);
    }
    assemble(&writing, out);
    strbuf_release(&writing.functions);
    strbuf_release(&writing.tables);
    strbuf_release(&writing.rules);
    strbuf_release(&writing.list);
    arena_release(&writing.arena);
    return ok;
}
