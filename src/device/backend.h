/*
 * The operations of a back end; device/descriptor.h has its facts. Only workers may use them: any
 * call can load a driver, crash or hang. One thread calls them.
 *
 * Errors: ERROR_REFUSED leaves the device working, ERROR_FAULT leaves it unusable by this process,
 * and ERROR_MACHINE means that there is no device or compiler to use.
 */
#pragma once

#include "base/data/element.h"
#include "device/descriptor.h"
#include "device/image.h"
#include "device/program.h"

/* Each back end defines these in its own way, in its own folder. */
struct compiler;
struct device;
struct buffer;
struct module;
struct counters;
struct graph;

enum {
    QUEUE_COUNT = 8,
    VIEW_ALIGNMENT = 4096, /* divides the offset of every view that a kernel is given */
};

struct view {
    struct buffer *buffer;
    size_t offset, size;
    /*
     * Guard bytes after the view. An API that drops writes past a view's end should let them land
     * there instead, where that changes nothing that the kernel can ask about.
     */
    size_t slack;
};

enum parameter_kind {
    PARAMETER_UNKNOWN,
    PARAMETER_BUFFER,
    PARAMETER_LOCAL,
    PARAMETER_SCALAR,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER,
};

/* What the compiler tells of one of a kernel's parameters. */
struct kernel_parameter {
    enum parameter_kind kind;
    const char *name, *type_name; /* as in the source, or NULL */
    struct element element;       /* a scalar's type, or what a pointer points to */
    unsigned dimensions;          /* of an image; 0 if unknown */
    bool is_read_only;            /* an image */
    bool is_fetched;              /* an image that is read as plain memory, with no sampler */
};

/* A back end's own kernel type starts with this. It lives as long as its module. */
struct kernel {
    const char *name;
    int64_t registers, shared_memory, spills; /* the last two in bytes; -1 if unknown */
    uint64_t max_block;                       /* threads, given what this kernel uses */
    uint64_t required_block[3];               /* 0 where the launch is free to choose */
    bool signature_known;
    bool is_call; /* it is a host function */
    const struct kernel_parameter *parameters;
    size_t parameter_count;
};

/* The choices that are made after compiling: FEATURE_SPECIALIZATION and FEATURE_SUBGROUP_SIZE. */
struct kernel_variant {
    const struct specialization {
        uint32_t id;
        struct value value; /* converted to the type that the shader declares */
    } * constants;
    size_t constant_count;
    unsigned subgroup_size; /* 0 for any */
};

/* Extents are in elements, innermost first, as CUDA takes them. */
struct tensor_map {
    enum number number;
    unsigned rank;
    uint64_t shape[5], box[5];
    uint64_t strides[4]; /* in bytes, of every dimension but the innermost */
    unsigned swizzle;    /* 0, 32, 64 or 128 bytes */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a launch has few of them */
struct launch_argument {
    enum {
        LAUNCH_BUFFER,
        LAUNCH_LOCAL,
        LAUNCH_SCALAR,
        LAUNCH_TENSOR_MAP,
        LAUNCH_IMAGE,
        LAUNCH_SAMPLER,
    } kind;
    const char *name;
    const struct type *type; /* NULL to take any */
    bool is_reinterpreted;   /* the kernel may declare its elements as any type */
    /* A buffer, an image's buffer, or what a tensor map describes. Zeroed for a null pointer. */
    struct view view;
    enum memory memory;
    const size_t *extents; /* of a buffer as the spec gives them, outermost first; may be NULL */
    size_t rank;
    const void *bytes; /* a scalar */
    size_t size;       /* of a scalar, or of local memory; CUDA adds that to the dynamic bytes */
    const struct tensor_map *tensor_map;
    const struct image *image;
    bool is_output; /* the spec lets kernels write to this image */
    /* A sampler. For an image, the one to use where the API binds the two as one; never NULL. */
    const struct sampler *sampler;
};

struct launch {
    struct kernel *kernel;
    unsigned dimensions;
    uint64_t block[3], grid[3], cluster[3]; /* the grid counts blocks; 1 where unused */
    uint64_t shared_memory;                 /* dynamic bytes, beyond the local arguments */
    bool cooperative;
    const struct launch_argument *arguments;
    size_t argument_count;
    const char *folder; /* in which a host function runs; or NULL */
};

/* Milliseconds of device time, from a start that all spans of one finish() share. */
struct span {
    double start, end;
};

/* Moves them all so that the earliest starts at 0. */
void spans_rebase(struct span *spans, size_t count);

/* Work that can be done again, since one pass holds only so many counters. */
struct counted_work {
    bool (*reset)(void *context, struct error *error); /* is not counted */
    bool (*run)(void *context, struct error *error);   /* its launches within spans are */
    void *context;
};

/* Hardware counters, for a back end that has them. Its own failures are ERROR_MACHINE. */
struct counting {
    /*
     * `names` must outlive the counters. One that the device lacks is ERROR_INPUT, and sets
     * `*culprit` to its index.
     */
    struct counters *(*open)(struct device *device, const char **names, size_t count,
                             size_t *culprit, struct error *error);
    void (*close)(struct counters *counters);

    /* Gives a value for each name, or NAN. Meanwhile, finish() reports no spans. */
    bool (*collect)(struct counters *counters, const struct counted_work *work, double *values,
                    struct error *error);
};

/*
 * Images, for a back end that has them. An image belongs to a buffer, which holds the same pixels
 * for everything but kernels. The caller keeps the two in step, outside the timed spans.
 */
struct imaging {
    /*
     * Gives a buffer its only image, which is freed with it. The device is idle. A format or a size
     * that the device lacks is ERROR_REFUSED, as is running out of memory.
     */
    bool (*create)(struct device *device, struct buffer *buffer, const struct image *image,
                   struct error *error);
    /* A command: copies all pixels from `pixels` to the image of its buffer, or else back. */
    bool (*copy)(struct device *device, unsigned queue, struct view pixels, bool to_image,
                 struct error *error);
    /* Whether a launch that has been queued may write to the image that is this argument. */
    bool (*may_write)(const struct launch *launch, size_t argument);
};

/* For a back end that runs a recorded graph of commands faster than the commands themselves. */
struct graphing {
    /*
     * Records what `give` gives to queue 0, without running it. The device is idle, and no span is
     * open. NULL if the driver cannot record those commands, which does the device no harm.
     */
    struct graph *(*record)(struct device *device, bool (*give)(void *context, struct error *error),
                            void *context);
    bool (*launch)(struct device *device, struct graph *graph,
                   struct error *error); /* on queue 0 */
    void (*free)(struct device *device, struct graph *graph);
};

/* Define it with DEFINE_BACKEND. */
struct backend {
    /* The caller frees `*devices`. With none, it fails and says why, and what to install. */
    bool (*list_devices)(struct device_info **devices, size_t *count, struct error *error);

    /* With no device: sets `compiler` and `include_folders`. NULL if there is nothing to tell. */
    bool (*describe_compiler)(struct device_info *info, struct error *error);

    /* `target` may be on another machine, if the back end's compiler needs no driver. */
    struct compiler *(*open_compiler)(const struct device_info *target, struct error *error);
    void (*close_compiler)(struct compiler *compiler);
    /* `binary` is for load() alone, in any process. With ERROR_REFUSED, `log` has the reason. */
    bool (*compile)(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                    struct strbuf *log, struct error *error);

    /* Buffers and modules are freed before their device, and only while it is idle. */
    struct device *(*open_device)(const struct device_info *info, struct error *error);
    void (*close_device)(struct device *device);

    /* Running out of memory is ERROR_REFUSED. */
    struct buffer *(*allocate)(struct device *device, size_t size, enum memory memory,
                               struct error *error);
    void (*free_buffer)(struct device *device, struct buffer *buffer);

    struct module *(*load)(struct device *device, const void *binary, size_t size,
                           struct error *error);
    void (*unload)(struct device *device, struct module *module);
    /* One of the program's entries, ready to launch. Asking again gives the same kernel. */
    struct kernel *(*find_kernel)(struct device *device, struct module *module, const char *entry,
                                  const struct kernel_variant *variant, struct error *error);
    /* FEATURE_SYMBOLS: a variable as a view for copy(). False if the module has no such one. */
    bool (*find_symbol)(struct device *device, struct module *module, const char *name,
                        struct view *view);
    /* The number of threads in a block at which this kernel fills the device best. */
    uint64_t (*best_block)(struct device *device, struct kernel *kernel, uint64_t shared_memory);

    /* Both wait for all that is queued, and return when done. Any offset and size will do. */
    bool (*upload)(struct device *device, struct view to, const void *bytes, struct error *error);
    bool (*download)(struct device *device, struct view from, void *bytes, struct error *error);

    /*
     * Commands. Those of one queue run in order, each seeing what the earlier ones wrote; queues
     * may overlap. What a call points to may be freed when it returns.
     */
    bool (*fill)(struct device *device, unsigned queue, struct view to, uint32_t word,
                 struct error *error); /* 4 divides the offset and the size */
    bool (*copy)(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error); /* `from.size` bytes */
    bool (*launch)(struct device *device, unsigned queue, const struct launch *launch,
                   struct error *error); /* one that launch_check() has passed */
    /* Later commands of `queue` wait for those that `other` has been given so far. */
    bool (*wait_for)(struct device *device, unsigned queue, unsigned other, struct error *error);

    /*
     * A span times the commands, one or more, that a queue is given between its two calls. Where
     * the API allows, they are held back until the host next waits, or until so many are queued
     * that it must, so that the host's delay in queuing them is not measured. On NVIDIA's GPUs
     * one run for each finish() is the most exact: later ones read about 0.5 microseconds longer.
     */
    bool (*begin_span)(struct device *device, unsigned queue, struct error *error);
    bool (*end_span)(struct device *device, unsigned queue, struct error *error);
    /* A hint, or NULL: the next span has so many commands, and should not slow their pace. */
    void (*expect_burst)(struct device *device, size_t commands);

    /*
     * Waits for every queue, and gives the spans ended since the last finish(), which stay valid
     * until the next call of any kind. A span left open by a refused command is dropped.
     */
    bool (*finish)(struct device *device, const struct span **spans, size_t *count,
                   struct error *error);

    const struct imaging *imaging;   /* NULL without FEATURE_IMAGES */
    const struct counting *counting; /* NULL without FEATURE_COUNTERS */
    const struct graphing *graphing; /* may be NULL */
};

/* It takes every field, as `.field = value`, so that leaving one out does not compile. */
#define DEFINE_BACKEND(folder, list_devices, describe_compiler, open_compiler, close_compiler,     \
                       compile, open_device, close_device, allocate, free_buffer, load, unload,    \
                       find_kernel, find_symbol, best_block, upload, download, fill, copy, launch, \
                       wait_for, begin_span, end_span, finish, imaging, counting, graphing,        \
                       expect_burst)                                                               \
    FORBID_REPEATED_FIELDS                                                                         \
    const struct backend folder##_backend = {                                                      \
        list_devices, describe_compiler, open_compiler, close_compiler, compile,      open_device, \
        close_device, allocate,          free_buffer,   load,           unload,       find_kernel, \
        find_symbol,  best_block,        upload,        download,       fill,         copy,        \
        launch,       wait_for,          begin_span,    end_span,       expect_burst, finish,      \
        imaging,      counting,          graphing,                                                 \
    }

/*
 * For a back end of several files: declares FOLDER_backend, and for each operation a function
 * FOLDER_OPERATION, such as cuda_allocate, of the type that `struct backend` gives it.
 */
#define OPERATION(folder, name) __typeof__(*((struct backend *)0)->name) folder##_##name;
/* clang-format off */
#define DECLARE_BACKEND(f)                                                                         \
    OPERATION(f, list_devices) OPERATION(f, open_compiler) OPERATION(f, close_compiler)            \
    OPERATION(f, compile) OPERATION(f, allocate) OPERATION(f, free_buffer) OPERATION(f, load)      \
    OPERATION(f, unload) OPERATION(f, find_kernel) OPERATION(f, find_symbol)                       \
    OPERATION(f, best_block) OPERATION(f, upload) OPERATION(f, download) OPERATION(f, fill)        \
    OPERATION(f, copy) OPERATION(f, launch) OPERATION(f, wait_for) OPERATION(f, begin_span)        \
    OPERATION(f, end_span) OPERATION(f, finish) extern const struct backend f##_backend
/* clang-format on */

/* find_symbol() for a back end that lacks FEATURE_SYMBOLS. */
bool backend_find_no_symbol(struct device *device, struct module *module, const char *name,
                            struct view *view);

/* NULL, with the reason, for a back end that this build lacks. */
const struct backend *backend_get(enum backend_kind kind, struct error *error);

/* Refuses a buffer or local memory for its type. `instead` says what the kernel declares. */
bool launch_refuse_elements(const struct launch_argument *argument, const char *instead,
                            struct error *error);

/*
 * Refuses a launch that breaks a limit of the device or the kernel, naming the limit, or whose
 * arguments do not fit the kernel's signature, naming the argument.
 */
bool launch_check(const struct device_info *device, const struct launch *launch,
                  struct error *error);
