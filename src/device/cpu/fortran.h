/*
 * Calls of Fortran procedures. The caller is Fortran too, and has an explicit interface: that of
 * the procedure's module, or a copy of its declarations. So the compiler checks each argument, and
 * passes it as the procedure wants it.
 */
#pragma once

#include "base/c_tokens.h"
#include "device/host/compiler.h"

enum fortran_form { FORTRAN_FREE, FORTRAN_FIXED, FORTRAN_WIDE /* fixed, without a last column */ };

struct fortran_statements {
    struct fortran_statement {
        const char *text;     /* on one line, without comments */
        struct tokens tokens; /* in lower case */
    } * items;
    size_t count;
};

/* INCLUDE lines are followed, into the folders that `options` give with -I. */
struct fortran_statements fortran_split(struct arena *arena, const char *source,
                                        enum fortran_form form, struct words options);

/* Writes a file in the free form. A call that cannot be written is ERROR_REFUSED. */
bool fortran_write_caller(struct strbuf *out, const struct program *program,
                          struct fortran_statements source, struct error *error);
