/* Several devices or problems, with a line for each. */
#include <string.h>
#include <sys/param.h>

#include "output/explain/text.h"

enum { MOST_ROWS = 24, FEWEST_ROWS_FOR_A_DEVICE = 3, MOST_COUNTS = 6 };

/* How many problems each text is true of. */
struct text_counts {
    struct text_count {
        const char *text;
        size_t count;
    } * items;
    size_t count;
};

/* It keeps the commonest first. */
static void count_text(struct arena *arena, struct text_counts *counts, const char *text)
{
    size_t at = 0;
    while (at < counts->count && strcmp(counts->items[at].text, text) != 0)
        at++;
    if (at == counts->count)
        ARENA_PUSH(arena, counts->items, counts->count, (struct text_count){.text = text});
    struct text_count raised = {text, counts->items[at].count + 1};
    for (; at && counts->items[at - 1].count < raised.count; at--)
        counts->items[at] = counts->items[at - 1];
    counts->items[at] = raised;
}

static void write_counts(struct output *output, const char *label, const struct text_counts *counts,
                         size_t total)
{
    struct arena *arena = &output->arena;
    const char *text = "";
    for (size_t k = 0; k < MIN(counts->count, MOST_COUNTS); k++)
        text = shown_joined(
            arena, text, ", ",
            arena_printf(arena, "%s at %zu", counts->items[k].text, counts->items[k].count));
    if (*text)
        text_wrapped_line(
            output, label,
            arena_printf(arena, "%s of %s", text, shown_counted(arena, (double)total, "problem")));
}

/* How the winner compares with the fastest of those that have passed; "" if none has. */
static const char *shown_yardstick(struct arena *arena, const struct yardstick_results *yardsticks)
{
    struct yardstick_result fastest = {0};
    for (size_t k = 0; k < yardsticks->count; k++)
        if (yardsticks->items[k].status == STATUS_OK &&
            (!fastest.name || yardsticks->items[k].speed_up.median < fastest.speed_up.median))
            fastest = yardsticks->items[k];
    fastest.has_interval = false;
    return fastest.name ? yardstick_compare(arena, &fastest) : "";
}

static void count_failures(struct arena *arena, struct text_counts *counts,
                           const struct yardstick_results *yardsticks)
{
    for (size_t k = 0; k < yardsticks->count; k++)
        if (yardsticks->items[k].status != STATUS_OK)
            count_text(arena, counts,
                       arena_printf(arena, "%s has failed (%s)",
                                    shown_text(arena, yardsticks->items[k].name),
                                    status_name(yardsticks->items[k].status)));
}

static void add_row(struct text_table *table, const struct explanation *explanation)
{
    enum { NUMBER = COLUMN_RIGHT | COLUMN_OPTIONAL };
    struct arena *arena = &table->arena;
    const struct result *result = &explanation->result;
    text_table_add(table, "problem", COLUMN_OPTIONAL, shown_config(arena, result->heading.problem));
    text_table_add(table, "variant", NUMBER,
                   explanation->variant == DISPATCH_NO_VARIANT
                       ? ""
                       : arena_printf(arena, "%zu", explanation->variant));
    text_table_add(table, "time", NUMBER, shown_time(arena, result->winner->time_ms));
    text_table_add(table, "the winner is", COLUMN_OPTIONAL,
                   shown_yardstick(arena, &explanation->yardsticks));
    text_table_add(table, "limit", COLUMN_LEFT, shown_verdict(arena, explanation));
    text_table_end_row(table);
}

static void count_edges(struct arena *arena, struct text_counts *counts,
                        const struct effects *effects)
{
    for (size_t k = 0; k < effects->count; k++)
        if (effects->items[k].edge.next.kind && !effects->items[k].edge.forbidden)
            count_text(arena, counts,
                       arena_printf(arena, "try %s", shown_next(arena, &effects->items[k])));
}

/* The table has at most `most` of the results, evenly spread. The counts are of all. */
static bool write_device(const struct result *results, size_t count, size_t most,
                         struct output *output, struct error *error)
{
    struct arena *arena = &output->arena;
    struct heading heading = results->heading;
    heading.problem = NULL;
    strbuf_printf(output->text, "%s\n", shown_heading(arena, &heading));
    struct text_table table = {0};
    struct text_counts limits = {0}, edges = {0}, failures = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < count; k++) {
        struct explanation explanation;
        if ((ok = explanation_read(&explanation, &results[k], error))) {
            if (k == 0)
                text_narrowing(&explanation, output);
            if (count <= most || k == table.row_count * (count - 1) / (most - 1))
                add_row(&table, &explanation);
            count_text(arena, &limits, bottleneck_name(explanation.bottleneck.kind));
            count_failures(arena, &failures, &explanation.yardsticks);
            count_edges(arena, &edges, &explanation.effects);
        }
        explanation_release(&explanation);
    }
    text_table_flush(&table, output->color, output->text);
    write_counts(output, "Yardstick:", &failures, count);
    if (count > most)
        write_counts(output, "Limit:", &limits, count);
    write_counts(output, "Grow:", &edges, count);
    strbuf_putc(output->text, '\n');
    return ok;
}

bool explain_print_text(const struct result *results, size_t count, struct output *output,
                        struct error *error)
{
    bool ok = true;
    if (count == 1) {
        struct explanation explanation;
        if ((ok = explanation_read(&explanation, results, error)))
            text_explanation(&explanation, output);
        explanation_release(&explanation);
        return ok;
    }
    size_t devices = 0;
    for (size_t k = 0; k < count; devices++)
        k += results_of_first_device(results + k, count - k);
    for (size_t k = 0, same; ok && k < count; k += same) {
        same = results_of_first_device(results + k, count - k);
        ok = write_device(results + k, same, MAX(MOST_ROWS / devices, FEWEST_ROWS_FOR_A_DEVICE),
                          output, error);
    }
    if (count)
        strbuf_printf(output->text, "To see all about one, choose it with %s.\n",
                      devices == 1       ? "--set"
                      : devices == count ? "--device or --backend"
                                         : "--set, and --device or --backend");
    return ok;
}
