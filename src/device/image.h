/* Images and samplers, as every back end is told of them. */
#pragma once

#include "base/data/number.h"

/* In a buffer, its pixels lie without gaps: x changes fastest, then y, then z. */
struct image {
    enum number number;  /* of a channel: an integer of 8, 16 or 32 bits, half or float */
    unsigned channels;   /* 1, 2 or 4 */
    unsigned dimensions; /* 1 to 3; 0 where a struct has no image */
    bool is_normalized;  /* integers of 8 or 16 bits, which kernels see in [0, 1] or [-1, 1] */
    uint64_t extents[3]; /* width, height and depth; 1 where unused */
};

/* Zeroed, it is the one that an image gets in a launch that has none. */
struct sampler {
    enum sampler_filter { FILTER_NEAREST, FILTER_LINEAR } filter;
    /* Outside the image: the nearest edge, zeros, or with `is_normalized` the image again. */
    enum sampler_address { ADDRESS_CLAMP, ADDRESS_BORDER, ADDRESS_REPEAT, ADDRESS_MIRROR } address;
    bool is_normalized; /* coordinates go from 0 to 1, and do not count pixels */
};

enum { SAMPLER_COUNT = 16 };

/* Each distinct sampler has its own, below SAMPLER_COUNT. */
static inline size_t sampler_index(const struct sampler *sampler)
{
    return 4 * (size_t)sampler->address + 2 * (size_t)sampler->filter + sampler->is_normalized;
}

/* Whether kernels see reals, which alone can be filtered. */
static inline bool image_gives_reals(const struct image *image)
{
    return image->is_normalized || number_is_real(image->number);
}

static inline size_t image_pixel_size(const struct image *image)
{
    return (size_t)image->channels * number_info(image->number)->size;
}
