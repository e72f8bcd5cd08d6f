#include "tune/station.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static const double OPENING_SECONDS = 120;

/* The default timeout: generous at first, and then a multiple of the first good run's time. */
static const double FIRST_TIMEOUT = 60, LEAST_TIMEOUT = 5, TIMEOUT_FACTOR = 20;

enum { START_ATTEMPTS = 2 };

static void empty_reference_cache(struct station *station)
{
    if (ftruncate(station->reference_cache, 0) != 0)
        station->observer->note(station->observer, "cannot empty the store of expected outputs");
}

void station_set_plan(struct station *station, const struct plan *plan,
                      const struct plan_request *request)
{
    const struct spec *spec = plan->spec;
    station->plan = plan;
    station->stored_plan = NULL;
    strbuf_release(&station->plan_message);
    protocol_put_plan(&station->plan_message, request);
    station->has_plan = false;
    station->calibrating = true;
    free(station->found_outputs);
    station->found_outputs = xcalloc(spec->argument_count, sizeof *station->found_outputs);
    station->timeout = spec->timing.timeout ? spec->timing.timeout : FIRST_TIMEOUT;
    empty_reference_cache(station);
}

void station_add_stored_plan(struct station *station, const struct plan *plan,
                             const struct plan_request *request)
{
    station->stored_plan = plan;
    empty_reference_cache(station);
    station->has_plan = false;
    protocol_put_plan(&station->plan_message, request);
}

static void send_flight(struct station *station, double best_cost)
{
    struct flight *flight = station->flight;
    const struct job *job = flight->job;
    struct arena arena = {0};
    struct measure_request request = {
        .interleaved = job->kind == JOB_ROUND,
        .samples = job->samples,
        .timeout = station->timeout,
        .seconds = job->seconds,
        .best_cost = best_cost,
        .finds_outputs = flight->finds_outputs,
        .found_outputs = {station->found_outputs, station->plan->spec->argument_count},
        .save_folder = job->save_folder,
        .candidates = arena_alloc(&arena, job->count, sizeof *request.candidates),
    };
    station->aboard_count = 0;
    for (size_t k = 0; k < job->count; k++) {
        const struct passenger *passenger = &flight->passengers[k];
        if (passenger->decided)
            continue;
        size_t count = passenger->recipe.builds.count;
        struct blob *binaries = arena_alloc(&arena, count, sizeof *binaries);
        for (size_t build = 0; build < count; build++) {
            const struct strbuf *output = &passenger->binaries[build]->output;
            binaries[build] = (struct blob){output->data, output->length};
        }
        request.candidates[request.candidate_count++] = (struct candidate_request){
            job->measurements[k].config, binaries, count, job_is_stored_revision(job, k),
            job->measurements[k].compile_ms};
        ARRAY_PUSH(station->aboard, station->aboard_count, k);
    }
    struct strbuf body = {0};
    protocol_put_measure(&body, &request);
    link_send(&station->link, MESSAGE_MEASURE, &body, OPENING_SECONDS);
    arena_release(&arena);
    station->activity = (struct activity){.kind = ACTIVITY_PREPARING};
    station->state = STATION_BUSY;
    station->sent_at = clock_seconds();
}

void station_board(struct station *station, struct flight *flight, double best_cost)
{
    station->flight = flight;
    send_flight(station, best_cost);
}

static int go_down(struct station *station, struct strbuf *ending)
{
    if (station->state == STATION_BUSY)
        station->effort->device += clock_seconds() - station->sent_at;
    station->state = STATION_DOWN;
    station->has_plan = false;
    station->jobs_served = 0;
    return link_stop(&station->link, ending);
}

static bool start_failed(struct station *station, const char *cause, struct error *error)
{
    error_set(error, ERROR_MACHINE, "%s %s: %s",
              station->was_up ? "lost the device" : "cannot open", station->device.name, cause);
    go_down(station, NULL);
    return ++station->failed_starts < START_ATTEMPTS;
}

static void learn(struct station *station, const struct candidate_result *result)
{
    const struct spec *spec = station->plan->spec;
    bool first = station->calibrating;
    station->calibrating = false;
    if (first && !spec->timing.timeout)
        station->timeout = fmax(LEAST_TIMEOUT, ceil(TIMEOUT_FACTOR * result->run_seconds));
    if (!station->flight->finds_outputs || result->found_outputs.size != spec->argument_count ||
        !spec->argument_count)
        return;
    memcpy(station->found_outputs, result->found_outputs.bytes, result->found_outputs.size);
    for (size_t k = 0; k < spec->argument_count; k++)
        if (station->found_outputs[k]) {
            char *note = xasprintf("the baseline changes '%s', so it is taken for read_write",
                                   spec->arguments[k].name);
            station->observer->note(station->observer, note);
            free(note);
        }
}

static struct measurement *decide(struct station *station, size_t candidate)
{
    size_t index = station->aboard[candidate < station->aboard_count ? candidate : 0];
    station->flight->passengers[index].decided = true;
    return &station->flight->job->measurements[index];
}

static void take_result(struct station *station, struct wire *body)
{
    struct candidate_result result;
    protocol_get_result(body, &result);
    struct measurement *measurement = decide(station, result.candidate);
    result.measurement.phase = measurement->phase;
    result.measurement.config = config_keep(measurement->config);
    result.measurement.compile_ms = measurement->compile_ms;
    measurement_release(measurement);
    *measurement = result.measurement;
    const struct job *job = station->flight->job;
    if (measurement->status == STATUS_OK &&
        !job_is_stored_revision(job, (size_t)(measurement - job->measurements)))
        learn(station, &result);
    /* On a CPU, a kernel shares its memory with the worker, and a stray write can hit anything. */
    if (result.context_lost ||
        (measurement->status == STATUS_OUT_OF_BOUNDS && station->device.is_cpu) ||
        (measurement->status != STATUS_OK && station->flight->job->kind == JOB_PROBE))
        go_down(station, NULL);
}

static bool take_message(struct station *station, struct message *message, struct error *error)
{
    struct link *link = &station->link;
    if (message->kind == MESSAGE_FAILURE) {
        protocol_get_error(&message->body, error);
        return station->state == STATION_OPENING && start_failed(station, error->message, error);
    }
    if (message->kind == MESSAGE_ACTIVITY) {
        WIRE_GET(&message->body, station->activity);
        link->deadline = clock_seconds() + station->activity.seconds;
    } else if (message->kind == MESSAGE_NOTE) {
        const char *note = wire_text(&message->body);
        station->observer->note(station->observer, note ? note : "");
    } else if (message->kind == MESSAGE_RESULT && station->state == STATION_BUSY) {
        take_result(station, &message->body);
    } else if (message->kind == MESSAGE_DONE) {
        link->deadline = INFINITY;
        station->has_plan |= station->state == STATION_PLANNING;
        station->was_up = true;
        station->failed_starts = 0;
        bool served = station->state == STATION_BUSY;
        station->state = STATION_IDLE;
        if (served) {
            station->effort->device += clock_seconds() - station->sent_at;
            station->jobs_served++;
            if (!station->calibrating && link_has_leaked(link))
                go_down(station, NULL);
        }
    }
    return true;
}

static bool was_told_to_end(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static void blame_candidate(struct station *station, bool late, const char *ending)
{
    struct measurement *measurement = decide(station, station->activity.candidate);
    free(measurement->message);
    measurement->status = late ? STATUS_TIMED_OUT : STATUS_CRASHED;
    if (!late)
        measurement->message = xasprintf("its process %s", ending);
    else if (station->activity.kind == ACTIVITY_LOADING)
        measurement->message = xasprintf("loading took longer than the compile_timeout of %gs",
                                         station->activity.seconds);
    else
        measurement->message = xasprintf("still running at the timeout of %gs", station->timeout);
}

static bool take_loss(struct station *station, bool late, struct error *error)
{
    bool busy = station->state == STATION_BUSY, idle = station->state == STATION_IDLE;
    bool had_served = station->jobs_served > 0, ok = true;
    enum activity_kind activity = station->activity.kind;
    struct strbuf ending = {0};
    int status = go_down(station, &ending);
    char *cause = late ? xstrdup("it does not answer") : xasprintf("its process %s", ending.data);
    if (!busy) {
        ok = idle || start_failed(station, cause, error);
    } else if (!late && !station->flight->retried && (had_served || was_told_to_end(status))) {
        /* An earlier kernel may have damaged the process, or someone else may have ended it. */
        station->flight->retried = true;
    } else if (activity >= ACTIVITY_LOADING) {
        blame_candidate(station, late, ending.data);
    } else if (activity == ACTIVITY_REFERENCE) {
        ok = error_set(error, ERROR_INPUT, "%s: a validator's reference failed: %s",
                       station->plan->spec->path, late ? "it did not finish in time" : cause);
    } else {
        ok = error_set(error, ERROR_MACHINE, "lost the device %s: %s", station->device.name, cause);
    }
    free(cause);
    strbuf_release(&ending);
    return ok;
}

static bool is_complete(const struct flight *flight)
{
    for (size_t k = 0; k < flight->job->count; k++)
        if (!flight->passengers[k].decided)
            return false;
    return true;
}

bool station_advance(struct station *station, struct flight **landed, struct error *error)
{
    *landed = NULL;
    struct message message;
    for (enum link_event event; (event = link_receive(&station->link, &message)) != LINK_QUIET;)
        if (event == LINK_MESSAGE ? !take_message(station, &message, error)
                                  : !take_loss(station, event == LINK_TIMED_OUT, error))
            return false;
    if (station->state == STATION_IDLE && station->flight && is_complete(station->flight)) {
        *landed = station->flight;
        station->flight = NULL;
    }
    struct strbuf body = {0};
    if (station->state == STATION_DOWN) {
        if (!station->link.pid && !link_start(&station->link, station->reference_cache, error))
            return false;
        WIRE_PUT(&body, station->device);
        link_send(&station->link, MESSAGE_OPEN, &body, OPENING_SECONDS);
        station->state = STATION_OPENING;
    } else if (station->state == STATION_IDLE && !station->has_plan) {
        strbuf_add(&body, station->plan_message.data, station->plan_message.length);
        link_send(&station->link, MESSAGE_PLAN, &body, INFINITY);
        station->state = STATION_PLANNING;
    } else if (station->state == STATION_IDLE && station->flight) {
        send_flight(station, NAN);
    }
    return true;
}

struct flight *station_abandon(struct station *station)
{
    struct flight *flight = station->flight;
    station->flight = NULL;
    if (station->state != STATION_IDLE)
        go_down(station, NULL);
    return flight;
}

void station_release(struct station *station)
{
    link_stop(&station->link, NULL);
    strbuf_release(&station->plan_message);
    free(station->found_outputs);
    free(station->aboard);
}
