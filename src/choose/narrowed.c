#include "choose/narrowed.h"

#include <string.h>

bool narrowed_has_parameter(const struct standing *standing, const char *name)
{
    const struct problem *problem = standing->narrowed.problem;
    for (size_t k = 0; problem && k < problem->spec->parameter_count; k++)
        if (strcmp(problem->spec->parameters[k].name, name) == 0)
            return problem->spec->parameters[k].values_replaced;
    return false;
}

const char *narrowed_options(struct arena *arena, const struct standing *standing)
{
    struct spec_texts sets = standing->shipping->sets;
    struct strbuf text = {0};
    for (size_t k = 0; k < sets.count; k++) {
        const char *set = sets.items[k];
        if (narrowed_has_parameter(standing, arena_strndup(arena, set, strcspn(set, "= "))))
            strbuf_printf(&text, "%s--set %s", text.length ? " " : "", set);
    }
    return text.length ? arena_take_text(arena, &text) : NULL;
}

bool narrowed_leaves(struct standing *standing, const struct config *config)
{
    const struct problem *problem = standing->narrowed.problem;
    if (!problem)
        return true;
    struct arena scratch = {0};
    struct config *adapted = standing_adapt(standing, config);
    const struct value *slots = allowed_bind(&scratch, problem, adapted);
    bool leaves = true;
    for (size_t k = 0; leaves && k < problem->spec->parameter_count; k++)
        leaves = !problem->spec->parameters[k].values_replaced ||
                 allowed_offers(standing->narrowed, k, slots);
    config_release(adapted);
    arena_release(&scratch);
    return leaves;
}
