/* The winners as JSON. */
#include "output/export/formats.h"

#include "output/text/format.h"

bool write_json(const struct subjects *subjects, struct strbuf *out, struct error *error)
{
    static const char *const COPIED[] = {"name", "backend", "device", "problem"};
    json_t *winners = json_array();
    bool ok = true;
    for (size_t k = 0; ok && k < subjects->count; k++) {
        const struct subject *subject = &subjects->items[k];
        const struct measurement *row = &subject->standing->winner;
        const json_t *device = json_object_get(subject->about, "device_info");
        struct arena arena = {0};
        struct launches launches;
        ok = subject_launches(&arena, subject, row->config, &launches, error);
        json_t *item = json_object();
        for (size_t key = 0; key < COUNT_OF(COPIED); key++)
            json_object_set(item, COPIED[key], json_object_get(subject->about, COPIED[key]));
        json_object_update_new(item, json_pack("{s:O?, s:O?, s:o, s:o, s:O?, s:o}", "arch",
                                               json_object_get(device, "arch"), "vendor",
                                               json_object_get(device, "vendor"), "config",
                                               config_to_json(row->config), "time_ms",
                                               value_to_json(value_real(row->time_ms)), "metrics",
                                               row->metrics, "launches", launches_json(&launches)));
        json_array_append_new(winners, item);
        arena_release(&arena);
    }
    format_json(out, winners);
    json_decref(winners);
    return ok;
}
