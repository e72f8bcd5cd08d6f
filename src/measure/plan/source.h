/*
 * A source with every header of the user's that it might include, as the files of a program.
 * Conditionals are not evaluated, so a header in a branch that is never taken counts too.
 */
#pragma once

#include "base/c_lines.h"
#include "base/table.h"
#include "device/program.h"
#include "spec/spec.h"

struct source {
    struct program_file *files; /* the main one first */
    size_t file_count;
    struct hash digest; /* the same wherever the spec's folder lies */
    struct hash texts;  /* of the files as the user wrote them, whatever they are called */
    struct table words;
    bool pastes;                        /* it uses ## */
    struct spec_texts left_to_compiler; /* the names of the headers that were not found */
    /* GLSL: the specialization constant that gives each extent of the block, if one does. */
    struct {
        enum { BLOCK_ID_NONE, BLOCK_ID_KNOWN, BLOCK_ID_UNCLEAR } state;
        uint32_t id;
    } block_ids[3];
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

/* The names of the headers that any branch of a text includes. */
struct spec_texts source_list_includes(struct arena *arena, const char *text);
