#include <stdlib.h>

#include "cli/console.h"
#include "output/json/json.h"
#include "output/text/format.h"
#include "tune/devices.h"

static const char *kind_of(const struct device_info *device)
{
    return device->is_gpu ? "GPU" : device->is_cpu ? "CPU" : "other";
}

static json_t *device_to_json(const struct device_info *device)
{
    return json_pack("{s:i, s:o, s:s, s:o, s:o, s:s, s:o, s:o, s:i, s:I, s:i, s:I, s:I}", "index",
                     (int)device->index, "name", text_json(device->name), "kind", kind_of(device),
                     "vendor", text_json(device->vendor), "arch", text_json(device->arch), "uuid",
                     device->uuid, "driver", text_json(device->driver), "compiler",
                     text_json(device->compiler), "compute_units", (int)device->compute_units,
                     "max_block", (json_int_t)device->max_block, "subgroup_size",
                     (int)device->subgroup_size, "shared_memory", (json_int_t)device->shared_memory,
                     "memory", (json_int_t)device->memory);
}

static void add_row(struct text_table *table, const struct device_info *device)
{
    enum { NUMBER = COLUMN_RIGHT | COLUMN_TITLE_LEFT };
    struct arena *arena = &table->arena;
    double gibibytes = (double)device->memory / (1 << 30);
    text_table_add(table, "back end", COLUMN_LEFT, backend_name(device->backend));
    text_table_add(table, "#", NUMBER, arena_printf(arena, "%u", device->index));
    text_table_add(table, "device", COLUMN_LEFT, device->name);
    text_table_add(table, "kind", COLUMN_LEFT, kind_of(device));
    text_table_add(table, "units", NUMBER, arena_printf(arena, "%u", device->compute_units));
    text_table_add(table, "memory", NUMBER, arena_printf(arena, "%.1f GiB", gibibytes));
    text_table_add(table, "UUID", COLUMN_LEFT, device->uuid);
    text_table_end_row(table);
}

/* Adds to the JSON with --json. Else it adds to the table, or says in `unavailable` why not. */
static void list_backend(enum backend_kind backend, struct console *console,
                         struct text_table *table, struct strbuf *unavailable)
{
    struct link link = {0};
    struct device_info *devices = NULL;
    size_t count = 0;
    struct error error;
    bool available = devices_list(backend, -1, console->stop, &link, &devices, &count, &error);
    link_stop(&link, NULL);
    if (console->options->json) {
        json_t *list = json_array();
        for (size_t k = 0; k < count; k++)
            json_array_append_new(list, device_to_json(&devices[k]));
        output_add_item(&console->output,
                        json_pack("{s:s, s:b, s:o?, s:o}", "backend", backend_name(backend),
                                  "available", available, "reason",
                                  available ? NULL : text_json(error.message), "devices", list));
    } else {
        for (size_t k = 0; k < count; k++)
            add_row(table, &devices[k]);
        if (!available)
            strbuf_printf(unavailable, "%s is unavailable: %s", backend_name(backend),
                          shown_lines(&table->arena, error.message));
    }
    free(devices);
}

int command_devices(const struct options *options, struct console *console)
{
    enum backend_kind only;
    struct error error;
    if (options->backend && !devices_parse_backend(options->backend, &only, &error))
        return console_fail(console, &error);
    struct text_table table = {0};
    struct strbuf unavailable = {0};
    for (enum backend_kind k = 0; k < BACKEND_COUNT; k++)
        if (options->backend ? only == k : !backend_describe(k)->is_for_tests)
            list_backend(k, console, &table, &unavailable);
    text_table_flush(&table, console->output.color, &console->results);
    if (unavailable.length)
        strbuf_printf(&console->results, "%s%s", console->results.length ? "\n" : "",
                      unavailable.data);
    strbuf_release(&unavailable);
    return EXIT_DONE;
}
