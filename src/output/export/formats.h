/* One function for each format. There is at least one subject. */
#pragma once

#include "output/export/subjects.h"

bool write_header(const struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_defines(const struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_json(const struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_csv(const struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_t4(const struct subjects *subjects, struct strbuf *out, struct error *error);
