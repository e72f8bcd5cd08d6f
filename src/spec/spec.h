/*
 * A spec, checked and immutable. Every name is resolved to a slot or an index, each formula uses
 * only names that have a value where it is evaluated, and short forms are written out in full.
 * Paths are joined to the spec's folder. Loading opens no file that the spec names.
 */
#pragma once

#include "base/snapshot.h"
#include "device/image.h"
#include "device/info.h"
#include "spec/formula.h"

#define SPEC_NONE SIZE_MAX /* for a slot or an index */

struct language;

struct spec_texts {
    const char **items;
    size_t count;
};

struct spec_indices {
    size_t *items;
    size_t count;
};

struct spec_path {
    const char *path;    /* NULL if the spec leaves it out */
    const char *written; /* as in the spec */
    struct place place;
};

/* A derived value, a metric or a macro. */
struct spec_named {
    const char *name;
    size_t slot; /* SPEC_NONE for a macro */
    struct formula formula;
};

/* One map under `problem`. A value that gives a list makes a problem for each item. */
struct spec_problem {
    struct spec_named *values; /* in written order */
    size_t count;
    size_t *order; /* indices of `values`, each after those that it uses */
    /* For each value. If it is a range, its formula gives [FROM, TO, STEP]. */
    bool *is_range;
};

struct spec_parameter {
    const char *name;
    size_t slot;
    struct place place;
    struct formula values, default_value, when;
    bool define;
    bool values_replaced; /* by --set, so that they may lack the default */
};

struct spec_type {
    struct formula name; /* gives a type's name; left out for a struct */
    struct spec_named *fields;
    size_t field_count;
};

struct spec_fill {
    enum {
        FILL_NONE,
        FILL_RANDOM,     /* `formula` gives [LO, HI], or is left out */
        FILL_NORMAL,     /* `formula` gives [MEAN, SD] */
        FILL_EXPRESSION, /* a plain number too */
        FILL_VALUES,
        FILL_FILE,
    } kind;
    struct formula formula;
    struct spec_path file;
    struct place place;
};

struct spec_tensor_map {
    size_t of; /* a buffer */
    struct formula shape, box;
    struct formula strides, swizzle; /* may be left out */
};

enum access { ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_READ_WRITE };

struct spec_argument {
    const char *name;
    enum {
        ARGUMENT_BUFFER,
        ARGUMENT_LOCAL,
        ARGUMENT_SCALAR,
        ARGUMENT_TENSOR_MAP,
        ARGUMENT_SAMPLER,
    } kind;
    /*
     * A scalar without a `value` shares the slot of the name that it repeats. One written in place
     * in a launch has SPEC_NONE, and is evaluated at that launch.
     */
    size_t slot;
    struct place place;
    struct spec_type type;
    struct formula size;  /* `size`, `local` or `image` */
    struct formula value; /* every scalar has one */
    struct spec_fill fill;
    /* ACCESS_DEFAULT if only a run can tell: the buffer is an output if the baseline writes it. */
    enum access access;
    enum memory memory;
    bool reinterpret;   /* a kernel may declare its elements as any type */
    const char *symbol; /* or NULL */
    struct spec_tensor_map tensor_map;
    bool is_image;      /* a buffer that kernels get as an image; its `size` is width first */
    bool is_normalized; /* of an image */
    struct sampler sampler;
};

/* A kernel's own launch keys, with those of a step in their place. */
struct spec_launch {
    size_t kernel;
    struct spec_indices arguments;
    struct formula block;         /* left out for `auto` */
    struct formula threads, grid; /* exactly one */
};

struct spec_source {
    const struct language *language; /* NULL if the kernel has no source for this back end */
    struct spec_path *files;         /* none for `code` */
    size_t file_count;
    const char *code;
    struct place code_place; /* of the first line of code */
};

struct spec_constant {
    uint32_t id;
    struct formula formula;
};

struct spec_kernel {
    const char *name, *entry;
    bool is_call;                /* the entry is a host function, which has no block or grid */
    struct spec_texts generator; /* the words of a command that writes the source; or none */
    struct place place;
    struct spec_source sources[BACKEND_COUNT];
    struct spec_texts options[BACKEND_COUNT]; /* split into words; each $NAME or ${NAME} is known */
    struct spec_texts include;
    struct spec_named *defines;
    size_t define_count;
    struct formula shared_memory, arch, cluster, cooperative, subgroup_size;
    struct spec_constant *specialization;
    size_t specialization_count;
};

struct spec_steps {
    struct spec_step *items;
    size_t count;
};

/* One entry of a `set`, `read` or `fill` step, or the variable of a `for`. */
struct spec_assignment {
    size_t argument; /* SPEC_NONE for a loop variable that is no scalar */
    size_t slot;
    struct formula formula; /* the value; in a `for`, the list */
    struct spec_fill fill;
};

struct spec_step {
    enum {
        STEP_LAUNCH,
        STEP_FILL,
        STEP_COPY,
        STEP_SWAP,
        STEP_SET,
        STEP_READ,
        STEP_WAIT,
        STEP_IF,
        STEP_WHILE,
        STEP_FOR,
    } kind;
    struct place place;
    bool timed;           /* false too inside an untimed step */
    struct formula queue; /* for a wait: a queue or a list of them; left out for `all` */
    struct spec_launch launch;
    struct spec_assignment *assignments;
    size_t assignment_count;
    size_t from, to; /* the buffers of a copy or a swap */
    struct formula condition;
    struct spec_steps body, otherwise;
};

struct spec_validator {
    size_t argument;
    struct place place;
    enum {
        REFERENCE_EXPRESSION,
        REFERENCE_FILE,
        REFERENCE_STEPS, /* `kernel` too */
        REFERENCE_C,
        REFERENCE_COMMAND,
        REFERENCE_CONFIG,
    } reference;
    struct formula expression;
    struct spec_path file; /* the data, or the C source */
    const char *function;
    struct spec_steps steps;
    struct spec_texts command; /* its words; it runs in the spec's folder, without a shell */
    struct spec_named *config; /* each slot is a parameter's */
    size_t config_count;
    struct formula rtol, atol, count;
    enum norm { NORM_NONE, NORM_L1, NORM_L2 } norm;
};

/* Such a reference is the user's own program, and may depend on anything. */
static inline bool spec_runs_on_host(const struct spec_validator *validator)
{
    return validator->reference == REFERENCE_C || validator->reference == REFERENCE_COMMAND;
}

enum { SPEC_MOST_YARDSTICKS = 16 };

/* A kernel that is timed beside the finalists, and never ships. */
struct spec_yardstick {
    const char *name;
    size_t kernel;           /* it may be one of the `uncounted_kernels` */
    struct spec_steps steps; /* its one launch */
    struct hash digest;      /* as the spec's, of what only the yardstick may depend on */
};

/* 0 stands for a budget that is left out. */
struct spec_search {
    const char *searcher; /* "command" with a `command` */
    struct place searcher_place;
    struct spec_texts command;
    struct formula evaluations; /* a count, or with `evaluations_are_share` a fraction */
    bool evaluations_are_share;
    double seconds;
    struct formula target, patience, model;
    bool has_seed;
    uint64_t seed;
};

enum { SPEC_DEFAULT_VARIANTS = 8, SPEC_MOST_VARIANTS = 64 };

struct spec_dispatch {
    size_t variants;       /* the most that may ship; 0 if each problem is tuned by itself */
    struct formula weight; /* of a problem; may be left out */
};

/* What one run of the timed steps has to do. Each may be left out, and sees only the problem. */
struct spec_work {
    struct formula flop, bytes;
};

struct spec_timing {
    enum { TIMING_ISOLATED, TIMING_SUSTAINED } mode;
    unsigned warmup;  /* beyond the validated run */
    unsigned samples; /* 0 for adaptive */
    double precision; /* a fraction */
    enum { CACHE_DEFAULT, CACHE_COLD, CACHE_WARM } cache;
    double timeout; /* seconds; 0 to scale with the baseline */
    double compile_timeout;
};

struct spec_objective {
    struct formula formula; /* usually the name of a metric */
    bool maximize;
};

/* What ktune itself measures besides the time. Metrics and objectives may use these names. */
enum observation {
    OBSERVED_MAX_ERROR,
    OBSERVED_REGISTERS,
    OBSERVED_SHARED_MEMORY,
    OBSERVED_SPILLS
};

enum { OBSERVATION_COUNT = OBSERVED_SPILLS + 1 };

const char *observation_name(enum observation observation);

/* What `observe: energy` gives. */
enum reading {
    READING_ENERGY,
    READING_POWER,
    READING_CLOCK,
    READING_MEMORY_CLOCK,
    READING_TEMPERATURE
};

enum { READING_COUNT = READING_TEMPERATURE + 1 };

const char *reading_name(enum reading reading);

/* A name that `observe` adds: a reading, or a hardware counter. */
struct spec_observed {
    const char *name;
    size_t slot;
    const char *counter; /* as its vendor spells it; NULL for a reading */
    struct place place;
};

struct spec {
    struct arena arena;
    const char *path, *folder, *name;
    bool is_named;              /* by the key `name`, and not after its file */
    struct spec_texts warnings; /* each reads "FILE:LINE:COLUMN: warning: ..." */

    /* Derived values, scalars and metrics are the names that have definitions. */
    struct expr_scope scope;
    size_t index_slot, time_slot;                /* of `i` and `time_ms` */
    size_t observation_slots[OBSERVATION_COUNT]; /* SPEC_NONE where the spec took the name */
    bool uses_device;                            /* some formula names a device.NAME */

    struct spec_problem *problems; /* at least one, which may be empty */
    size_t problem_count;
    bool has_ranges; /* among their values, beside those that --set has replaced */
    struct spec_parameter *parameters;
    size_t parameter_count;
    struct spec_named *derived;
    size_t derived_count;
    struct spec_indices *groups; /* of parameters */
    size_t group_count;
    struct formula *constraints;
    size_t constraint_count;
    struct spec_argument *arguments; /* the declared ones, then those written in place */
    size_t argument_count, declared_argument_count;
    struct spec_kernel *kernels;
    size_t kernel_count;
    size_t uncounted_kernels; /* they follow the others, and are nothing but yardsticks */
    struct spec_yardstick *yardsticks;
    size_t yardstick_count;
    bool lacks_kernels;              /* see `needs_no_kernel` */
    bool has_backend[BACKEND_COUNT]; /* every kernel has a source for it */
    struct spec_steps steps;
    struct spec_validator *validators;
    size_t validator_count;
    bool compares_with_baseline; /* no `validators` key is written; it covers what has none */
    struct spec_named *metrics;
    size_t metric_count;
    struct spec_objective *objectives; /* at least one */
    size_t objective_count;
    struct spec_search search;
    struct spec_dispatch dispatch;
    struct spec_work work;
    struct spec_timing timing;
    struct spec_observed *observed;
    size_t observed_count;

    /*
     * The spec's own part of a revision: arguments, kernels, steps, validators, timing, `observe`,
     * the derived values that those use, and the parameters' names and `define`. Layout, comments
     * and the order of keys that have no order do not count. Nor do `source`, `code`, `include` and
     * `options`, which the plan adds for one back end.
     */
    struct hash digest;
};

/* A .npy or raw file that a buffer starts with, or must end as. No revision holds its path. */
struct spec_data {
    const char *argument, *path;
    bool is_expected;
};

/* What the command line or the library replaces, as typed; NULL for what it leaves alone. */
struct spec_overrides {
    const char *const *sets; /* NAME=VALUE */
    size_t set_count;
    const char *searcher, *evaluations, *time, *seed, *timeout, *variants;
    const struct spec_data *data;
    size_t data_count;
    bool needs_no_kernel; /* the key `kernels` may be left out */
};

struct spec *spec_load(struct snapshot *snapshot, const char *path,
                       const struct spec_overrides *overrides, struct error *error);
void spec_free(struct spec *spec);

/* Whether this back end may be chosen where the user names none. */
bool spec_is_for(const struct spec *spec, enum backend_kind backend);

/*
 * The `search` section that the options alone give, where there is no spec. Its formulas may use
 * the values of `problem`, and are evaluated with `*slots`. All of it lives in `arena`.
 */
bool spec_search_from_options(struct arena *arena, const struct spec_overrides *overrides,
                              const json_t *problem, struct spec_search *section,
                              const struct value **slots, struct error *error);

/* Likewise `dispatch.variants`, which is the default unless the options give it. */
bool spec_variants_from_options(const struct spec_overrides *overrides, size_t *variants,
                                struct error *error);

/* Whether a `--set` text, NAME=VALUE, is for one of the parameters. */
bool spec_sets_parameter(const struct spec *spec, const char *set);

/* The slot of a name, or SPEC_NONE. */
size_t spec_find(const struct spec *spec, const char *name);

size_t spec_find_yardstick(const struct spec *spec, const char *name); /* or SPEC_NONE */

bool spec_validates(const struct spec *spec, size_t argument); /* by one of its validators */

/* Calls `visit` for every step, in written order, nested ones included. */
void spec_steps_visit(const struct spec_steps *steps,
                      void (*visit)(const struct spec_step *step, void *context), void *context);

/* A file of a fill or a reference. `name.path` lasts only for the visit. */
struct spec_file {
    struct spec_path name;
    enum file_use {
        FILE_IN_STEPS,       /* filled in by one of the spec's own `steps` */
        FILE_OF_DATA,        /* any other fill, or an expected output */
        FILE_OF_KERNEL,      /* see spec/kernel_files.h */
        FILE_OF_C_REFERENCE, /* a source */
        FILE_IN_COMMAND,     /* any word of a reference's command, which need not name a file */
    } use;
    size_t validator; /* the one that names it, or SPEC_NONE */
};

typedef void spec_file_visitor(const struct spec_file *file, void *context);

/* Revision keys hash the files in this order, so it must not change. */
void spec_visit_data_files(const struct spec *spec, spec_file_visitor *visit, void *context);

/* Those of one kernel. The function above leaves out the `uncounted_kernels`. */
void spec_visit_kernel_files(const struct spec *spec, size_t index, spec_file_visitor *visit,
                             void *context);
