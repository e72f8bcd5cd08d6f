/* What a test can ask of the stand-in for libcuda, beside the driver's own functions. */
#pragma once

#include <cuda.h>
#include <stdbool.h>

struct CUstream_st {
    bool is_captured;
    unsigned launches;
};

struct mock_cuda {
    unsigned launches; /* of all but ktune's own kernels, on any stream */
    unsigned block;    /* of the latest such launch */
    CUdeviceptr first_parameter;
    int live_objects, context_depth;
    const char *offence;     /* the latest call that a guest in another's context must not make */
    unsigned crashing_block; /* a launch with it breaks the context */
    bool has_crashed;
    CUdeviceptr peers_memory; /* an address that belongs to a second device */
};

extern struct mock_cuda mock_cuda;
