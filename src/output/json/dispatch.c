/* A dispatch, as --json gives it. */
#include "output/dispatch_summary.h"
#include "output/json/json.h"

static json_t *loss_json(struct dispatch_loss loss)
{
    return json_pack("{so so so}", "mean", real_json(loss.mean), "p95", real_json(loss.p95),
                     "worst", real_json(loss.worst));
}

static json_t *losses_json(const struct dispatch *dispatch, size_t count)
{
    const struct dispatch_losses *losses = &dispatch->losses[count - 1];
    return json_pack("{sI so so}", "variants", (json_int_t)count, "unseen",
                     loss_json(losses->unseen), "measured", loss_json(losses->measured));
}

json_t *dispatch_losses_json(const struct dispatch *dispatch)
{
    json_t *losses = json_array();
    for (size_t count = 1; count <= dispatch->loss_count; count++)
        json_array_append_new(losses, losses_json(dispatch, count));
    return losses;
}

static json_t *limit_json(const struct served_values *limit)
{
    if (!limit->text_count)
        return json_pack("{so so}", "from", value_to_json(limit->low), "to",
                         value_to_json(limit->high));
    json_t *texts = json_array();
    for (size_t k = 0; k < limit->text_count; k++)
        json_array_append_new(texts, value_to_json(limit->texts[k]));
    return texts;
}

static json_t *variant_json(const struct dispatch_summary *summary, size_t index)
{
    const struct dispatch_variant *stored = &summary->dispatch->variants[index];
    const struct variant_summary *variant = &summary->variants[index];
    json_t *where = json_object();
    for (size_t k = 0; k < variant->where_count; k++)
        json_object_set_new(where, variant->where[k].name, limit_json(&variant->where[k]));
    return json_pack("{so so sI so so*}", "config", config_to_json(stored->config), "share",
                     real_json(stored->share), "sizes", (json_int_t)variant->size_count,
                     "mostly_serves", where, "dropped", text_json(variant->dropped));
}

json_t *dispatch_size_json(const struct dispatch_summary *summary, size_t index)
{
    const struct dispatch_size *size = &summary->dispatch->sizes[index];
    return json_pack("{so so so so so so}", "problem", config_to_json(size->values), "weight",
                     real_json(size->weight), "variant", index_json(size->variant), "time_ms",
                     real_json(summary->times_ms[index]), "loss", real_json(size->loss),
                     "unseen_loss", real_json(size->unseen_loss));
}

json_t *dispatch_summary_json(const struct dispatch_summary *summary)
{
    const struct dispatch *dispatch = summary->dispatch;
    if (!dispatch->variant_count)
        return json_null();
    json_t *variants = json_array(), *sizes = json_array();
    for (size_t k = 0; k < dispatch->variant_count; k++)
        json_array_append_new(variants, variant_json(summary, k));
    for (size_t k = 0; k < dispatch->size_count; k++)
        json_array_append_new(sizes, dispatch_size_json(summary, k));
    return json_pack("{sI so so so so sI so}", "most_variants", (json_int_t)dispatch->most_variants,
                     "variants", variants, "loss", losses_json(dispatch, dispatch->variant_count),
                     "losses", dispatch_losses_json(dispatch), "speed_up",
                     real_json(summary->speed_up), "unserved", (json_int_t)summary->unserved_count,
                     "sizes", sizes);
}
