/* The part of a header that holds the binaries, for `export --embed`. It comes before the rest. */
#pragma once

#include "base/table.h"
#include "output/printer.h"

/* Zeroed at first. */
struct embedding {
    struct arena arena;
    struct strbuf codes, names; /* the arrays of all binaries, and each name's tables */
    struct table written_codes;

    struct embedded_name {
        struct strbuf tables;
        struct table table_numbers, programs, kernels;
        unsigned remarks; /* a set of those in embed.c */
    } name;               /* the one that is being written */
};

/* What one row of a name's table of winners has, as C. It lasts as long as the embedding. */
struct embedded_row {
    const char *binaries; /* NULL if it has none */
    int least_match;      /* an enum match that a device needs to load them, or more if none may */
    bool is_for_own_problem; /* its programs are */
};

/*
 * Adds the binaries of a configuration that has passed the trials for `result`. If the database
 * lacks them, that is an error for a row that `is_needed`, and any other row serves no device.
 */
bool embedding_add(struct embedding *embedding, const char *prefix, const struct result *result,
                   const struct config *config, const struct launches *launches, bool is_needed,
                   struct embedded_row *row, struct error *error);

/* After a name's last row. */
void embedding_end_name(struct embedding *embedding, const char *prefix, struct strbuf *notes);

/* After the last name. Fails if none has a binary. */
bool embedding_write(const struct embedding *embedding, struct strbuf *out, struct error *error);

void embedding_release(struct embedding *embedding);
