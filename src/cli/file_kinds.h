/* The kinds of file that ktune writes, told by how they start. A file is replaced only by its own
 * kind. */
#pragma once

#include "cli/options.h"

enum file_kind {
    KIND_FOREIGN, /* ktune did not write it */
    KIND_TEXT,
    KIND_JSON,
    KIND_HEADER,
    KIND_DEFINES,
    KIND_WINNERS,
    KIND_CSV,
    KIND_T4,
    KIND_REPORT,
    KIND_JUNIT,
    KIND_ARRAY,
};

/* Of a regular file. */
enum file_kind file_kind_of(const char *path);

/* What the command writes to the file of -o. KIND_FOREIGN if it may replace nothing. */
enum file_kind file_kind_of_output(const struct options *options);

/* Such as "a header of ktune export". */
const char *file_kind_name(enum file_kind kind);
