/* The lines of a summary that say how the winner, or a dispatch, compares with its yardsticks. */
#include "output/yardsticks.h"
#include "output/text/text.h"

void text_yardsticks(const struct yardstick_results *yardsticks, const struct dispatch *dispatch,
                     struct output *output)
{
    for (size_t k = 0; k < yardsticks->count; k++) {
        const struct yardstick_result *yardstick = &yardsticks->items[k];
        text_line(output, yardstick->status == STATUS_OK ? STYLE_BOLD : STYLE_YELLOW,
                  "Versus:", yardstick_describe(&output->arena, yardstick, dispatch));
    }
}

const char *text_yardsticks_briefly(struct arena *arena, const struct yardstick_results *yardsticks)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < yardsticks->count; k++) {
        const struct yardstick_result *yardstick = &yardsticks->items[k];
        strbuf_puts(&text, k ? ", " : "");
        if (yardstick->status == STATUS_OK)
            strbuf_puts(&text, yardstick_compare(arena, yardstick));
        else
            strbuf_printf(&text, "not compared with %s (%s)", shown_text(arena, yardstick->name),
                          status_name(yardstick->status));
    }
    return arena_take_text(arena, &text);
}
