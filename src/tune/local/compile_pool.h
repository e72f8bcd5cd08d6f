/* Compile workers, started as they are needed, and the binaries that they have made. */
#pragma once

#include "measure/plan/builds.h"
#include "measure/worker/link.h"
#include "tune/executor.h"

struct binary {
    struct hash key;
    bool done;
    enum status status;
    struct strbuf output; /* the binary, or the message; until it is done, the request */
    bool lacks_compiler;  /* only in a pool that `is_optional` */
    double compile_ms;
    json_t *inputs; /* as in struct measurement */

    /* The pool's own. */
    double timeout;
    bool has_generator;
    size_t users;
    bool started, retried, compiler_works, starts_in_turn;
};

/* Start from the first two members. */
struct compile_pool {
    size_t width;

    struct effort *effort;
    bool keeps_whole_logs; /* and not only the first errors */
    bool is_optional;      /* a compiler that is not to be had fails only its own programs */
    struct compiler_process *compilers;
    struct binary **binaries; /* oldest first */
    size_t binary_count;
    double paused_at; /* or 0 */
};

/* Those who ask for the same program share one binary. Let go of each that is given. */
struct binary *compile_pool_request(struct compile_pool *pool, const struct plan *plan,
                                    const struct build *build);
void compile_pool_let_go(struct compile_pool *pool, struct binary *binary);

/* Takes in what is finished, and hands out what waits. Fails if there is no compiler to be had. */
bool compile_pool_advance(struct compile_pool *pool, struct error *error);

/* Ends the compiles that nobody waits for any more. */
void compile_pool_abandon(struct compile_pool *pool);

/* Stops the compilers where they are, and their deadlines with them. */
void compile_pool_pause(struct compile_pool *pool, bool paused);

/* Stores the links to be polled, at most `width`, and gives their number. */
size_t compile_pool_links(struct compile_pool *pool, struct link **links);

void compile_pool_release(struct compile_pool *pool);
