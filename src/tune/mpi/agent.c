#include "tune/mpi/agent.h"

#include <stdlib.h>
#include <string.h>

#include "tune/crew.h"
#include "tune/mpi/luggage.h"
#include "tune/mpi/roster.h"

static const double TICK_SECONDS = 0.5;

/* Rank 0's spec, made again in this rank's lodging. */
struct brief {
    struct snapshot snapshot;
    struct plan_request request;
    struct spec *spec;
    struct sources *sources;
    struct plan *plan;
};

struct desk {
    uint64_t seat;
    struct device_info device;
    struct member *member;
    struct brief *brief; /* NULL until the first plan */
};

struct agent {
    struct observer observer;
    struct post *post;
    struct crew crew;
    struct lodging lodging;
    bool luggage_lost;
    struct error luggage_error;
    struct desk *desks;
    size_t desk_count;
};

static void pass_on_note(struct observer *observer, const char *text)
{
    struct strbuf body = {0};
    wire_put_text(&body, text);
    post_send(((struct agent *)observer)->post, 0, LETTER_NOTE, 0, &body);
}

/* Its spec is NULL if that fails. */
static struct brief *brief_read(const struct agent *agent, struct wire *body, struct error *error)
{
    struct brief *brief = xcalloc(1, sizeof *brief);
    struct plan_request *request = &brief->request;
    request->snapshot = &brief->snapshot;
    protocol_get_plan(body, request);
    lodging_adopt(&agent->lodging, request);
    brief->spec = spec_load(request->snapshot, request->spec_path, &request->overrides, error);
    return brief;
}

static bool brief_plan(struct brief *brief, const struct device_info *device, struct error *error)
{
    const struct plan_request *request = &brief->request;
    const struct problem *problems;
    size_t count;
    if (!brief->spec ||
        !problem_list(&brief->snapshot.arena, brief->spec, device, &problems, &count, error) ||
        !(brief->sources = sources_for_device(brief->spec, device, &brief->snapshot, error)))
        return false;
    if (request->problem < count &&
        !(brief->plan = plan_create(&problems[request->problem], device, brief->sources,
                                    request->anchor, error)))
        return false;
    return (brief->plan && hash_equal(brief->plan->revision, request->revision)) ||
           error_set(error, ERROR_MACHINE,
                     "a file that the spec names, or a device value, is not as on rank 0");
}

static void brief_free(struct brief *brief)
{
    if (!brief)
        return;
    plan_free(brief->plan);
    sources_free(brief->sources);
    spec_free(brief->spec);
    config_release(brief->request.anchor);
    snapshot_release(&brief->snapshot);
    free(brief);
}

static void answer_survey(struct agent *agent, struct wire *body)
{
    struct offer offer = {0};
    struct brief *brief = NULL;
    const char *version = wire_text(body);
    struct device_choice choice = {.backend = wire_text(body)};
    choice.device = wire_text(body);
    size_t depth = wire_number(body);
    lodging_close(&agent->lodging);
    agent->luggage_lost = false;
    if (strcmp(version, KTUNE_VERSION) != 0)
        error_format(&offer.refusal, ERROR_MACHINE, "it is ktune " KTUNE_VERSION ", not %s",
                     version);
    else if (lodging_open(&agent->lodging, depth, &offer.refusal))
        brief = brief_read(agent, body, &offer.refusal);
    offer_make(&offer, brief ? brief->spec : NULL, choice, agent->observer.stop);
    struct strbuf reply = {0};
    offer_put(&reply, &offer);
    post_send(agent->post, 0, LETTER_OFFER, 0, &reply);
    free(offer.devices);
    brief_free(brief);
}

static void open_desk(struct agent *agent, struct letter *letter)
{
    struct desk desk = {.seat = letter->seat};
    WIRE_GET(&letter->body, desk.device);
    desk.member =
        crew_add(&agent->crew, &desk.device, wire_number(&letter->body), &agent->observer);
    ARRAY_PUSH(agent->desks, agent->desk_count, desk);
}

/* The last desk takes its place. */
static void close_desk(struct agent *agent, struct desk *desk)
{
    desk->member->close(desk->member);
    brief_free(desk->brief);
    *desk = agent->desks[--agent->desk_count];
}

static void give_up(struct agent *agent, struct desk *desk, const struct error *error)
{
    struct strbuf body = {0};
    protocol_put_error(&body, error);
    post_send(agent->post, 0, LETTER_FAILURE, desk->seat, &body);
    close_desk(agent, desk);
}

static void take_plan(struct agent *agent, struct desk *desk, struct wire *body)
{
    if (agent->luggage_lost) {
        give_up(agent, desk, &agent->luggage_error);
        return;
    }
    struct error error;
    struct brief *brief = brief_read(agent, body, &error);
    if (brief_plan(brief, &desk->device, &error)) {
        desk->member->set_plan(desk->member, brief->plan, &brief->request);
        brief_free(desk->brief);
        desk->brief = brief;
        return;
    }
    brief_free(brief);
    error.kind = ERROR_MACHINE; /* rank 0 has made this plan, so the spec is not at fault */
    give_up(agent, desk, &error);
}

static void answer_withdrawal(struct agent *agent, struct desk *desk)
{
    struct tickets tickets = {0};
    desk->member->withdraw(desk->member, &tickets);
    struct strbuf reply = {0};
    wire_put_number(&reply, tickets.count);
    for (size_t k = 0; k < tickets.count; k++)
        wire_put_number(&reply, tickets.items[k]);
    post_send(agent->post, 0, LETTER_WITHDRAWN, desk->seat, &reply);
    free(tickets.items);
}

static void read_at_desk(struct agent *agent, struct desk *desk, struct letter *letter)
{
    if (letter->kind == LETTER_PLAN) {
        take_plan(agent, desk, &letter->body);
    } else if (letter->kind == LETTER_JOB) {
        double best_cost;
        WIRE_GET(&letter->body, best_cost);
        desk->member->submit(desk->member, letters_get_job(&letter->body), best_cost);
    } else if (letter->kind == LETTER_WITHDRAW) {
        answer_withdrawal(agent, desk);
    } else {
        close_desk(agent, desk);
    }
}

static void read_letter(struct agent *agent, struct letter *letter)
{
    if (letter->kind == LETTER_SURVEY)
        answer_survey(agent, &letter->body);
    else if (letter->kind == LETTER_OPEN)
        open_desk(agent, letter);
    else if (letter->kind == LETTER_FILE)
        agent->luggage_lost = agent->luggage_lost || !lodging_unpack(&agent->lodging, &letter->body,
                                                                     &agent->luggage_error);
    else
        for (size_t k = agent->desk_count; k-- > 0;)
            if (agent->desks[k].seat == letter->seat)
                read_at_desk(agent, &agent->desks[k], letter);
}

static void report(struct agent *agent, struct desk *desk)
{
    struct job *job;
    struct error error;
    bool ok;
    while ((ok = desk->member->take(desk->member, &job, &error)) && job) {
        struct strbuf body = {0};
        WIRE_PUT(&body, desk->member->effort);
        letters_put_job(&body, job);
        post_send(agent->post, 0, LETTER_DONE, desk->seat, &body);
        job_free(job);
    }
    if (!ok)
        give_up(agent, desk, &error);
}

static bool serve(struct agent *agent, int *code)
{
    while (!*agent->observer.stop && agent->post->relay.pid) {
        for (struct letter letter; post_receive(agent->post, &letter);) {
            if (letter.kind == LETTER_GONE || letter.kind == LETTER_END) {
                *code = (int)wire_number(&letter.body);
                return letter.kind == LETTER_END;
            }
            read_letter(agent, &letter);
        }
        for (size_t k = agent->desk_count; k-- > 0;)
            if (agent->desks[k].brief)
                report(agent, &agent->desks[k]);
        crew_idle(&agent->crew, &agent->post->relay, TICK_SECONDS);
    }
    return false;
}

bool agent_serve(struct post *post, const atomic_int *stop, int *code)
{
    struct agent agent = {.observer = {.note = pass_on_note, .stop = stop}, .post = post};
    bool dismissed = serve(&agent, code);
    for (size_t k = agent.desk_count; k-- > 0;)
        close_desk(&agent, &agent.desks[k]);
    free(agent.desks);
    lodging_close(&agent.lodging);
    return dismissed;
}

void agent_dismiss_all(struct post *post, int code)
{
    for (size_t rank = 1; rank < post->size; rank++) {
        struct strbuf body = {0};
        wire_put_number(&body, (uint64_t)code);
        post_send(post, rank, LETTER_END, 0, &body);
    }
}
