/*
 * A dispatch's estimates as C. They are written twice: in plain arithmetic for the usual sizes, at
 * which nothing can overflow, and with a spec's checked arithmetic for all others.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/export/c_sharing.h"
#include "output/export/fitting.h"
#include "output/export/section.h"

enum { MOST_BITS = 48, FEWEST_BITS = 8 };

struct estimates {
    struct arena arena;
    struct cost_estimate *costs; /* with only the problem's numbers left to vary */
    size_t count, most_parts;
    const char **checked, **plain; /* for each slot, its text in the two forms; or NULL */
    size_t slot_count;             /* of the problem's values; those of definitions follow them */
};

static void write_checked(const struct estimates *estimates, struct strbuf *function)
{
    struct strbuf text = {0}, *out = &text;
    strbuf_puts(out, "    (void)problem, (void)costs, (void)bad;\n");
    if (estimates->most_parts > 1)
        strbuf_printf(out, "    ktune_number defined[%zu];\n    (void)defined;\n",
                      estimates->most_parts - 1);
    for (size_t k = 0; k < estimates->count; k++)
        for (size_t part = 0; part < estimates->costs[k].part_count; part++) {
            struct strbuf code = {0};
            bool has_form = expr_write_c_number(&(struct c_writer){&code, estimates->checked},
                                                estimates->costs[k].parts[part]);
            const char *number = has_form ? strbuf_text(&code) : "(bad = 1, ktune_int(0))";
            if (part + 1 < estimates->costs[k].part_count)
                strbuf_printf(out, "    defined[%zu] = %s;\n", part, number);
            else
                strbuf_printf(out, "    costs[%zu] = ktune_cost(&bad, %s);\n", k, number);
            strbuf_release(&code);
        }
    c_write_sharing(function, text.data);
    strbuf_release(&text);
}

/*
 * The variants take turns, step by step, so that a processor works on the divisions of all at once.
 * A local's name is `ktune_` and its index.
 */
static void write_locals(struct arena *arena, const struct plain_c *plain, struct strbuf *out)
{
    size_t *steps = arena_alloc(arena, plain->local_count, sizeof *steps), last = 0;
    for (size_t k = 0; k < plain->local_count; k++) {
        for (const char *at = plain->locals[k].text; (at = strstr(at, "ktune_"));) {
            at += strlen("ktune_");
            size_t used = isdigit((unsigned char)*at) ? strtoul(at, NULL, 10) : k;
            if (used < k && steps[used] >= steps[k])
                steps[k] = steps[used] + 1;
        }
        last = steps[k] > last ? steps[k] : last;
    }
    for (size_t step = 0; step <= last; step++)
        for (size_t k = 0; k < plain->local_count; k++)
            if (steps[k] == step)
                strbuf_printf(out, "        const %s %s = %s;\n", plain->locals[k].type,
                              plain->locals[k].name, plain->locals[k].text);
}

/* The statements, for sizes up to `most`; NULL if some estimate has no such form. */
static const char *plain_statements(struct arena *arena, const struct estimates *estimates,
                                    int64_t most)
{
    struct plain_c plain = {.arena = arena,
                            .slots = estimates->plain,
                            .slot_count = estimates->slot_count,
                            .most = most};
    const char **costs = arena_alloc(arena, estimates->count, sizeof *costs);
    for (size_t k = 0; k < estimates->count; k++) {
        costs[k] = expr_plain_c(&plain, estimates->costs[k].parts, estimates->costs[k].part_count);
        if (!costs[k])
            return NULL;
    }
    struct strbuf text = {0};
    write_locals(arena, &plain, &text);
    for (size_t k = 0; k < estimates->count; k++)
        strbuf_printf(&text, "        costs[%zu] = %s;\n", k, costs[k]);
    return arena_take_text(arena, &text);
}

/* For the widest range of sizes that it can. The test leaves out what the estimates do not use. */
static void write_plain(struct estimates *estimates, struct strbuf *out)
{
    const char *statements = NULL;
    struct arena scratch = {0};
    int bits = MOST_BITS + 1;
    while (!statements && --bits >= FEWEST_BITS) {
        arena_release(&scratch);
        statements = plain_statements(&scratch, estimates, INT64_C(1) << bits);
    }
    if (statements && *statements) {
        strbuf_puts(out, "    if (1");
        for (size_t k = 0; k < estimates->slot_count; k++)
            if (estimates->plain[k] && strstr(statements, estimates->plain[k]))
                strbuf_printf(out, " && %s >= 1 && %s <= %" PRId64, estimates->plain[k],
                              estimates->plain[k], INT64_C(1) << bits);
        strbuf_printf(out, ") {\n%s        return;\n    }\n", statements);
    }
    arena_release(&scratch);
}

void header_write_estimates(const struct section *section, size_t number,
                            const struct cost_estimate *const *costs, size_t count,
                            const struct config *values, struct strbuf *out)
{
    struct estimates estimates = {.count = count, .slot_count = values->count};
    struct arena *arena = &estimates.arena;
    for (size_t k = 0; k < count; k++)
        if (costs[k]->part_count > estimates.most_parts)
            estimates.most_parts = costs[k]->part_count;
    size_t slot_count = values->count + estimates.most_parts;
    struct value *slots = arena_alloc(arena, slot_count, sizeof *slots);
    bool *varying = arena_alloc(arena, slot_count, sizeof *varying);
    estimates.checked = arena_alloc(arena, slot_count, sizeof(char *));
    for (size_t k = values->count; k < slot_count; k++) {
        estimates.checked[k] = arena_printf(arena, "defined[%zu]", k - values->count);
        varying[k] = true;
    }
    estimates.plain = arena_alloc(arena, values->count, sizeof(char *));
    for (size_t k = 0; k < values->count; k++) {
        const struct c_member *member = c_struct_find(&section->problem, values->items[k].name);
        slots[k] = values->items[k].value;
        estimates.checked[k] = fitting_member(arena, &section->problem, member->name, slots[k]);
        varying[k] = estimates.checked[k];
        if (member->type == C_INTEGER)
            estimates.plain[k] = arena_printf(arena, "problem->%s", member->identifier);
    }
    estimates.costs = arena_alloc(arena, count, sizeof *estimates.costs);
    for (size_t k = 0; k < count; k++)
        for (size_t part = 0; part < costs[k]->part_count; part++)
            ARENA_PUSH(arena, estimates.costs[k].parts, estimates.costs[k].part_count,
                       expr_specialize(arena, costs[k]->parts[part], slots, varying));

    strbuf_printf(
        out, "static inline void %s_estimate_%zu(const %s_problem *problem, double *costs)\n{\n",
        section->prefix, number, section->prefix);
    write_plain(&estimates, out);
    write_checked(&estimates, out);
    strbuf_puts(out, "}\n\n");
    arena_release(arena);
}
