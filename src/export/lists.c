/* The winners as compiler flags, and as JSON. */
#include <stdlib.h>

#include "export/formats.h"
#include "plan/geometry.h"
#include "report/format.h"
#include "report/markup.h"

bool write_defines(struct subjects *subjects, struct strbuf *out, struct error *error)
{
    (void)error;
    for (size_t k = 0; k < subjects->count; k++) {
        const struct subject *subject = subjects->items[k];
        if (subjects->count > 1) {
            strbuf_puts(out, "# ");
            format_heading(out, subject->about);
            strbuf_putc(out, '\n');
        }
        json_t *macros = winner_macros(&subject->winner, NULL);
        for (void *at = json_object_iter(macros); at;) {
            char *flag = xasprintf("-D%s=%s", json_object_iter_key(at),
                                   json_string_value(json_object_iter_value(at)));
            markup_shell(out, flag);
            free(flag);
            at = json_object_iter_next(macros, at);
            strbuf_puts(out, at ? " " : "");
        }
        strbuf_putc(out, '\n');
        json_decref(macros);
    }
    return true;
}

static json_t *extents_json(bool known, const uint64_t extents[3])
{
    return known ? json_pack("[III]", (json_int_t)extents[0], (json_int_t)extents[1],
                             (json_int_t)extents[2])
                 : json_null();
}

static json_t *launch_json(const struct winner *winner, const struct winning_launch *launch)
{
    const struct spec_launch *written = launch->written;
    struct arena arena = {0};
    struct launch shape;
    struct error decided_by_the_steps;
    /* With blocks of one thread, the grid counts threads. */
    bool known = geometry_resolve(&arena, &winner->plan, written, winner->binding.slots,
                                  (struct block_advice){.required = (const uint64_t[3]){1}}, &shape,
                                  &decided_by_the_steps);
    uint64_t threads[3];
    for (int k = 0; k < 3; k++)
        threads[k] = known ? shape.grid[k] * shape.block[k] : 0;
    int64_t shared_memory = 0;
    if (launch->kernel->shared_memory.expr)
        formula_int(&launch->kernel->shared_memory, winner->binding.slots, &arena, &shared_memory,
                    &decided_by_the_steps);
    for (size_t k = 0; k < written->arguments.count; k++)
        if (winner->spec->arguments[written->arguments.items[k]].kind == ARGUMENT_LOCAL)
            shared_memory += (int64_t)winner->binding.arguments[written->arguments.items[k]].size;
    json_t *options = json_array();
    for (size_t k = 0; k < launch->program->option_count; k++)
        json_array_append_new(options, json_string(launch->program->options[k]));
    arena_release(&arena);
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o, s:o, s:I, s:o, s:o}", "kernel", launch->kernel->name, "entry",
        launch->entry, "block", extents_json(known && written->block.expr, shape.block), "grid",
        extents_json(known && (written->block.expr || written->grid.expr), shape.grid), "threads",
        extents_json(known && (written->block.expr || written->threads.expr), threads), "cluster",
        extents_json(known, shape.cluster), "shared_memory", (json_int_t)shared_memory, "defines",
        winner_macros(winner, launch), "options", options);
}

bool write_json(struct subjects *subjects, struct strbuf *out, struct error *error)
{
    (void)error;
    static const char *const COPIED[] = {"name", "backend", "device", "problem"};
    json_t *winners = json_array();
    for (size_t k = 0; k < subjects->count; k++) {
        const struct subject *subject = subjects->items[k];
        const struct winner *winner = &subject->winner;
        const json_t *device = json_object_get(subject->about, "device_info");
        json_t *item = json_object(), *launches = json_array();
        for (size_t key = 0; key < COUNT_OF(COPIED); key++)
            json_object_set(item, COPIED[key], json_object_get(subject->about, COPIED[key]));
        for (size_t at = 0; at < winner->launch_count; at++)
            json_array_append_new(launches, launch_json(winner, &winner->launches[at]));
        json_object_update_new(
            item,
            json_pack("{s:O?, s:O?, s:O, s:o, s:O?, s:o}", "arch", json_object_get(device, "arch"),
                      "vendor", json_object_get(device, "vendor"), "config", winner->row.config,
                      "time_ms", value_to_json(value_real(winner->row.time_ms)), "metrics",
                      winner->row.metrics, "launches", launches));
        json_array_append_new(winners, item);
    }
    format_json(out, winners);
    json_decref(winners);
    return true;
}
