/* What a compute shader takes and uses, read from its SPIR-V. Every failure is ERROR_REFUSED. */
#pragma once

#include "device/vulkan/binding.h"

/* One number of the push-constant block. */
struct shader_field {
    const char *name; /* of the block's member that holds it */
    enum number number;
    uint32_t offset;
};

/* A reference to a buffer, in the push-constant block. */
struct shader_pointer {
    const char *name;
    uint32_t offset;
    struct block target;
};

struct shader {
    struct arena *arena;
    struct spirv spirv;
    struct shader_binding *bindings; /* no index twice; some may be missing */
    size_t binding_count;
    size_t index_count;     /* one more than the highest index */
    bool uses_addresses;    /* GL_EXT_buffer_reference */
    uint32_t push_type;     /* 0 without push constants */
    uint32_t block[3];      /* the local size, where `block_ids` is 0 */
    uint32_t block_ids[3];  /* the constants that give the local size */
    bool has_local_size_id; /* which needs maintenance4 */
};

/* The shader points into `words` and `arena`. */
bool shader_read(struct arena *arena, struct shader *shader, const uint32_t *words, size_t count,
                 struct error *error);

/* NULL if the shader declares nothing there. */
const struct shader_binding *shader_binding_at(const struct shader *shader, size_t index);

/* Converts `value` to the type of specialization constant `id`, and adds it. */
bool shader_specialize(const struct shader *shader, struct spirv_settings *settings, uint32_t id,
                       struct value value, struct error *error);

/* True, with its id, if a specialization constant that is still unset gives this extent. */
bool shader_block_is_free(const struct shader *shader, const struct spirv_settings *settings,
                          int axis, uint32_t *id);
int64_t shader_block(const struct shader *shader, const struct spirv_settings *settings, int axis);

/* Also refuses settings that leave any array without an element. */
bool shader_shared_memory(const struct shader *shader, const struct spirv_settings *settings,
                          uint64_t *bytes, struct error *error);

/* The push constants, in the order declared. They live in the shader's arena. */
struct shader_scalars {
    struct shader_field *fields;
    size_t count;
    struct shader_pointer *pointers;
    size_t pointer_count;
    uint32_t size; /* in bytes, a multiple of 4 */
};

bool shader_scalars(const struct shader *shader, const struct spirv_settings *settings,
                    uint32_t size_limit, struct shader_scalars *scalars, struct error *error);
