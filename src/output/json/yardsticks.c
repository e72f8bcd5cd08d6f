/* A winner's or a dispatch's yardsticks, as --json gives them, with the names of the view. */
#include "output/yardsticks.h"
#include "output/json/json.h"

static json_t *sizes_json(const struct yardstick_result *yardstick, const struct dispatch *dispatch)
{
    json_t *speed_ups = json_array();
    for (size_t k = 0; k < dispatch->size_count; k++)
        json_array_append_new(speed_ups, real_json(yardstick->speed_ups[k]));
    size_t worst = yardstick->worst_size;
    return json_pack("{so s{so so}}", "speed_ups", speed_ups, "worst", "problem",
                     config_to_json(dispatch->sizes[worst].values), "speed_up",
                     real_json(yardstick->speed_ups[worst]));
}

static json_t *yardstick_json(const struct yardstick_result *yardstick,
                              const struct dispatch *dispatch)
{
    struct estimate ratio = yardstick->speed_up;
    json_t *object =
        json_pack("{so ss so? so so? so?}", "yardstick", text_json(yardstick->name), "status",
                  status_name(yardstick->status), "message", text_json(yardstick->message),
                  "speed_up", real_json(ratio.median), "speed_up_low",
                  yardstick->has_interval ? real_json(ratio.low) : NULL, "speed_up_high",
                  yardstick->has_interval ? real_json(ratio.high) : NULL);
    json_object_update_new(object, dispatch ? sizes_json(yardstick, dispatch)
                                            : json_pack("{so so so}", "yardstick_ms",
                                                        real_json(yardstick->time_ms), "winner_ms",
                                                        real_json(yardstick->winner_ms), "metrics",
                                                        config_to_json(yardstick->metrics)));
    return object;
}

json_t *yardsticks_json(const struct yardstick_results *yardsticks, const struct dispatch *dispatch)
{
    json_t *array = json_array();
    for (size_t k = 0; k < yardsticks->count; k++)
        json_array_append_new(array, yardstick_json(&yardsticks->items[k], dispatch));
    return array;
}
