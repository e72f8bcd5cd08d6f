/*
 * Keeps each image in step with its buffer. Between two steps both hold the same pixels, so only
 * launches deal with images: fills, copies, expressions and validation see a plain buffer.
 */
#pragma once

#include "measure/steps/steps.h"

/* After a step has written to a buffer. It does nothing unless that has an image. */
bool images_follow_buffer(struct run *run, size_t argument, unsigned queue, struct error *error);

/* After a launch: brings the buffers of the images that it may have written up to date. */
bool images_follow_launch(struct run *run, const struct launch *launch, unsigned queue,
                          struct error *error);

/*
 * Gives each image of a launch its sampler: the first one after it, or else the last one before.
 * Refuses a linear filter that has only integers to work on.
 */
bool images_join_samplers(struct arena *arena, struct launch_argument *arguments, size_t count,
                          struct error *error);
