/* The parts of explain_print_text(). Each text lives in `arena`, and is safe to show. */
#pragma once

#include "output/amounts.h"
#include "output/explain/explanation.h"
#include "output/share.h"
#include "output/text/format.h"

const char *bottleneck_name(enum bottleneck_kind kind); /* "memory", "too few blocks", ... */
const char *scarce_name(enum scarce scarce);

/* "memory: 91% of the speed of a copy" */
const char *shown_verdict(struct arena *arena, const struct explanation *explanation);
const char *shown_advice(const struct explanation *explanation); /* or NULL */

/* The figures behind the verdict, or why one is unknown. */
struct finding {
    const char *topic;
    double share; /* or NAN */
    const char *text;
};

enum { MOST_FINDINGS = 7 };

size_t findings_list(struct arena *arena, const struct explanation *explanation,
                     struct finding findings[MOST_FINDINGS]);

/* The value beyond its edge, as "ITEMS=16". */
const char *shown_next(struct arena *arena, const struct parameter_effect *parameter);

/* Wraps the text beside its label. It writes nothing for a text that is NULL or empty. */
void text_wrapped_line(struct output *output, const char *label, const char *text);

/* The line that tells of a --set that narrows a parameter, if there is one. */
void text_narrowing(const struct explanation *explanation, struct output *output);

/* Adds an item to a list, which may be empty. */
const char *shown_joined(struct arena *arena, const char *list, const char *separator,
                         const char *item);

/* All about one result, whose effects have been read. */
void text_explanation(const struct explanation *explanation, struct output *output);
