/* The part of a header that is about one name, while header.c and header_dispatch.c write it. */
#pragma once

#include "base/table.h"
#include "choose/estimate.h"
#include "output/export/c_text.h"
#include "output/export/embed.h"
#include "output/result.h"

/* The sizes of a launch's arrays. Headers that one program includes share them. */
struct array_sizes {
    size_t defines, constants;
};

struct section {
    const char *prefix;
    struct array_sizes *sizes;
    struct embedding *embedding;       /* NULL without --embed */
    struct result *winners, *variants; /* of the devices without a dispatch, and with one */
    size_t winner_count, variant_count;
    struct c_struct problem, config;

    struct fallbacks *entries; /* for each winner */
    size_t most_launches;
    bool lacks_c_form; /* for some formula, so that an entry serves only its own problem */
    struct strbuf functions;
    struct table function_numbers; /* by their bodies */
    struct section_rows {
        struct strbuf text;
        size_t count;
    } counted, others; /* of the table: the winners and variants, and then the fallbacks */
};

/* A row of the table. */
struct section_row {
    const struct result *result;
    struct fallback entry;
    size_t winner;                /* the index of its result's first row */
    long long variant;            /* its number in the header; -1 if it is none */
    bool lacks_c_form;            /* section_add_row() sets this, as it does the section's */
    struct embedded_row embedded; /* and this */
    size_t rules; /* and the number in NAME_allows_N(); SIZE_MAX if it has no such function */
};

bool section_add_row(struct section *section, struct section_rows *rows, struct section_row *row,
                     struct error *error);

/* Appends a part of a template. %% separates them, @ stands for the prefix and $ for `suffix`. */
void section_expand_part(const struct section *section, const char *text, unsigned part,
                         const char *suffix, struct strbuf *out);

/* header_dispatch.c: widens the section's two structs to hold the variants and the measured sizes.
 */
void header_extend_for_dispatches(struct arena *arena, struct section *section);

/* Adds the variants' rows, and writes what is to follow the table: NAME_pick() and its rules. */
bool header_write_dispatches(struct section *section, struct strbuf *out, struct error *error);

/* header_computed.c: the function NAME_complete(). */
void header_write_completion(const struct section *section, struct strbuf *out,
                             struct strbuf *notes);

/*
 * header_estimates.c: the function NAME_estimate_NUMBER(), which fills an array with the costs.
 * `values` is a problem with their slots and their categories.
 */
void header_write_estimates(const struct section *section, size_t number,
                            const struct cost_estimate *const *costs, size_t count,
                            const struct config *values, struct strbuf *out);
