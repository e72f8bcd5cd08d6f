/* The screen for one device and problem. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "choose/narrowed.h"
#include "output/explain/text.h"
#include "store/drift_factor.h"
#include "store/ties.h"

enum {
    SCREEN_WIDTH = 100,
    LABEL_WIDTH = 12,
    FIGURE_WIDTH = 6,
    LONGEST_UNIT = 4, /* in bytes */
    MOST_PARAMETER_ROWS = 5,
    MOST_VALUES = 8,
    MOST_REASONS = 3, /* further lists that should grow are only named */
    NUMBER = COLUMN_RIGHT | COLUMN_OPTIONAL,
};

static const char *const ROLE_NAMES[ROLE_COUNT] = {"winner", "runner-up", "baseline"};

/* A space at which no line breaks. Text that is safe to show has no such character. */
static const char KEPT_SPACE = '\1';

static const char *kept_together(char *text)
{
    for (char *space = text; (space = strchr(space, ' '));)
        *space = KEPT_SPACE;
    return text;
}

/* Ends a line that has `indent` columns so far, and wraps the text to that column. */
static void write_wrapped(struct output *output, size_t indent, const char *text)
{
    size_t column = indent;
    char *rest, *words = arena_strdup(&output->arena, text);
    /* A number keeps its unit. */
    for (char *space = words; (space = strchr(space, ' ')); space++)
        if (space > words && space[-1] >= '0' && space[-1] <= '9' &&
            strcspn(space + 1, " ") <= LONGEST_UNIT)
            *space = KEPT_SPACE;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        for (char *space = word; (space = strchr(space, KEPT_SPACE));)
            *space = ' ';
        size_t width = format_width(word);
        if (column > indent && column + 1 + width > SCREEN_WIDTH) {
            strbuf_printf(output->text, "\n%*s", (int)indent, "");
            column = indent;
        }
        strbuf_printf(output->text, "%s%s", column > indent ? " " : "", word);
        column += (column > indent) + width;
    }
    strbuf_putc(output->text, '\n');
}

void text_wrapped_line(struct output *output, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    strbuf_printf(output->text, "%s%*s",
                  shown_in_style(&output->arena, output->color, STYLE_BOLD, label),
                  LABEL_WIDTH - (int)strlen(label), "");
    write_wrapped(output, LABEL_WIDTH, text);
}

const char *shown_joined(struct arena *arena, const char *list, const char *separator,
                         const char *item)
{
    return *list ? arena_printf(arena, "%s%s%s", list, separator, item) : item;
}

void text_narrowing(const struct explanation *explanation, struct output *output)
{
    struct arena *arena = &output->arena;
    if (explanation->narrowing)
        text_wrapped_line(
            output, "Only:",
            arena_printf(arena, "what %s leaves", shown_text(arena, explanation->narrowing)));
}

static void write_head(const struct explanation *explanation, struct output *output)
{
    struct arena *arena = &output->arena;
    const struct result *result = &explanation->result;
    const struct config *config = result->winner->config;
    strbuf_printf(output->text, "%s\n", shown_heading(arena, &result->heading));
    const char *winner = config->count ? shown_config(arena, config) : "(no parameters)";
    if (explanation->variant != DISPATCH_NO_VARIANT)
        winner =
            arena_printf(arena, "%s (the dispatch's variant %zu)", winner, explanation->variant);
    text_narrowing(explanation, output);
    text_wrapped_line(output, "Winner:", winner);
    if (result->outdated)
        text_wrapped_line(output, "Outdated:", shown_text(arena, result->outdated));
    for (size_t k = 0; k < explanation->yardsticks.count; k++)
        text_wrapped_line(output, k ? "" : "Yardstick:",
                          yardstick_describe(arena, &explanation->yardsticks.items[k], NULL));
}

static void write_limit(const struct explanation *explanation, struct output *output)
{
    struct arena *arena = &output->arena;
    text_wrapped_line(output, "Limit:", shown_verdict(arena, explanation));
    text_wrapped_line(output, "", shown_advice(explanation));
    struct finding findings[MOST_FINDINGS];
    size_t count = findings_list(arena, explanation, findings);
    for (size_t k = 0; k < count; k++) {
        strbuf_printf(output->text, "  %-*s%*s  ", LABEL_WIDTH - 2, findings[k].topic, FIGURE_WIDTH,
                      isnan(findings[k].share) ? "" : shown_percent(arena, findings[k].share));
        write_wrapped(output, LABEL_WIDTH + FIGURE_WIDTH + 2, findings[k].text);
    }
    const struct share *share = &explanation->compared[ROLE_WINNER].share;
    text_wrapped_line(output, "Note:", share->remark);
    const char *lacks = "";
    if (count && !share->limits.is_known)
        lacks = "the device's copy speed, arithmetic peak and launch time";
    if (count && explanation_lacks_counters(explanation, ROLE_WINNER))
        lacks = shown_joined(arena, lacks, "; ", "hardware counters");
    text_wrapped_line(output, "Lacking:", lacks);
}

/* The roles of this one's row; "" if it has no row, or an earlier role has the same. */
static const char *roles_of(struct arena *arena, const struct explanation *explanation,
                            enum role role)
{
    const struct measurement *row = explanation->compared[role].row;
    const char *names = "";
    for (enum role other = 0; row && other < ROLE_COUNT; other++) {
        const struct measurement *theirs = explanation->compared[other].row;
        if (theirs && theirs->id == row->id && other < role)
            return "";
        if (theirs && theirs->id == row->id)
            names = shown_joined(arena, names, ", ", ROLE_NAMES[other]);
    }
    return names;
}

static void add_number(struct text_table *table, const char *title, double number,
                       const char *(*shown)(struct arena *, double))
{
    text_table_add(table, title, NUMBER, isfinite(number) ? shown(&table->arena, number) : "");
}

static const char *shown_ratio(struct arena *arena, double ratio)
{
    return arena_printf(arena, "%.2fx", ratio);
}

static const char *shown_tenths(struct arena *arena, double number)
{
    return arena_printf(arena, "%.1f", number);
}

static void add_resources(struct text_table *table, const struct result *result,
                          const struct compared *compared)
{
    struct arena *arena = &table->arena;
    const struct measurement *row = compared->row;
    const struct footprint *footprint = &compared->footprint;
    bool is_ok = row->status == STATUS_OK;
    text_table_add(table, "time", NUMBER,
                   is_ok ? shown_time(arena, row->time_ms) : status_name(row->status));
    add_number(table, "ratio", row->id == result->winner->id ? NAN : compared->ratio, shown_ratio);
    text_table_add(table, "", COLUMN_OPTIONAL, compared->is_tie ? "tie" : "");
    add_number(table, "less drift",
               measurement_corrected_ms(row) == row->time_ms ? NAN : measurement_corrected_ms(row),
               shown_time);
    add_number(table, "back to back", measurement_sustained_ms(row), shown_time);
    text_table_add(
        table, result->objective.name, NUMBER,
        is_ok && !result->objective.is_time ? shown_metric(arena, value_real(row->objective)) : "");
    add_number(table, "registers", footprint->registers, shown_count);
    add_number(table, "shared", footprint->shared_memory, shown_bytes);
    add_number(table, "spills", footprint->spills, shown_bytes);
    add_number(table, "blocks", footprint->has_call ? NAN : footprint->blocks, shown_count);
    add_number(table, "occupancy", footprint->occupancy, shown_percent);
}

static void add_counters(struct text_table *table, const struct counts *counts)
{
    const double *of = counts->values;
    add_number(table, "memory", of[COUNTER_MEMORY_BYTES], shown_bytes);
    add_number(table, "L2", SECTOR_BYTES * of[COUNTER_CACHE_SECTORS], shown_bytes);
    add_number(table, "local", counted_local_bytes(counts), shown_bytes);
    add_number(table, "sectors/load", of[COUNTER_LOAD_SECTORS] / of[COUNTER_LOAD_REQUESTS],
               shown_tenths);
    add_number(table, "conflicts", of[COUNTER_BANK_CONFLICTS] / of[COUNTER_SHARED_WAVEFRONTS],
               shown_percent);
    add_number(table, "issue", of[COUNTER_ISSUE_USE] / 100, shown_percent);
    add_number(table, "occupancy", of[COUNTER_OCCUPANCY] / 100, shown_percent);
}

static void write_table(const struct explanation *explanation, bool of_counters,
                        struct output *output)
{
    struct text_table table = {0};
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        const struct compared *compared = &explanation->compared[role];
        const char *names = roles_of(&table.arena, explanation, role);
        if (!*names || (of_counters && !compared->share.counts.extent))
            continue;
        text_table_add(&table, of_counters ? "Counted" : "Measured", COLUMN_LEFT, names);
        if (of_counters)
            add_counters(&table, &compared->share.counts);
        else
            add_resources(&table, &explanation->result, compared);
        text_table_end_row(&table);
    }
    text_table_flush(&table, output->color, output->text);
}

static const char *shown_differences(struct arena *arena, const struct config *config,
                                     const struct config *from)
{
    const char *text = "";
    for (const struct config_item *item = config->items; item < config->items + config->count;
         item++)
        if (!value_same(item->value, config_get(from, item->name)))
            text = shown_joined(arena, text, " ",
                                arena_printf(arena, "%s=%s", shown_text(arena, item->name),
                                             shown_value(arena, item->value)));
    return text;
}

/* An ending for a row that lost to the winner only back to back; else "". */
static const char *shown_settling(struct arena *arena, const struct explanation *explanation,
                                  enum role role)
{
    const struct compared *compared = &explanation->compared[role];
    double ratio = measurement_sustained_ms(compared->row) /
                   measurement_sustained_ms(explanation->result.winner);
    return ratio > 1 && compared->ratio <= 1 + explanation->effects.noise
               ? arena_printf(arena, ", and loses by %.1f%% back to back", 100 * (ratio - 1))
               : "";
}

static void write_comparison(const struct explanation *explanation, struct output *output)
{
    static const char *const LABELS[ROLE_COUNT] = {NULL, "Runner-up:", "Baseline:"};
    struct arena *arena = &output->arena;
    write_table(explanation, false, output);
    write_table(explanation, true, output);
    for (enum role role = ROLE_RUNNER_UP; role < ROLE_COUNT; role++) {
        if (!*roles_of(arena, explanation, role))
            continue;
        const char *differences = shown_differences(arena, explanation->compared[role].row->config,
                                                    explanation->result.winner->config);
        text_wrapped_line(output, LABELS[role],
                          arena_printf(arena, "differs by %s%s", differences,
                                       shown_settling(arena, explanation, role)));
    }
}

/* "41%", or "2.8x" from twice on. */
static const char *shown_loss(struct arena *arena, double loss)
{
    return loss >= 1 ? arena_printf(arena, "%.*fx", loss < 9, 1 + loss)
                     : arena_printf(arena, "%.0f%%", 100 * fmax(loss, 0));
}

static bool is_in_doubt(const struct value_effect *value)
{
    return value->effect == EFFECT_UNKNOWN && value->loss > 0 && !value->loses_by_others;
}

static const char *shown_result(struct arena *arena, const struct value_effect *value)
{
    return arena_printf(arena, "%s%s%s", value->loss < 1 ? "+" : "", shown_loss(arena, value->loss),
                        value->loses_by_others ? "*"
                        : is_in_doubt(value)   ? "?"
                                               : "");
}

/* Its `count` values that lie nearest to the centre's. */
static const char *shown_values(struct arena *arena, const struct parameter_effect *parameter,
                                size_t count)
{
    size_t first = parameter->chosen > count / 2 ? parameter->chosen - count / 2 : 0;
    size_t end = first + count < parameter->value_count ? first + count : parameter->value_count;
    first = end > count ? end - count : 0;
    const char *text = "";
    for (size_t k = first; k < end; k++) {
        const struct value_effect *value = &parameter->values[k];
        const char *name = shown_value(arena, value->value);
        if (k == parameter->chosen)
            text = shown_joined(arena, text, "  ", arena_printf(arena, "[%s]", name));
        else if (!isnan(value->loss))
            text = shown_joined(arena, text, "  ",
                                arena_printf(arena, "%s: %s", name, shown_result(arena, value)));
    }
    if (count >= parameter->value_count)
        return text;
    return arena_printf(arena, "%s  (%zu more; the worst is %s)", text,
                        parameter->value_count - count,
                        shown_result(arena, effects_worst_value(parameter)));
}

static void write_strongest(const struct effects *effects, struct output *output)
{
    enum { ROOM = SCREEN_WIDTH - sizeof "  variance  " };
    struct text_table table = {0};
    struct arena *arena = &table.arena;
    size_t count = 0, name_width = LABEL_WIDTH;
    bool has_doubt = false, has_others = false;
    for (; count < effects->count && count < MOST_PARAMETER_ROWS &&
           effects->items[count].effect == EFFECT_MATTERS;
         count++) {
        const struct parameter_effect *each = &effects->items[count];
        name_width = MAX(name_width, format_width(each->name));
        for (size_t k = 0; k < each->value_count; k++) {
            has_doubt |= is_in_doubt(&each->values[k]);
            has_others |= each->values[k].loses_by_others;
        }
    }
    const char *title =
        arena_printf(arena, "the best at each value%s%s", has_doubt ? "; ? seldom compared" : "",
                     has_others ? "; * due to other parameters" : "");
    for (const struct parameter_effect *each = effects->items; count--; each++) {
        size_t shown = MOST_VALUES;
        while (shown > 2 && name_width + format_width(shown_values(arena, each, shown)) > ROOM)
            shown--;
        text_table_add(&table, "Matters", COLUMN_LEFT, each->name);
        add_number(&table, "variance", each->share >= 0.01 ? each->share : NAN, shown_percent);
        text_table_add(&table, title, COLUMN_LEFT, shown_values(arena, each, shown));
        text_table_end_row(&table);
    }
    text_table_flush(&table, output->color, output->text);
}

static const char *shown_evidence(struct arena *arena, const struct parameter_effect *parameter)
{
    if (parameter->effect == EFFECT_MATTERS)
        return shown_result(arena, effects_worst_value(parameter));
    if (parameter->effect == EFFECT_NONE)
        return arena_printf(arena, "%.1f%%", 100 * parameter->difference);
    if (parameter->effect == EFFECT_FIXED)
        return shown_value(arena, parameter->values[parameter->chosen].value);
    if (parameter->is_hidden_by_noise)
        return arena_printf(arena, "(%s, within the noise)",
                            shown_loss(arena, parameter->difference));
    if (parameter->unmeasured)
        return arena_printf(arena, "(%zu untried)", parameter->unmeasured);
    return arena_printf(arena, "(%s)", shown_counted(arena, (double)parameter->pairs, "pair"));
}

/* Lists the parameters of one effect, from the index `first` on, but none that --set has fixed. */
static void write_group(const struct explanation *explanation, enum effect effect, size_t first,
                        const char *label, const char *ending, struct output *output)
{
    const struct effects *effects = &explanation->effects;
    struct arena *arena = &output->arena;
    const char *text = "";
    for (size_t k = first; k < effects->count; k++)
        if (effects->items[k].effect == effect &&
            !(effect == EFFECT_FIXED &&
              narrowed_has_parameter(explanation->result.standing, effects->items[k].name)))
            text = shown_joined(arena, text, ", ",
                                kept_together(arena_printf(
                                    arena, "%s %s", shown_text(arena, effects->items[k].name),
                                    shown_evidence(arena, &effects->items[k]))));
    if (*text)
        text_wrapped_line(output, label, arena_printf(arena, "%s%s", text, ending));
}

const char *shown_next(struct arena *arena, const struct parameter_effect *parameter)
{
    return arena_printf(arena, "%s=%s", shown_text(arena, parameter->name),
                        shown_value(arena, parameter->edge.next));
}

static void write_edges(const struct effects *effects, bool knows_spec, struct output *output)
{
    struct arena *arena = &output->arena;
    const char *open = "", *closed = "";
    size_t open_count = 0;
    for (size_t k = 0; k < effects->count; k++) {
        const struct parameter_effect *each = &effects->items[k];
        if (!each->edge.next.kind)
            continue;
        const char *next = shown_next(arena, each);
        const struct value_effect *inner = &each->values[each->edge.inner];
        if (each->edge.forbidden)
            closed = shown_joined(
                arena, closed, "; ",
                arena_printf(arena, "%s %s", next, shown_text(arena, each->edge.forbidden)));
        else if (++open_count > MOST_REASONS)
            open = shown_joined(arena, open, ", ", next);
        else
            open = shown_joined(arena, open, ", ",
                                arena_printf(arena, "try %s (%s beats %s by %s%s)", next,
                                             shown_value(arena, each->values[each->chosen].value),
                                             shown_value(arena, inner->value),
                                             shown_loss(arena, inner->loss),
                                             is_in_doubt(inner) ? "?" : ""));
    }
    if (*open && !knows_spec)
        open = arena_printf(arena, "%s, if the constraints allow", open);
    text_wrapped_line(output, "Grow:", open);
    text_wrapped_line(output, "No room:", closed);
}

static void write_effects(const struct explanation *explanation, struct output *output)
{
    struct arena *arena = &output->arena;
    const struct effects *effects = &explanation->effects;
    const char *measured = shown_count(arena, (double)effects->measured);
    if (effects->is_exhaustive)
        measured = effects->measured == 1 ? "the one" : arena_printf(arena, "all %s", measured);
    else if (!isnan(effects->valid))
        measured = arena_printf(arena, "%s of %s", measured, shown_count(arena, effects->valid));
    const char *noise =
        effects->noise == 0
            ? "the objective has no timing noise"
            : arena_printf(arena, "up to %s %s noise", shown_percent(arena, effects->noise),
                           effects->is_noise_assumed ? "is assumed to be" : "counts as");
    text_wrapped_line(
        output, "Parameters:",
        arena_printf(arena, "%s configuration%s measured%s; %s", measured,
                     effects->measured == 1 && !(effects->valid > 1) ? "" : "s",
                     explanation->narrowing && !isnan(effects->valid) ? " within --set" : "",
                     noise));
    if (effects->centre != explanation->result.winner)
        text_wrapped_line(output, "",
                          "The rest is about the runner-up, which is better at this size.");
    write_strongest(effects, output);
    write_group(explanation, EFFECT_MATTERS, MOST_PARAMETER_ROWS,
                "Matter too:", " at the worst value", output);
    write_group(explanation, EFFECT_NONE, 0, "No effect:", " at most, from any other value",
                output);
    write_group(explanation, EFFECT_UNKNOWN, 0, "Unclear:", ": too little was measured to tell",
                output);
    write_group(explanation, EFFECT_FIXED, 0, "Fixed:", ": no other value applies, or passes",
                output);
    write_edges(effects, explanation->result.problem, output);
}

void text_explanation(const struct explanation *explanation, struct output *output)
{
    write_head(explanation, output);
    strbuf_putc(output->text, '\n');
    write_limit(explanation, output);
    strbuf_putc(output->text, '\n');
    write_comparison(explanation, output);
    if (!explanation->effects.count)
        return;
    strbuf_putc(output->text, '\n');
    write_effects(explanation, output);
}
