/*
 * The files that a compile has read are listed by name, each with the hash of what it held. A name
 * is a path, absolute or from the spec's folder. Or it is such as "$CPATH/c.h", and stands for
 * whichever file the folders of that variable offer.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <time.h>

#define HEADER_VARIABLES "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"
#define LIBRARY_VARIABLES "LIBRARY_PATH", "LD_LIBRARY_PATH"

/* As file_hash_json(). */
json_t *input_hash(const char *folder, const char *name);

/*
 * As input_hash(), if that differs from what `list` has for the name; else NULL. A missing file
 * counts as unchanged, unless the caller `will_compile`, and so would get another or none. It is
 * then FILE_IS_ABSENT, if it has gone from the spec's folders, or is still here and its variable no
 * longer offers it.
 */
json_t *input_change(const char *folder, const json_t *list, const char *name, bool will_compile);

/* The present time, by the clock that stamps files. */
struct timespec input_clock(void);
bool input_was_written_since(const char *folder, const char *name, struct timespec start);
