/* The hardware counters that ktune reads by itself, to tell what limits a configuration. */
#pragma once

enum counter {
    /* These give the work that was done. */
    COUNTER_MEMORY_BYTES,  /* read and written */
    COUNTER_CACHE_SECTORS, /* that the compute units read from the last-level cache, or write */
    /*
     * Instructions of each thread in the pipe for float, which multiplies integers too, and in that
     * for double. The counters of single opcodes patch the kernel, which is slow and unreliable.
     */
    COUNTER_FLOAT_INSTRUCTIONS,
    COUNTER_DOUBLE_INSTRUCTIONS,

    /* How busy each part is, in percent of its peak. The first is the last that gives work. */
    COUNTER_TENSOR_USE,
    COUNTER_FMA_USE, /* float arithmetic, and integer multiplies */
    COUNTER_DOUBLE_USE,
    COUNTER_INTEGER_USE, /* and comparisons */
    COUNTER_SPECIAL_USE, /* exp, sqrt, division and conversions */
    COUNTER_ISSUE_USE,   /* cycles in which an instruction is issued */
    COUNTER_MEMORY_USE,
    COUNTER_CACHE_USE,
    COUNTER_L1_USE, /* which holds shared memory too */

    COUNTER_OCCUPANCY,  /* achieved, in percent */
    COUNTER_CACHE_HITS, /* in percent */
    /* Of local memory, which holds spilled registers and arrays with computed indices. */
    COUNTER_LOCAL_LOAD_SECTORS,
    COUNTER_LOCAL_STORE_SECTORS,
    /* Of global memory. A warp that reads adjacent floats makes one request, for four sectors. */
    COUNTER_LOAD_SECTORS,
    COUNTER_LOAD_REQUESTS,
    COUNTER_STORE_SECTORS,
    COUNTER_STORE_REQUESTS,
    /* Turns that shared memory takes to serve its requests, and those due to bank conflicts. */
    COUNTER_SHARED_WAVEFRONTS,
    COUNTER_BANK_CONFLICTS,

    /* A warp's cycles for each of its instructions, and those of them that it waits for: */
    COUNTER_WARP_CYCLES,
    COUNTER_STALL_MEMORY,       /* data from global or local memory */
    COUNTER_STALL_SHARED,       /* data from shared memory, or a special function */
    COUNTER_STALL_BARRIER,      /* the rest of its block */
    COUNTER_STALL_PIPE,         /* a busy arithmetic pipe */
    COUNTER_STALL_MEMORY_QUEUE, /* room to queue an access to global or local memory */
    COUNTER_STALL_SHARED_QUEUE, /* the same for shared memory, or a special function */
    COUNTER_STALL_DEPENDENCY,   /* the result of its last instruction */
};

enum { COUNTER_COUNT = COUNTER_STALL_DEPENDENCY + 1, SECTOR_BYTES = 32 };

/* So many counters, from the first. The more there are, the more runs it takes to count them. */
enum counter_extent {
    COUNT_NOTHING,
    COUNT_WORK = COUNTER_TENSOR_USE + 1,
    COUNT_ALL = COUNTER_COUNT,
};

/* As Nsight Compute spells it, and databases hold it. */
const char *counter_name(enum counter counter);

/* Of one run of a configuration's timed launches. */
struct counts {
    enum counter_extent extent;   /* that was asked of the device */
    double values[COUNTER_COUNT]; /* NAN for those beyond it, and those that the device lacks */
};
