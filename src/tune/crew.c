#include "tune/crew.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tune/pipeline.h"

struct hand {
    struct member member;
    struct crew *crew;
    struct pipeline pipeline;
};

static struct pipeline *pipeline_of(struct member *member)
{
    return &((struct hand *)member)->pipeline;
}

static void keep_quiet(struct crew *crew)
{
    bool hushed = false;
    for (size_t k = 0; k < crew->count; k++)
        hushed |= pipeline_has_the_cpu(&crew->hands[k]->pipeline);
    if (hushed == crew->hushed)
        return;
    crew->hushed = hushed;
    crew->restless |= !hushed;
    for (size_t k = 0; k < crew->count; k++) {
        crew->hands[k]->pipeline.hushed = hushed;
        compile_pool_pause(&crew->hands[k]->pipeline.pool, hushed);
    }
}

static void set_plan(struct member *member, const struct plan *plan,
                     const struct plan_request *request)
{
    if (pipeline_of(member)->station.plan)
        pipeline_recover(pipeline_of(member));
    pipeline_set_plan(pipeline_of(member), plan, request);
}

static void submit(struct member *member, struct job *job, double best_cost)
{
    struct runner *runner = &pipeline_of(member)->runner;
    runner->best_cost = best_cost;
    runner->submit(runner, job);
}

static bool take(struct member *member, struct job **done, struct error *error)
{
    struct runner *runner = &pipeline_of(member)->runner;
    bool ok = runner->wait(runner, 0, done, error);
    member->effort = runner->effort;
    keep_quiet(((struct hand *)member)->crew);
    return ok;
}

static void withdraw(struct member *member, struct tickets *withdrawn)
{
    struct pipeline *pipeline = pipeline_of(member);
    for (size_t k = 0; k < pipeline->flight_count; k++)
        ARRAY_PUSH(withdrawn->items, withdrawn->count, pipeline->flights[k]->job->ticket);
    pipeline->runner.withdraw(&pipeline->runner);
}

static void close_hand(struct member *member)
{
    struct hand *hand = (struct hand *)member;
    struct crew *crew = hand->crew;
    for (size_t k = 0; k < crew->count; k++)
        if (crew->hands[k] == hand)
            crew->hands[k] = crew->hands[--crew->count];
    int reference_cache = hand->pipeline.station.reference_cache;
    pipeline_release(&hand->pipeline);
    if (reference_cache >= 0)
        close(reference_cache);
    free(hand);
    keep_quiet(crew);
    if (!crew->count) {
        free(crew->hands);
        *crew = (struct crew){0};
    }
}

struct member *crew_add(struct crew *crew, const struct device_info *device, size_t compilers,
                        struct observer *observer)
{
    struct hand *hand = xcalloc(1, sizeof *hand);
    /* Without a reference cache, a new worker only has to compute the expected outputs again. */
    int reference_cache = memfd_create("ktune-expected", MFD_CLOEXEC);
    pipeline_init(&hand->pipeline, device, (struct link){0}, reference_cache, compilers, observer);
    hand->member = (struct member){set_plan, submit,     take,
                                   withdraw, close_hand, .width = hand->pipeline.runner.width};
    hand->crew = crew;
    ARRAY_PUSH(crew->hands, crew->count, hand);
    return &hand->member;
}

void crew_idle(struct crew *crew, struct link *other, double seconds)
{
    size_t room = 1, count = 0;
    for (size_t k = 0; k < crew->count; k++)
        room += 1 + crew->hands[k]->pipeline.pool.width;
    struct link **links = xcalloc(room, sizeof(struct link *));
    if (other)
        links[count++] = other;
    for (size_t k = 0; k < crew->count; k++) {
        links[count++] = &crew->hands[k]->pipeline.station.link;
        count += compile_pool_links(&crew->hands[k]->pipeline.pool, links + count);
    }
    link_poll(links, count, crew->restless ? 0 : seconds);
    crew->restless = false;
    free(links);
}
