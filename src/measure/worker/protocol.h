/*
 * What the coordinator and its workers say to each other. Each request has one final reply, which
 * may always be MESSAGE_FAILURE. What a `get` function gives points into the message or the arena.
 */
#pragma once

#include "device/info.h"
#include "device/program.h"
#include "measure/worker/channel.h"
#include "spec/spec.h"
#include "store/measurement.h"

/* Raised with any change to a message, so that a worker of another build is turned away. */
#define PROTOCOL_VERSION "2"

/* The descriptors that a worker starts with. */
enum { WORKER_SOCKET = 3, WORKER_REFERENCE_CACHE = 4 };

/* The least time that a reference is given. It is written to be right, not fast. */
enum { REFERENCE_SECONDS = 600 };

enum message_kind {
    MESSAGE_LIST,       /* a back end -> MESSAGE_DEVICES */
    MESSAGE_COMPILE,    /* struct compile_request -> MESSAGE_COMPILED */
    MESSAGE_REFERENCES, /* struct device_info and a plan_request -> MESSAGE_REFERENCE_HASH */
    MESSAGE_OPEN,       /* struct device_info -> MESSAGE_DONE, once the device is seen to work */
    MESSAGE_PLAN,       /* one or two of struct plan_request -> MESSAGE_DONE */
    MESSAGE_MEASURE,    /* struct measure_request -> activities, notes, results, DONE */

    MESSAGE_DONE,
    MESSAGE_FAILURE,        /* struct error */
    MESSAGE_DEVICES,        /* an array of struct device_info */
    MESSAGE_COMPILED,       /* struct compile_reply */
    MESSAGE_REFERENCE_HASH, /* struct hash, of the host references' outputs for the anchor */
    MESSAGE_ACTIVITY,       /* struct activity */
    MESSAGE_NOTE,           /* a text for the user */
    MESSAGE_RESULT,         /* struct candidate_result */
};

void protocol_put_error(struct strbuf *out, const struct error *error);
void protocol_get_error(struct wire *in, struct error *error);

struct compile_request {
    struct device_info device;
    struct hash key;
    struct program program;
    bool test_compiler; /* first compile an empty kernel, and then send MESSAGE_ACTIVITY */
};

void protocol_put_compile(struct strbuf *out, const struct compile_request *request);
void protocol_set_test_compiler(struct strbuf *written);
void protocol_get_compile(struct wire *in, struct arena *arena, struct compile_request *request);

struct compile_reply {
    bool compiled;
    double compile_ms;  /* when it was compiled, which may have been for an earlier run */
    struct blob output; /* the binary, or else the log */
};

void protocol_put_compiled(struct strbuf *out, const struct compile_reply *reply);
void protocol_get_compiled(struct wire *in, struct compile_reply *reply);

/*
 * Enough for a worker to make the coordinator's plan again. A second request in a MESSAGE_PLAN is
 * for the stored revision that `ktune check` compares the present one with.
 */
struct plan_request {
    struct snapshot *snapshot;
    const char *spec_path;
    struct spec_overrides overrides;
    size_t problem;
    struct config *anchor;
    struct hash revision;
};

void protocol_put_plan(struct strbuf *out, const struct plan_request *request);
/* Adds the files to `request->snapshot`, in whose arena the rest lives; `anchor` is a reference. */
void protocol_get_plan(struct wire *in, struct plan_request *request);

/* A candidate is a configuration that is being measured. */
struct candidate_request {
    struct config *config;
    struct blob *binaries; /* one for each build of its recipe */
    size_t binary_count;
    bool is_stored_revision; /* it belongs to the plan message's second plan, and comes last */
    double compile_ms;       /* of its own programs */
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
    const char *save_folder; /* or NULL */
    struct candidate_request *candidates;
    size_t candidate_count;
};

void protocol_put_measure(struct strbuf *out, const struct measure_request *request);
/* Each candidate's `config` is a new reference. */
void protocol_get_measure(struct wire *in, struct arena *arena, struct measure_request *request);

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
    double seconds;   /* allowed until the next message; may be infinite */
};

struct candidate_result {
    size_t candidate;   /* its index in the request */
    bool context_lost;  /* the worker must be replaced */
    double run_seconds; /* of one run of the steps, by the host's clock */
    struct blob found_outputs;
    struct measurement measurement; /* its status, message, time, samples and what was observed */
};

void protocol_put_result(struct strbuf *out, const struct candidate_result *result);
void protocol_get_result(struct wire *in,
                         struct candidate_result *result); /* release the measurement */
