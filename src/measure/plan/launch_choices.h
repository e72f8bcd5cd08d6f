/*
 * What a generator's answer says of the launch, in place of the spec. It travels to the device in
 * front of the binary, and is stored with the measurement: only tuning runs a generator.
 */
#pragma once

#include "measure/plan/binding.h"

/* In a measurement's `observed`: for each kernel with a generator, its choices and its question. */
#define OBSERVED_CHOICES "ktune.generated"

/* Among the choices, the hash of the whole answer. */
#define CHOICES_ANSWER "answer"

struct launch_choices {
    const char *entry; /* or NULL */
    uint64_t block[3];
    unsigned dimensions;   /* of the block; 0 if the answer has none */
    int64_t shared_memory; /* or -1 */
};

/* From an answer, which may be NULL. They point into it. A bad value is ERROR_REFUSED. */
bool launch_choices_read(const json_t *answer, struct launch_choices *choices, struct error *error);

/* A new object with just those keys of the answer. */
json_t *launch_choices_extract(const json_t *answer);

/* Puts them in front of a binary, unless the object is empty. */
void launch_choices_attach(const json_t *choices, struct strbuf *binary);

/* Takes them off again, and gives a new object; or NULL, if there are none. */
json_t *launch_choices_detach(const void **binary, size_t *size);

/* The launch with their block, if they have one. It lives in `arena`. */
const struct spec_launch *launch_choices_apply(struct arena *arena,
                                               const struct launch_choices *choices,
                                               const struct spec_launch *written);

/* The line that a generator is sent, without its newline. `device` may be NULL. */
const char *generator_question(struct arena *arena, const struct binding *binding,
                               const struct device_info *device);

/* Adds a kernel's choices, or NULL, to `observed`. The binding has a plan. */
void launch_choices_record(json_t *observed, const struct binding *binding, size_t kernel,
                           const json_t *choices);

/* Those in `observed` if they were for this configuration, problem and device; else NULL. */
const json_t *launch_choices_recall(const json_t *observed, const struct binding *binding,
                                    const struct device_info *device, size_t kernel);

/* A new object, with the hash of the answer for each kernel of which `observed` has one. */
json_t *launch_choices_answers(const json_t *observed);
