/* Compiling a spec's baseline without running it, and so with or without a device. */
#pragma once

#include "tune/task.h"

/*
 * A device of the back end that can run the spec. If there is none, or `arch` is not NULL, it is a
 * stand-in with common limits and every feature, whose `uuid` is empty.
 */
bool compile_only_device(const struct spec *spec, enum backend_kind backend, const char *arch,
                         const atomic_int *stop, struct device_info *device, struct error *error);

struct compiled_program {
    const char *entries; /* with commas between */
    enum status status;
    double compile_ms;
    struct blob output; /* the binary, or else the log as a text */
};

struct compile_only_options {
    size_t jobs;
    bool keeps_whole_logs;
    const atomic_int *stop;
};

/*
 * Compiles what the baselines of a planned task need, its references too. The results live in
 * `arena`. A program that does not compile is a result; a compiler that is not there is an error.
 */
bool compile_only_run(struct arena *arena, const struct task *task,
                      const struct compile_only_options *options,
                      struct compiled_program **programs, size_t *count, struct error *error);
