/* Recordings in JSON: what a format defines, and what all share. Each format has a file. */
#pragma once

#include "store/recording/recording.h"

/* A result being read. json.c releases its JSON values. Its texts may point into the source. */
struct result {
    const char *name, *device; /* or NULL */
    json_t *config;            /* starts empty, as does `row.metrics` */
    struct recorded row;       /* starts as ok, with no times */
    struct arena *scratch;
};

struct dialect {
    const char *format;
    const char *list;  /* the top-level member that holds the results */
    bool list_is_last; /* if so, a file that is cut off can be read up to the cut */
    /* `header` has the other top-level members. */
    bool (*read_result)(const json_t *header, const json_t *source, struct result *result,
                        struct error *error);
    /* Adds values whose names are identifiers. May be NULL. */
    void (*read_problem)(const json_t *header, json_t *problem);
};

extern const struct dialect kernel_tuner_dialect, t4_dialect, ktt_dialect;

/* The bytes start as a JSON object does. Which list of results it has tells the dialect. */
bool json_recording_read(const char *bytes, size_t size, struct recording_file *file,
                         struct error *error);

/* A format's word for how a measurement ended. A table ends with a row that has no word. */
struct status_word {
    const char *word;
    enum status status;
};

/* Sets the status, and the word as the message. False if the word is NULL or not in the table. */
bool dialect_apply_status(const struct status_word *words, const char *word, struct recorded *row);

/* A member that is text, or else NULL; one that is a number, or else NAN. `object` may be NULL. */
const char *dialect_text(const json_t *object, const char *key);
double dialect_number(const json_t *object, const char *key);

/* The milliseconds in a unit of time, such as "Microseconds" or "us". */
bool dialect_unit(const char *unit, double *milliseconds, struct error *error);

/* `times` is an array, in units of `milliseconds`. Anything else gives no samples. */
void dialect_set_samples(struct result *result, const json_t *times, double milliseconds);

/* Does nothing unless it has a name and is a number. */
void dialect_set_metric(struct result *result, const char *name, const json_t *value);
