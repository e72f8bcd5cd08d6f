/* Small pieces of text for people. Control characters in a user's text are shown, not obeyed. */
#pragma once

#include <jansson.h>

#include "base/strbuf.h"

/* Four digits and a fitting unit: "2.981 µs", "1.250 ms". */
void format_time_ms(struct strbuf *out, double milliseconds);

/* Wall time: "0.4s", "12s", "3m05s", "1h20m". */
void format_seconds(struct strbuf *out, double seconds);

/* "BLOCK=64 ITEMS=2", for a configuration or a problem. */
void format_assignments(struct strbuf *out, const json_t *object);
