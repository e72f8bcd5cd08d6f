/* The winners as JSON. */
#include "output/json/json.h"
#include "choose/dispatched.h"
#include "output/export/export.h"
#include "output/text/format.h"

/* The measured sizes that name the variant, among those that have the result's categories. */
static json_t *sizes_json(const struct result *result)
{
    const struct dispatch *dispatch = &result->dispatch->dispatch;
    const struct tried_variant *tried = result->variant;
    json_t *sizes = json_array();
    for (size_t k = tried->cost ? 0 : tried->size;
         k < (tried->cost ? dispatch->size_count : tried->size + 1); k++)
        if (dispatch->sizes[k].variant == tried->variant &&
            dispatch_named(result->dispatch, k) == tried)
            json_array_append_new(sizes, config_to_json(dispatch->sizes[k].values));
    return sizes;
}

static json_t *variant_json(const struct result *result)
{
    const struct dispatch *dispatch = &result->dispatch->dispatch;
    const struct tried_variant *tried = result->variant;
    const char *estimate =
        tried->cost ? dispatch->estimates[tried - result->dispatch->tried].cost : NULL;
    return json_pack("{sI so so? so}", "variant", (json_int_t)tried->variant, "share",
                     real_json(dispatch->variants[tried->variant].share), "estimate",
                     text_json(estimate), "sizes", sizes_json(result));
}

bool export_json(const struct result *results, size_t count, struct output *output,
                 struct error *error)
{
    json_t *winners = json_array();
    bool ok = true;
    results = export_at_set_problems(&output->arena, results, &count);
    for (size_t k = 0; ok && k < count; k++) {
        const struct result *result = &results[k];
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
        if (result->variant)
            json_object_update_new(more, variant_json(result));
        json_array_append_new(winners, heading_json(&result->heading, more));
        arena_release(&arena);
    }
    format_json(output->text, winners);
    return ok;
}
