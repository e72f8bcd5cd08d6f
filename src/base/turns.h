/* The order in which rivals are timed. */
#pragma once

#include <stddef.h>

/*
 * Which of `count` rivals has this turn, of all since the first. Each has one turn in every round
 * of `count`. Rounds alternate in direction and move along, so that none always follows the same
 * other, or keeps step with something else that repeats, such as a swap of buffers.
 */
static inline size_t turn_taker(size_t turn, size_t count)
{
    size_t round = turn / count, place = turn % count;
    return (round / 2 + (round % 2 ? count - 1 - place : place)) % count;
}
