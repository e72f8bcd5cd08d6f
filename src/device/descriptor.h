/*
 * Every fact about a back end that the rest of ktune needs. Code outside a back end's folder reads
 * these facts, and never asks which back end it has.
 *
 * A descriptor is src/device/NAME/descriptor.c. It includes no vendor's header and is part of every
 * build, so the facts are known even where the operations (device/backend.h) are not built.
 */
#pragma once

#include "base/data/type.h"
#include "base/table.h"
#include "device/info.h"
#include "device/program.h"
#include "device/sanitizer_tool.h"

/* Define one with DEFINE_LANGUAGE. */
struct language {
    const char *name;           /* as a spec's `language` gives it */
    const char *const *endings; /* of its files, such as ".cu"; the last is NULL */
    /*
     * As in GLSL: #version is a file's first line, the entry is always main(), arguments are
     * declared as globals, and specialization constants may give the block.
     */
    bool is_shader;

    /* For `ktune init`: the words that mark a kernel, with spaces between; or "". */
    const char *kernel_marks;
};

/* Which devices can load what was compiled for one. */
enum binary_reach { BINARY_FOR_DEVICE, BINARY_FOR_ARCH, BINARY_FOR_ANY };

enum call_support { CALLS_NONE, CALLS_TOO, CALLS_ONLY };

/* Define one with DEFINE_DESCRIPTOR. */
struct backend_descriptor {
    const char *name;        /* its folder's. Databases and keys hold it, so it never changes */
    const char *title;       /* as in a sentence: "OpenCL" */
    const char *build_needs; /* completes "build it again with ..." */
    /* It is never listed or suggested, and is used only if it is named or no other can serve. */
    bool is_for_tests;
    /*
     * The first is the default, and the last is NULL. A language may be an earlier back end's too,
     * and a source in it then serves both.
     */
    const struct language *const *languages;

    enum layout layout;        /* of vectors and structs in a buffer */
    unsigned features;         /* those that all of its devices have */
    bool has_local_parameters; /* a kernel has a parameter for each local argument */
    const struct sanitizer_tool *sanitizer;
    /* Environment variables that its compiler reads, which revisions must follow; NULL ends each.
     */
    const char *const *option_variables, *const *folder_variables;

    /* Built-in kernels, in the first language. */
    const char *empty_kernel;      /* named `empty`: if this fails, the compiler is broken */
    const char *inspector_prelude; /* goes before inspect.kernel, which says how */
    /*
     * Leaves `word` in the first WORDS words of each block's local memory, or NULL where there is
     * none. It takes a buffer, then `word`, and runs in blocks of LOCAL_FILLER_BLOCK. With
     * FEATURE_DYNAMIC_SHARED, its launch must ask for that memory. It touches the buffer only where
     * ON_CPU is defined: the first word counts the blocks that are running, and the second keeps
     * the highest count.
     */
    const char *local_filler;
    /* The kernel that measures a device's limits, in parts: a prelude, and limits.kernel. */
    const char *const *limits_source;

    /* Whether a spec's `call` can name a host function for it, and whether it has nothing else. */
    enum call_support calls;

    /*
     * For FEATURE_ARCH: the `arch` of a program that gives none, or "" for the device's own.
     * `words` has the hash of each identifier in its source.
     */
    const char *(*needed_arch)(struct arena *arena, const struct device_info *device,
                               const struct program *program, const struct table *words);

    /* Each compiler opens the device, which a driver lets one process do at a time. */
    bool compilers_start_in_turn;

    enum binary_reach binary_reach;
    /* Narrows a package's code to what the driver is given; NULL if that is all of it. */
    void (*find_driver_code)(const void **code, size_t *size);
};

/* The inspector's text, which follows that prelude, and the name of its kernel. */
extern const char embedded_inspect_kernel[];
#define INSPECTOR_ENTRY "ktune_inspect"

extern const char embedded_limits_kernel[];

#define LOCAL_FILLER_ENTRY "ktune_fill_local"
enum { LOCAL_FILLER_BLOCK = 64 };

/*
 * Each of these takes every field of its struct, as `.field = value`, so that leaving one out does
 * not compile: the macro then lacks an argument, or some field is given twice.
 */
#define FORBID_REPEATED_FIELDS _Pragma("GCC diagnostic error \"-Woverride-init\"")

#define DEFINE_LANGUAGE(variable, name, endings, is_shader, kernel_marks)                          \
    FORBID_REPEATED_FIELDS                                                                         \
    const struct language variable = {                                                             \
        name,                                                                                      \
        endings,                                                                                   \
        is_shader,                                                                                 \
        kernel_marks,                                                                              \
    }

#define DEFINE_DESCRIPTOR(folder, title, build_needs, is_for_tests, languages, layout, features,   \
                          has_local_parameters, option_variables, folder_variables, empty_kernel,  \
                          inspector_prelude, local_filler, limits_source, sanitizer, calls,        \
                          needed_arch, compilers_start_in_turn, binary_reach, find_driver_code)    \
    FORBID_REPEATED_FIELDS                                                                         \
    const struct backend_descriptor folder##_descriptor = {                                        \
        .name = #folder,                                                                           \
        title,                                                                                     \
        build_needs,                                                                               \
        is_for_tests,                                                                              \
        languages,                                                                                 \
        layout,                                                                                    \
        features,                                                                                  \
        has_local_parameters,                                                                      \
        option_variables,                                                                          \
        folder_variables,                                                                          \
        empty_kernel,                                                                              \
        inspector_prelude,                                                                         \
        local_filler,                                                                              \
        limits_source,                                                                             \
        sanitizer,                                                                                 \
        calls,                                                                                     \
        needed_arch,                                                                               \
        compilers_start_in_turn,                                                                   \
        binary_reach,                                                                              \
        find_driver_code,                                                                          \
    }

/* Lists for those fields. Each gets its closing NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_WORDS ((const char *const[]){NULL})
#define LANGUAGES(...) ((const struct language *const[]){__VA_ARGS__, NULL})

const struct backend_descriptor *backend_describe(enum backend_kind backend);

/* The back end's language of this name, in any case; or NULL. */
const struct language *backend_language_named(enum backend_kind backend, const char *name);

/* The back end's language whose files end as `path` does, in any case; or NULL. */
const struct language *backend_language_of_file(enum backend_kind backend, const char *path);

/*
 * As the two above, in the first back end that has such a language, which sets `*backend`. A file
 * is one of kernels, or else one of host functions.
 */
const struct language *language_named(const char *name, enum backend_kind *backend);
const struct language *language_of_file(const char *path, enum backend_kind *backend);
const struct language *host_language_of_file(const char *path, enum backend_kind *backend);

/* Alternatives for a message, as in "a, b or c". Back ends for tests are left out of all. */
struct alternatives {
    char text[256];
};

struct alternatives backend_names(const char *one_more /* or NULL */);
struct alternatives backend_names_with(enum feature feature);
struct alternatives backend_titles(void);
struct alternatives backend_endings(void); /* of files of kernels */
struct alternatives backend_host_endings(void);
