/* Generators: programs of the user's that give a source or a binary for each configuration. */
#pragma once

#include "base/snapshot.h"
#include "measure/plan/builds.h"

/* Those that this worker keeps running. Zeroed at first. They end with the worker. */
struct generators {
    struct running_generator *items;
    size_t count;
};

/* What an answer makes of a build. Zeroed at first. */
struct generated {
    struct arena arena;
    struct snapshot snapshot;  /* of the headers that its code includes */
    struct spec_texts headers; /* those, from the spec's folder */
    double seconds;            /* that the answer took */
    struct hash answer;        /* of the code with its headers, or the binary, and of the choices */
    json_t *choices;           /* for launch_choices_attach() */
};

/*
 * If the build has a generator, asks that, and leaves an ordinary program whose key depends on the
 * answer and not on the question. It borrows from `generated`, which is to be released in any case.
 *
 * ERROR_REFUSED is a failure of this configuration, and ERROR_INPUT a command that cannot start.
 * `seconds` may be infinite, where the coordinator keeps the time.
 */
bool generator_resolve(struct generators *generators, const struct device_info *device,
                       double seconds, struct build *build, struct generated *generated,
                       struct error *error);

void generated_release(struct generated *generated);
