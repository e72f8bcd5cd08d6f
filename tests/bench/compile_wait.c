/*
 * How long a search takes when it waits for its compilers, and how good its winner is. The engine,
 * the searcher, the scheduler and the store are the real ones. The compilers and the device take
 * the times of a recording, on a simulated clock.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "store/recording/read.h"
#include "tune/driver.h"
#include "tune/replay.h"
#include "unit/tune/simulation.h"

static const char USAGE[] =
    "usage: bench_compile_wait [-S SEARCHER] [-n EVALUATIONS] [-j COMPILERS] [-s SEEDS] FILE...\n"
    "  -n 0 leaves it to the searcher when to stop\n";

struct settings {
    struct spec_overrides overrides;
    size_t compilers, seeds;
};

struct totals {
    double seconds, longest, regret, optimal, compiling, evaluations;
};

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(2);
}

static void look_up(struct measurement *row, void *context)
{
    struct replayed *replay = context;
    space_from_config(replay->space, row->config, replay->point);
    recording_measure(replay->recording, replay->rows[space_index(replay->space, replay->point)],
                      row);
}

static void search(struct replayed *replay, size_t compilers, double optimum, struct totals *totals)
{
    char folder[] = "/tmp/ktune-bench-XXXXXX";
    if (!mkdtemp(folder))
        die("cannot make a folder in /tmp");
    char *path = path_join(folder, "ktune.db");
    struct error error;
    struct simulation simulation;
    struct engine_state state;
    struct measurement winner;
    struct store *store = replay->engine.store = store_open(path, STORE_WRITE, &error);
    simulation_open(&simulation, compilers, look_up, replay);
    if (!store || !simulation_run(&simulation, 1, replay->engine, &state, &error) ||
        !store_leader(store, state.revision, NULL, &winner, &error))
        die(error.message);
    totals->seconds += simulated_seconds;
    totals->longest = fmax(totals->longest, simulated_seconds);
    totals->regret += 100 * (winner.time_ms / optimum - 1);
    totals->optimal += winner.time_ms < 1.01 * optimum ? 100 : 0;
    totals->compiling += simulation.executor.effort.compiling;
    totals->evaluations += (double)state.measured;
    measurement_release(&winner);
    store_close(store);
    folder_remove(folder);
    free(path);
}

static void report(const char *path, const struct settings *settings)
{
    struct recording_file file = {0};
    struct replay replay;
    struct error error;
    struct replay_options options = {&settings->overrides, .command = ""};
    if (!recording_read(path, (struct recording_labels){"kernel", .device = "simulated"}, &file,
                        &error) ||
        !replay_open(&replay, &file, &options, &error))
        die(error.message);
    double optimum = INFINITY, seeds = (double)settings->seeds;
    for (size_t k = 0; k < replay.problems->recording->row_count; k++)
        if (replay.problems->recording->rows[k].status == STATUS_OK)
            optimum = fmin(optimum, replay.problems->recording->rows[k].time_ms);
    struct totals totals = {0};
    for (uint64_t seed = 1; seed <= settings->seeds; seed++) {
        replay.problems->engine.searcher.seed = seed;
        search(replay.problems, settings->compilers, optimum, &totals);
    }
    printf("%-28s %8.1f %8.1f %10.0f %12.1f %10.2f %13.0f\n", path_last(path),
           totals.seconds / seeds, totals.longest, totals.compiling / seeds,
           totals.evaluations / seeds, totals.regret / seeds, totals.optimal / seeds);
    fflush(stdout);
    replay_close(&replay);
    recording_file_release(&file);
}

int main(int argc, char **argv)
{
    struct settings settings = {{.evaluations = "150"}, .compilers = 15, .seeds = 100};
    for (int letter; (letter = getopt(argc, argv, "S:n:j:s:")) != -1;) {
        if (letter == 'S')
            settings.overrides.searcher = optarg;
        else if (letter == 'n')
            settings.overrides.evaluations = strcmp(optarg, "0") == 0 ? NULL : optarg;
        else if (letter == 'j')
            settings.compilers = strtoull(optarg, NULL, 10);
        else if (letter == 's')
            settings.seeds = strtoull(optarg, NULL, 10);
        else
            die(USAGE);
    }
    if (optind == argc || !settings.seeds || !settings.compilers ||
        settings.compilers > SIMULATED_COMPILERS)
        die(USAGE);
    printf("%-28s %8s %8s %10s %12s %10s %13s\n", "", "mean, s", "most, s", "compile, s",
           "evaluations", "regret, %", "within 1%, %");
    for (int k = optind; k < argc; k++)
        report(argv[k], &settings);
    return 0;
}
