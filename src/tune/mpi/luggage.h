/*
 * The files that a rank needs on a disk: data, and the scripts of a validator's command. They are
 * sent to a temporary folder that stands in for the spec's. One that the spec names by an absolute
 * path is not.
 */
#pragma once

#include "measure/worker/protocol.h"

struct luggage {
    const char **names; /* as written */
    size_t count;
    size_t depth; /* how far above the spec's folder any of them may be */
};

/* The caller frees `names`. Those that name no file are among them. */
void luggage_list(struct luggage *luggage, const struct spec *spec);

/*
 * Writes the piece of the file that starts at `*offset`, and moves that on. False after the last
 * piece, or if there is no such file.
 */
bool luggage_pack(const struct spec *spec, const char *name, size_t *offset, struct strbuf *out);

/* Where a rank keeps them. A zeroed one has no folder. */
struct lodging {
    char *root, *folder; /* the second is the spec's */
};

bool lodging_open(struct lodging *lodging, size_t depth, struct error *error);
bool lodging_unpack(const struct lodging *lodging, struct wire *piece, struct error *error);

/* Makes the request one for the same spec in the lodging's folder. */
void lodging_adopt(const struct lodging *lodging, struct plan_request *request);

void lodging_close(struct lodging *lodging);
