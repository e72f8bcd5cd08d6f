/* What an export is about: the shown revisions, in an order that owes nothing to their history. */
#pragma once

#include "export/winner.h"
#include "report/best.h"

struct subject {
    int64_t revision;
    json_t *about;        /* as store_describe() gives it */
    struct winner winner; /* only if winners were asked for */
};

struct subjects {
    struct store *store;
    struct subject **items; /* by name, back end, device and problem */
    size_t count;
    struct strbuf warnings; /* lines for the user, the last without its newline */
};

/* With `winners`, those without one are left out. Release them even if this fails. */
bool subjects_read(struct store *store, const struct best_filter *filter, bool winners,
                   struct subjects *subjects, struct error *error);
void subjects_release(struct subjects *subjects);

/*
 * Warns of each winner whose spec lacks a rule that `present` has or, if that is NULL, a rule that
 * another problem or device was tuned with later.
 */
void subjects_warn_of_outdated(struct subjects *subjects, const struct spec *present);

/* "" if there is none. */
const char *subject_text(const struct subject *subject, const char *key);

/* For a format that has no room for several. `advice` tells how to pick one. */
bool subjects_share(const struct subjects *subjects, const char *key, const char *advice,
                    struct error *error);

/* A revision's rows that count, whole, by configuration. Free them with measurements_free(). */
bool subject_rows(struct store *store, const struct subject *subject, struct measurement **rows,
                  size_t *count, struct error *error);
