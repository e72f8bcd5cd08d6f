/*
 * The files that a kernel is made from beside its source, and that no #include leads to: those of
 * its generator, and for a call those in its options. Nothing is run to find them, so `export` can
 * tell of an edit too.
 */
#pragma once

#include "spec/spec.h"

/* Each is an existing file, and is named from the spec's folder or by an absolute path. */
struct spec_texts kernel_files_list(struct arena *arena, const struct spec *spec,
                                    const struct spec_kernel *kernel);

bool spec_has_generator(const struct spec *spec);
