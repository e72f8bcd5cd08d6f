/* Judges a run from the inspector's findings, and says what was wrong. */
#include <math.h>

#include "measure/worker/candidate.h"
#include "measure/worker/tolerance.h"

/* Starts a batch with two findings for each buffer: the guard before it, and the one after. */
static void inspect_guards(struct inspector *inspector, const struct buffers *buffers)
{
    inspector_begin(inspector);
    for (size_t k = 0; k < buffers->binding->spec->argument_count; k++) {
        const struct cached_buffer *live = buffers->live[k];
        if (!live)
            continue;
        size_t end = GUARD_SIZE + buffers->binding->arguments[k].size;
        inspector_pattern(inspector, cached_view(live), 0, GUARD_SIZE, live->guard_word);
        inspector_pattern(inspector, cached_view(live), end, live->size, live->guard_word);
    }
}

/* What the first written guard zone shows, or NULL. */
static const char *describe_guards(struct candidate *candidate, const struct buffers *buffers)
{
    const struct spec *spec = buffers->binding->spec;
    const struct finding *finding = candidate->worker->inspector.findings;
    for (size_t k = 0; k < spec->argument_count; k++)
        for (int side = 0; buffers->live[k] && side < 2; side++, finding++) {
            const struct bound_argument *bound = &buffers->binding->arguments[k];
            if (!finding->wrong)
                continue;
            double index = floor(((double)finding->first - GUARD_SIZE) / (double)bound->type.size);
            return arena_printf(
                &candidate->arena, "wrote %s '%s', first near index %.0f; it has %zu elements",
                side ? "past the end of" : "before the start of", spec->arguments[k].name,
                side ? fmax(index, (double)bound->elements) : index, bound->elements);
        }
    return NULL;
}

bool validate_guards(struct candidate *candidate, const struct buffers *buffers,
                     struct error *error)
{
    inspect_guards(&candidate->worker->inspector, buffers);
    if (!inspector_run(&candidate->worker->inspector, error))
        return false;
    const char *fault = describe_guards(candidate, buffers);
    return !fault || error_set(error, ERROR_INPUT, "it %s", fault);
}

static bool is_watched_input(const struct candidate *candidate, size_t argument)
{
    return candidate->buffers.start[argument] && !candidate->writable[argument];
}

static const struct field_profile *field_of(const struct candidate *candidate, size_t check,
                                            size_t field)
{
    return &((const struct profile *)candidate->expected[check]->attachment)->fields[field];
}

struct tolerance validate_tolerance(const struct candidate *candidate, size_t check, size_t field)
{
    const struct profile *own = candidate->parent ? candidate->parent->own_profiles[check] : NULL;
    return tolerance_for(field_of(candidate, check, field), &candidate->recipe.checks[check],
                         candidate->plan->variation.trial, own ? own->fields[field].typical : 0);
}

static bool inspect_outputs(struct candidate *candidate, struct error *error)
{
    for (size_t k = 0; k < candidate->recipe.check_count; k++) {
        const struct check *check = &candidate->recipe.checks[k];
        const struct cached_buffer *expected = candidate->expected[k];
        if (!expected)
            continue;
        const struct profile *profile = expected->attachment;
        struct view got = candidate->buffers.views[check->validator.argument];
        if (got.size < expected->size)
            return place_error(check->validator.place, error,
                               "after the last swap, this buffer is smaller than what is checked");
        for (size_t field = 0; field < profile->field_count; field++)
            inspector_compare(&candidate->worker->inspector, got, cached_view(expected),
                              profile->fields[field].field,
                              validate_tolerance(candidate, k, field));
    }
    return true;
}

static bool print_number_at(struct worker_context *worker, struct view view,
                            const struct type *type, struct field field, size_t index,
                            struct strbuf *out, struct error *error)
{
    unsigned char bytes[8];
    view.offset += field_offset(field, index);
    view.size = number_info(field.number)->size;
    if (!worker->cache.backend->download(worker->cache.device, view, bytes, error))
        return false;
    struct value value = number_load(field.number, bytes);
    if (value.kind == VALUE_REAL)
        strbuf_printf(out, "%.*g", view.size == 8 ? 17 : 9, value.real);
    else
        value_print(out, value);
    if (is_poison(type, field.number, bytes))
        strbuf_puts(out, " (never written)");
    return true;
}

/* A field of an output that does not match. */
struct mismatch {
    size_t check, field;
    struct excess excess; /* infinite unless the reference's sensitivity may excuse it */
    const char *text;
};

static bool describe_wrong(struct candidate *candidate, const struct finding *finding,
                           struct mismatch *mismatch, struct error *error)
{
    const struct check *check = &candidate->recipe.checks[mismatch->check];
    const struct cached_buffer *expected = candidate->expected[mismatch->check];
    const struct type *type = check->type;
    struct field field = field_of(candidate, mismatch->check, mismatch->field)->field;
    struct tolerance tolerance = validate_tolerance(candidate, mismatch->check, mismatch->field);
    struct strbuf text = {0};
    strbuf_printf(&text, "%s[%zu]", check->name,
                  profile_item(expected->attachment, type, mismatch->field, finding->first));
    profile_print_member(&text, expected->attachment, type, mismatch->field, finding->first);
    strbuf_puts(&text, ": got ");
    bool ok =
        print_number_at(candidate->worker, candidate->buffers.views[check->validator.argument],
                        type, field, finding->first, &text, error);
    strbuf_puts(&text, ", want ");
    ok = ok && print_number_at(candidate->worker, cached_view(expected), type, field,
                               finding->first, &text, error);
    strbuf_printf(&text, "; %zu of %zu differ", finding->wrong, field.count);
    if (!tolerance.exact && !tolerance.norm)
        strbuf_printf(&text, " (rtol %.3g, atol %.3g)", tolerance.rtol, tolerance.atol);
    mismatch->text = arena_take_text(&candidate->arena, &text);
    return ok;
}

/* Sets the mismatch's text, unless the field matches. */
static bool judge_field(struct candidate *candidate, const struct finding *finding,
                        struct mismatch *mismatch, struct error *error)
{
    const struct check *check = &candidate->recipe.checks[mismatch->check];
    const struct field_profile *profile = field_of(candidate, mismatch->check, mismatch->field);
    struct tolerance tolerance = validate_tolerance(candidate, mismatch->check, mismatch->field);
    if (finding->wrong) {
        if (tolerance_follows_sensitivity(profile, check, candidate->plan->variation.trial))
            mismatch->excess = finding->excess;
        return describe_wrong(candidate, finding, mismatch, error);
    }
    double sum = tolerance.norm == 2 ? sqrt(finding->error_sum) : finding->error_sum;
    double norm = sum / tolerance.scale;
    if (tolerance.norm && !(norm <= tolerance.norm_bound))
        mismatch->text =
            arena_printf(&candidate->arena, "%s: the L%u norm of the error is %.3g, more than %.3g",
                         check->name, tolerance.norm, norm, tolerance.norm_bound);
    else if (tolerance_finds_bias(finding, profile->field))
        mismatch->text = arena_printf(
            &candidate->arena,
            "%s: %zu of %zu are off by more than rounding explains, by up to %.3g (rtol %.3g, atol "
            "%.3g for most)",
            check->name, finding->near_limit, profile->field.count, finding->largest_error,
            tolerance.bias_rtol, tolerance.bias_atol);
    return true;
}

/* All mismatches are described first, as finding a sensitivity overwrites outputs and findings. */
static bool judge_outputs(struct candidate *candidate, const struct finding *finding,
                          struct error *error)
{
    struct mismatch *mismatches = NULL;
    size_t count = 0;
    for (size_t k = 0; k < candidate->recipe.check_count; k++) {
        const struct profile *profile =
            candidate->expected[k] ? candidate->expected[k]->attachment : NULL;
        for (size_t field = 0; profile && field < profile->field_count; field++, finding++) {
            struct mismatch mismatch = {k, field, .excess = {INFINITY, INFINITY}};
            candidate->max_error = fmax(candidate->max_error, finding->largest_error);
            if (!judge_field(candidate, finding, &mismatch, error))
                return false;
            if (mismatch.text)
                ARENA_PUSH(&candidate->arena, mismatches, count, mismatch);
        }
    }
    for (size_t k = 0; k < count && candidate_is_ok(candidate); k++) {
        const struct mismatch *mismatch = &mismatches[k];
        if (isfinite(mismatch->excess.absolute) &&
            !expected_find_sensitivity(candidate, mismatch->check, error))
            return false;
        struct excess allowed = field_of(candidate, mismatch->check, mismatch->field)->sensitivity;
        if (!(mismatch->excess.absolute < allowed.absolute &&
              mismatch->excess.relative <= allowed.relative))
            candidate_fail(candidate, STATUS_WRONG_RESULT, "%s", mismatch->text);
    }
    return true;
}

static void judge_input(struct candidate *candidate, size_t argument, const struct finding *finding)
{
    const struct binding *binding = &candidate->recipe.tuned.binding;
    const struct spec_argument *written = &binding->spec->arguments[argument];
    if (!finding->wrong)
        return;
    if (candidate->finds_outputs && !candidate->has_expected && written->access == ACCESS_DEFAULT) {
        candidate->found_outputs[argument] = candidate->writable[argument] = true;
        candidate->buffers.live[argument]->ready = false;
        return;
    }
    candidate_fail(candidate, STATUS_WRONG_RESULT,
                   "changed the input '%s', first near index %zu; give it access: read_write if "
                   "that is meant",
                   written->name, finding->first / binding->arguments[argument].type.size);
}

bool validate_run(struct candidate *candidate, struct error *error)
{
    if (!candidate_is_ok(candidate))
        return true;
    struct inspector *inspector = &candidate->worker->inspector;
    const struct buffers *buffers = &candidate->buffers;
    size_t argument_count = buffers->binding->spec->argument_count;
    inspect_guards(inspector, buffers);
    size_t first_input = inspector->finding_count;
    for (size_t k = 0; k < argument_count; k++)
        if (is_watched_input(candidate, k))
            inspector_same_bytes(inspector, buffers_data(buffers, k),
                                 cached_view(buffers->start[k]));
    size_t first_output = inspector->finding_count;
    worker_announce(candidate->worker, ACTIVITY_RUNNING,
                    buffers->binding->spec->timing.compile_timeout);
    if ((candidate->has_expected && !inspect_outputs(candidate, error)) ||
        !inspector_run(inspector, error))
        return false;

    const char *fault = describe_guards(candidate, buffers);
    if (fault)
        candidate_fail(candidate, STATUS_OUT_OF_BOUNDS, "%s", fault);
    for (size_t k = 0; k < argument_count && candidate_is_ok(candidate); k++)
        if (is_watched_input(candidate, k))
            judge_input(candidate, k, &inspector->findings[first_input++]);
    return !candidate->has_expected || !candidate_is_ok(candidate) ||
           judge_outputs(candidate, inspector->findings + first_output, error);
}

bool validate_copies(struct candidate *candidate, bool *damaged, struct error *error)
{
    struct inspector *inspector = &candidate->worker->inspector;
    size_t argument_count = candidate->plan->spec->argument_count;
    for (size_t k = 0; k < argument_count + candidate->recipe.check_count; k++) {
        struct cached_buffer *copy = k < argument_count ? candidate->buffers.start[k]
                                                        : candidate->expected[k - argument_count];
        uint32_t checksum;
        if (!copy || !copy->ready)
            continue;
        if (!inspector_checksum(inspector, cached_view(copy), &checksum, error))
            return false;
        copy->ready = checksum == copy->checksum;
        *damaged |= !copy->ready;
    }
    return true;
}
