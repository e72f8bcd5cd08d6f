/* Vendor libraries, loaded on first use so that a machine without one still runs ktune. */
#pragma once

#include "base/arena.h"

struct library_symbol {
    const char *name;
    size_t offset; /* of its function pointer in the caller's struct */
    bool optional; /* left NULL where the library lacks it */
};

#define LIBRARY_QUOTE(name) #name

/*
 * A member and its table rows, for a function that a header declares. Where the header renames it
 * by a macro (cuMemAlloc to cuMemAlloc_v2), the symbol is the one that has the header's ABI.
 */
#define LIBRARY_MEMBER(function) __typeof__(function) *(function);
#define LIBRARY_REQUIRED(type, function) {LIBRARY_QUOTE(function), offsetof(type, function), false},
#define LIBRARY_OPTIONAL(type, function) {LIBRARY_QUOTE(function), offsetof(type, function), true},

/*
 * Loads the first of `files`, a list that ends in NULL, that opens, and fills the struct at
 * `functions`. It is never unloaded: drivers leave threads behind. Failure is ERROR_MACHINE.
 */
bool library_load(const char *const *files, const struct library_symbol *symbols, size_t count,
                  void *functions, struct error *error);

/* The real file behind one of the members that were filled, or "/" if that is unknown. */
const char *library_path(struct arena *arena, const void *member);
const char *library_folder(struct arena *arena, const void *member);
