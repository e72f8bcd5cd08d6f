/* What can be read from one file or one line of a source. Lines are as c_read_line() gives them. */
#pragma once

#include "base/c_lines.h"
#include "spec/spec.h"

/*
 * With plain line ends, and one at the end, so that the way of saving makes no difference. With
 * `may_be_wrapped`, a text that is nothing but C++ raw strings gives what they hold, line for line.
 */
const char *source_plain_text(struct arena *arena, const char *text, bool may_be_wrapped);

/* As c_read_line(), in the way that revision keys were made. */
const char *source_take_line(const char *at, struct strbuf *code);

/* The operand of a line that includes a header, in any of the ways that compilers know; or NULL. */
const char *line_include_operand(const char *line);

/* The name between the quotes or angle brackets that `operand` starts with; or NULL. */
const char *operand_header(struct arena *arena, const char *operand);

/* Whether its words can steer the preprocessor: it is a condition, or defines a macro without
 * arguments that one could evaluate. */
bool line_may_steer(const char *line);

/* Appends a #line directive. */
void source_put_line_mark(struct strbuf *out, const char *label, unsigned line);

/* Whether `name` is among them or, if words are pasted together, starts with one of them. */
bool words_may_make(const struct table *words, const char *name, bool pastes);

/* By its ending, where nothing else tells a header from a file of data. */
bool name_may_be_header(const char *path);
