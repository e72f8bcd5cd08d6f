/* Writes a configuration's formulas as C, in which the numbers of the problem may vary. */
#pragma once

#include "base/expr/to_c.h"
#include "measure/plan/launches.h"
#include "output/export/c_text.h"

/* What the spec's names stand for in a formula: a value, or C text where that varies. */
struct name_view {
    const struct value *slots; /* a scalar that varies is unset, and so follows its definition */
    struct c_writer writer;
};

struct fitting {
    struct arena arena;
    const struct launches *launches;
    const struct spec *spec;
    struct strbuf *out;
    bool *varying;          /* the problem's numbers; none, for the function of its own problem */
    struct name_view rules; /* for constraints and parameters */
    struct name_view launched; /* for the rest, where a scalar is as its type holds it */
};

/* Nothing varies at first. Release its arena when done. */
void fitting_start(struct fitting *fitting, const struct launches *launches, struct strbuf *out);

/* From now on the problem's numbers are the members of `problem`, a struct of this type. */
void fitting_let_problem_vary(struct fitting *fitting, const struct config *config,
                              const struct c_struct *type);

/* The member of `problem` that has this name, as a ktune_number like `tuned`; NULL if it is text.
 */
const char *fitting_member(struct arena *arena, const struct c_struct *type, const char *name,
                           struct value tuned);

bool fitting_varies(struct fitting *fitting, const struct formula *formula);

/* The expression, with all that does not vary worked out. */
const struct expr *fitting_specialize(struct fitting *fitting, const struct name_view *view,
                                      const struct expr *expr);

/* Each writes a ktune_number between two texts. False if that has no form in C. */
bool fitting_write_number(struct fitting *fitting, const char *before, const struct expr *expr,
                          const char *after);
bool fitting_write_formula(struct fitting *fitting, const char *before,
                           const struct formula *formula, const char *after);

/* What becomes of a value that is passed as this type; "" if the header cannot tell. */
const char *fitting_conversion(struct arena *arena, const struct type *type, const char *value,
                               bool keeps_integer);

/* header_launch.c: statements that fill in a ktune_launch; false if a formula has no form in C. */
bool header_write_launch(struct fitting *fitting, const struct described_launch *launch);
bool header_write_shared_memory(struct fitting *fitting, const struct described_launch *launch);

/* `fixed` stands for a formula that does not vary. It is NULL for `threads` and `grid`. */
bool header_write_extents(struct fitting *fitting, const char *member,
                          const struct formula *formula, const uint64_t *fixed);

/*
 * header_fit.c: the bodies of the C functions that fill in a configuration's `launches`. The one
 * for the problem that it was measured with holds no formula, and so cannot differ or fail.
 */
void header_write_own_fit(const struct launches *launches, struct strbuf *out);

/*
 * For any other problem there are two: one says whether the constraints and lists allow it there,
 * and many configurations share it. The other first calls that by the name `allows`. False if a
 * formula has no form in C. `problem` is the struct's type.
 */
bool header_write_rules(const struct launches *launches, const struct config *config,
                        const struct c_struct *problem, struct strbuf *out);
bool header_write_other_fit(const struct launches *launches, const struct config *config,
                            const struct c_struct *problem, const char *allows, struct strbuf *out);

/* The two functions of a struct fit_test, whose context is the problem's struct c_struct. */
struct hash header_fit_signature(const struct launches *launches, const struct config *config,
                                 const void *problem);
bool *header_fit_parameters(struct arena *arena, const struct problem *problem);
