/* The table of `ktune best`. */
#include <math.h>

#include "output/text/format.h"
#include "output/text/text.h"

enum { NAME, BACKEND, DEVICE, PROBLEM, TIME, OBJECTIVE, CONFIG, OUTDATED, COLUMN_COUNT };

static void fill_row(const struct result *result, struct strbuf *cells)
{
    strbuf_puts(&cells[NAME], result->heading.name);
    strbuf_puts(&cells[BACKEND], result->heading.backend);
    strbuf_puts(&cells[DEVICE], result->heading.device);
    format_config(&cells[PROBLEM], result->heading.problem);
    if (isfinite(result->winner->time_ms))
        format_time_ms(&cells[TIME], result->winner->time_ms);
    if (!result->objective.is_time) {
        strbuf_printf(&cells[OBJECTIVE], "%s=", result->objective.name);
        format_metric(&cells[OBJECTIVE], value_real(result->winner->objective));
    }
    format_config(&cells[CONFIG], result->winner->config);
    strbuf_puts(&cells[OUTDATED], result->outdated ? result->outdated : "");
}

bool text_winners(const struct result *results, size_t count, struct output *output,
                  struct error *error)
{
    static const char *const TITLES[COLUMN_COUNT] = {
        "name", "backend", "device", "problem", "time", "objective", "configuration", "outdated"};
    (void)error;
    struct text_table table = {0};
    for (size_t k = 0; k < COLUMN_COUNT; k++)
        text_table_add_column(&table,
                              (struct text_column){TITLES[k], k == TIME ? ALIGN_RIGHT : ALIGN_LEFT,
                                                   .is_optional = true});
    for (size_t k = 0; k < count; k++)
        fill_row(&results[k], text_table_add_row(&table));
    text_table_flush(&table, output->color, output->text);
    return true;
}
