#include "output/yardsticks.h"

#include <math.h>
#include <string.h>

#include "choose/dispatched.h"
#include "device/compile_log.h"
#include "measure/plan/yardstick.h"
#include "output/text/format.h"
#include "store/yardstick.h"

struct reading_rows {
    struct arena *arena;
    struct version *version; /* NULL at the end of a run, which has judged the rows itself */
    const char *backend;
    struct yardstick_results *results;
};

static bool is_current(const struct reading_rows *reading, const struct yardstick_row *row)
{
    if (!reading->version)
        return true;
    const struct sources *sources = version_sources(reading->version, reading->backend);
    size_t index = sources ? spec_find_yardstick(sources->spec, row->name) : SPEC_NONE;
    return index != SPEC_NONE && hash_equal(row->key, yardstick_key(sources, index)) &&
           !version_changed_file(reading->version, row->files);
}

static struct yardstick_result result_of_row(struct arena *arena, const struct yardstick_row *row)
{
    double speed_up = row->time_ms / row->rival_ms;
    bool has_interval = isfinite(row->low) && isfinite(row->high);
    return (struct yardstick_result){
        arena_strdup(arena, row->name),
        row->status,
        row->message ? arena_strdup(arena, row->message) : NULL,
        {speed_up, has_interval ? row->low : speed_up, has_interval ? row->high : speed_up},
        has_interval,
        row->time_ms,
        row->rival_ms,
        .metrics = values_from_json(arena, row->metrics),
    };
}

static void add_row(const struct yardstick_row *row, void *context)
{
    const struct reading_rows *reading = context;
    if (is_current(reading, row))
        ARENA_PUSH(reading->arena, reading->results->items, reading->results->count,
                   result_of_row(reading->arena, row));
}

static bool read_rows(struct reading_rows reading, struct store *store, int64_t revision,
                      const struct config *winner, struct error *error)
{
    *reading.results = (struct yardstick_results){0};
    return !winner || store_visit_yardsticks(store, revision, winner, add_row, &reading, error);
}

bool yardsticks_read(struct arena *arena, const struct result *result,
                     const struct measurement *winner, struct yardstick_results *yardsticks,
                     struct error *error)
{
    struct version *version = result->standing ? result->standing->version : NULL;
    return read_rows((struct reading_rows){arena, version, result->heading.backend, yardsticks},
                     result->store, result->revision,
                     winner && !result->outdated ? winner->config : NULL, error);
}

/* The sizes that bear on one yardstick. */
static struct yardstick_result join_sizes(struct arena *arena, const struct dispatch *dispatch,
                                          const struct yardstick_results *by_size, const char *name)
{
    struct yardstick_result joined = {name, .has_interval = true, .time_ms = NAN, .winner_ms = NAN};
    struct estimate logs = {0};
    double weights = 0;
    joined.speed_ups = arena_alloc(arena, dispatch->size_count, sizeof *joined.speed_ups);
    for (size_t k = 0; k < dispatch->size_count; k++)
        joined.speed_ups[k] = NAN;
    for (size_t k = 0; k < dispatch->size_count && joined.status == STATUS_OK; k++) {
        const struct yardstick_result *one = yardsticks_find(&by_size[k], name);
        if (one && one->status != STATUS_OK) {
            joined.status = one->status;
            joined.message = one->message;
            joined.worst_size = k;
        } else if (one && isfinite(log(one->speed_up.median))) {
            /* Where the spec gives every timed size no weight, they count alike. */
            double weight = fmax(dispatch->sizes[k].weight, 1e-12);
            joined.speed_ups[k] = one->speed_up.median;
            if (!joined.size_count++ || joined.speed_ups[k] < joined.speed_ups[joined.worst_size])
                joined.worst_size = k;
            joined.has_interval &= one->has_interval;
            logs.median += weight * log(one->speed_up.median);
            logs.low += weight * log(one->speed_up.low);
            logs.high += weight * log(one->speed_up.high);
            weights += weight;
        }
    }
    for (size_t k = 0; joined.status != STATUS_OK && k < dispatch->size_count; k++)
        joined.speed_ups[k] = weights = NAN;
    joined.has_interval &= weights > 0;
    double mean = exp(logs.median / weights);
    joined.speed_up = (struct estimate){mean, joined.has_interval ? exp(logs.low / weights) : mean,
                                        joined.has_interval ? exp(logs.high / weights) : mean};
    return joined;
}

bool yardsticks_read_dispatch(struct arena *arena, const struct dispatch_summary *summary,
                              struct yardstick_results *yardsticks, struct error *error)
{
    const struct dispatch *dispatch = summary->dispatch;
    struct version *version =
        summary->standing ? summary->standing->tried->standing->version : NULL;
    struct yardstick_results *by_size = arena_alloc(arena, dispatch->size_count, sizeof *by_size);
    *yardsticks = (struct yardstick_results){0};
    for (size_t k = 0; !summary->outdated && k < dispatch->size_count; k++) {
        const struct dispatch_size *size = &dispatch->sizes[k];
        if (size->variant != DISPATCH_NO_VARIANT && !summary->variants[size->variant].dropped &&
            !read_rows(
                (struct reading_rows){arena, version, summary->result.heading.backend, &by_size[k]},
                summary->result.store, size->revision, dispatch->variants[size->variant].config,
                error))
            return false;
    }
    for (size_t k = 0; k < dispatch->size_count; k++)
        for (size_t at = 0; at < by_size[k].count; at++)
            if (!yardsticks_find(yardsticks, by_size[k].items[at].name))
                ARENA_PUSH(arena, yardsticks->items, yardsticks->count,
                           join_sizes(arena, dispatch, by_size, by_size[k].items[at].name));
    return true;
}

const struct yardstick_result *yardsticks_find(const struct yardstick_results *yardsticks,
                                               const char *name)
{
    for (size_t k = 0; k < yardsticks->count; k++)
        if (strcmp(yardsticks->items[k].name, name) == 0)
            return &yardsticks->items[k];
    return NULL;
}

const char *yardstick_factor(struct arena *arena, double speed_up)
{
    double factor = speed_up < 1 ? 1 / speed_up : speed_up;
    return !isfinite(factor) ? "too fast to compare"
           : factor < 1.005
               ? "as fast"
               : arena_printf(arena, "%.2fx %s", factor, speed_up < 1 ? "slower" : "faster");
}

const char *yardstick_compare(struct arena *arena, const struct yardstick_result *yardstick)
{
    struct estimate ratio = yardstick->speed_up;
    const char *factor = yardstick_factor(arena, ratio.median), *interval = "";
    if (yardstick->has_interval && ratio.low < 1 && ratio.high > 1)
        interval = arena_printf(arena, " (a tie; 95%%: %.2fx slower to %.2fx faster)",
                                1 / ratio.low, ratio.high);
    else if (yardstick->has_interval)
        interval = arena_printf(arena, " (95%%: %.2f to %.2fx)",
                                ratio.median < 1 ? 1 / ratio.high : ratio.low,
                                ratio.median < 1 ? 1 / ratio.low : ratio.high);
    return arena_printf(arena, "%s %s %s%s", factor,
                        *factor == 'a'   ? "as"
                        : *factor == 't' ? "with"
                                         : "than",
                        shown_text(arena, yardstick->name), interval);
}

/* The line of a failure's message that says most. Of output that it quotes, that is the last. */
static const char *failure_line(struct arena *arena, const struct yardstick_result *yardstick)
{
    const char *message = yardstick->message ? yardstick->message : "";
    const char *first = yardstick->status == STATUS_COMPILE_FAILED ? log_find_error(message) : NULL;
    const char *line = log_line(arena, first ? first : message), *last = strrchr(message, '\n');
    bool is_heading = !first && last && *line && line[strlen(line) - 1] == ':';
    return is_heading ? arena_printf(arena, "%s %s", line, last + 1) : line;
}

const char *yardstick_describe(struct arena *arena, const struct yardstick_result *yardstick,
                               const struct dispatch *dispatch)
{
    const char *worst = dispatch && (yardstick->size_count || yardstick->status != STATUS_OK)
                            ? shown_config(arena, dispatch->sizes[yardstick->worst_size].values)
                            : "";
    if (yardstick->status != STATUS_OK)
        return arena_printf(arena, "%s has failed%s%s (%s): %s", shown_text(arena, yardstick->name),
                            *worst ? " at " : "", worst, status_name(yardstick->status),
                            shown_text(arena, failure_line(arena, yardstick)));
    if (!dispatch)
        return arena_printf(
            arena, "the winner is %s: %s against %s", yardstick_compare(arena, yardstick),
            shown_time(arena, yardstick->winner_ms), shown_time(arena, yardstick->time_ms));
    const char *mean =
        arena_printf(arena, "the dispatch is %s", yardstick_compare(arena, yardstick));
    return !*worst
               ? mean
               : arena_printf(arena, "%s, on average over %zu of %zu sizes; at worst %s, at %s",
                              mean, yardstick->size_count, dispatch->size_count,
                              yardstick_factor(arena, yardstick->speed_ups[yardstick->worst_size]),
                              worst);
}
