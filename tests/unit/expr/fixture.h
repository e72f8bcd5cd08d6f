/* A scope with one name of each kind, and ways to say what an expression gives in it. */
#pragma once

#include "base/expr/expr.h"
#include "unit/testing.h"

enum slot {
    SLOT_I,      /* 3 */
    SLOT_N,      /* 64 */
    SLOT_A,      /* 2.5 */
    SLOT_X,      /* an array: 0.0, 0.5, ... 3.5 */
    SLOT_POINT,  /* a list with the names x and y: 1, -2.0 */
    SLOT_DEVICE, /* device.name: "Test GPU" */
    SLOT_TWICE,  /* unset, and defined as 2 * i */
    SLOT_UNSET,
    SLOT_COUNT,
};

struct fixture {
    struct arena arena;
    struct expr_name names[SLOT_COUNT];
    struct expr_scope scope;
    struct value slots[SLOT_COUNT];
    struct value_array array;
    struct error error;
    size_t offset;
};

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

/* These must succeed. */
const struct expr *fixture_parse(struct fixture *fixture, const char *text);
struct value fixture_eval(struct fixture *fixture, const struct expr *expr);
struct value fixture_value(struct fixture *fixture, const char *text);

const char *fixture_print(struct fixture *fixture, struct value value);

struct example {
    const char *text, *outcome;
};

/* Each outcome is the value as Python prints it, with and without specializing. */
void fixture_expect_values(struct fixture *fixture, const struct example *examples, size_t count);

/* Each text parses and then fails; its outcome is a part of the message. */
void fixture_expect_failures(struct fixture *fixture, const struct example *examples, size_t count,
                             enum error_kind kind);

#define EXPECT_VALUES(fixture, examples)                                                           \
    fixture_expect_values(fixture, examples, COUNT_OF(examples))
#define EXPECT_FAILURES(fixture, examples, kind)                                                   \
    fixture_expect_failures(fixture, examples, COUNT_OF(examples), kind)
