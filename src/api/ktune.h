/*
 * Tuning inside an application. libktune(3) is the manual. Link with `pkg-config --libs ktune`.
 *
 * Nothing here prints, exits or handles a signal. A handle is for one thread at a time, and
 * different handles need no care. A struct that the library hands out may grow at its end.
 */
#ifndef KTUNE_H
#define KTUNE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ktune_tuner ktune_tuner;   /* a spec, its options and its database */
typedef struct ktune_config ktune_config; /* one configuration, for one problem and device */
typedef struct ktune_online ktune_online; /* a spec's steps on an application's own queue */

/* The first four are the exit codes of ktune(1). After 1, 2 and 3, ktune_error() has the cause. */
typedef enum {
    KTUNE_OK,
    KTUNE_NONE_PASSED,
    KTUNE_BAD_INPUT,
    KTUNE_MACHINE,
    KTUNE_STOPPED, /* by the progress callback */
    KTUNE_PENDING, /* the search goes on */
    KTUNE_FINISHED /* the search is over */
} ktune_status;

/* Of the library that is loaded, such as "0.1.0". */
const char *ktune_version(void);

/* The message of this thread's latest failure. It lasts until the next one. */
const char *ktune_error(void);

/* ---- Setting up ---- */

ktune_status ktune_open(const char *spec_path, ktune_tuner **tuner);
void ktune_close(ktune_tuner *tuner);

/*
 * One of db, backend, device, searcher, evaluations, time, seed, timeout, variants, jobs, fresh,
 * overhead and in-flight. For these three functions, NULL undoes an earlier value, and a failure
 * changes nothing.
 */
ktune_status ktune_option(ktune_tuner *tuner, const char *name, const char *value);

/* Replaces a problem value or a parameter's values, as --set NAME=VALUE does. */
ktune_status ktune_set(ktune_tuner *tuner, const char *name, const char *value);

typedef enum { KTUNE_INPUT, KTUNE_EXPECTED } ktune_role;

/* Copies what a buffer starts with, or must end as: raw elements, or a whole .npy file. */
ktune_status ktune_set_data(ktune_tuner *tuner, const char *buffer, ktune_role role,
                            const void *bytes, size_t size);

/* ---- Configurations. All that one hands out lasts as long as it does. ---- */

#ifndef KTUNE_CONSTANT_DEFINED /* an exported header has it too */
#define KTUNE_CONSTANT_DEFINED
/* A specialization constant of Vulkan. Take the member that suits its type in the shader. */
typedef struct {
    unsigned id;
    long long integer;
    double real;
} ktune_constant;
#endif

/* Extents are 0 where the device or the steps decide them: for `block: auto`, use `threads`. */
typedef struct {
    const char *kernel, *entry;
    unsigned long long block[3], grid[3], threads[3], cluster[3];
    unsigned long long shared_memory; /* dynamic bytes, local arguments included */
    const char *options;              /* the compiler's, parted by spaces */
    const char *defines;              /* #define lines, to be put before the source */
    const char *arch;                 /* CUDA: the target to compile for; "" for the device's own */
    int cooperative;                  /* CUDA: it needs a cooperative launch */
    unsigned subgroup_size;           /* Vulkan: the size to require, or 0 */
    unsigned specialization_count;
    const ktune_constant *specialization;
} ktune_dispatch;

/* A parameter, a problem value, a derived value, a metric or time_ms; else NaN, or NULL. */
double ktune_config_number(const ktune_config *config, const char *name);
const char *ktune_config_text(const ktune_config *config, const char *name);

/* The launches, in written order; NULL past the last. */
const ktune_dispatch *ktune_config_launch(const ktune_config *config, size_t index);

const char *ktune_config_json(const ktune_config *config);
void ktune_config_free(ktune_config *config);

/* ---- Looking up ---- */

#ifndef KTUNE_MATCH_DEFINED /* an exported header has it too */
#define KTUNE_MATCH_DEFINED
typedef enum {
    KTUNE_NO_MATCH,
    KTUNE_SAME_VENDOR,
    KTUNE_SAME_ARCH,
    KTUNE_NEAREST_PROBLEM, /* on this device */
    KTUNE_EXACT
} ktune_match;
#endif

/*
 * The stored configuration that suits best, of those that passed on the spec as it now stands. With
 * KTUNE_NO_MATCH it is the safest of another device or, if there is none, the baseline. `match` may
 * be NULL.
 */
ktune_status ktune_lookup(ktune_tuner *tuner, ktune_config **config, ktune_match *match);

/* ---- Tuning offline ---- */

typedef enum { KTUNE_SEARCHING, KTUNE_FINAL_ROUND, KTUNE_CONCLUDED } ktune_stage;

/* Of one problem on one kind of device. It lasts for the call. */
typedef struct {
    ktune_stage stage;
    unsigned long long done, failed, planned; /* in this run; `planned` is 0 if open-ended */
    double seconds, seconds_left;             /* the second may be NaN */
    const ktune_config *best;                 /* or NULL */
    const char *note;                         /* a warning, or NULL */
} ktune_progress;

/* Any result but 0 stops the run. */
typedef int (*ktune_callback)(const ktune_progress *progress, void *context);

/* As the command does. The callback, which may be NULL, is called on this thread. */
ktune_status ktune_tune(ktune_tuner *tuner, ktune_callback callback, void *context);

/* ---- Asking and telling ---- */

typedef enum {
    KTUNE_PASSED,
    KTUNE_COMPILE_FAILED,
    KTUNE_LAUNCH_FAILED,
    KTUNE_WRONG_RESULT,
    KTUNE_OUT_OF_BOUNDS,
    KTUNE_CRASHED,
    KTUNE_TIMED_OUT
} ktune_outcome;

/* KTUNE_OK with a configuration to measure; KTUNE_PENDING until another is told; KTUNE_FINISHED. */
ktune_status ktune_ask(ktune_tuner *tuner, ktune_config **config);

/* `time_ms` counts only with KTUNE_PASSED. `message` may be NULL. The configuration stays yours. */
ktune_status ktune_tell(ktune_tuner *tuner, const ktune_config *config, ktune_outcome outcome,
                        double time_ms, const char *message);

/* ---- Launching online ---- */

typedef enum { KTUNE_CUDA, KTUNE_OPENCL } ktune_api;

/*
 * `queue` is a CUstream, a cudaStream_t or a cl_command_queue. This waits until one configuration
 * has passed validation. The tuner may be changed or closed afterwards.
 */
ktune_status ktune_online_open(ktune_tuner *tuner, ktune_api api, void *queue,
                               ktune_online **online);

/* Later launches go to this queue, of the same context. Ordering the two is up to you. */
ktune_status ktune_online_queue(ktune_online *online, void *queue);

/* `memory` is a device pointer or a cl_mem, of `size` bytes. Both calls hold until repeated. */
ktune_status ktune_online_bind(ktune_online *online, const char *buffer, void *memory, size_t size);
ktune_status ktune_online_scalar(ktune_online *online, const char *scalar, const void *value,
                                 size_t size);

/* Runs the steps once, in order with the queue's other work. While tuning, it may wait for them. */
ktune_status ktune_online_launch(ktune_online *online);

/* The memory that bears a name now, which a `swap` step changes; NULL if it is not bound. */
void *ktune_online_buffer(const ktune_online *online, const char *buffer);

/*
 * KTUNE_PENDING or KTUNE_FINISHED, and the best so far unless `config` is NULL; or the failure that
 * ended the search.
 */
ktune_status ktune_online_state(ktune_online *online, ktune_config **config);

/* Waits for the queue, so call it before the queue and its context are destroyed. */
void ktune_online_close(ktune_online *online);

#ifdef __cplusplus
}
#endif

#endif
