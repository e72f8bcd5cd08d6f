/* A model as the text of an estimate, which choose/estimate.h reads. */
#pragma once

#include "choose/fit/model.h"

const char *model_text(struct arena *arena, const struct model *model);

/* A positive number with so many significant digits, and thus a short text. */
double round_to_digits(double real, int digits);

/* As an integer if it is a small one, and else as a real. */
void write_exactly(struct strbuf *out, double number);
