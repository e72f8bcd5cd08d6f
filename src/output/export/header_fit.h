/* The bodies of the C functions that fill in a configuration's `launches` for a `problem`. */
#pragma once

#include "measure/plan/launches.h"
#include "output/export/c_text.h"

/* For the problem that it was measured with. It holds no formula, and so cannot differ or fail. */
void header_write_own_fit(const struct launches *launches, struct strbuf *out);

/* For any other problem. False if a formula has no form in C. `problem` is the struct's type. */
bool header_write_other_fit(const struct launches *launches, const struct config *config,
                            const struct c_struct *problem, struct strbuf *out);

/* The two functions of a struct fit_test, whose context is the problem's struct c_struct. */
struct hash header_fit_signature(const struct launches *launches, const struct config *config,
                                 const void *problem);
bool *header_fit_parameters(struct arena *arena, const struct problem *problem);
