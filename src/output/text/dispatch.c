/* A dispatch on one screen: its variants, where they serve, and what the rule loses. */
#include <math.h>
#include <string.h>

#include "output/amounts.h"
#include "output/dispatch_summary.h"
#include "output/share.h"
#include "output/text/format.h"
#include "output/text/text.h"

enum { SCREEN_WIDTH = 100, MOST_TEXTS = 4, MOST_LOSS_COLUMNS = 10 };

static const char *percent(struct arena *arena, double fraction)
{
    if (!isfinite(fraction))
        return "-";
    return arena_printf(arena, "%.*f%%", fabs(fraction) < 0.0995, 100 * fraction);
}

static void write_limit(struct arena *arena, struct strbuf *out, const struct served_values *limit)
{
    const char *low = shown_value(arena, limit->low), *high = shown_value(arena, limit->high);
    strbuf_puts(out, limit->name);
    for (size_t k = 0; k < limit->text_count && k <= MOST_TEXTS; k++)
        strbuf_printf(out, "%c%s", k ? ',' : '=',
                      k < MOST_TEXTS ? shown_value(arena, limit->texts[k]) : "...");
    if (limit->text_count)
        return;
    if (!limit->high.kind)
        strbuf_printf(out, ">=%s", low);
    else if (!limit->low.kind)
        strbuf_printf(out, "<=%s", high);
    else if (value_same(limit->low, limit->high))
        strbuf_printf(out, "=%s", low);
    else
        strbuf_printf(out, "=%s..%s", low, high);
}

const char *text_variant_place(struct arena *arena, const struct dispatch_summary *summary,
                               size_t index)
{
    const struct variant_summary *variant = &summary->variants[index];
    if (!variant->size_count)
        return "only sizes that were not measured";
    if (!variant->where_count)
        return variant->size_count == summary->dispatch->size_count ? "all sizes"
                                                                    : "sizes of all kinds";
    struct strbuf out = {0};
    for (size_t k = 0; k < variant->where_count; k++) {
        strbuf_puts(&out, k ? " " : "");
        write_limit(arena, &out, &variant->where[k]);
    }
    return arena_take_text(arena, &out);
}

enum { WITH_PARAMETERS = 1, WITH_PLACES = 2 };

static struct text_table variants_table(const struct dispatch_summary *summary, unsigned parts)
{
    struct text_table table = {0};
    struct arena *arena = &table.arena;
    for (size_t k = 0; k < summary->dispatch->variant_count; k++) {
        const struct dispatch_variant *variant = &summary->dispatch->variants[k];
        text_table_add(&table, "variant", COLUMN_RIGHT, arena_printf(arena, "%zu", k));
        for (size_t at = 0; parts & WITH_PARAMETERS && at < summary->differing.count; at++) {
            const char *name = summary->differing.items[at];
            text_table_add(&table, name, COLUMN_RIGHT,
                           shown_value(arena, config_get(variant->config, name)));
        }
        if (parts & WITH_PLACES) {
            text_table_add(&table, "share", COLUMN_RIGHT, percent(arena, variant->share));
            text_table_add(&table, "mostly serves", COLUMN_LEFT,
                           text_variant_place(arena, summary, k));
        }
        text_table_end_row(&table);
    }
    return table;
}

/* One table if that fits the screen, and else two. */
static void write_variants(const struct dispatch_summary *summary, struct output *output)
{
    struct text_table table = variants_table(summary, WITH_PARAMETERS | WITH_PLACES);
    if (summary->differing.count && text_table_width(&table) > SCREEN_WIDTH) {
        arena_release(&table.arena);
        table = variants_table(summary, WITH_PARAMETERS);
        text_table_flush(&table, output->color, output->text);
        strbuf_putc(output->text, '\n');
        table = variants_table(summary, WITH_PLACES);
    }
    text_table_flush(&table, output->color, output->text);
    strbuf_putc(output->text, '\n');
}

static const char *loss_of(struct arena *arena, struct dispatch_loss loss)
{
    return arena_printf(arena, "mean %s, 95th percentile %s, worst %s", percent(arena, loss.mean),
                        percent(arena, loss.p95), percent(arena, loss.worst));
}

static void write_loss(const struct dispatch_summary *summary, struct output *output)
{
    struct arena *arena = &output->arena;
    const struct dispatch_losses *own =
        &summary->dispatch->losses[summary->dispatch->variant_count - 1];
    text_line(output, STYLE_BOLD, "Loss:",
              isnan(own->unseen.mean)
                  ? "unknown at other sizes, as too few were measured to leave any out of the fit"
                  : arena_printf(arena, "%s at sizes that the rule was not fitted on",
                                 loss_of(arena, own->unseen)));
    text_line(output, STYLE_BOLD, "",
              arena_printf(arena, "%s at the measured sizes", loss_of(arena, own->measured)));
    text_line(output, STYLE_BOLD, "",
              arena_printf(arena, "against the %s configuration that was measured at each size",
                           summary->result.objective.is_time ? "fastest" : "best"));
}

/* With many, the first, the last and the dispatch's own are kept, and the rest is thinned evenly.
 */
static bool has_loss_column(const struct dispatch *dispatch, size_t count)
{
    size_t every = (dispatch->loss_count + MOST_LOSS_COLUMNS - 1) / MOST_LOSS_COLUMNS;
    return count % every == 0 || count == 1 || count == dispatch->variant_count ||
           count == dispatch->loss_count;
}

static void write_losses_by_count(const struct dispatch *dispatch, struct output *output)
{
    struct text_table table = {0};
    struct arena *arena = &table.arena;
    bool knows_unseen = !isnan(dispatch->losses[dispatch->variant_count - 1].unseen.mean);
    for (int is_measured = !knows_unseen; is_measured <= 1; is_measured++) {
        text_table_add(&table, "Mean loss by variants", COLUMN_LEFT,
                       is_measured ? "  at the measured sizes" : "  at sizes not fitted on");
        for (size_t count = 1; count <= dispatch->loss_count; count++) {
            const struct dispatch_losses *losses = &dispatch->losses[count - 1];
            if (has_loss_column(dispatch, count))
                text_table_add(
                    &table,
                    arena_printf(arena, count == dispatch->variant_count ? "[%zu]" : "%zu", count),
                    COLUMN_RIGHT,
                    percent(arena, is_measured ? losses->measured.mean : losses->unseen.mean));
        }
        text_table_end_row(&table);
    }
    strbuf_putc(output->text, '\n');
    text_table_flush(&table, output->color, output->text);
}

static void write_speed_up(const struct dispatch_summary *summary, struct output *output)
{
    struct arena *arena = &output->arena;
    size_t count = summary->baseline_count;
    if (isnan(summary->speed_up))
        return;
    text_line(output, STYLE_BOLD, "Speed-up:",
              arena_printf(arena, "%.2fx over the baseline, on average%s", summary->speed_up,
                           count == summary->dispatch->size_count
                               ? ""
                               : arena_printf(arena, " at the %s where that has a time",
                                              shown_counted(arena, (double)count, "size"))));
}

static void write_what_ships(const struct dispatch_summary *summary, struct output *output)
{
    const struct dispatch *dispatch = summary->dispatch;
    struct arena *arena = &output->arena;
    text_line(output, summary->outdated ? STYLE_RED : STYLE_GREEN, "Dispatch:",
              arena_printf(arena, "%s of at most %zu, from %s",
                           shown_counted(arena, (double)dispatch->variant_count, "variant"),
                           dispatch->most_variants,
                           shown_counted(arena, (double)dispatch->size_count, "size")));
    if (summary->shared->count)
        text_line(output, STYLE_BOLD, "",
                  arena_printf(arena, "%s %s", dispatch->variant_count > 1 ? "all have" : "it is",
                               shown_config(arena, summary->shared)));
    if (summary->outdated)
        text_line(output, STYLE_RED, "Outdated:", shown_text(arena, summary->outdated));
    for (size_t k = 0; k < dispatch->variant_count; k++)
        if (summary->variants[k].dropped)
            text_line(output, STYLE_RED, "Dropped:",
                      arena_printf(arena, "variant %zu no longer ships: %s", k,
                                   shown_text(arena, summary->variants[k].dropped)));
    if (summary->unserved_count)
        text_line(
            output, STYLE_YELLOW, "Unserved:",
            arena_printf(arena, "no variant has passed at %s%s %s",
                         shown_counted(arena, (double)summary->unserved_count, "size"),
                         summary->unserved_count == 1 ? ":" : ", such as",
                         shown_config(arena, dispatch->sizes[summary->first_unserved].values)));
}

void text_dispatch(const struct dispatch_summary *summary, struct output *output)
{
    write_variants(summary, output);
    write_what_ships(summary, output);
    write_loss(summary, output);
    write_speed_up(summary, output);
    text_yardsticks(&summary->totals.yardsticks, summary->dispatch, output);
    text_shares(&summary->totals, true, output);
    text_line(output, STYLE_BOLD,
              "Measured:", text_counts(&output->arena, &summary->totals, "evaluation"));
    if (summary->dispatch->loss_count > 1)
        write_losses_by_count(summary->dispatch, output);
}
