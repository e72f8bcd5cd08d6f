/* Small pieces of text for people. Control characters in a user's text are shown, not obeyed. */
#pragma once

#include <jansson.h>

#include "base/data/config.h"
#include "base/strbuf.h"

/* Four digits and a fitting unit: "2.981 µs", "1.250 ms". */
void format_time_ms(struct strbuf *out, double milliseconds);

/* Wall time: "0.4s", "12s", "3m05s", "1h20m". */
void format_seconds(struct strbuf *out, double seconds);

/* "BLOCK=64 ITEMS=2", for a configuration or a problem. */
void format_assignments(struct strbuf *out, const json_t *object);

/* "saxpy n=1024 on DEVICE (cuda)", from an object with name, problem, device and backend. */
void format_heading(struct strbuf *out, const json_t *heading);

/* Indented, with the innermost lists and objects on one line, and reals in their fewest digits. */
void format_json(struct strbuf *out, const json_t *document);

/* A user's text, with control characters and malformed bytes as \n, \t or \xNN. */
void format_text(struct strbuf *out, const char *text);

/* The same for a message, which keeps its lines and tabs, and is ended with a newline. */
void format_lines(struct strbuf *out, const char *text);

/* A parameter's or problem's value, exactly, with text bare. */
void format_value(struct strbuf *out, const json_t *value);

/* A metric: an integer whole, a real to four digits or more, and "-" if there is none. */
void format_metric(struct strbuf *out, const json_t *value);

/* The columns that valid UTF-8 takes on a terminal. */
size_t format_width(const char *text);

enum style { STYLE_BOLD = 1, STYLE_RED = 31, STYLE_GREEN = 32, STYLE_YELLOW = 33 };

/* Appends text that is already safe to show, in that style if `color`. */
void format_styled(struct strbuf *out, bool color, enum style style, const char *text);

void format_config(struct strbuf *out, const struct config *config); /* as format_assignments() */
