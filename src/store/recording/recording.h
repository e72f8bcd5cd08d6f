/* Measurements that were made elsewhere, in one shape whatever the format of their file. */
#pragma once

#include "base/table.h"
#include "spec/problem.h"
#include "store/measurement.h"

/* A time that is not known is NAN. */
struct recorded {
    enum status status;
    double time_ms, compile_ms, bench_ms;
    const double *samples;
    size_t sample_count;
    json_t *metrics;     /* or NULL */
    const char *message; /* or NULL */
};

/* One kernel on one device, for one problem. A configuration may have several rows. */
struct recording {
    struct arena *arena;
    const char *name, *device; /* NULL where the file does not say, until they are labelled */
    json_t *problem;
    bool is_further_problem; /* of the same kernel and device as the recording before it */
    struct axis *axes;       /* once it is finished, each has its values in ascending order */
    size_t axis_count;
    struct recorded *rows; /* in the file's order */
    uint32_t *configs;     /* for each row in turn, an index into each axis */
    size_t row_count;
    struct table value_indices;
};

/* All that a file holds. Start from a zeroed one, which does not move afterwards. */
struct recording_file {
    struct arena arena;
    struct spec_texts problem_names; /* the parameters that are really problem values */
    const char *format;
    bool cut_off; /* it ends early, and the results before that were read */
    struct recording **recordings;
    size_t count;
    const char **warnings; /* what was read, but perhaps not as it was meant */
    size_t warning_count;
};

/* Adds a recording with no rows. The parameters' names must all differ. All texts are copied. */
struct recording *recording_begin(struct recording_file *file, const char *name, const char *device,
                                  const char *const *parameters, size_t parameter_count,
                                  struct error *error);

/*
 * Takes a number, a boolean or text for each parameter, and the reference to the row's metrics even
 * if it fails. Texts and samples are copied. A row with samples gets their median as its time.
 */
bool recording_add(struct recording *recording, const struct value *values, struct recorded row,
                   struct error *error);

/* The same two for what has been checked already. The second does not copy the row's parts. */
struct recording *recording_append(struct recording_file *file, const char *name,
                                   const char *device, const char *const *parameters,
                                   size_t parameter_count);
void recording_append_row(struct recording *recording, const struct value *values,
                          struct recorded row);

bool recording_is_problem_name(const struct recording_file *file, const char *name);

void recording_finish(struct recording *recording);

/* A new reference. */
struct config *recording_config(const struct recording *recording, size_t row);

/* Fills in what was measured, leaving the configuration and the phase alone. */
void recording_measure(const struct recording *recording, size_t row,
                       struct measurement *measurement);

void recording_free(struct recording *recording);
void recording_file_release(struct recording_file *file);
