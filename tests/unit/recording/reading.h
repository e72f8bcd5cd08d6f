/* Reads a recording from memory, and writes out all that was understood as one text. */
#pragma once

#include "base/strbuf.h"

/*
 * A line for each row: "A=1 B='x' ok 2.5 compile=9 {metrics} (message)". A recording with a name, a
 * device or a problem has a line "[name|device|problem]" first. Warnings follow, each after "! ". A
 * failure is "error: " and the message. The caller frees it.
 */
char *reading_describe(const char *bytes, size_t size);

void assert_reads_as(const char *text, const char *expected);
void assert_refused(const char *text, const char *part_of_message);

void reading_gzip(const char *text, struct strbuf *out);
