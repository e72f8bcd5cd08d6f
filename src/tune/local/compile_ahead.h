/*
 * While a final round runs on a GPU, the compilers have nothing to do. So they start on the
 * programs for the other sizes of its `sized_next`.
 */
#pragma once

#include "tune/local/compile_pool.h"

/* Zeroed, it holds nothing. */
struct compiled_ahead {
    struct binary **binaries;
    size_t count;
};

struct compiled_ahead compile_ahead(struct compile_pool *pool, const struct job *round);

/* Compiles that have begun go on, and the pool keeps their binaries. */
void compile_ahead_let_go(struct compile_pool *pool, struct compiled_ahead *ahead);
