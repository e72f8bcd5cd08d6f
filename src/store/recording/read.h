/* From a file of any known format, gzipped or not, to recordings. The contents tell the format. */
#pragma once

#include "store/recording/recording.h"

enum { RECORDING_SIZE_LIMIT = 1 << 30 };

/*
 * Each is NULL, or replaces what the file says. Where a file holds several kernels or devices, a
 * label picks among them.
 */
struct recording_labels {
    const char *name, *device;
    const char *problem; /* such as "m,n,k": parameters that are to be problem values */
};

/*
 * Gives at least one recording, each finished, labelled and with at least one row. Release the file
 * even if this fails. With `labels.problem`, there is one for each problem, in first-seen order.
 */
bool recording_read(const char *path, struct recording_labels labels, struct recording_file *file,
                    struct error *error);

/* The same without labels, for contents that may expand to `limit` bytes. */
bool recording_parse(const char *bytes, size_t size, size_t limit, struct recording_file *file,
                     struct error *error);

/* Fails, saying how to pick, if they are of several kernels or devices. */
bool recording_require_one(const char *path, const struct recording_file *file,
                           struct error *error);
