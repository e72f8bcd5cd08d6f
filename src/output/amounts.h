/* Amounts with their units, for people. The texts live in `arena`. */
#pragma once

#include "base/arena.h"

const char *shown_with_prefix(struct arena *arena, double amount, const char *unit); /* "9 GB/s" */
const char *shown_bytes(struct arena *arena, double bytes);                          /* "50.3 MB" */
const char *shown_counted(struct arena *arena, double count, const char *noun); /* "1,024 blocks" */
