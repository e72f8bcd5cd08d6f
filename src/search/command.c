/*
 * A user's own searcher, over the protocol in ktune-search(7). News is held back while a question
 * is open, so the program can be a plain loop that reads the reply to each of its queries next.
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "search/line_process.h"
#include "search/searcher.h"

enum { PROTOCOL = 1, REJECTION_LIMIT = 10000, QUOTED_LIMIT = 200 };

static const double SLICE_SECONDS = 0.002; /* how long one call waits for the program */

struct command {
    struct search *search;
    struct line_process process;
    struct strbuf news; /* lines that are held back */
    bool asking, waiting, done;
    unsigned rejections; /* in a row */
};

static json_t *point_to_json(const struct space *space, const uint32_t *point)
{
    struct config *config = space_to_config(space, point);
    json_t *json = config_to_json(config);
    config_release(config);
    return json;
}

/* Drops the reference. */
static void add_line(struct strbuf *lines, json_t *message)
{
    char *line = json_dumps(message, JSON_COMPACT);
    strbuf_printf(lines, "%s\n", line ? line : "{}");
    free(line);
    json_decref(message);
}

static void send_news(struct command *self)
{
    strbuf_puts(&self->process.unsent, strbuf_text(&self->news));
    strbuf_release(&self->news);
}

static json_t *describe_parameters(struct search *search)
{
    const struct space *space = search->space;
    uint32_t *baseline = arena_alloc(&search->arena, 1, space_point_size(space));
    space_baseline(space, baseline);
    json_t *parameters = json_array();
    for (size_t at = 0; at < space_axis_count(space); at++) {
        const struct axis *axis = &space_axes(space)[at];
        json_t *values = json_array();
        for (size_t k = 0; k < axis->count; k++)
            if (!search->options.varying || search->options.varying[at] || k == baseline[at])
                json_array_append_new(values, value_to_json(axis->values[k]));
        json_array_append_new(parameters,
                              json_pack("{s:s, s:o}", "name", axis->name, "values", values));
    }
    return parameters;
}

static json_t *describe_start(struct search *search)
{
    const struct search_options *options = &search->options;
    bool is_limited = options->budget && options->budget <= INT64_MAX;
    /* Every language's JSON holds 53 bits. */
    json_int_t seed = (json_int_t)(options->seed & ((UINT64_C(1) << 53) - 1));
    return json_pack("{s:s, s:i, s:o, s:o, s:I, s:o}", "type", "start", "protocol", PROTOCOL,
                     "parameters", describe_parameters(search), "size",
                     value_to_json(value_real(space_size(search->space).valid)), "seed", seed,
                     "evaluations",
                     is_limited ? json_integer((json_int_t)options->budget) : json_null());
}

static bool command_open(struct search *search, struct error *error)
{
    struct command *self = search->state;
    const struct search_command *command = &search->options.command;
    if (!command->words.count)
        return error_set(error, ERROR_INPUT,
                         "name the searcher's program in the spec, as in {command: ./search.py}");
    const char **words = arena_alloc(&search->arena, command->words.count + 1, sizeof *words);
    memcpy(words, command->words.items, command->words.count * sizeof *words);
    if (!line_process_start(&self->process, words, command->folder, error))
        return error_set(error, ERROR_INPUT, "%s", error->message);
    self->search = search;
    add_line(&self->process.unsent, describe_start(search));
    return true;
}

static void command_close(struct search *search)
{
    struct command *self = search->state;
    if (self->process.pid && !self->asking)
        send_news(self);
    line_process_stop(&self->process);
    strbuf_release(&self->news);
}

static void command_notice(struct search *search, const struct point_evaluation *evaluation)
{
    struct command *self = search->state;
    const struct outcome *outcome = &evaluation->outcome;
    if (evaluation->is_revised)
        return; /* the protocol has one result for each configuration */
    json_t *message = json_pack("{s:s, s:o}", "type", evaluation->answered ? "result" : "pending",
                                "config", point_to_json(self->search->space, evaluation->point));
    if (evaluation->answered) {
        json_object_set_new(message, "status", json_string(status_name(outcome->status)));
        json_object_set_new(message, "cost", value_to_json(value_real(outcome->cost)));
        json_object_set_new(message, "compile_ms", value_to_json(value_real(outcome->compile_ms)));
        self->waiting = false;
    }
    add_line(&self->news, message);
}

/* From each take_ function, PROPOSAL_LATER means to read on. */
static enum proposal take_proposal(struct command *self, json_t *given, uint32_t *point,
                                   struct error *error)
{
    bool valid = space_from_foreign_json(self->search->space, given, point);
    self->asking = false;
    if (valid && !history_find(&self->search->history, point)) {
        self->rejections = 0;
        return PROPOSAL_MADE;
    }
    if (++self->rejections == REJECTION_LIMIT)
        return proposal_error(error, "proposed %d invalid or repeated configurations in a row",
                              REJECTION_LIMIT);
    add_line(&self->process.unsent, json_pack("{s:s, s:O, s:s}", "type", "rejected", "config",
                                              given, "reason", valid ? "repeated" : "invalid"));
    return PROPOSAL_LATER;
}

static bool check_names(const struct space *space, const json_t *given, struct error *error)
{
    if (!json_is_object(given))
        return error_set(error, ERROR_INPUT, "sent no object as \"config\"");
    for (size_t k = 0; k < space_axis_count(space); k++)
        if (!json_object_get(given, space_axes(space)[k].name))
            return error_set(error, ERROR_INPUT, "left %s out of a configuration",
                             space_axes(space)[k].name);
    return json_object_size(given) == space_axis_count(space) ||
           error_set(error, ERROR_INPUT, "put a name that is no parameter in a configuration");
}

static enum proposal take_wait(struct command *self, struct error *error)
{
    self->asking = false;
    if (self->news.length)
        return PROPOSAL_LATER;
    self->waiting = true;
    if (history_pending(&self->search->history))
        return PROPOSAL_WAIT;
    return proposal_error(error, "waits for a result, but none is to come");
}

static enum proposal take_message(struct command *self, const json_t *message, uint32_t *point,
                                  struct error *error)
{
    const struct space *space = self->search->space;
    const char *type = json_string_value(json_object_get(message, "type"));
    json_t *given = json_object_get(message, "config");
    type = type ? type : "";
    bool proposes = strcmp(type, "propose") == 0, checks = strcmp(type, "check") == 0;
    if ((proposes || checks) && !check_names(space, given, error))
        return PROPOSAL_ERROR;
    if (proposes)
        return take_proposal(self, given, point, error);
    if (strcmp(type, "wait") == 0)
        return take_wait(self, error);
    if (checks) {
        add_line(&self->process.unsent,
                 json_pack("{s:s, s:O, s:b}", "type", "checked", "config", given, "valid",
                           space_from_foreign_json(space, given, point)));
    } else if (strcmp(type, "sample") == 0) {
        space_sample(space, &self->search->rng, point);
        add_line(&self->process.unsent,
                 json_pack("{s:s, s:o}", "type", "sampled", "config", point_to_json(space, point)));
    } else if (strcmp(type, "done") == 0) {
        self->asking = false;
        self->done = true;
        return PROPOSAL_DONE;
    } else if (strcmp(type, "busy") != 0) {
        return proposal_error(
            error, "sent a line that is no JSON object with the \"type\" propose, wait, done, "
                   "check, sample or busy (its own messages belong on stderr)");
    }
    return PROPOSAL_LATER;
}

static enum proposal take_line(struct command *self, const char *line, size_t length,
                               uint32_t *point, struct error *error)
{
    if (strspn(line, " \t\r") >= length)
        return PROPOSAL_LATER;
    json_t *message = json_loadb(line, length, 0, NULL);
    enum proposal proposal = take_message(self, message, point, error);
    json_decref(message);
    if (proposal == PROPOSAL_ERROR)
        error_format(error, ERROR_INPUT, "%s: %.*s", error->message,
                     length < QUOTED_LIMIT ? (int)length : QUOTED_LIMIT, line);
    return proposal;
}

static enum proposal take_silence(struct command *self, enum line_process_event event,
                                  struct error *error)
{
    double limit = self->search->options.command.silence_seconds;
    if (event == LINE_PROCESS_QUIET && clock_seconds() - self->process.active_at < limit)
        return PROPOSAL_LATER;
    if (event == LINE_PROCESS_QUIET)
        return proposal_error(error, "has been silent for %g s; does it flush its output?", limit);
    if (event == LINE_PROCESS_FLOODED)
        return proposal_error(error, "sent a line of over 1 MiB, or does not read its input");
    struct strbuf end = {0};
    child_describe_end(line_process_stop(&self->process), &end);
    error_format(error, ERROR_INPUT, "ended its output without saying \"done\", and %s", end.data);
    strbuf_release(&end);
    return PROPOSAL_ERROR;
}

static enum proposal command_propose(struct search *search, uint32_t *point, struct error *error)
{
    struct command *self = search->state;
    if (self->done || self->waiting)
        return self->done ? PROPOSAL_DONE : PROPOSAL_WAIT;
    enum proposal proposal;
    enum line_process_event event;
    double deadline = clock_seconds() + SLICE_SECONDS;
    do {
        const char *line;
        size_t length;
        if (!self->asking) {
            send_news(self);
            add_line(&self->process.unsent, json_pack("{s:s}", "type", "ask"));
            self->process.active_at = clock_seconds();
            self->asking = true;
        }
        event = line_process_receive(&self->process, deadline, &line, &length);
        proposal = event == LINE_PROCESS_LINE ? take_line(self, line, length, point, error)
                                              : take_silence(self, event, error);
    } while (proposal == PROPOSAL_LATER && event == LINE_PROCESS_LINE &&
             clock_seconds() < deadline);
    if (proposal == PROPOSAL_ERROR) {
        error_format_prefix(error, "the searcher %s ", search->options.command.words.items[0]);
        self->done = true;
    }
    return proposal;
}

const struct searcher command_searcher = {
    .name = "command",
    .state_size = sizeof(struct command),
    .adapts = true,
    .open = command_open,
    .close = command_close,
    .propose = command_propose,
    .notice = command_notice,
};
