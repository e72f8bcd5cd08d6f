/* The order in which configurations are timed when they are compared side by side. */
#pragma once

#include <stddef.h>

/*
 * Which of `count` configurations runs at `turn`, counted from 0. Each runs once in every round of
 * `count` turns. Rounds alternate in direction and shift their start, so that no configuration
 * always follows the same other one, or falls in step with a period such as a swap of buffers.
 */
static inline size_t turn_taker(size_t turn, size_t count)
{
    size_t round = turn / count, place = turn % count;
    return (round / 2 + (round % 2 ? count - 1 - place : place)) % count;
}
