#include "tune/idle/idle.h"

#include "tune/idle/questions.h"

static const char *likely_reason(struct suspects *all, const struct suspect *suspect)
{
    struct arena *arena = &all->arena;
    struct macro_use use = suspect->use;
    if (!suspect->macro)
        return all->task->spec->parameters[suspect->parameter].define
                   ? "no kernel that the steps launch has it as a macro"
                   : "it has `define: false`, and nothing else passes it to a kernel";
    const char *place = use.file ? arena_printf(arena, "%s:%u", use.file, use.line) : "";
    switch (use.kind) {
    case MACRO_UNMENTIONED:
        return arena_printf(arena, "the source never uses %s%s", suspect->macro,
                            use.similar ? arena_printf(arena, "; did you mean '%s'?", use.similar)
                                        : "");
    case MACRO_TESTED:
        return arena_printf(arena,
                            "%s only asks whether %s is defined, which it always is; use #if",
                            place, suspect->macro);
    case MACRO_REDEFINED:
        return arena_printf(arena, "the #define at %s may override it", place);
    case MACRO_COMPARED:
        return arena_printf(arena, "the condition at %s %s", place,
                            suspect->has_text_values ? "cannot compare text; give it numbers"
                                                     : "is never reached, or makes no difference");
    default:
        return arena_printf(arena, "its use at %s is never compiled, or has no effect", place);
    }
}

static void warn(struct suspects *all, const struct suspect *suspect, struct observer *observer)
{
    const struct spec *spec = all->task->spec;
    const struct spec_parameter *parameter = &spec->parameters[suspect->parameter];
    struct arena *arena = &all->arena;
    struct macro_use use = suspect->use;
    struct place place = parameter->place;
    size_t backends = 0;
    for (enum backend_kind k = 0; k < BACKEND_COUNT; k++)
        backends += spec_is_for(spec, k);
    const char *where =
        backends > 1 ? arena_printf(arena, " with %s", backend_describe(all->backend)->title) : "";
    observer->note(
        observer,
        use.is_certain && use.kind == MACRO_REDEFINED
            ? arena_printf(arena,
                           "%s:%u: warning: this #define overrides the parameter %s; put it under "
                           "#ifndef %s",
                           use.file, use.line, parameter->name, suspect->macro)
            : arena_printf(arena,
                           "%s:%u:%u: warning: the parameter %s changes neither a program nor a "
                           "launch%s: %s",
                           place.file, place.line, place.column, parameter->name, where,
                           likely_reason(all, suspect)));
}

void idle_warn_from_text(const struct task *task, const struct sources *sources,
                         enum backend_kind backend, struct observer *observer)
{
    if (backend == BACKEND_CPU)
        idle_warn_of_openmp(sources, observer);
    struct suspects all;
    suspects_find(&all, task, sources, backend);
    for (size_t k = 0; k < all.count; k++)
        if (all.items[k].use.is_certain)
            warn(&all, &all.items[k], observer);
    arena_release(&all.arena);
}

void idle_warn_from_compiler(const struct task *task, struct compile_pool *pool, double seconds,
                             struct observer *observer)
{
    struct suspects all;
    suspects_find(&all, task, task->sources, task->problems->plan->device.backend);
    struct questions *questions = questions_prepare(&all, pool->effort->compiles);
    if (questions_ask(questions, all.count, pool, seconds, observer->stop))
        for (size_t k = 0; k < all.count; k++)
            if (questions[k].has_compiled && !questions[k].has_an_effect)
                warn(&all, &all.items[k], observer);
    arena_release(&all.arena);
}
