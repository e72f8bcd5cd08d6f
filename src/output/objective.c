#include "output/objective.h"

#include "measure/plan/binding.h"

bool objective_is_exact(const struct spec *spec)
{
    struct arena arena = {0};
    const bool *uses = binding_uses(&arena, spec, &spec->objectives->formula);
    bool is_exact = !uses[spec->time_slot];
    for (size_t k = 0; k < spec->observed_count; k++)
        is_exact &= !uses[spec->observed[k].slot];
    arena_release(&arena);
    return is_exact;
}
