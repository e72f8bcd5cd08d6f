#if defined __BYTE_ORDER__ && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the binaries in this header are written as little-endian words"
#endif

#ifndef KTUNE_EMBED_1
#define KTUNE_EMBED_1

typedef enum {
    KTUNE_ARGUMENT_BUFFER,
    KTUNE_ARGUMENT_SCALAR,
    KTUNE_ARGUMENT_LOCAL, /* CUDA has no parameter for it, nor for a sampler */
    KTUNE_ARGUMENT_IMAGE,
    KTUNE_ARGUMENT_SAMPLER,
    KTUNE_ARGUMENT_TENSOR_MAP
} ktune_argument_kind;

typedef struct {
    const char *name; /* in the spec */
    ktune_argument_kind kind;
    const char *type; /* of a scalar or of one element, such as "int32" or "float4"; else "" */
} ktune_argument;

/* CUDA: a variable that an argument of the spec is copied to. */
typedef struct {
    const char *argument;
    const char *symbol; /* for cuModuleGetGlobal() */
} ktune_symbol;

/* What one launch runs. choice.winner->binaries[k] goes with choice.launches[k]. */
typedef struct ktune_binary {
    /* A cubin or PTX, an OpenCL program binary, or SPIR-V. NULL for a host function. */
    const void *code;
    size_t size;
    const char *entry;   /* as the driver knows it */
    const char *options; /* OpenCL: for clBuildProgram() */
    /*
     * Indices for what the application has loaded, below NAME_PROGRAMS and NAME_KERNELS. Launches
     * with equal code have the same `program`, and with an equal entry too the same `kernel`.
     */
    size_t program, kernel;
    const ktune_argument *arguments; /* in the order in which the launch passes them */
    size_t argument_count;
    const ktune_symbol *symbols;
    size_t symbol_count;
} ktune_binary;

#endif
