/* An expression of a spec, with the place where it was written. */
#pragma once

#include "base/expr/expr.h"

struct place {
    const char *file;      /* or the option, such as "--set n", that gave the text */
    unsigned line, column; /* from 1; 0 in an option */
    const char *line_text; /* up to its newline or NUL */
};

/* The place `length` bytes into the UTF-8 `text`, which starts at `place`. */
struct place place_after(struct place place, const char *text, size_t length);

/* The place of a byte of the UTF-8 `text`, which is the whole of `file`. */
struct place place_in_text(const char *file, const char *text, size_t offset);

/*
 * Makes the message "FILE:LINE:COLUMN: message", followed by the line and a caret under the column.
 * The kind of error stays.
 */
void place_locate(struct place place, struct error *error);

/* Both are false, as error_set() is. The first places an error; the second makes an ERROR_INPUT. */
#define place_fail(place, error) (place_locate(place, error), error_raised())
#define place_error(place, error, ...)                                                             \
    (error_format(error, ERROR_INPUT, __VA_ARGS__), place_fail(place, error))

/* A YAML list gives a list. Where text is allowed, a bare word gives text. */
struct formula {
    const struct expr *expr; /* NULL if the spec leaves it out */
    const char *text;
    struct place place;
    bool is_data; /* a scalar's value or a buffer's contents, and so for expr_eval_wide() */
};

/* As expr_eval(), with errors that name the place. */
bool formula_eval(const struct formula *formula, const struct value *slots, struct arena *scratch,
                  struct value *result, struct error *error);
bool formula_int(const struct formula *formula, const struct value *slots, struct arena *scratch,
                 int64_t *result, struct error *error);
bool formula_real(const struct formula *formula, const struct value *slots, struct arena *scratch,
                  double *result, struct error *error);
bool formula_truth(const struct formula *formula, const struct value *slots, struct arena *scratch,
                   bool *result, struct error *error);
