/* What an export is about: devices and problems, in an order that owes nothing to their history. */
#pragma once

#include "choose/selection.h"
#include "measure/plan/launches.h"

struct subject {
    struct standing *standing;
    int64_t revision;
    json_t *about; /* as store_describe() gives it */
};

struct subjects {
    const struct standings *all; /* the selection's */
    struct subject *items;       /* by name, back end, device and problem */
    size_t count;
    struct strbuf *notes; /* lines for the user, which a format may add to */
};

/* With `of_winners`, those without one are left out. Release them even if this fails. */
bool subjects_read(const struct selection *selection, bool of_winners, struct subjects *subjects,
                   struct error *error);
void subjects_release(struct subjects *subjects);

/* "" if there is none. */
const char *subject_text(const struct subject *subject, const char *key);

/* Of one of its configurations, in `arena`. A recording has none. */
bool subject_launches(struct arena *arena, const struct subject *subject,
                      const struct config *config, struct launches *launches, struct error *error);

/* For a format that has no room for several. `advice` tells how to pick one. */
bool subjects_share(const struct subjects *subjects, const char *key, const char *advice,
                    struct error *error);

/* A revision's rows that count, whole, by configuration. Free them with measurements_free(). */
bool subject_rows(const struct subject *subject, struct measurement **rows, size_t *count,
                  struct error *error);
