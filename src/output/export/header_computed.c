/* The function NAME_complete(), for the values of a problem that the spec computes from others. */
#include <string.h>

#include "output/export/fitting.h"
#include "output/export/section.h"
#include "output/text/format.h"

/* One member of the problem's struct, and the ways to compute it at the problems seen so far. */
struct computing {
    struct arena arena;
    const struct c_struct *type;
    const struct c_member *member;
    struct way {
        const char *condition; /* on the text values that the formula uses */
        const char *number;    /* NULL if C cannot tell */
    } * ways;
    size_t way_count;
    bool zero_is_given; /* a tuned problem has 0 there, which the header would not compute */
};

/* NULL unless all of the spec's problems have the same formula for it, which uses other values. */
static const struct formula *find_formula(const struct problem *problem, const char *name)
{
    const struct spec *spec = problem->spec;
    const struct formula *found = NULL;
    for (const struct spec_problem *map = spec->problems;
         map < spec->problems + spec->problem_count; map++)
        for (size_t k = 0; k < map->count; k++) {
            const struct formula *formula = &map->values[k].formula;
            if (strcmp(map->values[k].name, name) != 0)
                continue;
            if (map->is_range[k] || (found && strcmp(found->text, formula->text) != 0))
                return NULL;
            found = formula;
        }
    return found && problem_is_used_by(problem, found) ? found : NULL;
}

static struct way write_way(struct computing *computing, const struct problem *problem,
                            const struct expr *expr)
{
    struct arena *arena = &computing->arena;
    const struct spec *spec = problem->spec;
    bool *used = arena_alloc(arena, spec->scope.count, sizeof *used),
         *varying = arena_alloc(arena, spec->scope.count, sizeof *varying);
    const char **texts = arena_alloc(arena, spec->scope.count, sizeof *texts);
    struct strbuf condition = {0}, number = {0};
    expr_mark_names_transitively(expr, used);
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        const struct c_member *member =
            c_struct_find(computing->type, spec->scope.names[slot].name);
        texts[slot] = fitting_member(arena, computing->type, member->name, problem->slots[slot]);
        varying[slot] = texts[slot];
        if (used[slot] && !varying[slot]) {
            strbuf_printf(&condition, " && problem->%s && strcmp(problem->%s, ", member->identifier,
                          member->identifier);
            c_string(&condition, shown_value(arena, problem->slots[slot]));
            strbuf_puts(&condition, ") == 0");
        }
    }
    bool has_form = expr_write_c_number(&(struct c_writer){&number, texts},
                                        expr_specialize(arena, expr, problem->slots, varying));
    const char *text = arena_take_text(arena, &number);
    return (struct way){arena_take_text(arena, &condition), has_form ? text : NULL};
}

static void add_problem(struct computing *computing, const struct problem *problem)
{
    const char *name = computing->member->name;
    const struct formula *formula = problem ? find_formula(problem, name) : NULL;
    struct value value;
    if (!formula ||
        !formula_eval(formula, problem->slots, &computing->arena, &value, &(struct error){0}) ||
        (value.kind == VALUE_LIST && value.list->count != 1))
        return;
    size_t count;
    struct way way =
        write_way(computing, problem, expr_items(&computing->arena, formula->expr, &count)[0]);
    value = value.kind == VALUE_LIST ? value.list->items[0] : value;
    computing->zero_is_given |= !value_truth(problem->slots[spec_find(problem->spec, name)]) &&
                                (!way.number || value_truth(value));
    for (struct way *known = computing->ways;
         known && known < computing->ways + computing->way_count; known++)
        if (strcmp(known->condition, way.condition) == 0) {
            /* With device.NAME, two devices may disagree. */
            if (known->number && !(way.number && strcmp(known->number, way.number) == 0))
                known->number = NULL;
            return;
        }
    ARENA_PUSH(&computing->arena, computing->ways, computing->way_count, way);
}

static void write_member(const struct section *section, const struct c_member *member,
                         struct strbuf *out, struct strbuf *notes)
{
    struct computing computing = {.type = &section->problem, .member = member};
    for (size_t k = 0; k < section->winner_count; k++)
        add_problem(&computing, section->winners[k].problem);
    for (size_t k = 0; k < section->variant_count; k++)
        add_problem(&computing, section->variants[k].problem);
    bool lacks_form = false;
    for (size_t k = 0; !computing.zero_is_given && k < computing.way_count; k++) {
        struct way way = computing.ways[k];
        strbuf_printf(out, "    if (problem->%s == 0%s)\n", member->identifier, way.condition);
        if (way.number)
            strbuf_printf(out,
                          member->type == C_REAL
                              ? "        problem->%s = %s.real;\n"
                              : "        problem->%s = ktune_need_int(&bad, %s);\n",
                          member->identifier, way.number);
        else
            strbuf_puts(out, "        return 0;\n");
        lacks_form |= !way.number;
    }
    if (lacks_form)
        strbuf_printf(notes,
                      "ktune: %s_pick() gives nothing unless it is given %s, whose formula has no "
                      "form in C; see ktune-export(1)\n",
                      section->prefix, member->identifier);
    arena_release(&computing.arena);
}

void header_write_completion(const struct section *section, struct strbuf *out,
                             struct strbuf *notes)
{
    const struct problem *problem = NULL;
    for (size_t k = 0; !problem && k < section->winner_count; k++)
        problem = section->winners[k].problem;
    for (size_t k = 0; !problem && k < section->variant_count; k++)
        problem = section->variants[k].problem;
    strbuf_printf(
        out,
        "/* Fills in each member that is 0, and that the spec computes. 0 if it cannot. */\n"
        "static inline int %s_complete(%s_problem *problem)\n"
        "{\n    int bad = 0;\n    (void)problem;\n",
        section->prefix, section->prefix);
    const struct spec_problem *map = problem ? problem->spec->problems : NULL;
    for (size_t k = 0; map && k < map->count; k++) {
        const struct c_member *member =
            c_struct_find(&section->problem, map->values[map->order[k]].name);
        if (member->type != C_TEXT)
            write_member(section, member, out, notes);
    }
    strbuf_puts(out, "    return !bad;\n}\n\n");
}
