/* Recordings in CSV: a column for each parameter, `status` and `time_ms`. */
#pragma once

#include "store/recording/recording.h"

/* `text` is valid UTF-8, and its lines end in newlines only. */
bool csv_read(const char *text, struct recording_file *file, struct error *error);
