/* `ktune diff --json`. */
#include "output/json/json.h"

#include "output/diff/diff.h"
#include "output/text/format.h"

static const char *const VERDICTS[] = {
    [RATIO_NONE] = "unknown",
    [RATIO_NOISE] = "noise",
    [RATIO_BETTER] = "better",
    [RATIO_WORSE] = "worse",
};

static json_t *ratio_json(const struct ratio *ratio)
{
    if (!ratio->verdict)
        return json_null();
    return json_pack("{ss so so so s[oo] sI}", "verdict", VERDICTS[ratio->verdict], "old",
                     real_json(ratio->values[OLD]), "new", real_json(ratio->values[NEW]), "ratio",
                     real_json(ratio->value), "interval", real_json(ratio->low),
                     real_json(ratio->high), "pairs", (json_int_t)ratio->pairs);
}

static json_t *row_json(const struct diff_row *row)
{
    if (!row->config)
        return json_null();
    return json_pack("{so ss so so}", "config", config_to_json(row->config), "status",
                     status_name(row->status), "time_ms", real_json(row->time_ms), "objective",
                     real_json(row->objective));
}

static json_t *turned_json(const struct turned_rows *turned)
{
    json_t *examples = json_array();
    for (size_t k = 0; k < turned->count && k < DIFF_MOST_EXAMPLES; k++)
        json_array_append_new(examples, row_json(&turned->examples[k]));
    return json_pack("{sI so}", "count", (json_int_t)turned->count, "examples", examples);
}

static json_t *side_json(const struct diff_side *side)
{
    json_t *json =
        json_pack("{sI ss sb so sb so}", "revision_id", (json_int_t)side->revision->stored->id,
                  "used_at", side->use.latest_at, "tuned", side->is_searched, "objective_name",
                  text_json(side->objective.name), "maximize", side->objective.maximize, "winner",
                  row_json(&side->winner));
    json_object_update(json, (json_t *)side->origin);
    return json;
}

static json_t *change_json(const struct change *change)
{
    static const char *const KINDS[] = {
        [CHANGE_FILE] = "file",
        [CHANGE_SPEC] = "spec",
        [CHANGE_OPTIONS] = "options",
        [CHANGE_OTHER] = "other",
    };
    json_t *json = json_pack("{ss so ss so* so*}", "kind", KINDS[change->kind], "name",
                             text_json(change->name), "how", change_how(change), "old",
                             text_json(change->values[OLD]), "new", text_json(change->values[NEW]));
    if (change->has_lines)
        json_object_update_new(json,
                               json_pack("{sI sI}", "added_lines", (json_int_t)change->added_lines,
                                         "removed_lines", (json_int_t)change->removed_lines));
    return json;
}

static json_t *diff_json(const struct diff *diff)
{
    json_t *changes = json_array();
    for (size_t k = 0; k < diff->changes.count; k++)
        json_array_append_new(changes, change_json(&diff->changes.items[k]));
    return json_pack(
        "{ss so so so sb sb so so so so so? so sI so so so}", "outcome",
        diff->is_broken ? "failed" : VERDICTS[diff->overall.verdict], "old",
        side_json(&diff->sides[OLD]), "new", side_json(&diff->sides[NEW]), "changes", changes,
        "cause_known", diff->changes.has_cause, "reverted", diff->is_reverted, "winners",
        ratio_json(&diff->winners), "objective", ratio_json(&diff->objective), "old_winner_now",
        row_json(&diff->old_winner_now), "old_winner", ratio_json(&diff->old_winner), "checked",
        config_to_json(diff->checked), "paired", ratio_json(&diff->paired), "common_count",
        (json_int_t)diff->common_count, "common", ratio_json(&diff->common), "now_failing",
        turned_json(&diff->now_failing), "now_passing", turned_json(&diff->now_passing));
}

void diffs_print_json(const struct diffs *diffs, struct output *output)
{
    json_t *items = json_array();
    for (const struct diff *diff = diffs->items; diff < diffs->items + diffs->count; diff++)
        json_array_append_new(items, heading_json(&diff->heading, diff_json(diff)));
    format_json(output->text, items);
}
