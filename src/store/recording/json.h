/* Recordings in JSON: Kernel Tuner's caches, T4, and KTT's results. */
#pragma once

#include "store/recording/recording.h"

/* Whether the bytes start as a JSON object does, in UTF-8 without a byte order mark. */
bool json_recording_starts(const char *bytes, size_t size);

bool json_recording_read(const char *bytes, size_t size, struct recording_file *file,
                         struct error *error);
