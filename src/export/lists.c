/* The winners as compiler flags, and as JSON. */
#include <stdlib.h>

#include "export/formats.h"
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

bool write_json(struct subjects *subjects, struct strbuf *out, struct error *error)
{
    (void)error;
    static const char *const COPIED[] = {"name", "backend", "device", "problem"};
    json_t *winners = json_array();
    for (size_t k = 0; k < subjects->count; k++) {
        const struct subject *subject = subjects->items[k];
        const struct winner *winner = &subject->winner;
        const json_t *device = json_object_get(subject->about, "device_info");
        json_t *item = json_object();
        for (size_t key = 0; key < COUNT_OF(COPIED); key++)
            json_object_set(item, COPIED[key], json_object_get(subject->about, COPIED[key]));
        json_object_update_new(
            item,
            json_pack("{s:O?, s:O?, s:O, s:o, s:O?, s:o}", "arch", json_object_get(device, "arch"),
                      "vendor", json_object_get(device, "vendor"), "config", winner->row.config,
                      "time_ms", value_to_json(value_real(winner->row.time_ms)), "metrics",
                      winner->row.metrics, "launches", winner_launches(winner)));
        json_array_append_new(winners, item);
    }
    format_json(out, winners);
    json_decref(winners);
    return true;
}
