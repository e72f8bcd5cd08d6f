/*
 * The files that a rank needs on a disk: data, scripts, the files in a call's options, and headers
 * that a macro may name. They are sent to a temporary folder that stands in for the spec's. One
 * that the spec names by an absolute path is not.
 */
#pragma once

#include "measure/worker/protocol.h"

struct file_list {
    char **names; /* as written */
    size_t count;
    size_t depth; /* how far above the spec's folder any of them may be */
    struct table seen;
};

/* Some names may be words of a command that name no file. */
void file_list_make(struct file_list *files, const struct spec *spec, struct snapshot *snapshot);
void file_list_release(struct file_list *files);

/*
 * Writes the piece of the file that starts at `*offset`, and moves that on. False after the last
 * piece, or if there is no such file.
 */
bool file_piece_put(const struct spec *spec, const char *name, size_t *offset, struct strbuf *out);

/* Where a rank keeps them. A zeroed one has no folder. */
struct transfer_folder {
    char *root, *folder; /* the second is the spec's */
};

bool transfer_folder_open(struct transfer_folder *copy, size_t depth, struct error *error);
bool transfer_folder_write(const struct transfer_folder *copy, struct wire *piece,
                           struct error *error);

/* Makes the request one for the same spec in the temporary folder. */
void transfer_folder_adopt(const struct transfer_folder *copy, struct plan_request *request);

void transfer_folder_close(struct transfer_folder *copy);
