#include "tune/problem_search.h"

#include <string.h>

#include "measure/plan/score.h"

/* How long a searcher's command may leave a question unanswered. */
static const double SILENCE_SECONDS = 120;

/* `whole` is what the formula gives a share of, or 0 if it gives a count. */
static bool resolve_count(const struct formula *formula, const struct value *slots, const char *key,
                          double whole, uint64_t *count, struct error *error)
{
    if (!formula->expr)
        return true;
    struct arena arena = {0};
    double real;
    bool ok = formula_real(formula, slots, &arena, &real, error);
    arena_release(&arena);
    if (ok && !(real > 0 && (whole || real == floor(real))))
        return place_error(formula->place, error, "%s must be a positive whole number%s", key,
                           strcmp(key, "patience") == 0 ? "" : ", or a share such as 5%");
    /* 7% of 100 must not become 8 through a rounding error. */
    if (ok)
        *count = (uint64_t)fmin(ceil(whole ? real * whole * (1 - 1e-12) : real), 0x1p63);
    return ok;
}

bool search_section_apply(const struct spec_search *section, const struct value *slots,
                          const char *folder, struct engine_options *options, struct error *error)
{
    struct budget *budget = &options->budget;
    *budget = (struct budget){.seconds = section->seconds, .target = NAN};
    options->searcher = (struct search_options){
        .searcher = section->searcher,
        .seed = search_section_seed(section),
        .command = {section->command, folder, SILENCE_SECONDS},
    };
    double whole = section->evaluations_are_share ? space_size(options->space).valid : 0;
    struct arena arena = {0};
    bool ok = resolve_count(&section->evaluations, slots, "evaluations", whole,
                            &budget->evaluations, error) &&
              resolve_count(&section->patience, slots, "patience", 0, &budget->patience, error) &&
              (!section->target.expr ||
               formula_real(&section->target, slots, &arena, &budget->target, error));
    arena_release(&arena);
    return ok;
}

bool problem_search_prepare(struct problem_search *search, struct error *error)
{
    enum { FEWEST_SAMPLES = 3 };
    struct engine_options *options = &search->options;
    const struct problem *problem = options->problem->problem;
    const struct spec *spec = problem->spec;
    options->space = options->problem->space;

    revision_describe(&search->arena, problem, &options->revision);
    options->objective = options->revision.objective;
    /* A finalist is run to validate it, to warm it up, and for its samples. */
    options->time_limit.finalist_runs =
        1.0 + spec->timing.warmup + (spec->timing.samples ? spec->timing.samples : FEWEST_SAMPLES);
    if (!search_section_apply(&spec->search, problem->slots, spec->folder, options, error))
        return false;
    options->searcher.groups = spec->groups;
    options->searcher.group_count = spec->group_count;
    search->hints = (struct search_hints){.problem = problem};
    return search_hints_give(&search->hints, options->space, &options->searcher, error);
}

void problem_search_release(struct problem_search *search)
{
    revision_release(&search->options.revision);
    search_hints_release(&search->hints);
    arena_release(&search->arena);
}
