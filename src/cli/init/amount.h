/*
 * How large an expression of a kernel can get, as a product of the spec's names. An index counts as
 * the number of values that it takes, and a sum of indices as its largest term. So where
 * `row < rows` and `col < cols`, `row * cols + col` is rows * cols. No compiler tells this.
 */
#pragma once

#include "base/c_tokens.h"

enum { DIMENSIONS = 3, FACTOR_LIMIT = 12 };

/* What a size, and a grid that is not yet known, count as when amounts are compared. */
#define SIZE_WEIGHT 1e20
#define GRID_WEIGHT 1e100

struct draft;

struct factor {
    const char *text; /* as the spec writes it */
    double weight;
    int power;
};

struct amount {
    long numerator, denominator;
    struct factor factors[FACTOR_LIMIT];
    size_t count;
    bool varies;      /* from thread to thread, or in a loop */
    bool is_doubtful; /* some part of it could not be followed, and counts as 1 */
};

struct amount amount_of_number(long number);
struct amount amount_of_name(const char *text, double weight);

/* a * b for a `power` of 1, and a / b for -1. */
struct amount amount_times(struct amount a, struct amount b, int power);
struct amount amount_larger(struct amount a, struct amount b);
double amount_weight(struct amount amount);
int amount_power(struct amount amount, const char *text);

/* How many sizes multiply to give it. */
int amount_degree(struct amount amount);

/* Reads a sum, or its first term. `end`, unless NULL, gets the token that cannot continue that. */
struct amount amount_read(struct draft *draft, const struct token *first, bool only_term,
                          const struct token **end);

/* False unless the tokens start with an expression of numbers alone. */
bool amount_read_number(struct draft *draft, const struct token *first, long *number);

/* If the word names a thread's position, raises the draft's ranks to the dimensions that it uses.
 */
void amount_note_ranks(struct draft *draft, const struct token *word);

/* With `is_whole`, a quotient is rounded up. */
const char *amount_text(struct draft *draft, struct amount amount, bool is_whole);
