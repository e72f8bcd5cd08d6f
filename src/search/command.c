/*
 * A user's own searcher, over the protocol in ktune-search(7). News is held back while a question
 * is open, so the program can be a plain loop that reads the reply to each of its queries next.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "search/line_process.h"
#include "search/searcher.h"

enum { PROTOCOL = 1, REJECTION_LIMIT = 10000, QUOTED_LIMIT = 200 };

static const double SLICE_SECONDS = 0.002; /* how long one call waits for the program */

struct command {
    const struct search_context *context;
    struct line_process process;
    struct rng rng;
    json_t *news;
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
static void send_message(struct command *self, json_t *message)
{
    char *line = json_dumps(message, JSON_COMPACT);
    line_process_send(&self->process, line ? line : "{}");
    free(line);
    json_decref(message);
}

static void send_news(struct command *self)
{
    for (size_t k = 0; k < json_array_size(self->news); k++)
        send_message(self, json_incref(json_array_get(self->news, k)));
    json_array_clear(self->news);
}

static json_t *describe_parameters(const struct search_context *context)
{
    const struct space *space = context->space;
    uint32_t *baseline = xcalloc(space_axis_count(space), sizeof *baseline);
    space_baseline(space, baseline);
    json_t *parameters = json_array();
    for (size_t at = 0; at < space_axis_count(space); at++) {
        const struct axis *axis = &space_axes(space)[at];
        json_t *values = json_array();
        for (size_t k = 0; k < axis->count; k++)
            if (!context->options.varying || context->options.varying[at] || k == baseline[at])
                json_array_append_new(values, value_to_json(axis->values[k]));
        json_array_append_new(parameters,
                              json_pack("{s:s, s:o}", "name", axis->name, "values", values));
    }
    free(baseline);
    return parameters;
}

static json_t *describe_start(const struct search_context *context)
{
    const struct search_options *options = &context->options;
    bool is_limited = options->budget && options->budget <= INT64_MAX;
    /* Every language's JSON holds 53 bits. */
    json_int_t seed = (json_int_t)(options->seed & ((UINT64_C(1) << 53) - 1));
    return json_pack("{s:s, s:i, s:o, s:o, s:I, s:o}", "type", "start", "protocol", PROTOCOL,
                     "parameters", describe_parameters(context), "size",
                     value_to_json(value_real(space_size(context->space).valid)), "seed", seed,
                     "evaluations",
                     is_limited ? json_integer((json_int_t)options->budget) : json_null());
}

static void *command_open(const struct search_context *context, struct error *error)
{
    const struct search_command *command = &context->options.command;
    if (!command->words.count) {
        error_format(error, ERROR_INPUT,
                     "name the searcher's program in the spec, as in {command: ./search.py}");
        return NULL;
    }
    const char **words = xcalloc(command->words.count + 1, sizeof *words);
    memcpy(words, command->words.items, command->words.count * sizeof *words);
    struct command *self = xcalloc(1, sizeof *self);
    bool ok = line_process_start(&self->process, words, command->folder, error);
    free(words);
    if (!ok) {
        error->kind = ERROR_INPUT;
        free(self);
        return NULL;
    }
    self->context = context;
    self->rng = rng_for_item(context->options.seed, 1);
    self->news = json_array();
    send_message(self, describe_start(context));
    return self;
}

static void command_close(void *state)
{
    struct command *self = state;
    if (self->process.pid && !self->asking)
        send_news(self);
    line_process_stop(&self->process);
    json_decref(self->news);
    free(self);
}

static void command_notice(void *state, const struct trial *trial)
{
    struct command *self = state;
    const struct outcome *outcome = &trial->outcome;
    json_t *message = json_pack("{s:s, s:o}", "type", trial->answered ? "result" : "pending",
                                "config", point_to_json(self->context->space, trial->point));
    if (trial->answered) {
        json_object_set_new(message, "status", json_string(status_name(outcome->status)));
        json_object_set_new(message, "cost", value_to_json(value_real(outcome->cost)));
        json_object_set_new(message, "compile_ms", value_to_json(value_real(outcome->compile_ms)));
        self->waiting = false;
    }
    json_array_append_new(self->news, message);
}

static void ask(struct command *self)
{
    send_news(self);
    send_message(self, json_pack("{s:s}", "type", "ask"));
    self->process.active_at = clock_seconds();
    self->asking = true;
}

/* From each take_ function, PROPOSAL_LATER means to read on. */
static enum proposal take_proposal(struct command *self, json_t *given, uint32_t *point,
                                   struct error *error)
{
    bool valid = space_from_foreign_json(self->context->space, given, point);
    self->asking = false;
    if (valid && !history_find(self->context->history, point)) {
        self->rejections = 0;
        return PROPOSAL_MADE;
    }
    if (++self->rejections == REJECTION_LIMIT) {
        error_format(error, ERROR_INPUT, "proposed %d invalid or repeated configurations in a row",
                     REJECTION_LIMIT);
        return PROPOSAL_ERROR;
    }
    send_message(self, json_pack("{s:s, s:O, s:s}", "type", "rejected", "config", given, "reason",
                                 valid ? "repeated" : "invalid"));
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
    if (json_array_size(self->news))
        return PROPOSAL_LATER;
    self->waiting = true;
    if (history_pending(self->context->history))
        return PROPOSAL_WAIT;
    error_format(error, ERROR_INPUT, "waits for a result, but none is to come");
    return PROPOSAL_ERROR;
}

static enum proposal take_message(struct command *self, const json_t *message, uint32_t *point,
                                  struct error *error)
{
    const struct space *space = self->context->space;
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
        send_message(self, json_pack("{s:s, s:O, s:b}", "type", "checked", "config", given, "valid",
                                     space_from_foreign_json(space, given, point)));
    } else if (strcmp(type, "sample") == 0) {
        space_sample(space, &self->rng, point);
        send_message(self, json_pack("{s:s, s:o}", "type", "sampled", "config",
                                     point_to_json(space, point)));
    } else if (strcmp(type, "done") == 0) {
        self->asking = false;
        self->done = true;
        return PROPOSAL_DONE;
    } else if (strcmp(type, "busy") != 0) {
        error_format(error, ERROR_INPUT,
                     "sent a line that is no JSON object with the \"type\" propose, wait, done, "
                     "check, sample or busy (its own messages belong on stderr)");
        return PROPOSAL_ERROR;
    }
    return PROPOSAL_LATER;
}

static enum proposal take_line(struct command *self, const char *line, size_t length,
                               uint32_t *point, struct error *error)
{
    if (strspn(line, " \t\r") >= length)
        return PROPOSAL_LATER;
    json_t *message = json_loadb(line, length, 0, NULL);
    struct error fault;
    enum proposal proposal = take_message(self, message, point, &fault);
    json_decref(message);
    if (proposal == PROPOSAL_ERROR)
        error_format(error, ERROR_INPUT, "%s: %.*s", fault.message,
                     length < QUOTED_LIMIT ? (int)length : QUOTED_LIMIT, line);
    return proposal;
}

static enum proposal take_silence(struct command *self, enum line_process_event event,
                                  struct error *error)
{
    double limit = self->context->options.command.silence_seconds;
    if (event == LINE_PROCESS_QUIET && clock_seconds() - self->process.active_at < limit)
        return PROPOSAL_LATER;
    if (event == LINE_PROCESS_QUIET) {
        error_format(error, ERROR_INPUT, "has been silent for %g s; does it flush its output?",
                     limit);
    } else if (event == LINE_PROCESS_FLOODED) {
        error_format(error, ERROR_INPUT, "sent a line of over 1 MiB, or does not read its input");
    } else {
        struct strbuf end = {0};
        child_describe_end(line_process_stop(&self->process), &end);
        error_format(error, ERROR_INPUT, "ended its output without saying \"done\", and %s",
                     end.data);
        strbuf_release(&end);
    }
    return PROPOSAL_ERROR;
}

static enum proposal command_propose(void *state, uint32_t *point, struct error *error)
{
    struct command *self = state;
    if (self->done || self->waiting)
        return self->done ? PROPOSAL_DONE : PROPOSAL_WAIT;
    enum proposal proposal;
    enum line_process_event event;
    double deadline = clock_seconds() + SLICE_SECONDS;
    do {
        const char *line;
        size_t length;
        if (!self->asking)
            ask(self);
        event = line_process_receive(&self->process, deadline, &line, &length);
        proposal = event == LINE_PROCESS_LINE ? take_line(self, line, length, point, error)
                                              : take_silence(self, event, error);
    } while (proposal == PROPOSAL_LATER && event == LINE_PROCESS_LINE &&
             clock_seconds() < deadline);
    if (proposal == PROPOSAL_ERROR) {
        error_format_prefix(error, "the searcher %s ",
                            self->context->options.command.words.items[0]);
        self->done = true;
    }
    return proposal;
}

const struct searcher command_searcher = {
    .adapts = true,
    .open = command_open,
    .close = command_close,
    .propose = command_propose,
    .notice = command_notice,
};
