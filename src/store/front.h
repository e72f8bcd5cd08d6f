/*
 * Keeps kt_front: of the rows that count and have every cost, those that no other dominates. One
 * row dominates another if it is no worse in any cost, and better in one.
 */
#pragma once

#include "store/database.h"

/* For a row that has just come to count. */
void front_offer(struct database *database, int64_t revision, int64_t measurement,
                 const json_t *costs);

/* For when a member no longer counts, or the costs have changed. */
void front_rebuild(struct database *database, int64_t revision);
