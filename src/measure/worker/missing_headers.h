/*
 * Headers that a source's text does not name, because a macro or a generator gives the name. The
 * compiler says which one it lacks, and that one is then read from the user's folders.
 */
#pragma once

#include <jansson.h>

#include "base/snapshot.h"
#include "base/table.h"
#include "device/program.h"

/* Those that were found so far. Zeroed at first. */
struct missing_headers {
    struct arena arena;
    struct snapshot snapshot;
    struct found_header {
        struct hash tree;         /* of the program that lacked it */
        struct program_file file; /* zeroed for a place where one was looked for in vain */
        const char *label;        /* NULL if it is none of the user's files */
    } * items;
    size_t count;
    struct table absent;
};

/* The program with those that were found for it, which become its inputs too. */
struct program missing_headers_add(struct arena *arena, const struct missing_headers *found,
                                   const struct program *program);

/* Looks for the header that a failed compile's log asks for. False if it finds none that is new. */
bool missing_headers_find(struct missing_headers *found, const struct program *program,
                          const char *log);

/* As input_hash(), of an input as the compiler was given it. */
json_t *missing_headers_hash_input(const struct missing_headers *found,
                                   const struct program *program, const char *input);
