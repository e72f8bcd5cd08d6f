/* One program on its way through the CUDA compilers. compiler.c decides what is tried. */
#pragma once

#include "base/table.h"
#include "device/cuda/driver.h"
#include "device/cuda/toolkit.h"
#include "device/host/displaced_macros.h"

/* From the fastest to the one that accepts the most. */
enum way {
    WAY_MINIMAL,  /* NVRTC, without the declarations that few kernels use */
    WAY_NVRTC,    /* with them */
    WAY_IMPLICIT, /* and with the names that nvcc declares unasked, such as uint and INFINITY */
    WAY_NVCC,
};

/* How a source is compiled. What has worked for one configuration is tried first for the next. */
struct approach {
    enum way way;
    bool has_no_head; /* the macros must come before all of the source */
    bool is_specific; /* it needs an architecture such as sm_90a */
    bool has_succeeded;
    struct displaced_macros displaced;
};

struct compiler {
    struct cuda_toolkit toolkit;
    int version; /* as in CUDA_VERSION: 12090 is 12.9 */
    struct arena arena;
    const char *arch;
    const char **includes;
    size_t include_count;
    struct table sources; /* from the hash of one to its index in `approaches` */
    struct approach *approaches;
    size_t approach_count;
    struct table precompiled; /* the heads and options that have precompiled headers */
};

/* Something to be looked up in the program. An optional one is dropped if it does not compile. */
struct expression {
    const char *text;
    bool optional, dropped;
    bool is_blamed;        /* by the last attempt */
    const char *link_name; /* after one that succeeds */
};

struct build {
    struct compiler *compiler;
    const struct program *program;
    struct arena arena;
    struct approach approach;
    struct expression *entries, *probes, *symbols; /* consecutive parts of one array */
    size_t expression_count;

    /* For an attempt. */
    const char *arch; /* NULL if the options give one */
    const char *head; /* the start of the text, which is the same for every configuration */
    const char *rest;
    bool has_user_head;      /* the head has some of the source */
    struct hash precompiled; /* its key in the compiler's table, or zero */

    /* From an attempt. */
    const char *log;
    const void *code; /* a cubin, PTX or, for host functions, a shared library */
    size_t code_size;
    const char *ptx; /* that it was made from, or NULL */
};

/* What nvcc's log calls the line of an expression, before its index. */
#define CUDA_EXPRESSION_FILE "the name of a kernel or symbol "

/* Each makes one attempt, in the current folder, and sets the log. */
bool cuda_nvrtc_attempt(struct build *build, struct error *error);
bool cuda_nvcc_attempt(struct build *build, struct error *error);
