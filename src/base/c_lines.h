/*
 * The scanner of C, CUDA, OpenCL C and GLSL: the one place that knows their comments, quotes and
 * continued lines. c_tokens.h cuts its lines into tokens. It evaluates nothing.
 */
#pragma once

#include "base/strbuf.h"
#include "base/table.h"

/*
 * Puts in `code` one line as the preprocessor sees it: joined to the next at a backslash, and with
 * a space for each block comment, even one of several lines. Returns where the next line starts.
 * Lines end in newlines only. With `digit_separators`, the ' of 1'000 opens no character literal.
 */
const char *c_read_line(const char *at, bool digit_separators, struct strbuf *code);

/* The length of the string or character literal at `text`. One that is open ends with the text. */
size_t c_literal_length(const char *text);

/* The length of the identifier that `text` starts with, or 0. */
size_t identifier_length(const char *text);

/* The first place in `text` where `word` stands as a whole word, or NULL. */
const char *c_find_word(const char *text, const char *word);

/* Whether a line of C++ looks as if it declares `name`, as `int BM` or `class T` do. */
bool c_line_declares(const char *code, const char *name);

/* What follows `word` and any spaces, if the text starts with it; else NULL. It takes NULL. */
const char *c_after_word(const char *text, const char *word);

/* What follows the '#' of a directive; NULL for any other line. */
const char *c_line_directive(const char *line);

/* Adds the hash of each identifier to `words`. */
void c_note_words(const char *line, struct table *words);
