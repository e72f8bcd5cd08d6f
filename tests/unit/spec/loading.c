#include "loading.h"

#include <stdio.h>

static const char PATH[] = "in/test.yaml", MARK[] = "»";

const struct device_info TEST_DEVICE = {
    .backend = BACKEND_OPENCL,
    .name = "Test GPU",
    .vendor = "Acme",
    .arch = "sm_90",
    .compute_units = 4,
    .subgroup_size = 32,
    .max_block = 256,
    .shared_memory = 49152,
};

struct spec *load_bytes(const char *bytes, size_t size, const struct spec_overrides *overrides,
                        struct error *error)
{
    struct snapshot snapshot = {.sealed = true};
    snapshot_add(&snapshot, PATH, bytes, size);
    struct spec *spec = spec_load(&snapshot, PATH, overrides, error);
    snapshot_release(&snapshot);
    return spec;
}

struct spec *try_load(const char *text, const struct spec_overrides *overrides, struct error *error)
{
    char *whole = xasprintf(
        "%s%s", text, strstr(text, "kernels:") ? "" : "\nkernels: {k: {source: k.cl, grid: 1}}");
    struct spec *spec = load_bytes(whole, strlen(whole), overrides, error);
    free(whole);
    return spec;
}

struct spec *load(const char *text)
{
    struct error error;
    struct spec *spec = try_load(text, NULL, &error);
    assert_succeeds(spec, error);
    return spec;
}

static void describe_value(struct strbuf *out, struct value value)
{
    if (value.kind == VALUE_TEXT) {
        strbuf_printf(out, "'%s'", value.text);
    } else if (value.kind == VALUE_LIST) {
        strbuf_putc(out, '[');
        for (size_t k = 0; k < value.list->count; k++) {
            strbuf_puts(out, k ? ", " : "");
            describe_value(out, value.list->items[k]);
        }
        strbuf_putc(out, ']');
    } else {
        value_print(out, value);
    }
}

static void describe_problem(struct strbuf *out, struct arena *arena, const struct problem *problem)
{
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        strbuf_printf(out, " %s=", problem->spec->scope.names[slot].name);
        describe_value(out, problem->slots[slot]);
    }
    for (size_t k = 0; k < problem->spec->parameter_count; k++) {
        const struct axis *axis = &problem->axes[k];
        strbuf_printf(out, " %s=", axis->name);
        describe_value(out, value_list(arena, axis->values, axis->count));
        if (axis->default_index)
            strbuf_printf(out, "*%zu", axis->default_index);
    }
}

void assert_problems(const char *text, const struct spec_overrides *overrides, const char *wanted)
{
    struct error error;
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    struct spec *spec = try_load(text, overrides, &error);
    assert_succeeds(spec && problem_list(&arena, spec, &TEST_DEVICE, &problems, &count, &error),
                    error);
    struct strbuf got = {0};
    for (size_t k = 0; k < count; k++) {
        strbuf_puts(&got, k ? ";" : "");
        describe_problem(&got, &arena, &problems[k]);
    }
    assert_string_equal(strbuf_text(&got) + (got.length > 0), wanted);
    strbuf_release(&got);
    arena_release(&arena);
    spec_free(spec);
}

void assert_gives(const struct spec *spec, const struct formula *formula, const char *wanted)
{
    struct error error;
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    require(formula->expr, "no formula gives %s", wanted);
    assert_succeeds(problem_list(&arena, spec, &TEST_DEVICE, &problems, &count, &error), error);
    struct value *firsts = arena_alloc(&arena, spec->parameter_count, sizeof *firsts), value;
    for (size_t k = 0; k < spec->parameter_count; k++)
        firsts[k] = problems->axes[k].values[0];
    struct value *slots = problem_bind(&arena, problems, firsts);
    slots[spec->index_slot] = value_int(3);
    slots[spec->time_slot] = value_int(2);
    assert_succeeds(formula_eval(formula, slots, &arena, &value, &error), error);
    struct strbuf got = {0};
    describe_value(&got, value);
    assert_string_equal(strbuf_text(&got), wanted);
    strbuf_release(&got);
    arena_release(&arena);
}

static bool fails_so(const char *text, const struct spec_overrides *overrides, const char *start,
                     const char *part)
{
    struct error error = {.message = "no error"};
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    struct spec *spec = try_load(text, overrides, &error);
    bool failed = !spec || !problem_list(&arena, spec, &TEST_DEVICE, &problems, &count, &error);
    arena_release(&arena);
    spec_free(spec);
    error.message[strcspn(error.message, "\n")] = '\0';
    if (failed && strncmp(error.message, start, strlen(start)) == 0 && strstr(error.message, part))
        return true;
    print_error("%.300s\n  wanted %s... %s\n  got    %s\n", text, start, part,
                failed ? error.message : "no error");
    return false;
}

void assert_fails(const char *text, const struct spec_overrides *overrides, const char *start,
                  const char *part)
{
    assert_true(fails_so(text, overrides, start, part));
}

void assert_refusals(const struct refusal *refusals, size_t count)
{
    size_t wrong = 0;
    for (size_t k = 0; k < count; k++) {
        const char *marked = refusals[k].text, *mark = strstr(marked, MARK);
        require(mark, "no place is marked in %s", marked);
        char *text = xasprintf("%.*s%s", (int)(mark - marked), marked, mark + strlen(MARK));
        struct place place = place_in_text(PATH, text, (size_t)(mark - marked));
        char start[80];
        snprintf(start, sizeof start, "%s:%u:%u: ", PATH, place.line, place.column);
        wrong += !fails_so(text, NULL, start, refusals[k].message);
        free(text);
    }
    assert_int_equal(wrong, 0);
}
