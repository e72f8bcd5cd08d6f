/* Small pieces of text for people. Control characters in a user's text are shown, not obeyed. */
#pragma once

#include "output/result.h"

/* Four digits and a fitting unit: "2.981 µs", "1.250 ms". */
void format_time_ms(struct strbuf *out, double milliseconds);

/* "1.240 to 1.262 ms": the unit once, if the two ends share it. */
void format_time_range_ms(struct strbuf *out, double low, double high);

/* "1,234,567", or "2.7e14" past what a double counts exactly. */
void format_count(struct strbuf *out, double count);

/* Wall time: "0.4s", "12s", "3m05s", "1h20m". */
void format_seconds(struct strbuf *out, double seconds);

/* "BLOCK=64 ITEMS=2", for a configuration or a problem. It may be NULL. */
void format_config(struct strbuf *out, const struct config *config);

/* "saxpy n=1024 on DEVICE (cuda)" */
void format_heading(struct strbuf *out, const struct heading *heading);

/* The two on a line each, and the indent of a third line. */
void format_heading_and_config(struct strbuf *out, const struct heading *heading,
                               const struct config *config);

/*
 * Indented, with the innermost lists and objects on one line, and reals in their fewest digits. It
 * takes the reference.
 */
void format_json(struct strbuf *out, json_t *document);

/* A user's text, with control characters and malformed bytes as \n, \t or \xNN. */
void format_text(struct strbuf *out, const char *text);

/* The same for a message, which keeps its lines and tabs, and is ended with a newline. */
void format_lines(struct strbuf *out, const char *text);

/* A parameter's or problem's value, exactly, with text bare; "-" if it is unset. */
void format_value(struct strbuf *out, struct value value);

/* A metric: an integer whole, a real to four digits or more, and "-" if there is none. */
void format_metric(struct strbuf *out, struct value value);

/* The columns that valid UTF-8 takes on a terminal. */
size_t format_width(const char *text);

enum style { STYLE_BOLD = 1, STYLE_RED = 31, STYLE_GREEN = 32, STYLE_YELLOW = 33 };

/* Appends text that is already safe to show, in that style if `color`. */
void format_styled(struct strbuf *out, bool color, enum style style, const char *text);
