/*
 * While a final round runs on a GPU, the compilers have nothing to do. Its winner is tried at other
 * sizes next, so the programs for that are compiled meanwhile, for the likeliest winners.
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
