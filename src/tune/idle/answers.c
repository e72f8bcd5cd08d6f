/* Puts the questions to the compilers. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "device/code_hash.h"
#include "tune/idle/questions.h"
#include "tune/observer.h"

/* So that the binaries that are held at once stay few. */
enum { LARGEST_BATCH = 32 };

struct pending {
    struct questions *about;
    struct binary *binaries[2]; /* as in the question */
};

static struct hash code_of(const struct binary *binary)
{
    return code_hash(binary->output.data, binary->output.length);
}

/* Two programs that both fail to compile show nothing. */
static void take_answer(const struct pending *pending)
{
    const struct binary *a = pending->binaries[0], *b = pending->binaries[1];
    bool compiles = a->status == STATUS_OK;
    pending->about->has_compiled |= compiles;
    pending->about->has_an_effect |=
        b ? a->status != b->status || (compiles && !hash_equal(code_of(a), code_of(b))) : !compiles;
}

static bool await_binary(struct compile_pool *pool, const struct binary *binary, double deadline,
                         const atomic_int *stop)
{
    struct link **links = xcalloc(pool->width, sizeof *links);
    struct error costs_only_a_warning;
    while (!binary->done && !*stop && clock_seconds() < deadline &&
           compile_pool_advance(pool, &costs_only_a_warning) && !binary->done)
        link_poll(links, compile_pool_links(pool, links), TICK_SECONDS);
    free(links);
    return binary->done;
}

static bool await_answers(const struct pending *batch, size_t count, struct compile_pool *pool,
                          double deadline, const atomic_int *stop)
{
    bool ok = true;
    for (size_t k = 0; k < count; k++) {
        struct binary *const *binaries = batch[k].binaries;
        ok = ok && await_binary(pool, binaries[0], deadline, stop) &&
             (!binaries[1] || await_binary(pool, binaries[1], deadline, stop));
        if (ok)
            take_answer(&batch[k]);
        for (size_t side = 0; side < 2 && binaries[side]; side++)
            compile_pool_let_go(pool, binaries[side]);
    }
    return ok;
}

/* Most suspects show an effect at the first question, so the batches start small. */
bool questions_ask(struct questions *all, size_t count, struct compile_pool *pool, double seconds,
                   const atomic_int *stop)
{
    double deadline = clock_seconds() + seconds;
    struct pending *batch = xcalloc(count * LARGEST_BATCH + 1, sizeof *batch);
    bool ok = true;
    compile_pool_pause(pool, false);
    for (size_t start = 0, end = 1, asked = 1; ok && asked;
         start = end, end += MIN(end, LARGEST_BATCH)) {
        asked = 0;
        for (struct questions *about = all; about < all + count; about++)
            for (size_t k = start; !about->has_an_effect && k < MIN(end, about->count); k++) {
                const struct question *question = &about->items[k];
                batch[asked] = (struct pending){.about = about};
                batch[asked].binaries[0] =
                    compile_pool_request(pool, question->plan, question->builds[0]);
                if (question->builds[1])
                    batch[asked].binaries[1] =
                        compile_pool_request(pool, question->plan, question->builds[1]);
                asked++;
            }
        ok = await_answers(batch, asked, pool, deadline, stop);
    }
    compile_pool_abandon(pool);
    free(batch);
    return ok;
}
