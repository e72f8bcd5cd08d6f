/* What a search found for one problem. */
#include <math.h>
#include <string.h>

#include "output/share.h"
#include "output/text/format.h"
#include "output/text/text.h"
#include "store/dispatch.h"
#include "store/drift_factor.h"
#include "store/ties.h"

enum { CAUSES_FOR_EACH_STATUS = 3, LABEL_WIDTH = 10 };

void text_line(struct output *output, enum style style, const char *label, const char *text)
{
    strbuf_printf(output->text, "%s%*s%s\n",
                  shown_in_style(&output->arena, output->color, style, label),
                  LABEL_WIDTH - (int)strlen(label), "", text);
}

static const char *config_or_none(struct arena *arena, const struct config *config)
{
    return config->count ? shown_config(arena, config) : "(no parameters)";
}

static const char *winner_of(struct arena *arena, const struct summary *summary)
{
    if (summary->leader_count)
        return config_or_none(arena, summary->leaders->config);
    if (summary->awaits_trials)
        return "none yet; the run ended before the trials, so run it again";
    if (summary->counts[STATUS_OK])
        return "none; the objective has no value for any that passed, or the spec forbids them";
    return "none; no configuration passed";
}

/* There is a winner, and the baseline was measured. */
static const char *speed_up_of(struct arena *arena, const struct summary *summary)
{
    const struct measurement *baseline = &summary->baseline;
    const struct objective_name *objective = &summary->result->objective;
    const char *config = config_or_none(arena, baseline->config);
    if (baseline->id == summary->leaders->id)
        return "none; the baseline is the best";
    if (baseline->status != STATUS_OK)
        return arena_printf(arena, "unknown; the baseline failed (%s: %s)",
                            status_name(baseline->status), config);
    const char *score = shown_time(arena, baseline->time_ms);
    if (!objective->is_time)
        score = arena_printf(arena, "%s, %s %s", score, shown_text(arena, objective->name),
                             shown_metric(arena, value_real(baseline->objective)));
    double speed_up = summary_speed_up(summary);
    double drift = measurement_drift(summary->leaders) / measurement_drift(baseline);
    const char *remark = "";
    if (summary_is_tie(summary, baseline))
        remark = ", which is a tie";
    else if (summary_was_settled(summary, baseline))
        remark = arena_printf(arena, ", and %.2fx back to back",
                              drift * measurement_sustained_ms(baseline) /
                                  measurement_sustained_ms(summary->leaders));
    else if (drift != 1)
        remark = ", corrected for drift";
    return arena_printf(arena, "%s over the baseline%s (%s: %s)",
                        isnan(speed_up) ? "unknown" : arena_printf(arena, "%.2fx", speed_up),
                        remark, score, config);
}

static void write_throttling(const struct measurement *winner, struct output *output)
{
    size_t throttled = row_throttled_samples(winner);
    if (throttled)
        text_line(output, STYLE_YELLOW, "Note:",
                  arena_printf(&output->arena,
                               "the device was throttled during %zu of the winner's %zu samples, "
                               "so the order may not hold",
                               throttled, winner->sample_count));
}

static void write_indented(struct output *output, int width, const char *message)
{
    char *lines = arena_strdup(&output->arena, message), *rest;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        strbuf_printf(output->text, "%*s%s\n", width, "", shown_text(&output->arena, line));
}

static void write_sizes(const struct size_verdict *sizes, struct output *output)
{
    if (sizes->outcome == OTHER_SIZES_UNKNOWN)
        text_line(output, STYLE_YELLOW, "Sizes:", "the winner cannot be tried at other sizes");
    else if (sizes->outcome == OTHER_SIZES_FAILED)
        text_line(output, STYLE_YELLOW,
                  "Sizes:", "the winner fails at another size, so it ships for this problem only");
    if (sizes->message)
        write_indented(output, LABEL_WIDTH, sizes->message);
    if (sizes->constraint)
        write_indented(output, LABEL_WIDTH,
                       arena_printf(&output->arena, "this constraint would describe it: %s",
                                    sizes->constraint));
}

static void write_trials(const struct verdict *verdict, struct output *output)
{
    size_t sizes = json_array_size(verdict->sizes.passed);
    struct strbuf text = {0};
    trials_print(&text, verdict->trials);
    if (sizes && verdict->sizes.outcome == OTHER_SIZES_PASSED)
        strbuf_printf(&text, "%s%zu other size%s", text.length ? ", " : "", sizes,
                      sizes == 1 ? "" : "s");
    if (text.length)
        text_line(output, STYLE_BOLD, "Passed:", text.data);
    strbuf_release(&text);
    write_sizes(&verdict->sizes, output);
}

const char *text_counts(struct arena *arena, const struct summary *summary, const char *noun)
{
    size_t total = summary->total, ok = summary->counts[STATUS_OK];
    return arena_printf(arena, "%zu %s%s, %zu ok%s", total, noun, total == 1 ? "" : "s", ok,
                        ok < total ? arena_printf(arena, ", %zu failed", total - ok) : "");
}

static void write_cause(struct output *output, const struct cause *cause,
                        const struct dispatch *dispatch)
{
    struct arena *arena = &output->arena;
    const char *size = dispatch && dispatch->size_count
                           ? shown_config(arena, dispatch->sizes[cause->revision].values)
                           : "";
    strbuf_printf(output->text, "%zu %s%s%s%s%s\n", cause->count,
                  shown_in_style(arena, output->color, STYLE_RED, status_name(cause->status)),
                  cause->count == 1 ? ": " : ", such as ", config_or_none(arena, cause->config),
                  *size ? " at " : "", size);
    write_indented(output, 4, cause->excerpt);
}

static void write_failures(const struct summary *summary, const struct dispatch *dispatch,
                           struct output *output, enum status status)
{
    size_t seen = 0, others = 0;
    for (size_t k = 0; k < summary->cause_count; k++) {
        if (summary->causes[k].status != status)
            continue;
        if (++seen <= CAUSES_FOR_EACH_STATUS)
            write_cause(output, &summary->causes[k], dispatch);
        else
            others += summary->causes[k].count;
    }
    if (others)
        strbuf_printf(output->text, "%zu more %s, with other messages\n", others,
                      status_name(status));
}

void text_summary(const struct summary *summary, struct output *output)
{
    struct arena *arena = &output->arena;
    if (summary->leader_count)
        text_leaders(summary, output);
    if (summary->front_count)
        text_front(summary, output);
    text_line(output, summary->leader_count ? STYLE_GREEN : STYLE_RED,
              "Best:", winner_of(arena, summary));
    if (summary->leader_count && summary->baseline.id)
        text_line(output, STYLE_BOLD, "Speed-up:", speed_up_of(arena, summary));
    text_yardsticks(&summary->yardsticks, NULL, output);
    text_shares(summary, false, output);
    if (summary->leader_count)
        write_throttling(summary->leaders, output);
    write_trials(&summary->verdict, output);
    text_line(output, STYLE_BOLD, "Measured:", text_counts(arena, summary, "configuration"));
    text_failures(summary, NULL, output);
}

void text_failures(const struct summary *summary, const struct dispatch *dispatch,
                   struct output *output)
{
    if (summary->cause_count)
        strbuf_putc(output->text, '\n');
    for (int status = 0; status < STATUS_COUNT; status++)
        write_failures(summary, dispatch, output, (enum status)status);
}
