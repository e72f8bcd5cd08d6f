/* Plain facts about back ends and devices, for processes that load no driver. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "device/backend_list.h"

/* A back end's place in the list. It may differ between builds, so only its name is ever stored. */
#define BACKEND_CONSTANT(NAME, name) BACKEND_##NAME,
enum backend_kind { ALL_BACKENDS(BACKEND_CONSTANT) BACKEND_COUNT };

const char *backend_name(enum backend_kind backend);
bool backend_from_name(const char *name, enum backend_kind *backend);

enum memory { MEMORY_DEVICE, MEMORY_HOST, MEMORY_UNIFIED, MEMORY_CONSTANT };

/* What not every device can do. */
enum feature {
    FEATURE_HOST_MEMORY = 1 << 0,
    FEATURE_UNIFIED_MEMORY = 1 << 1,
    FEATURE_LOCAL_ARGUMENTS = 1 << 2, /* arguments with `local` */
    FEATURE_DYNAMIC_SHARED = 1 << 3,  /* a kernel's `shared_memory` */
    FEATURE_SYMBOLS = 1 << 4,
    FEATURE_TENSOR_MAPS = 1 << 5,
    FEATURE_ARCH = 1 << 6,
    FEATURE_CLUSTERS = 1 << 7,
    FEATURE_COOPERATIVE = 1 << 8,
    FEATURE_TEMPLATES = 1 << 9,
    FEATURE_SPECIALIZATION = 1 << 10,
    FEATURE_SUBGROUP_SIZE = 1 << 11,
    FEATURE_DOUBLE = 1 << 12,
    FEATURE_COUNTERS = 1 << 13, /* hardware counters, though a build or a driver may refuse them */
    FEATURE_IMAGES = 1 << 14,   /* and samplers */
    /* A kernel takes an image as a 64-bit integer that stands for its sampler too. */
    FEATURE_IMAGE_HANDLES = 1 << 20,
};

/* It holds no pointer, and so travels between processes as it is. Zero all that is unused. */
struct device_info {
    enum backend_kind backend;
    unsigned index; /* among this back end's devices */
    char name[256], vendor[64];
    char arch[64]; /* such as sm_90 */
    char uuid[40]; /* 8-4-4-4-12 digits, the same through every API that can tell; never empty */
    char driver[128], compiler[128]; /* versions */
    char include_folders[2048];      /* those that the compiler searches by itself, a line each */
    bool is_gpu, is_cpu;
    unsigned features;
    unsigned compute_units, subgroup_size;
    uint64_t max_block; /* threads */
    uint64_t max_block_extents[3], max_grid[3];
    uint64_t shared_memory; /* the most bytes that a block can have, if it opts in */
    uint64_t memory, max_buffer, max_constant_buffer;
    uint64_t cache_size; /* of the last level; a generous guess where the API does not tell */

    /* What one compute unit can hold at once. All are 0 where the API does not tell. */
    struct unit_capacity {
        uint32_t threads, blocks, registers, shared_memory;
    } unit;
};

/*
 * What tells apart two devices of one name, such as slices of a GPU: the compute units, the limits,
 * and the memory to the nearest GiB. Databases hold it. For NULL it is empty.
 */
struct device_shape {
    char text[112];
};

struct device_shape device_info_shape(const struct device_info *info);

/* Writes `uuid` from the 16 bytes that an API gives. */
void device_info_set_uuid(struct device_info *info, const unsigned char bytes[16]);

/* For an API that gives none: stable on this host, from `platform`, the name and the index. */
void device_info_derive_uuid(struct device_info *info, const char *platform);
