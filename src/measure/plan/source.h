/*
 * A source, with every header of the user's that its text names. They are read ahead of any
 * compile, so that they can be stored, sent to other machines and compared without a compiler.
 * Conditionals are not evaluated, so a header in a branch that is never taken counts too.
 *
 * Which of them is included where is for the compiler to say. It also finds out about a header
 * whose name a macro gives: see measure/worker/missing_headers.h.
 */
#pragma once

#include "base/c_lines.h"
#include "base/table.h"
#include "device/program.h"
#include "spec/spec.h"

/* A line that means something else to a compiler than it does in the user's folders. */
struct source_line {
    enum { LINE_INCLUDE, LINE_ONCE, LINE_VERSION } kind;
    size_t start, end; /* in the file's text */
    size_t file;       /* the one that it includes */
};

struct source_file {
    const char *path;
    const char *label; /* from the spec's folder; it names the file in logs, and identifies it */
    const char *name;  /* in a program's tree */
    const char *text;
    struct hash hash; /* of that */
    /*
     * The text as revision keys hash it, so this form must not change. It includes header k as
     * "ktune_k.h", counted from 1, and has #line marks, and a guard in place of #pragma once.
     */
    const char *numbered;
    struct source_line *lines;
    size_t line_count;
    bool is_once;
};

struct source {
    struct source_file *files; /* those that the spec lists, and then the headers */
    size_t file_count, listed_count;
    struct spec_texts include_labels; /* of the request's folders */
    const char *version;              /* GLSL's #version line, or "" */
    struct program tree; /* of which the files, the folders, the origin and the head are set */
    struct hash digest;  /* the same wherever the spec's folder lies */
    struct hash texts;   /* of the files as the user wrote them, whatever they are called */
    struct table words;
    bool is_shader;
    bool pastes;                        /* it uses ## */
    bool computes_headers;              /* a macro gives the name of one */
    struct spec_texts left_to_compiler; /* the names of the headers that were not found */
    /*
     * From surroundings_hash(): the words that may steer the preprocessor in those and in options,
     * and whether no other macro of a user's can matter there.
     */
    struct table steering;
    bool only_steering_matters;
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
    struct spec_texts first;   /* paths of files to be read before the written ones */
};

/* The files live in `arena`. Release the source even if this fails. */
bool source_read(struct arena *arena, struct snapshot *snapshot,
                 const struct source_request *request, struct source *source, struct error *error);
void source_release(struct source *source);

/* Gives a program of this source the `arch` that its code needs, if it has none. */
void source_complete_arch(struct arena *arena, const struct source *source,
                          const struct device_info *device, struct program *program);

/* Whether its compiler may read headers that it lacks. */
bool source_has_unread_headers(const struct source *source);

/* False only if defining this macro cannot change what is compiled. */
bool source_may_mention(const struct source *source, const char *name);

/* The same, with what is known of this machine's headers. No revision key may depend on it. */
bool source_may_mention_here(const struct source *source, const char *name);

/* A compiler's built-in headers look at reserved names and at NDEBUG. */
bool macro_is_reserved(const char *name);

/*
 * Sets `tree.files`. The folders in `passed` are those that a path leaves again by "..", and must
 * exist though they may hold no file.
 */
void source_make_tree(struct arena *arena, struct source *source, struct spec_texts passed);

/* Appends the part of a file from `start` to `end`, as it is in the tree. */
void source_put_part(struct strbuf *out, const struct source *source,
                     const struct source_file *file, size_t start, size_t end);

/*
 * Sets `tree.head` and `tree.tail`, if the source starts with #include lines that need none of
 * `macros`.
 */
void source_find_head(struct arena *arena, struct source *source, struct spec_texts macros);
