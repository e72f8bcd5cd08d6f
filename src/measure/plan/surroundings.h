/*
 * What a compiler takes in beside the program that it is given: options from the environment, and
 * headers that it finds by itself. Stored results and compiled programs depend on these too.
 */
#pragma once

#include "measure/plan/sources.h"

/*
 * Zero if there is nothing. Every file that the compiler might take for an #include counts, since
 * one too many costs only a measurement. Each is added to `found`, as sources_hash_file() gives it.
 */
struct hash surroundings_hash(const struct spec *spec, const struct kernel_source *kernel,
                              const struct device_info *device, json_t *found);
