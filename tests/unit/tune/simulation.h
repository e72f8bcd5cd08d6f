/*
 * An executor whose compilers and device take simulated time. A program that is linked with
 * simulation.c has `simulated_seconds` as its clock_seconds().
 */
#pragma once

#include "tune/driver.h"

enum { SIMULATED_COMPILERS = 64 };

extern double simulated_seconds; /* since simulation_run() began */

/* Fills in a row's status and times, `compile_ms` among them, from its configuration. */
typedef void simulated_measure(struct measurement *row, void *context);

struct simulation {
    struct executor executor;
    simulated_measure *measure;
    void *context;
    size_t compilers;
    double run_seconds; /* that the device takes for a job, besides ten runs of the kernel */
    size_t submitted, measured; /* search jobs */

    struct simulated_job {
        struct job *job;
        double compile_seconds, compiled_at; /* the second is infinite until it has a compiler */
    } waiting[8 * SIMULATED_COMPILERS];
    size_t waiting_count;
    struct job *running;
    double started_at, ends_at;
    bool has_passed;
};

void simulation_open(struct simulation *simulation, size_t compilers, simulated_measure *measure,
                     void *context);

/* As driver_run(), on an array of devices. It supplies the observer. */
bool simulation_run(struct simulation *devices, size_t count, struct engine_options options,
                    struct engine_state *state, struct error *error);
