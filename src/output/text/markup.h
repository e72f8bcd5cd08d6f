/* A user's text inside other languages, where it stays text. */
#pragma once

#include "base/strbuf.h"

/* For an XML element or attribute. Lines are kept. */
void markup_xml(struct strbuf *out, const char *text);

/* For one line of Markdown, also in a table's cell. */
void markup_markdown(struct strbuf *out, const char *text);

/* As one word for a shell, quoted if it must be. */
void markup_shell(struct strbuf *out, const char *word);
