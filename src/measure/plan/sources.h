/* A spec's sources in one back end's language. They are the same for all of its problems. */
#pragma once

#include "device/descriptor.h"
#include "measure/plan/source.h"

struct kernel_source {
    struct source source;
    struct spec_texts options; /* without the include folders, which the source has followed */
    struct hash surroundings;  /* of what its compiler finds by itself; zero if there is nothing */

    /* For a yardstick. */
    const char *fault;     /* why it cannot be read, if it is nothing but a yardstick; or NULL */
    json_t *found_headers; /* NULL until sources_survey_yardstick() */
};

struct sources {
    struct arena arena;
    const struct spec *spec;
    enum backend_kind backend;
    struct kernel_source *kernels; /* the uncounted ones too, which nothing below stands for */
    struct source *references;     /* for each validator; empty unless it is a C function */
    struct hash texts;     /* of all their files and options, whatever the files are called */
    json_t *found_headers; /* those that compilers find by themselves: a hash for each path */
};

/* The spec and the snapshot outlive them. Every file is read through the snapshot. */
struct sources *sources_read(const struct spec *spec, enum backend_kind backend,
                             struct snapshot *snapshot, struct error *error);

/* The same for compiling on this machine, and so with `surroundings` and `found_headers`. */
struct sources *sources_for_device(const struct spec *spec, const struct device_info *device,
                                   struct snapshot *snapshot, struct error *error);

/*
 * Does the same for a yardstick's kernel, before it is compiled: a library's headers are many, and
 * few commands need them. Gives its `found_headers`, without those of the toolkit.
 */
json_t *sources_survey_yardstick(struct sources *sources, size_t index,
                                 const struct device_info *device);

void sources_free(struct sources *sources); /* takes NULL */

/*
 * A new object with a hash for each file that measuring reads but the snapshot lacks: data, a
 * command's scripts, and `found_headers`. A path is absolute, or from the spec's folder.
 */
json_t *sources_hash_other_files(const struct sources *sources);

/* For each parameter, whether a reference's output may depend on the baseline's value of it. */
bool *sources_anchored_parameters(struct arena *arena, const struct sources *sources);

/*
 * For `surroundings`. Every file that the compiler might take for an #include counts, since one too
 * many costs only a measurement. Each is added to `found`, as file_hash_json() gives it.
 * It also sets the source's `steering`.
 */
struct hash surroundings_hash(const struct spec *spec, struct kernel_source *kernel,
                              const struct device_info *device, json_t *found);
