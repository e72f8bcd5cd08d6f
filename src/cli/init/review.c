#include "cli/init/review.h"

#include "base/file.h"
#include "base/suggest.h"
#include "cli/init/unit.h"
#include "measure/plan/source.h"

/* How the sources of one language use a parameter. */
struct parameter_use {
    const struct macro *fixed;   /* a #define that overrides it */
    const struct macro *similar; /* a macro with a default and a similar name: likely a typo */
    bool is_used;                /* some kernel mentions it and does not override it */
};

struct review {
    const struct spec *spec;
    struct arena arena;
    struct snapshot snapshot; /* not the run's, since that is stored with the results */
    struct parameter_use *uses;
};

static bool is_set(const struct spec *spec, const struct spec_kernel *kernel, const char *name)
{
    for (size_t k = 0; k < kernel->define_count; k++)
        if (strcmp(kernel->defines[k].name, name) == 0)
            return true;
    return spec_find(spec, name) != SPEC_NONE;
}

static const struct macro *find_similar(const struct spec *spec, const struct spec_kernel *kernel,
                                        const struct unit *unit, const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct macro *macro = unit->macros; macro < unit->macros + unit->macro_count;
         macro++)
        if (macro->is_default && macro->body.begin < macro->body.end &&
            !is_set(spec, kernel, macro->name))
            suggestion_offer(&suggestion, macro->name);
    return suggestion.nearest ? unit_macro(unit, suggestion.nearest) : NULL;
}

static void review_kernel(struct review *review, const struct spec_kernel *kernel,
                          enum backend_kind backend)
{
    const struct spec *spec = review->spec;
    const struct spec_source *written = &kernel->sources[backend];
    struct source_request request = {written, spec->folder, kernel->include,
                                     written->language && written->language->is_shader};
    struct source source = {0};
    struct unit unit = {.arena = &review->arena};
    struct error ignored;
    bool is_read = true;
    for (size_t k = 0; k < written->file_count; k++)
        is_read &= path_is_file(written->files[k].path); /* reading a pipe would empty it */
    is_read =
        is_read && source_read(&review->arena, &review->snapshot, &request, &source, &ignored);
    if (is_read && written->file_count == 1)
        unit_read(&unit, &review->snapshot, written->files->path, &ignored);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        const char *name = spec->parameters[k].name;
        struct parameter_use *use = &review->uses[k];
        const struct macro *macro = unit_macro(&unit, name);
        if (macro && macro->is_fixed)
            use->fixed = macro;
        else if (!is_read || source_may_mention(&source, name))
            use->is_used = true;
        else if (!use->similar && unit.macro_count)
            use->similar = find_similar(spec, kernel, &unit, name);
    }
    unit_release(&unit);
    source_release(&source);
}

static void warn(struct review *review, const char *name, struct parameter_use use,
                 struct strbuf *out)
{
    const struct macro *macro = use.fixed ? use.fixed : use.similar;
    const char *what =
        use.fixed ? arena_printf(&review->arena,
                                 "this #define overrides the parameter %s; put it under #ifndef %s",
                                 name, name)
                  : arena_printf(&review->arena,
                                 "the source never uses the parameter %s; did you mean '%s'?", name,
                                 macro->name);
    const char *text =
        arena_printf(&review->arena, "%s:%u: warning: %s\n", macro->path, macro->line, what);
    if (!strstr(strbuf_text(out), text))
        strbuf_puts(out, text);
}

void review_parameters(const struct spec *spec, struct strbuf *out)
{
    struct review review = {.spec = spec};
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT; backend++) {
        if (!spec_is_for(spec, backend) || !spec->parameter_count)
            continue;
        review.uses = arena_alloc(&review.arena, spec->parameter_count, sizeof *review.uses);
        for (size_t k = 0; k < spec->kernel_count; k++)
            review_kernel(&review, &spec->kernels[k], backend);
        for (size_t k = 0; k < spec->parameter_count; k++) {
            struct parameter_use use = review.uses[k];
            if (spec->parameters[k].define && !use.is_used && (use.fixed || use.similar))
                warn(&review, spec->parameters[k].name, use, out);
        }
    }
    snapshot_release(&review.snapshot);
    arena_release(&review.arena);
}
