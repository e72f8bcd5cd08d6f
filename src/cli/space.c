#include "cli/console.h"
#include "output/text/format.h"
#include "tune/idle/idle.h"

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
    const struct spec *spec = task->spec;
    if (spec->dispatch.variants)
        json_object_set_new(top, "dispatch",
                            json_pack("{s:I, s:b}", "variants", (json_int_t)spec->dispatch.variants,
                                      "has_ranges", spec->has_ranges));
    return top;
}

static void describe_axis(struct arena *arena, struct strbuf *out, const struct axis *axis)
{
    struct strbuf values = {0};
    for (size_t k = 0; k < axis->count && k < VALUES_SHOWN; k++) {
        strbuf_puts(&values, k ? ", " : "");
        value_print(&values, axis->values[k]);
    }
    if (axis->count > VALUES_SHOWN)
        strbuf_printf(&values, ", ... (%zu values)", axis->count);
    strbuf_printf(out, "  %s: %s\n", axis->name,
                  shown_text(arena, arena_take_text(arena, &values)));
}

static void describe(struct arena *arena, struct strbuf *out, const struct task *task,
                     const struct task_problem *one)
{
    struct space_size size = space_size(one->space);
    const char *problem = shown_config(arena, problem_values(arena, one->problem));
    strbuf_printf(out, "%s%s%s: %s%s valid of %s configurations\n",
                  shown_text(arena, task->spec->name), *problem ? " " : "", problem,
                  size.exact ? "" : "very roughly ", shown_count(arena, size.valid),
                  shown_count(arena, size.total));
    for (size_t k = 0; k < space_axis_count(one->space); k++)
        describe_axis(arena, out, &space_axes(one->space)[k]);
    if (space_axis_count(one->space))
        strbuf_printf(out, "  baseline: %s\n", shown_config(arena, one->baseline));
}

static void describe_dispatch(struct arena *arena, struct strbuf *out, const struct spec *spec)
{
    strbuf_printf(out, "dispatch: at most %zu variant%s%s\n", spec->dispatch.variants,
                  spec->dispatch.variants == 1 ? "" : "s",
                  spec->has_ranges ? "; above, a typical value stands for each range" : "");
    for (const struct spec_problem *map = spec->problems;
         map < spec->problems + spec->problem_count; map++)
        for (size_t k = 0; k < map->count; k++)
            if (map->is_range[k])
                strbuf_printf(out, "  %s: %s\n", map->values[k].name,
                              shown_text(arena, map->values[k].formula.text));
}

/* For each back end that task_check() has checked: a device's, or else any that may be chosen. */
static void warn_of_idle_parameters(struct task *task, const char *chosen, struct console *console)
{
    const struct spec *spec = task->spec;
    enum backend_kind last = task->problems->plan->device.backend;
    for (enum backend_kind backend = 0; backend <= last; backend++) {
        if (backend != last && (spec->uses_device || chosen || !spec_is_for(spec, backend)))
            continue;
        struct error was_read_before;
        struct sources *sources = sources_read(spec, backend, &task->snapshot, &was_read_before);
        if (sources)
            idle_warn_from_text(task, sources, backend, &console->observer);
        sources_free(sources);
    }
}

int command_space(const struct options *options, struct console *console)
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
    if (ok && task.sources)
        warn_of_idle_parameters(&task, options->backend, console);

    if (ok && options->json)
        format_json(&console->results, document(&task));
    for (size_t k = 0; ok && !options->json && k < task.problem_count; k++)
        describe(&console->output.arena, &console->results, &task, &task.problems[k]);
    if (ok && !options->json && task.spec->dispatch.variants)
        describe_dispatch(&console->output.arena, &console->results, task.spec);
    task_release(&task);
    return ok ? EXIT_DONE : console_fail(console, &error);
}
