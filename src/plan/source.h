/*
 * A source with every header of the user's that it might include, as the files of a program.
 * Conditionals are not evaluated, so a header in a branch that is never taken counts too.
 */
#pragma once

#include "backend/program.h"
#include "base/table.h"
#include "spec/spec.h"

struct source {
    struct program_file *files; /* the main one first */
    size_t file_count;
    struct hash digest; /* the same wherever the spec's folder lies */
    struct table words;
    bool pastes;           /* it uses ## */
    bool includes_unknown; /* it includes a header that is left to the compiler */
};

struct source_request {
    const struct spec_source *written;
    const char *spec_folder;
    struct spec_texts include; /* folders */
    bool is_glsl;
};

/* The files live in `arena`. Release the source even if this fails. */
bool source_read(struct arena *arena, struct snapshot *snapshot,
                 const struct source_request *request, struct source *source, struct error *error);
void source_release(struct source *source);

/* False only if defining this macro cannot change what is compiled. */
bool source_may_mention(const struct source *source, const char *name);

/* The length of the C identifier that `text` starts with, or 0. */
size_t identifier_length(const char *text);
