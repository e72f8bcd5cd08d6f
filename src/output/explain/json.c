/* Explanations for programs. ktune-explain(1) lists the members. */
#include <math.h>

#include "output/explain/text.h"
#include "output/json/json.h"

static json_t *count_json(double count)
{
    return fabs(count) < 0x1p53 ? json_integer((json_int_t)count) : real_json(count);
}

static json_t *load_json(const struct load *load, const char *unit)
{
    static const char *const BASES[] = {NULL, "work", "counters", "buffers"};
    bool is_counted = !isnan(load->busiest.share);
    return json_pack("{so ss? so so sb ss? so}", "share", real_json(load->share), "source",
                     BASES[load->basis], unit, real_json(load->usage.work), "peak_per_s",
                     real_json(load->usage.peak), "in_cache", load->limit == LIMIT_CACHE,
                     "busiest_counter", is_counted ? counter_name(load->busiest.counter) : NULL,
                     "busiest_share", real_json(load->busiest.share));
}

static json_t *limit_json(struct arena *arena, const struct explanation *explanation)
{
    static const char *const KINDS[BOTTLENECK_COUNT] = {"unknown",    "none",      "memory",
                                                        "arithmetic", "launch",    "blocks",
                                                        "spills",     "occupancy", "latency"};
    static const char *const CERTAINTIES[] = {"measured", "probable", "possible"};
    const struct bottleneck *found = &explanation->bottleneck;
    const struct compared *winner = &explanation->compared[ROLE_WINNER];
    bool has_room = !isnan(winner->footprint.blocks_per_unit);
    return json_pack("{ss ss? ss ss? so so s{so so so} s{so so so so} s{so so ss?} s{so so}}",
                     "kind", KINDS[found->kind], "certainty",
                     found->kind > BOTTLENECK_NONE ? CERTAINTIES[found->certainty] : NULL, "text",
                     shown_verdict(arena, explanation), "remark", winner->share.remark, "memory",
                     load_json(&found->memory, "bytes"), "arithmetic",
                     load_json(&found->arithmetic, "flop"), "launch", "share",
                     real_json(found->launch_share), "time_ms", real_json(found->launch_ms),
                     "count", count_json(winner->footprint.launches), "blocks", "share",
                     real_json(found->busy_units), "compute_units",
                     count_json(result_compute_units(&explanation->result)), "waves",
                     real_json(found->waves), "thread_share", real_json(found->thread_share),
                     "occupancy", "share", real_json(found->occupancy), "blocks_per_unit",
                     count_json(winner->footprint.blocks_per_unit), "bound_by",
                     has_room ? scarce_name(winner->footprint.scarce) : NULL, "spills", "share",
                     real_json(found->local_share), "bytes", real_json(found->local_bytes));
}

static json_t *counters_json(const struct counts *counts)
{
    json_t *object = counts->extent ? json_object() : json_null();
    for (enum counter k = 0; k < (enum counter)counts->extent; k++)
        json_object_set_new(object, counter_name(k), real_json(counts->values[k]));
    return object;
}

static json_t *compared_json(const struct explanation *explanation, enum role role)
{
    const struct compared *compared = &explanation->compared[role];
    const struct measurement *row = compared->row, *winner = explanation->result.winner;
    const struct footprint *footprint = &compared->footprint;
    if (!row)
        return json_null();
    json_t *differences = json_object();
    for (size_t k = 0; k < row->config->count; k++) {
        struct config_item item = row->config->items[k];
        if (!value_same(item.value, config_get(winner->config, item.name)))
            json_object_set_new(differences, item.name, value_to_json(item.value));
    }
    return json_pack("{sI so so ss so so so sb so so so so so so so}", "id", (json_int_t)row->id,
                     "config", config_to_json(row->config), "differences", differences, "status",
                     status_name(row->status), "time_ms", real_json(row->time_ms), "objective",
                     real_json(row->objective), "ratio", real_json(compared->ratio), "tie",
                     compared->is_tie, "registers", count_json(footprint->registers),
                     "shared_memory", count_json(footprint->shared_memory), "spills",
                     count_json(footprint->spills), "block", count_json(footprint->block), "blocks",
                     count_json(footprint->blocks), "occupancy", real_json(footprint->occupancy),
                     "counters", counters_json(&compared->share.counts));
}

static json_t *parameter_json(const struct parameter_effect *parameter)
{
    static const char *const EFFECTS[] = {"unclear", "matters", "none", "fixed"};
    json_t *values = json_array();
    for (size_t k = 0; k < parameter->value_count; k++) {
        const struct value_effect *value = &parameter->values[k];
        bool is_judged =
            k != parameter->chosen && !isnan(value->loss) && parameter->effect != EFFECT_FIXED;
        json_array_append_new(
            values, json_pack("{so so sI ss?}", "value", value_to_json(value->value), "loss",
                              real_json(value->loss), "pairs", (json_int_t)value->pairs, "effect",
                              is_judged ? EFFECTS[value->effect] : NULL));
    }
    const struct edge *edge = &parameter->edge;
    json_t *blocked = edge->forbidden ? json_pack("{so so}", "value", value_to_json(edge->next),
                                                  "reason", text_json(edge->forbidden))
                                      : json_null();
    return json_pack("{so so ss so so sI so so}", "name", text_json(parameter->name), "value",
                     value_to_json(parameter->values[parameter->chosen].value), "effect",
                     EFFECTS[parameter->effect], "share", real_json(parameter->share), "values",
                     values, "untried", (json_int_t)parameter->unmeasured, "grow",
                     edge->forbidden ? json_null() : value_to_json(edge->next), "no_room", blocked);
}

static json_t *explanation_json(struct arena *arena, const struct explanation *explanation)
{
    const struct result *result = &explanation->result;
    const struct effects *effects = &explanation->effects;
    json_t *parameters = json_array(), *lacking = json_array();
    for (size_t k = 0; k < effects->count; k++)
        json_array_append_new(parameters, parameter_json(&effects->items[k]));
    if (!explanation->compared[ROLE_WINNER].share.limits.is_known)
        json_array_append_new(lacking, json_string("limits"));
    if (explanation_lacks_counters(explanation, ROLE_WINNER))
        json_array_append_new(lacking, json_string("counters"));
    json_t *object = json_pack(
        "{so so? so so so so so so sI so so so}", "variant", index_json(explanation->variant),
        "outdated", text_json(result->outdated), "limit", limit_json(arena, explanation), "lacking",
        lacking, "yardsticks", yardsticks_json(&explanation->yardsticks, NULL), "winner",
        compared_json(explanation, ROLE_WINNER), "runner_up",
        compared_json(explanation, ROLE_RUNNER_UP), "baseline",
        compared_json(explanation, ROLE_BASELINE), "measured", (json_int_t)effects->measured,
        "valid", count_json(effects->valid), "noise", real_json(effects->noise), "parameters",
        parameters);
    json_object_set_new(object, "parameters_of",
                        json_string(effects->centre == result->winner ? "winner" : "runner_up"));
    json_object_set_new(object, "only",
                        explanation->narrowing ? text_json(explanation->narrowing) : json_null());
    json_object_update_new(object, objectives_json(result));
    return heading_json(&result->heading, object);
}

bool explain_print_json(const struct result *results, size_t count, struct output *output,
                        struct error *error)
{
    json_t *all = json_array();
    bool ok = true;
    for (size_t k = 0; ok && k < count; k++) {
        struct explanation explanation;
        if ((ok = explanation_read(&explanation, &results[k], error)))
            json_array_append_new(all, explanation_json(&explanation.arena, &explanation));
        explanation_release(&explanation);
    }
    format_json(output->text, all);
    return ok;
}
