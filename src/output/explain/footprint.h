/* What one measured configuration asks of its device. A figure that is unknown is NAN. */
#pragma once

#include "output/result.h"

/* What keeps a compute unit from holding more blocks. */
enum scarce { SCARCE_THREADS, SCARCE_BLOCKS, SCARCE_REGISTERS, SCARCE_SHARED_MEMORY };

struct footprint {
    /* Of the kernel that takes the most: for a thread, and in bytes for a block and a thread. */
    double registers, shared_memory, spills;
    double dynamic_memory; /* the part of the shared memory that launches ask for */
    size_t kernel_count;   /* that the steps can launch, timed or not */

    /* The rest is of the timed steps. */
    bool has_call;                 /* of a host function, which may launch anything */
    bool has_transfer;             /* a fill or a copy */
    double launches;               /* of kernels; a loop of unknown length counts once */
    double buffer_bytes;           /* of the buffers in device memory that they use */
    double block, blocks, threads; /* each is the most of any launch; `threads` of a whole grid */
    double fewest_blocks;

    /* Known only for a single kernel, since the figures of several are not kept apart. */
    double blocks_per_unit; /* that it can hold at once */
    enum scarce scarce;
    double possible_occupancy; /* the share of a unit's threads that those have */
    double occupancy;          /* the same, or less if the grid has too few blocks for that */
};

/* The row need only have its configuration. False if that makes no sense for the problem. */
bool footprint_find(const struct result *result, const struct measurement *row,
                    struct footprint *footprint, struct error *error);

/*
 * Those that each run whole blocks. NAN for a recording, and for other makers' GPUs: their number
 * may be a guess, or count smaller parts.
 */
double result_compute_units(const struct result *result);
