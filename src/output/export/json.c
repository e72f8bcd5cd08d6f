/* The winners as JSON. */
#include "output/json/json.h"
#include "output/export/export.h"
#include "output/text/format.h"

bool export_json(const struct result *results, size_t count, struct output *output,
                 struct error *error)
{
    json_t *winners = json_array();
    bool ok = true;
    for (const struct result *result = results; ok && result < results + count; result++) {
        const struct measurement *row = result->winner;
        const struct device_info *device = result->device;
        struct arena arena = {0};
        struct launches launches;
        ok = result_launches(&arena, result, row->config, &launches, error);
        json_t *more =
            json_pack("{so? so? so so sO? so}", "arch", text_json(device ? device->arch : NULL),
                      "vendor", text_json(device ? device->vendor : NULL), "config",
                      config_to_json(row->config), "time_ms", real_json(row->time_ms), "metrics",
                      row->metrics, "launches", launches_json(&launches));
        json_array_append_new(winners, heading_json(&result->heading, more));
        arena_release(&arena);
    }
    format_json(output->text, winners);
    return ok;
}
