/*
 * Small pieces of text for people. Control characters in a user's text are shown, not obeyed. The
 * result may be a constant, the text that was given or a text in `arena`, and so is never freed.
 */
#pragma once

#include "output/result.h"

/* Four digits and a fitting unit: "2.981 µs", "1.250 ms". */
const char *shown_time(struct arena *arena, double milliseconds);

/* "1.240 to 1.262 ms": the unit once, if the two ends share it. */
const char *shown_time_range(struct arena *arena, double low_ms, double high_ms);

/* "1,234,567", or "2.7e14" past what a double counts exactly. */
const char *shown_count(struct arena *arena, double count);

/* Wall time: "0.4s", "12s", "3m05s", "1h20m". */
const char *shown_seconds(struct arena *arena, double seconds);

/* A user's text, with control characters and malformed bytes as \n, \t or \xNN. */
const char *shown_text(struct arena *arena, const char *text);

/* The same for a message, which keeps its lines and tabs, and is ended with a newline. */
const char *shown_lines(struct arena *arena, const char *text);

/* A parameter's or problem's value, exactly, with text bare; "-" if it is unset. */
const char *shown_value(struct arena *arena, struct value value);

/* A metric: an integer whole, a real to four digits or more, and "-" if there is none. */
const char *shown_metric(struct arena *arena, struct value value);

/* "BLOCK=64 ITEMS=2", for a configuration or a problem. It may be NULL. The second appends it. */
const char *shown_config(struct arena *arena, const struct config *config);
void format_config(struct strbuf *out, const struct config *config);

/* "saxpy n=1024 on DEVICE (cuda)" */
const char *shown_heading(struct arena *arena, const struct heading *heading);

enum style { STYLE_BOLD = 1, STYLE_RED = 31, STYLE_GREEN = 32, STYLE_YELLOW = 33 };

/* Text that is already safe to show, in that style if `color`. */
const char *shown_in_style(struct arena *arena, bool color, enum style style, const char *text);

/* JSON on one line, with reals in their fewest digits. */
const char *compact_json(struct arena *arena, struct value value);

/* Indented, with the innermost lists and objects on one line. It takes the reference. */
void format_json(struct strbuf *out, json_t *document);

/* The columns that valid UTF-8 takes on a terminal. */
size_t format_width(const char *text);
