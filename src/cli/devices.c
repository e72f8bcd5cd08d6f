#include <stdlib.h>

#include "cli/console.h"
#include "output/json/json.h"
#include "output/text/format.h"
#include "output/text/text_table.h"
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
    static const struct text_column COLUMNS[] = {
        {"back end", ALIGN_LEFT, false},
        {"#", ALIGN_RIGHT_BUT_TITLE, false},
        {"device", ALIGN_LEFT, false},
        {"kind", ALIGN_LEFT, false},
        {"units", ALIGN_RIGHT_BUT_TITLE, false},
        {"memory", ALIGN_RIGHT_BUT_TITLE, false},
        {"UUID", ALIGN_LEFT, false},
    };
    for (size_t k = table->column_count; k < COUNT_OF(COLUMNS); k++)
        text_table_add_column(table, COLUMNS[k]);
    struct strbuf *cell = text_table_add_row(table);
    strbuf_puts(cell++, backend_name(device->backend));
    strbuf_printf(cell++, "%u", device->index);
    strbuf_puts(cell++, device->name);
    strbuf_puts(cell++, kind_of(device));
    strbuf_printf(cell++, "%u", device->compute_units);
    strbuf_printf(cell++, "%.1f GiB", (double)device->memory / (1 << 30));
    strbuf_puts(cell, device->uuid);
}

struct listing {
    json_t *backends;
    struct text_table table;
    struct strbuf unavailable;
};

static void list_backend(enum backend_kind backend, struct console *console,
                         struct listing *listing)
{
    struct link link = {0};
    struct device_info *devices = NULL;
    size_t count = 0;
    struct error error;
    bool available = devices_list(backend, -1, console->stop, &link, &devices, &count, &error);
    link_stop(&link, NULL);
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++) {
        add_row(&listing->table, &devices[k]);
        json_array_append_new(list, device_to_json(&devices[k]));
    }
    if (!available) {
        strbuf_printf(&listing->unavailable, "%s is unavailable: ", backend_name(backend));
        format_lines(&listing->unavailable, error.message);
    }
    json_array_append_new(listing->backends,
                          json_pack("{s:s, s:b, s:o?, s:o}", "backend", backend_name(backend),
                                    "available", available, "reason",
                                    available ? NULL : text_json(error.message), "devices", list));
    free(devices);
}

static int list(const struct options *options, struct console *console)
{
    enum backend_kind only;
    struct error error;
    if (options->backend && !devices_parse_backend(options->backend, &only, &error))
        return console_fail(console, &error);
    struct listing listing = {.backends = json_array()};
    for (int k = 0; k < BACKEND_COUNT; k++)
        if (options->backend ? only == (enum backend_kind)k : !backend_describe(k)->is_for_tests)
            list_backend((enum backend_kind)k, console, &listing);
    struct strbuf shown = {0};
    text_table_flush(&listing.table, console->output.color, &shown);
    if (options->json)
        format_json(&console->results, json_incref(listing.backends));
    else
        strbuf_printf(&console->results, "%s%s%s", strbuf_text(&shown),
                      shown.length && listing.unavailable.length ? "\n" : "",
                      strbuf_text(&listing.unavailable));
    strbuf_release(&shown);
    strbuf_release(&listing.unavailable);
    json_decref(listing.backends);
    return EXIT_DONE;
}

const struct command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "list each back end's devices, or why it is unavailable",
    .groups = GROUP_BACKEND | GROUP_JSON,
    .run = list,
};
