/* Specs from text, as the file "in/test.yaml". One without `kernels:` gets a small kernel. */
#pragma once

#include "spec/problem.h"
#include "unit/testing.h"

extern const struct device_info TEST_DEVICE;

struct spec *load_bytes(const char *bytes, size_t size, const struct spec_overrides *overrides,
                        struct error *error);
struct spec *try_load(const char *text, const struct spec_overrides *overrides,
                      struct error *error);
struct spec *load(const char *text);

/*
 * Compares every problem and its axes, written as "n=1 A=[2, 'x']*1; n=2 ...". The number after a
 * star is the index of a default that is not the first value.
 */
void assert_problems(const char *text, const struct spec_overrides *overrides, const char *wanted);

/* In the first problem and the first value of each parameter. Text is in single quotes. */
void assert_gives(const struct spec *spec, const struct formula *formula, const char *wanted);

/* Loading or listing fails with `message`, at the place in `text` that a » marks. */
struct refusal {
    const char *text, *message;
};

void assert_refusals(const struct refusal *refusals, size_t count);
#define ASSERT_REFUSALS(table) assert_refusals(table, COUNT_OF(table))

/* Loading or listing fails with a message that starts with `start`. */
void assert_fails(const char *text, const struct spec_overrides *overrides, const char *start,
                  const char *part);
