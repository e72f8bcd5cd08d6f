/* Pieces that several JSON documents share. Each is a new reference. */
#pragma once

#include "output/printer.h"

struct dispatch;

json_t *text_json(const char *any_bytes); /* NULL for NULL */
json_t *real_json(double real);           /* null if it is not finite */
json_t *index_json(size_t index);         /* null for SIZE_MAX */
json_t *names_json(const struct name_list *names);

/* An object with the heading's members, and then those of `more`, whose reference it takes. */
json_t *heading_json(const struct heading *heading, json_t *more);

/* An object with `objective`, `maximize` and `objectives`. */
json_t *objectives_json(const struct result *result);

/* Null if the run stored none. The other two give parts of it. */
json_t *dispatch_summary_json(const struct dispatch_summary *summary);
json_t *dispatch_size_json(const struct dispatch_summary *summary, size_t index);
json_t *dispatch_losses_json(const struct dispatch *dispatch);

/* An array. `dispatch` is NULL for one problem. */
json_t *yardsticks_json(const struct yardstick_results *yardsticks,
                        const struct dispatch *dispatch);

/* Adds to the array that JSON_PRINTER ends with, and takes the reference. */
void output_add_item(struct output *output, json_t *item);
