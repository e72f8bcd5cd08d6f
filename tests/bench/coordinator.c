/*
 * How busy one coordinator keeps many devices. The engine, the searcher, the scheduler and the
 * store are the real ones; each device is simulated, in real time, behind the messages that a rank
 * is sent.
 *
 * usage: bench_coordinator [SEARCHER...]
 */
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "tune/driver.h"
#include "tune/mpi/rank_protocol.h"
#include "tune/problem_search.h"
#include "tune/task.h"

/* The width is that of a rank with two compilers. */
enum { DEVICES = 64, WIDTH = 6, SAMPLES = 5 };

static const double JOB_SECONDS = 0.02, TARGET = 0.9;

static const char SPEC[] = "parameters:\n"
                           "  {A: 'pow2(1, 512)', B: 'pow2(1, 512)', C: 'range(1, 11)',\n"
                           "   D: 'range(1, 11)', E: 'range(1, 11)', F: 'range(1, 11)'}\n"
                           "arguments: {y: {type: int, size: 1}}\n"
                           "kernels: {k: {language: opencl, code: unused, threads: 1}}\n"
                           "validators: []\n"
                           "search: {time: 10s}\n";

struct device {
    struct executor executor;
    struct booking {
        struct job *job;
        double ends_at;
    } bookings[WIDTH + 2]; /* a probe and a round may come on top */
    size_t count;
};

struct bench {
    struct observer observer;
    struct device devices[DEVICES];
    struct conclusion conclusion;
};

/* What it costs rank 0 to send a job, or to read a result. */
static void encode_and_decode(struct job *job)
{
    struct strbuf message = {0};
    rank_protocol_carry_job(WIRE_TO(&message), job);
    job_free(rank_protocol_carry_job(
        &(struct wire){message.data, .end = message.data + message.length}, NULL));
    strbuf_release(&message);
}

static void submit(struct executor *executor, struct job *job)
{
    encode_and_decode(job);
    struct device *device = (struct device *)executor;
    double free_at = device->count ? device->bookings[device->count - 1].ends_at : 0;
    device->bookings[device->count++] =
        (struct booking){job, fmax(free_at, clock_seconds()) + JOB_SECONDS};
}

/* A bowl with ripples. */
static void make_up(struct measurement *row)
{
    row->time_ms = 1;
    for (size_t k = 0; k < row->config->count; k++) {
        const char *name = row->config->items[k].name;
        double x = log2((double)row->config->items[k].value.integer);
        row->time_ms += 0.1 * (x - 2) * (x - 2) + 0.05 * sin(name[0] * x * row->time_ms);
    }
    row->sample_count = SAMPLES;
    row->samples = xrealloc(row->samples, SAMPLES, sizeof *row->samples);
    for (size_t k = 0; k < SAMPLES; k++)
        row->samples[k] = (struct sample){row->time_ms, false};
}

static bool take(struct executor *executor, struct job **done, struct error *error)
{
    (void)error;
    struct device *device = (struct device *)executor;
    *done = NULL;
    if (!device->count || device->bookings->ends_at > clock_seconds())
        return true;
    struct job *job = device->bookings->job;
    memmove(device->bookings, device->bookings + 1, --device->count * sizeof *device->bookings);
    for (size_t k = 0; k < job->count; k++)
        make_up(&job->measurements[k]);
    executor->effort.device += JOB_SECONDS;
    encode_and_decode(*done = job);
    return true;
}

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct device *device = (struct device *)executor;
    while (device->count &&
           device->bookings[device->count - 1].ends_at - JOB_SECONDS > clock_seconds())
        job_queue_add(withdrawn, device->bookings[--device->count].job);
}

static void forget_jobs(struct executor *executor)
{
    ((struct device *)executor)->count = 0;
}

static void idle(void *context, double seconds)
{
    const struct bench *bench = context;
    double now = clock_seconds();
    for (size_t k = 0; k < DEVICES; k++)
        if (bench->devices[k].count)
            seconds = fmin(seconds, bench->devices[k].bookings->ends_at - now);
    poll(NULL, 0, (int)ceil(1000 * fmax(seconds, 0)));
}

static void ignore_outline(struct observer *observer, const struct outline *outline)
{
    (void)observer, (void)outline;
}

static void ignore_progress(struct observer *observer, const struct progress *progress)
{
    (void)observer, (void)progress;
}

static void show_note(struct observer *observer, const char *text)
{
    (void)observer;
    fprintf(stderr, "note: %s\n", text);
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    (void)error;
    ((struct bench *)observer)->conclusion = *conclusion;
    return true;
}

static bool search(struct bench *bench, const struct task *task, struct store *store,
                   struct error *error)
{
    struct scheduler scheduler = {&bench->observer, idle, .context = bench};
    for (size_t k = 0; k < DEVICES; k++) {
        struct executor *executor = &bench->devices[k].executor;
        *executor = (struct executor){submit,      take,  withdraw,         forget_jobs,
                                      forget_jobs, WIDTH, .is_remote = true};
        scheduler_add(&scheduler, executor, "simulated", "a simulated device");
    }
    struct problem_search setup = {.options = {
                                       .problem = task->problems,
                                       .store = store,
                                       .observer = &bench->observer,
                                       .revision = {.backend = "cuda", .device = "simulated"},
                                       .command = "",
                                   }};
    struct engine_state state;
    bool ok = problem_search_prepare(&setup, error) &&
              driver_run(&setup.options, &scheduler, &state, error);
    scheduler_release(&scheduler);
    problem_search_release(&setup);
    return ok;
}

static bool measure(struct bench *bench, const char *searcher, struct error *error)
{
    char folder[] = "/tmp/ktune-bench-XXXXXX";
    if (!mkdtemp(folder))
        return error_set(error, ERROR_MACHINE, "cannot make a folder in /tmp");
    char *spec = path_join(folder, "spec.yaml"), *database = path_join(folder, "ktune.db");
    struct task task = {0};
    struct store *store = NULL;
    bool ok = file_write(spec, SPEC, strlen(SPEC), error) &&
              task_load(&task, spec, &(struct spec_overrides){.searcher = searcher}, error) &&
              task_build_spaces(&task, NULL, error) &&
              (store = store_open(database, STORE_WRITE, error)) &&
              search(bench, &task, store, error);
    store_close(store);
    task_release(&task);
    folder_remove(folder);
    free(database);
    free(spec);
    return ok;
}

int main(int argc, char **argv)
{
    static const atomic_int never = 0;
    static const char *const USUAL[] = {"random", "auto", NULL};
    const char *const *searcher = argc > 1 ? (const char *const *)argv + 1 : USUAL;
    printf("%d devices of %g configurations a second; the target is %g%% busy\n\n"
           "searcher    busy  measured  a second  CPU ms each  of which search\n",
           DEVICES, 1 / JOB_SECONDS, 100 * TARGET);
    bool met = true;
    for (; *searcher; searcher++) {
        struct bench bench = {
            .observer = {ignore_outline, ignore_progress, show_note, conclude, &never}};
        struct error error;
        clock_t start = clock();
        if (!measure(&bench, *searcher, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 2;
        }
        const struct conclusion *end = &bench.conclusion;
        double busy = end->effort.device / end->seconds, done = (double)end->done;
        printf("%-10s %4.1f%% %9.0f %9.0f %12.3f %16.3f%s\n", *searcher, 100 * busy, done,
               done / end->seconds, 1000 * (double)(clock() - start) / CLOCKS_PER_SEC / done,
               1000 * end->searching_seconds / done, busy < TARGET ? "  MISSED" : "");
        met &= busy >= TARGET;
    }
    return !met;
}
