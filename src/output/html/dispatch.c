/* The data of a dispatch's page, for dispatch.js. */
#include "output/dispatch_map.h"
#include "output/html/html.h"
#include "output/json/json.h"
#include "output/text/text.h"

static json_t *variant_json(struct dispatch_summary *summary, size_t index)
{
    const struct dispatch_variant *variant = &summary->dispatch->variants[index];
    json_t *labels = json_array();
    for (size_t k = 0; k < summary->differing.count; k++) {
        struct value value = config_get(variant->config, summary->differing.items[k]);
        json_array_append_new(labels, json_string(shown_value(&summary->arena, value)));
    }
    return json_pack("{so so so so?}", "labels", labels, "share", real_json(variant->share),
                     "place", text_json(text_variant_place(&summary->arena, summary, index)),
                     "dropped", text_json(summary->variants[index].dropped));
}

static json_t *axis_json(struct arena *arena, const struct map_axis *axis)
{
    json_t *points = json_array();
    for (size_t k = 0; k < axis->point_count; k++)
        json_array_append_new(points, axis->is_size
                                          ? value_to_json(axis->points[k])
                                          : json_string(shown_value(arena, axis->points[k])));
    return json_pack("{so sb so}", "name", text_json(axis->name), "is_size", axis->is_size,
                     "points", points);
}

/* Pairs of a variant and the number of cells in a row that have it. */
static json_t *runs_json(const struct dispatch_map *map)
{
    json_t *runs = json_array();
    for (size_t start = 0, end = 0; start < map->cell_count; start = end) {
        while (end < map->cell_count && map->variants[end] == map->variants[start])
            end++;
        json_array_append_new(
            runs, json_pack("[oI]", index_json(map->variants[start]), (json_int_t)(end - start)));
    }
    return runs;
}

/* A size's number; or the index of another value among the points, or else of the one before it. */
static json_t *place_json(const struct map_axis *axis, struct value value)
{
    size_t index = 0;
    while (!axis->is_size && index + 1 < axis->point_count &&
           sized_values_compare(axis->points[index + 1], value) <= 0)
        index++;
    return axis->is_size ? value_to_json(value) : index_json(index);
}

static json_t *size_json(struct dispatch_summary *summary, const struct dispatch_map *map,
                         size_t index, size_t target)
{
    const struct config *values = summary->dispatch->sizes[index].values;
    json_t *size = dispatch_size_json(summary, index), *at = json_array();
    for (size_t k = 0; k < map->axis_count; k++)
        json_array_append_new(at, place_json(&map->axes[k], config_get(values, map->axes[k].name)));
    json_object_update_new(size,
                           json_pack("{ss so so}", "problem", shown_config(&summary->arena, values),
                                     "at", at, "target", index_json(target)));
    return size;
}

static json_t *page_json(struct dispatch_summary *summary, const size_t *targets)
{
    const struct dispatch *dispatch = summary->dispatch;
    const struct heading *heading = &summary->result.heading;
    struct arena *arena = &summary->arena;
    struct dispatch_map map = dispatch_map_make(arena, summary);
    json_t *variants = json_array(), *axes = json_array(), *sizes = json_array();
    for (size_t k = 0; k < dispatch->variant_count; k++)
        json_array_append_new(variants, variant_json(summary, k));
    for (size_t k = 0; k < map.axis_count; k++)
        json_array_append_new(axes, axis_json(arena, &map.axes[k]));
    for (size_t k = 0; k < dispatch->size_count; k++)
        json_array_append_new(sizes, size_json(summary, &map, k, targets[k]));
    return json_pack(
        "{ss ss ss so? sI so so ss so so so so so}", "backend", heading->backend, "device",
        heading->device, "problem", shown_config(arena, heading->problem), "outdated",
        text_json(summary->outdated), "most_variants", (json_int_t)dispatch->most_variants,
        "speed_up", real_json(summary->speed_up), "parameters", names_json(&summary->differing),
        "shared", shown_config(arena, summary->shared), "variants", variants, "losses",
        dispatch_losses_json(dispatch), "axes", axes, "runs", runs_json(&map), "sizes", sizes);
}

json_t *html_dispatches(const struct result *results, size_t count, struct error *error)
{
    struct dispatch_summaries summaries;
    json_auto_t *pages = json_array();
    bool ok = dispatch_summaries_read(&summaries, results, count, error);
    for (size_t k = 0; ok && k < summaries.count; k++) {
        struct dispatch_summary *summary = summaries.items[k];
        const size_t *targets = dispatch_summary_find_results(summary, results, count);
        json_t *page = page_json(summary, targets);
        json_array_append_new(pages, page);
        ok = html_add_origin(&summary->result, page, error) &&
             html_assess_dispatch(summary, results, targets, page, error);
    }
    dispatch_summaries_release(&summaries);
    return ok ? json_incref(pages) : NULL;
}
