#include "output/export/fitting.h"

#include <inttypes.h>
#include <string.h>

bool fitting_varies(struct fitting *fitting, const struct formula *formula)
{
    return binding_share_a_slot(
        fitting->spec, binding_uses(&fitting->arena, fitting->spec, formula), fitting->varying);
}

const struct expr *fitting_specialize(struct fitting *fitting, const struct name_view *view,
                                      const struct expr *expr)
{
    return expr_specialize(&fitting->arena, expr, view->slots, fitting->varying);
}

bool fitting_write_number(struct fitting *fitting, const char *before, const struct expr *expr,
                          const char *after)
{
    strbuf_puts(fitting->out, before);
    bool ok = expr_write_c_number(&fitting->launched.writer, expr);
    strbuf_puts(fitting->out, after);
    return ok;
}

bool fitting_write_formula(struct fitting *fitting, const char *before,
                           const struct formula *formula, const char *after)
{
    return fitting_write_number(
        fitting, before, fitting_specialize(fitting, &fitting->launched, formula->expr), after);
}

const char *fitting_conversion(struct arena *arena, const struct type *type, const char *value,
                               bool keeps_integer)
{
    if (type->is_struct || type->lane_count != 1)
        return "";
    enum number number = type->lanes->number;
    if (number >= NUMBER_FLOAT)
        return arena_printf(arena, "ktune_as_real(&bad, %s, %d, %d)", value, number == NUMBER_FLOAT,
                            keeps_integer);
    if (number_is_real(number))
        return "";
    const struct number_info *info = number_info(number);
    int64_t most =
        (int64_t)(UINT64_MAX >> (64 - 8 * info->size + (info->is_signed || info->size == 8)));
    return arena_printf(arena, "ktune_within(&bad, %s, %s%" PRId64 ", %" PRId64 ")", value,
                        info->is_signed ? "-1 - " : "", info->is_signed ? most : 0, most);
}

void fitting_start(struct fitting *fitting, const struct launches *launches, struct strbuf *out)
{
    const struct spec *spec = launches->binding.spec;
    *fitting = (struct fitting){.launches = launches, .spec = spec, .out = out};
    fitting->varying = arena_alloc(&fitting->arena, spec->scope.count, sizeof *fitting->varying);
    const char **texts = arena_alloc(&fitting->arena, spec->scope.count, sizeof *texts);
    fitting->rules = fitting->launched = (struct name_view){launches->binding.slots, {out, texts}};
}

const char *fitting_member(struct arena *arena, const struct c_struct *type, const char *name,
                           struct value tuned)
{
    const struct c_member *member = c_struct_find(type, name);
    if (!member || member->type == C_TEXT)
        return NULL;
    return arena_printf(arena,
                        member->type == C_INTEGER  ? "ktune_int(problem->%s)"
                        : tuned.kind == VALUE_REAL ? "ktune_real(problem->%s)"
                                                   : "ktune_whole(ktune_real(problem->%s))",
                        member->identifier);
}

void fitting_let_problem_vary(struct fitting *fitting, const struct config *config,
                              const struct c_struct *type)
{
    struct arena *arena = &fitting->arena;
    const struct spec *spec = fitting->spec;
    const struct binding *binding = &fitting->launches->binding;
    const struct problem *problem = binding->problem;
    const char **plain = arena_alloc(arena, spec->scope.count, sizeof *plain);
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        plain[slot] =
            fitting_member(arena, type, spec->scope.names[slot].name, problem->slots[slot]);
        fitting->varying[slot] = plain[slot];
    }
    fitting->rules = (struct name_view){
        problem_bind(arena, problem, plan_parameters(arena, spec, config)), {fitting->out, plain}};

    const char **held = arena_copy(arena, plain, spec->scope.count * sizeof *held);
    struct value *slots = arena_copy(arena, binding->slots, spec->scope.count * sizeof *slots);
    for (size_t k = 0; k < spec->argument_count; k++) {
        size_t slot = spec->arguments[k].slot;
        if (spec->arguments[k].kind != ARGUMENT_SCALAR || slot == SPEC_NONE ||
            !fitting_varies(fitting, &spec->arguments[k].value))
            continue;
        held[slot] = fitting_conversion(arena, &binding->arguments[k].type,
                                        plain[slot] ? plain[slot] : "$", plain[slot]);
        slots[slot] = fitting->rules.slots[slot];
    }
    fitting->launched = (struct name_view){slots, {fitting->out, held}};
}
