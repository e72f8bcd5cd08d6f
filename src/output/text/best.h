/* The winners, as rows of the view `best`. */
#pragma once

#include "choose/selection.h"

/*
 * A new array of objects, one key for each column, with the JSON columns as objects. With
 * `lists_outdated`, a winner from before an edit is listed too, with the change as `outdated`.
 */
json_t *best_json(const struct selection *selection, bool lists_outdated, struct error *error);

/* Appends those rows as a table for people; nothing if there are none. */
void best_text(const json_t *rows, bool color, struct strbuf *out);
