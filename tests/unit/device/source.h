/* Compiles one text as the program "user.src", with <ktune_kernel.h> at hand. */
#pragma once

#include "device/backend.h"

struct source {
    const char *text, *entry;
    const char *header;                               /* the text of "body.src", or NULL */
    const char *defines, *option, *symbols[4], *arch; /* each may be left out */
};

bool source_compile(const struct backend *backend, struct compiler *compiler, struct source source,
                    struct strbuf *binary, struct strbuf *log, struct error *error);
