/* Buffers, and the operations of `struct backend` that move their bytes. */
#pragma once

#include "device/backend.h"

struct buffer *vulkan_allocate(struct device *opaque, size_t size, enum memory memory,
                               struct error *error);
void vulkan_free_buffer(struct device *opaque, struct buffer *buffer);

bool vulkan_upload(struct device *opaque, struct view to, const void *bytes, struct error *error);
bool vulkan_download(struct device *opaque, struct view from, void *bytes, struct error *error);
bool vulkan_fill(struct device *opaque, unsigned queue, struct view to, uint32_t word,
                 struct error *error);
bool vulkan_copy(struct device *opaque, unsigned queue, struct view from, struct view to,
                 struct error *error);
