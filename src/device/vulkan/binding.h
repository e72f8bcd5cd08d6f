/* What a shader declares at each binding, and how it uses that. Every failure is ERROR_REFUSED. */
#pragma once

#include "device/vulkan/block.h"

enum binding_kind {
    BINDING_BUFFER,
    BINDING_UNIFORM,
    BINDING_SAMPLED_IMAGE,  /* texture2D */
    BINDING_COMBINED_IMAGE, /* sampler2D */
    BINDING_STORAGE_IMAGE,  /* image2D */
    BINDING_SAMPLER,
};

enum { BINDING_KIND_COUNT = BINDING_SAMPLER + 1 };

/* Such as "a uniform block". */
const char *binding_kind_name(enum binding_kind kind);

/* Of an image or a sampler. */
struct shader_image {
    unsigned dimensions;
    enum number number; /* that the shader gets of a channel */
    SpvImageFormat format;
    bool is_read, is_written; /* may be, as a storage image */
    bool is_sampled;          /* and not only fetched from */
    bool samples_integers;
    bool needs_normalized; /* it samples in a way for which coordinates cannot count pixels */
};

struct shader_binding {
    uint32_t index;
    enum binding_kind kind;
    const char *name;
    bool is_measured;     /* the shader calls length() on the last array of the block */
    struct block *blocks; /* more than one where the shader declares aliases */
    size_t block_count;
    struct shader_image image;
};

/* `variable` is the instruction that declares it. */
bool binding_read(struct arena *arena, const struct spirv *spirv, const uint32_t *variable,
                  struct shader_binding *binding, struct error *error);

/* Takes in another declaration with the same index. */
bool binding_add_alias(struct arena *arena, struct shader_binding *binding,
                       const struct shader_binding *alias, struct error *error);
