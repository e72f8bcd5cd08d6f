/* One function for each format. There is at least one subject. */
#pragma once

#include "export/subjects.h"

bool write_header(struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_defines(struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_json(struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_csv(struct subjects *subjects, struct strbuf *out, struct error *error);
bool write_t4(struct subjects *subjects, struct strbuf *out, struct error *error);
