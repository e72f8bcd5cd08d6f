#include "output/export/export.h"

#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "choose/dispatched.h"

static const struct export_format FORMATS[] = {
    {"header", {".h", ".hh", ".hpp", ".cuh"}, SCOPE_EXPORTED_WINNERS, export_header},
    {"defines", {NULL}, SCOPE_EXPORTED_WINNERS, export_defines},
    {"json", {".json"}, SCOPE_EXPORTED_WINNERS, export_json},
    {"csv", {".csv"}, SCOPE_EXPORTED_ROWS, export_csv},
    {"t4", {NULL}, SCOPE_EXPORTED_ROWS, export_t4},
};

static bool implies(const char *path, const struct export_format *format)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t k = 0; ending && k < COUNT_OF(format->endings) && format->endings[k]; k++)
        if (strcmp(ending, format->endings[k]) == 0)
            return true;
    return false;
}

const struct export_format *export_find_format(const char *format, const char *path,
                                               struct error *error)
{
    struct suggestion suggestion = {.typed = format ? format : ""};
    for (const struct export_format *each = FORMATS; each < FORMATS + COUNT_OF(FORMATS); each++) {
        if (format ? strcmp(format, each->name) == 0 : implies(path, each))
            return each;
        suggestion_offer(&suggestion, each->name);
    }
    error_set(error, ERROR_INPUT, "export needs --format header, defines, json, csv or t4%s",
              suggestion_hint(&suggestion));
    return NULL;
}

static bool require_same(const char *kind, const char *first, const char *other, const char *advice,
                         struct error *error)
{
    return strcmp(first, other) == 0 ||
           error_set(error, ERROR_INPUT,
                     "this format holds one %s, and there are results for '%s' and '%s'; %s", kind,
                     first, other, advice);
}

bool export_require_one(const struct result *results, size_t count, bool one_device,
                        struct error *error)
{
    const struct heading *first = &results->heading;
    bool ok = true;
    for (size_t k = 1; ok && k < count; k++)
        ok = require_same("name", first->name, results[k].heading.name, "name its spec", error);
    for (size_t k = 1; ok && one_device && k < count; k++)
        ok = require_same("backend", first->backend, results[k].heading.backend,
                          "pick one with --backend", error);
    for (size_t k = 1; ok && one_device && k < count; k++)
        ok = require_same("device", first->device, results[k].heading.device,
                          "pick one with --device", error);
    return ok;
}

/* NULL unless --set gives a value of the problem, and leaves no range. */
static const struct problem *
find_set_problems(struct arena *arena, const struct dispatch_standing *dispatch, size_t *count)
{
    const struct spec *spec = dispatch->version ? dispatch->version->with_sets : NULL;
    const struct problem *problems;
    struct error lists_none;
    return spec && shipping_sets_problem(dispatch->shipping, spec) && !spec->has_ranges &&
                   problem_list(arena, spec, dispatch->info, &problems, count, &lists_none)
               ? problems
               : NULL;
}

/* What was measured is of the size where the variant was tried, and so is left behind. */
static struct result moved_to(struct arena *arena, struct result result,
                              const struct problem *problem, const struct config *values)
{
    struct measurement row = {.config = result.winner->config, .time_ms = NAN};
    if (config_equal(values, result.heading.problem))
        return result;
    result.heading.problem = values;
    result.problem = problem;
    result.winner = arena_copy(arena, &row, sizeof row);
    result.revision = 0;
    return result;
}

const struct result *export_at_set_problems(struct arena *arena, const struct result *results,
                                            size_t *count)
{
    struct result *kept = NULL;
    size_t kept_count = 0, problem_count = 0;
    for (size_t first = 0, end; first < *count; first = end) {
        const struct dispatch_standing *dispatch = results[first].dispatch;
        for (end = first + 1; end < *count && results[end].dispatch == dispatch;)
            end++;
        const struct problem *problems =
            dispatch ? find_set_problems(arena, dispatch, &problem_count) : NULL;
        for (size_t k = first; !problems && k < end; k++)
            ARENA_PUSH(arena, kept, kept_count, results[k]);
        for (size_t at = 0; problems && at < problem_count; at++) {
            struct dispatch_question question = {problem_values(arena, &problems[at]),
                                                 .asked = allowed_for(arena, &problems[at])};
            const struct tried_variant *chosen = dispatch_choose(dispatch, &question);
            for (size_t k = first; k < end; k++)
                if (results[k].variant == chosen)
                    ARENA_PUSH(arena, kept, kept_count,
                               moved_to(arena, results[k], &problems[at], question.values));
        }
    }
    *count = kept_count;
    return kept;
}
