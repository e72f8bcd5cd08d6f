/*
 * What the coordinator and its workers say to each other. Each request has one final reply:
 * MESSAGE_DONE, with what follows the arrow below, or MESSAGE_FAILURE. A `carry` function (see
 * wire.h) reads into a zeroed struct, which then points into the message or the wire's arena.
 */
#pragma once

#include "device/counts.h"
#include "device/info.h"
#include "device/program.h"
#include "measure/worker/channel.h"
#include "spec/spec.h"
#include "store/measurement.h"

/* Raised with any change to a message, so that a worker of another build is turned away. */
#define PROTOCOL_VERSION "10"

/* The descriptors that a worker starts with. Under a sanitizer, the second is SANITIZER_LOG. */
enum { WORKER_SOCKET = 3, WORKER_REFERENCE_CACHE = 4 };

/* The least time that a reference is given. It is written to be right, not fast. */
enum { REFERENCE_SECONDS = 600 };

enum message_kind {
    MESSAGE_LIST,       /* a back end -> an array of struct device_info */
    MESSAGE_DESCRIBE,   /* struct device_info -> the same, with what its compiler tells */
    MESSAGE_COMPILE,    /* struct compile_request -> struct compile_reply */
    MESSAGE_RECOMPILE,  /* the same, but an empty kernel comes first, and then MESSAGE_ACTIVITY */
    MESSAGE_REFERENCES, /* struct device_info, a plan_request -> the host references' hash */
    MESSAGE_OPEN,       /* struct device_info -> nothing, once the device is seen to work */
    MESSAGE_PLAN,       /* one or two of struct plan_request -> nothing */
    MESSAGE_MEASURE,    /* struct measure_request -> nothing, after activities, notes and results */
    MESSAGE_SANITIZE,   /* struct device_info, a config, a plan_request -> nothing; then it ends */

    MESSAGE_DONE,
    MESSAGE_FAILURE,  /* struct error */
    MESSAGE_ACTIVITY, /* struct activity */
    MESSAGE_READY,    /* nothing: a compile has opened the compiler */
    MESSAGE_NOTE,     /* a text for the user */
    MESSAGE_RESULT,   /* struct candidate_result */
};

void protocol_put_error(struct strbuf *out, const struct error *error);
void protocol_get_error(struct wire *in, struct error *error);

struct compile_request {
    struct device_info device;
    struct hash key;
    struct program program;
};

void protocol_carry_compile(struct wire *wire, struct compile_request *request);

struct compile_reply {
    bool compiled;
    double compile_ms;  /* when it was compiled, which may have been for an earlier run */
    struct blob output; /* the binary, or else the log */
    json_t *inputs;     /* as in struct measurement; a reader gets a new reference */
};

void protocol_carry_compiled(struct wire *wire, struct compile_reply *reply);

/*
 * Enough for a worker to make the coordinator's plan again. A second request in a MESSAGE_PLAN is
 * for the stored revision that `ktune check` compares the present one with.
 */
struct plan_request {
    struct snapshot *snapshot;
    const char *spec_path;
    struct spec_overrides overrides;
    struct config *problem, *anchor; /* the first is its values, which the spec need not list */
    struct hash revision;
    bool has_same_files; /* as the request before it; the first three members are then left out */
};

/* Reading adds the files to `snapshot`, in whose arena the rest lives, but for two references. */
void protocol_carry_plan(struct wire *wire, struct plan_request *request);

/* A candidate is a configuration that is being measured. */
struct candidate_request {
    struct config *config;
    struct blob *binaries; /* one for each build of its recipe */
    size_t binary_count;
    bool is_stored_revision; /* it belongs to the plan message's second plan, and comes last */
    double compile_ms;       /* of its own programs */
    unsigned trials;         /* the set to run once it is timed */
    bool only_if_best;       /* and then only if it beats `best_cost` */
    size_t yardstick;        /* from 1, if it is one of the spec's; those come last. Else 0 */
};

struct measure_request {
    bool interleaved; /* time the candidates in turn, and for longer; if false, there is one */
    unsigned samples; /* in place of the spec's `timing.samples`, or 0 */
    double timeout;   /* seconds for one run of the steps */
    double seconds;   /* after which interleaved timing takes only the samples it must; or 0 */
    double best_cost; /* so far, or NAN: a candidate that is clearly worse gets few samples */
    /*
     * A buffer with no declared `access` is an output if the anchor writes to it, and otherwise an
     * input that no kernel may change. `finds_outputs` is set for the run of the anchor that finds
     * this out. Later requests pass on its result's `found_outputs`: a bool for each argument.
     */
    bool finds_outputs;
    struct blob found_outputs;
    const char *save_folder;         /* or NULL */
    struct config *size, *reference; /* as in struct variation */
    bool may_leave_unwritten;        /* the problem's own expected outputs have unwritten numbers */
    bool settles_ties;               /* as in struct job */
    bool observes_nothing;           /* whatever the spec's `observe` says */
    bool explains_void_trials;       /* in a note */
    /*
     * In place of the spec's `observe`, these go into `observed`, by counter_name(). If the device
     * will not give them, the candidate still passes, and its message says why.
     */
    enum counter_extent counters;
    struct candidate_request *candidates;
    size_t candidate_count;
};

/* Each configuration that is read is a new reference. */
void protocol_carry_measure(struct wire *wire, struct measure_request *request);

/* What the worker does next, so that a death or a missed deadline is blamed on the right party. */
struct activity {
    enum activity_kind {
        ACTIVITY_WAITING,   /* for another ktune to leave the device */
        ACTIVITY_PREPARING, /* ktune's own work */
        ACTIVITY_REFERENCE, /* a validator's reference */
        ACTIVITY_LOADING,   /* the candidate's programs; from here on, it is to blame */
        ACTIVITY_RUNNING,
    } kind;
    size_t candidate; /* its index in the request */
    enum trial trial;
    bool carries_data; /* in a burst whose runs read what earlier ones wrote, or the check after it
                        */
    double seconds;    /* allowed until the next message; may be infinite */
};

struct candidate_result {
    size_t candidate;  /* its index in the request */
    bool context_lost; /* the worker must be replaced */
    /* The measurement's failure is the reference's or the inputs', in a trial or a variation. */
    bool is_void;
    bool has_unwritten; /* in its expected outputs */
    double run_seconds; /* of one run of the steps, by the host's clock */
    struct blob found_outputs;
    struct measurement measurement;
};

/* Of a measurement, these carry the status, message, time, samples, `observed` and trials. */
void protocol_carry_measurement(struct wire *wire, struct measurement *measurement);
void protocol_carry_result(struct wire *wire, struct candidate_result *result);
