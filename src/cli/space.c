#include "cli/console.h"
#include "output/text/format.h"
#include "tune/task.h"

enum { VALUES_SHOWN = 12 };

static json_t *count_to_json(double count, uint64_t exact)
{
    if (exact && exact <= INT64_MAX)
        return json_integer((json_int_t)exact);
    return count <= 0x1p53 ? json_integer((json_int_t)count) : value_to_json(value_real(count));
}

static json_t *problem_document(const struct task_problem *one)
{
    json_t *parameters = json_object();
    for (size_t k = 0; k < space_axis_count(one->space); k++) {
        const struct axis *axis = &space_axes(one->space)[k];
        json_object_set_new(parameters, axis->name, json_integer((json_int_t)axis->count));
    }
    struct space_size size = space_size(one->space);
    return json_pack("{s:o, s:o, s:o, s:b, s:o, s:o}", "problem", problem_to_json(one->problem),
                     "total", count_to_json(size.total, 0), "valid",
                     count_to_json(size.valid, size.count), "exact", size.exact, "baseline",
                     config_to_json(one->baseline), "value_counts", parameters);
}

/* The counts at the top are those of the first problem. */
static json_t *document(const struct task *task)
{
    json_t *top = json_pack("{s:o}", "name", value_to_json(value_text(task->spec->name)));
    json_t *problems = json_array();
    for (size_t k = 0; k < task->problem_count; k++)
        json_array_append_new(problems, problem_document(&task->problems[k]));
    json_object_update(top, json_array_get(problems, 0));
    json_object_set_new(top, "problems", problems);
    return top;
}

static void describe_axis(struct strbuf *out, const struct axis *axis)
{
    struct strbuf values = {0};
    for (size_t k = 0; k < axis->count && k < VALUES_SHOWN; k++) {
        strbuf_puts(&values, k ? ", " : "");
        value_print(&values, axis->values[k]);
    }
    if (axis->count > VALUES_SHOWN)
        strbuf_printf(&values, ", ... (%zu values)", axis->count);
    strbuf_printf(out, "  %s: ", axis->name);
    format_text(out, strbuf_text(&values));
    strbuf_putc(out, '\n');
    strbuf_release(&values);
}

static void describe(struct strbuf *out, const struct task *task, const struct task_problem *one)
{
    struct space_size size = space_size(one->space);
    struct config *problem = problem_values(one->problem);
    format_text(out, task->spec->name);
    strbuf_puts(out, problem->count ? " " : "");
    format_config(out, problem);
    config_release(problem);
    strbuf_puts(out, size.exact ? ": " : ": very roughly ");
    format_count(out, size.valid);
    strbuf_puts(out, " valid of ");
    format_count(out, size.total);
    strbuf_puts(out, " configurations\n");
    for (size_t k = 0; k < space_axis_count(one->space); k++)
        describe_axis(out, &space_axes(one->space)[k]);
    if (space_axis_count(one->space)) {
        strbuf_puts(out, "  baseline: ");
        format_config(out, one->baseline);
        strbuf_putc(out, '\n');
    }
}

static int count(const struct options *options, struct console *console)
{
    struct task task;
    struct error error;
    struct spec_overrides overrides = options->overrides;
    overrides.needs_no_kernel = true;
    bool ok = task_load(&task, options->operands.items[0], &overrides, &error);
    if (ok)
        console_warn(console, task.spec);
    ok = ok && task_check(&task, (struct device_choice){options->backend, options->device},
                          console->stop, &error);

    if (ok && options->json)
        format_json(&console->results, document(&task));
    for (size_t k = 0; ok && !options->json && k < task.problem_count; k++)
        describe(&console->results, &task, &task.problems[k]);
    task_release(&task);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

const struct command space_command = {
    .name = "space",
    .operands = "SPEC",
    .summary = "check a spec, and count its configurations",
    .fewest = 1,
    .most = 1,
    .groups = GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_JSON,
    .run = count,
};
