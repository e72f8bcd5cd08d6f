/*
 * In C++, a macro BM breaks `template <int BM>`. Such a macro becomes a constant or a type of the
 * same name, which the compiler hides wherever the source declares its own.
 */
#pragma once

#include "device/program.h"

/* Zeroed at first. */
struct displaced_macros {
    struct displaced_macro {
        const char *name;
        enum { AS_CONSTANT, AS_TYPE, AS_NOTHING } form;
    } * items;
    size_t count;
    /* The lines where the compiler has missed one that is nothing. They get its value. */
    struct displaced_use {
        const char *name, *file;
        unsigned long line;
    } * uses;
    size_t use_count;
};

/* Takes note of the macros that a failed compile's log shows to clash. False if none is new. */
bool displaced_macros_learn(struct arena *arena, struct displaced_macros *displaced,
                            const struct program *program, const char *log);

struct displaced_macros displaced_macros_copy(struct arena *arena, struct displaced_macros from);

/*
 * The program with a declaration in place of each displaced macro. Its files may differ too, so
 * that their conditions still see the values.
 */
struct program displaced_macros_apply(struct arena *arena, struct displaced_macros displaced,
                                      const struct program *written);
