/* `ktune diff` for people. Problems that have the same changes share one table. */
#include "output/text/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "output/amounts.h"
#include "output/diff/diff.h"

enum { MOST_CHANGES = 10, MOST_PROBLEMS = 10, MOST_GROUPS = 3 /* for each device */ };
enum { COMMIT_DIGITS = 12, MOST_VALUE_BYTES = 60 };

static const double WIDE_INTERVAL = 1.2; /* its high end over its low one */

/* Diffs of one name and device. */
struct group {
    const struct diff **items;
    size_t count;
};

static void line(struct output *output, const char *label, const char *text)
{
    text_line(output, STYLE_BOLD, label, text);
}

static const char *percent(struct arena *arena, double ratio)
{
    return arena_printf(arena, "%+.1f%%", fabs(ratio - 1) < 0.0005 ? 0 : 100 * (ratio - 1));
}

static const char *config_text(struct arena *arena, const struct config *config)
{
    return config->count ? shown_config(arena, config) : "(no parameters)";
}

static const char *commit_text(struct arena *arena, const struct diff_side *side)
{
    const char *commit = json_string_value(json_object_get(side->origin, "git_commit"));
    bool is_dirty = json_is_true(json_object_get(side->origin, "git_dirty"));
    return commit ? arena_printf(arena, ", commit %.*s%s", COMMIT_DIGITS, shown_text(arena, commit),
                                 is_dirty ? " with uncommitted changes" : "")
                  : "";
}

static const char *side_text(struct arena *arena, const struct diff_side *side, bool is_reverted)
{
    const char *at = shown_text(arena, side->use.latest_at), *clock = at + strcspn(at, "T");
    return arena_printf(arena, "%s %.10s %.8s UTC%s%s",
                        side->is_searched ? "measured" : "only checked", at,
                        clock + (*clock == 'T'), commit_text(arena, side),
                        is_reverted ? "; back to an earlier revision, and its times" : "");
}

/* Two long values lose the start that they share. */
static const char *value_text_of(struct arena *arena, const struct change *change, enum side side)
{
    const char *value = change->values[side], *other = change->values[!side];
    size_t shared = 0;
    while (other && value[shared] && value[shared] == other[shared])
        shared++;
    size_t start =
        shared > MOST_VALUE_BYTES * 2 / 3 ? utf8_cut(value, shared - MOST_VALUE_BYTES / 3) : 0;
    value += start;
    size_t length =
        strlen(value) > MOST_VALUE_BYTES ? utf8_cut(value, MOST_VALUE_BYTES) : strlen(value);
    return arena_printf(arena, "%s%s%s", start ? "..." : "",
                        shown_text(arena, arena_strndup(arena, value, length)),
                        value[length] ? "..." : "");
}

static const char *change_text(struct arena *arena, const struct change *change)
{
    const char *name = shown_text(arena, change->name), *const *values = change->values;
    if (values[OLD] || values[NEW])
        return arena_printf(arena, "%s: %s -> %s", name,
                            values[OLD] ? value_text_of(arena, change, OLD) : "(none)",
                            values[NEW] ? value_text_of(arena, change, NEW) : "(none)");
    if (change_keeps_lines(change))
        return arena_printf(arena, "%s: only its line endings or encoding", name);
    if (change->has_lines)
        return arena_printf(arena, "%s: %s, +%zu -%zu lines", name, change_how(change),
                            change->added_lines, change->removed_lines);
    return arena_printf(arena, "%s: %s", name,
                        change->kind == CHANGE_FILE ? change_how(change) : "another");
}

/* Files and keys may be many, and must not crowd out the driver or each other. */
static void print_changes(const struct changes *changes, struct output *output)
{
    struct arena *arena = &output->arena;
    size_t of_kind[CHANGE_OTHER + 1] = {0}, shown = 0;
    for (const struct change *change = changes->items; change < changes->items + changes->count;
         change++)
        if (of_kind[change->kind]++ < MOST_CHANGES)
            line(output, shown++ ? "" : "Changed", change_text(arena, change));
    if (shown < changes->count)
        line(output, "",
             arena_printf(arena, "and %zu more, which --json lists", changes->count - shown));
    if (!changes->has_cause) {
        text_line(output, STYLE_YELLOW, "Cause",
                  "unknown: nothing that the database keeps accounts for a new revision.");
        line(output, "", "It may be a compiler's environment variable, or an application's data.");
    }
}

static const char *verdict_text(const struct ratio *ratio, bool is_time)
{
    static const char *const WORDS[][2] = {
        [RATIO_NONE] = {"", ""},
        [RATIO_NOISE] = {"within noise", "within noise"},
        [RATIO_BETTER] = {"better", "faster"},
        [RATIO_WORSE] = {"worse", "slower"},
    };
    return ratio->is_exact && ratio->verdict == RATIO_NOISE ? "same"
                                                            : WORDS[ratio->verdict][is_time];
}

static void add_ratio_cells(struct text_table *table, const struct ratio *ratio, bool is_time,
                            const char *verdict)
{
    struct arena *arena = &table->arena;
    for (int side = OLD; side <= NEW; side++)
        text_table_add(table, side == OLD ? "old" : "new", COLUMN_RIGHT,
                       !ratio->verdict ? ""
                       : is_time       ? shown_time(arena, ratio->values[side])
                                       : shown_metric(arena, value_real(ratio->values[side])));
    text_table_add(table, "change", COLUMN_RIGHT,
                   ratio->value > 0 ? percent(arena, ratio->value) : "");
    text_table_add(table, "interval", COLUMN_RIGHT | COLUMN_OPTIONAL,
                   ratio->value > 0 && !ratio->is_exact
                       ? arena_printf(arena, "%s to %s", percent(arena, ratio->low),
                                      percent(arena, ratio->high))
                       : "");
    text_table_add(table, "", COLUMN_LEFT, verdict);
}

static void add_ratio(struct text_table *table, const char *label, const struct ratio *ratio,
                      bool is_time)
{
    if (!ratio->verdict)
        return;
    const char *verdict = verdict_text(ratio, is_time);
    text_table_add(table, "", COLUMN_LEFT, label);
    add_ratio_cells(table, ratio, is_time,
                    ratio->pairs ? arena_printf(&table->arena, "%s, in %zu pairs of a check",
                                                verdict, ratio->pairs)
                                 : verdict);
    text_table_end_row(table);
}

static const char *row_text(struct arena *arena, const struct diff_row *row)
{
    return arena_printf(arena, "%s (%s)", config_text(arena, row->config),
                        row->status == STATUS_OK ? shown_time(arena, row->time_ms)
                                                 : status_name(row->status));
}

static void print_turned(const char *label, const char *verb, const struct turned_rows *turned,
                         struct output *output)
{
    struct arena *arena = &output->arena;
    if (turned->count)
        line(output, label,
             arena_printf(arena, "%s that %s before%s:",
                          shown_counted(arena, (double)turned->count, "configuration"), verb,
                          turned->count > DIFF_MOST_EXAMPLES ? ", such as" : ""));
    for (size_t k = 0; k < turned->count && k < DIFF_MOST_EXAMPLES; k++)
        line(output, "", row_text(arena, &turned->examples[k]));
}

static void print_winners(const struct diff *diff, struct output *output)
{
    struct arena *arena = &output->arena;
    const struct diff_row *old = &diff->sides[OLD].winner, *new = &diff->sides[NEW].winner,
                          *now = &diff->old_winner_now;
    const char *label = diff->is_of_best ? "Best" : "Winner";
    if (config_equal(old->config, new->config)) {
        line(output, label, arena_printf(arena, "still %s", config_text(arena, new->config)));
        return;
    }
    line(output, label,
         !old->config ? "was none"
                      : arena_printf(arena, "was %s%s", row_text(arena, old),
                                     !now->config ? ", which has not been measured again"
                                     : now->status == STATUS_OK
                                         ? ""
                                         : arena_printf(arena, ", which now fails: %s",
                                                        status_name(now->status))));
    line(output, "",
         new->config                    ? arena_printf(arena, "now %s", row_text(arena, new))
         : diff->is_broken              ? "now none, as nothing has passed"
         : diff->sides[NEW].is_searched ? "now none"
                                        : "now none, until it is tuned or passes a check");
}

static void print_problem(const struct diff *diff, struct output *output)
{
    struct text_table table = {0};
    bool has_same_winner =
        config_equal(diff->sides[OLD].winner.config, diff->sides[NEW].winner.config);
    print_winners(diff, output);
    print_turned("Now fail", "passed", &diff->now_failing, output);
    print_turned("Now pass", "failed", &diff->now_passing, output);
    add_ratio(&table, diff->sides[NEW].objective.name, &diff->objective, false);
    add_ratio(&table, diff->is_of_best ? "best" : "winner", &diff->winners, true);
    if (!has_same_winner || !diff->winners.verdict)
        add_ratio(&table, diff->is_of_best ? "old best" : "old winner", &diff->old_winner, true);
    if (diff->checked && !diff->old_winner.pairs)
        add_ratio(&table, config_text(&table.arena, diff->checked), &diff->paired, true);
    if (diff->common_count > 1 || !diff->old_winner.verdict)
        add_ratio(&table,
                  arena_printf(&table.arena, "median of %s in both",
                               shown_count(&table.arena, (double)diff->common_count)),
                  &diff->common, true);
    if (table.row_count)
        strbuf_putc(output->text, '\n');
    text_table_flush(&table, output->color, output->text);
    if (diff->overall.verdict == RATIO_NOISE && !diff->overall.pairs &&
        diff->overall.high / diff->overall.low > WIDE_INTERVAL)
        strbuf_puts(
            output->text,
            "`ktune check`, after an edit and before tuning, tells smaller changes from noise.\n");
}

/* Failures matter most, and then the largest changes that are no noise. */
static double weight_of(const struct diff *diff)
{
    enum { REAL = 1000, FAILING = 2 * REAL, BROKEN = 2 * FAILING };
    const struct ratio *ratio = &diff->overall;
    return BROKEN * diff->is_broken + FAILING * (diff->now_failing.count > 0) +
           REAL * (ratio->verdict >= RATIO_BETTER) +
           (ratio->value > 0 ? fabs(log(ratio->value)) : 0);
}

static int by_place(const void *left, const void *right)
{
    const struct diff *a = *(const struct diff *const *)left,
                      *b = *(const struct diff *const *)right;
    return (a > b) - (a < b);
}

static int by_weight(const void *left, const void *right)
{
    double a = weight_of(*(const struct diff *const *)left),
           b = weight_of(*(const struct diff *const *)right);
    return a != b ? (a < b) - (a > b) : by_place(left, right);
}

static void add_problem(struct text_table *table, const struct diff *diff)
{
    struct arena *arena = &table->arena;
    const struct config *old = diff->sides[OLD].winner.config,
                        *new = diff->sides[NEW].winner.config;
    bool is_time = !diff->objective.verdict;
    text_table_add(table, "problem", COLUMN_LEFT, shown_config(arena, diff->heading.problem));
    add_ratio_cells(table, &diff->overall, is_time,
                    diff->is_broken ? "fails" : verdict_text(&diff->overall, is_time));
    text_table_add(table, diff->is_of_best ? "best" : "winner", COLUMN_OPTIONAL,
                   old && new && diff->winners.verdict ? config_equal(old, new) ? "same" : "another"
                                                       : "");
    text_table_add(table, "all in both", COLUMN_OPTIONAL,
                   diff->common.verdict
                       ? arena_printf(arena, "%s %s", percent(arena, diff->common.value),
                                      verdict_text(&diff->common, true))
                       : "");
    const size_t counts[] = {diff->now_failing.count, diff->now_passing.count};
    for (size_t k = 0; k < COUNT_OF(counts); k++)
        text_table_add(table, k ? "now pass" : "now fail", COLUMN_RIGHT | COLUMN_OPTIONAL,
                       counts[k] ? shown_count(arena, (double)counts[k]) : "");
    text_table_end_row(table);
}

static void print_totals(const struct group *group, struct output *output)
{
    const struct diff *first = group->items[0];
    size_t counts[RATIO_WORSE + 1] = {0}, broken = 0, paired = 0, compared = 0;
    double sum = 0;
    bool is_time = true, is_exact = true;
    for (size_t k = 0; k < group->count; k++) {
        const struct diff *diff = group->items[k];
        broken += diff->is_broken;
        counts[diff->overall.verdict] += !diff->is_broken;
        compared += diff->overall.value > 0;
        sum += diff->overall.value > 0 ? log(diff->overall.value) : 0;
        paired += diff->overall.pairs > 0;
        is_time &= !diff->objective.verdict;
        is_exact &= diff->overall.is_exact || !diff->overall.verdict;
    }
    struct strbuf text = {0};
    strbuf_printf(&text, "%s:", shown_counted(&output->arena, (double)group->count, "problem"));
    size_t start = text.length;
    if (broken)
        strbuf_printf(&text, " %zu with nothing that passes", broken);
    for (int verdict = RATIO_WORSE; verdict >= RATIO_NONE; verdict--)
        if (counts[verdict])
            strbuf_printf(
                &text, "%s %zu %s", text.length > start ? "," : "", counts[verdict],
                verdict ? verdict_text(&(struct ratio){.verdict = verdict, .is_exact = is_exact},
                                       is_time)
                        : "not compared");
    if (compared)
        strbuf_printf(&text, "; %s%s%s on average",
                      is_time ? "" : shown_text(&output->arena, first->sides[NEW].objective.name),
                      is_time ? "" : " ", percent(&output->arena, exp(sum / (double)compared)));
    if (paired)
        strbuf_printf(&text, "; %zu by a check's pairs", paired);
    line(output, first->is_of_best ? "Best" : "Winners", arena_take_text(&output->arena, &text));
}

static void print_problems(const struct group *group, struct output *output)
{
    size_t shown = group->count < MOST_PROBLEMS ? group->count : MOST_PROBLEMS;
    struct text_table table = {0};
    print_totals(group, output);
    qsort(group->items, group->count, sizeof(const struct diff *), by_weight);
    qsort(group->items, shown, sizeof(const struct diff *), by_place);
    for (size_t k = 0; k < shown; k++)
        add_problem(&table, group->items[k]);
    strbuf_putc(output->text, '\n');
    text_table_flush(&table, output->color, output->text);
    if (shown < group->count)
        strbuf_printf(output->text, "and %zu that changed less; --set shows one, and --json all\n",
                      group->count - shown);
}

static void print_group(const struct group *group, struct output *output)
{
    struct arena *arena = &output->arena;
    const struct diff *first = group->items[0];
    struct heading heading = first->heading;
    heading.problem = group->count == 1 ? heading.problem : NULL;
    strbuf_printf(output->text, "%s%s\n", output->text->length ? "\n" : "",
                  shown_in_style(arena, output->color, STYLE_BOLD, shown_heading(arena, &heading)));
    line(output, "Old", side_text(arena, &first->sides[OLD], false));
    line(output, "New", side_text(arena, &first->sides[NEW], first->is_reverted));
    print_changes(&first->changes, output);
    if (first->narrowing)
        line(output, "Only",
             arena_printf(arena, "what %s leaves, in both", shown_text(arena, first->narrowing)));
    if (group->count == 1)
        print_problem(first, output);
    else
        print_problems(group, output);
}

/* The same for diffs that print_group() starts alike, but for the times of day. */
static struct hash group_key(struct arena *arena, const struct diff *diff)
{
    struct hash key = {0};
    for (int side = OLD; side <= NEW; side++) {
        hash_add_text(&key, commit_text(arena, &diff->sides[side]));
        hash_add_number(&key, diff->sides[side].is_searched);
    }
    hash_add_number(&key, diff->is_reverted);
    for (size_t k = 0; k < diff->changes.count; k++)
        hash_add_text(&key, change_text(arena, &diff->changes.items[k]));
    return key;
}

static int latest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order =
        strcmp(b->items[0]->sides[NEW].use.latest_at, a->items[0]->sides[NEW].use.latest_at);
    return order ? order : by_place(a->items, b->items);
}

static void print_device(const struct diff *diffs, size_t count, struct output *output)
{
    struct group *groups = arena_alloc(&output->arena, count, sizeof *groups);
    size_t group_count = 0, shown = 0;
    struct table places = {0};
    struct arena scratch = {0};
    for (const struct diff *diff = diffs; diff < diffs + count; diff++) {
        struct hash key = group_key(&scratch, diff);
        size_t place = group_count;
        if (!table_get(&places, key, &place))
            table_put(&places, key, group_count++);
        ARENA_PUSH(&output->arena, groups[place].items, groups[place].count, diff);
        arena_reset(&scratch);
    }
    qsort(groups, group_count, sizeof *groups, latest_first);
    for (size_t k = 0; k < group_count && k < MOST_GROUPS; shown += groups[k++].count)
        print_group(&groups[k], output);
    if (shown < count)
        strbuf_printf(output->text, "\n%s had earlier changes; --set shows one, and --json all\n",
                      shown_counted(&output->arena, (double)(count - shown), "more problem"));
    table_release(&places);
    arena_release(&scratch);
}

static bool is_same_device(const struct diff *left, const struct diff *right)
{
    return stored_targets_share_device(left->sides[NEW].revision->standing->target,
                                       right->sides[NEW].revision->standing->target);
}

void diffs_print_text(const struct diffs *diffs, struct output *output)
{
    for (size_t start = 0, end = 0; start < diffs->count; start = end) {
        while (end < diffs->count && is_same_device(&diffs->items[start], &diffs->items[end]))
            end++;
        print_device(&diffs->items[start], end - start, output);
    }
}
