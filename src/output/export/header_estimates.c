/*
 * A dispatch's estimates as C. They are written twice: in plain arithmetic for the usual sizes, at
 * which nothing can overflow, and with a spec's checked arithmetic for all others.
 */
#include <inttypes.h>
#include <string.h>

#include "output/export/fitting.h"
#include "output/export/section.h"

enum { MOST_BITS = 48, FEWEST_BITS = 8 };

struct estimates {
    struct arena arena;
    const struct expr **costs; /* with only the problem's numbers left to vary */
    size_t count;
    const char **checked, **plain; /* for each slot, its text in the two forms; or NULL */
    size_t slot_count;
};

static void write_checked(const struct estimates *estimates, struct strbuf *out)
{
    strbuf_puts(out, "    int bad = 0;\n    (void)problem, (void)costs, (void)bad;\n");
    for (size_t k = 0; k < estimates->count; k++) {
        struct strbuf code = {0};
        bool has_form =
            expr_write_c_number(&(struct c_writer){&code, estimates->checked}, estimates->costs[k]);
        strbuf_printf(out, "    costs[%zu] = ktune_cost(&bad, %s);\n", k,
                      has_form ? strbuf_text(&code) : "ktune_fail(&bad)");
        strbuf_release(&code);
    }
}

/* The statements, for sizes up to `most`; NULL if some estimate has no such form. */
static const char *plain_statements(struct arena *arena, const struct estimates *estimates,
                                    int64_t most)
{
    const char *text = "";
    for (size_t k = 0; text && k < estimates->count; k++) {
        const char *cost = expr_plain_c(arena, estimates->costs[k], estimates->plain, most);
        text = cost ? arena_printf(arena, "%s        costs[%zu] = %s;\n", text, k, cost) : NULL;
    }
    return text;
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
                            const struct expr *const *costs, size_t count,
                            const struct config *values, struct strbuf *out)
{
    struct estimates estimates = {.count = count, .slot_count = values->count};
    struct arena *arena = &estimates.arena;
    struct value *slots = arena_alloc(arena, values->count, sizeof *slots);
    bool *varying = arena_alloc(arena, values->count, sizeof *varying);
    estimates.checked = arena_alloc(arena, values->count, sizeof(char *));
    estimates.plain = arena_alloc(arena, values->count, sizeof(char *));
    for (size_t k = 0; k < values->count; k++) {
        const struct c_member *member = c_struct_find(&section->problem, values->items[k].name);
        slots[k] = values->items[k].value;
        estimates.checked[k] = fitting_member(arena, &section->problem, member->name, slots[k]);
        varying[k] = estimates.checked[k];
        if (member->type == C_INTEGER)
            estimates.plain[k] = arena_printf(arena, "problem->%s", member->identifier);
    }
    estimates.costs = arena_alloc(arena, count, sizeof(struct expr *));
    for (size_t k = 0; k < count; k++)
        estimates.costs[k] = expr_specialize(arena, costs[k], slots, varying);

    strbuf_printf(
        out, "static inline void %s_estimate_%zu(const %s_problem *problem, double *costs)\n{\n",
        section->prefix, number, section->prefix);
    write_plain(&estimates, out);
    write_checked(&estimates, out);
    strbuf_puts(out, "}\n\n");
    arena_release(arena);
}
