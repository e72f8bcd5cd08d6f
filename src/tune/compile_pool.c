#include "tune/compile_pool.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* Binaries that nobody holds are kept, for later configurations and for the final round. */
enum { SPARE_BINARIES = 1024, SPARE_BYTES = 64 << 20 };

struct compile_seat {
    struct link link;
    struct binary *binary; /* or NULL if it is idle */
    double started_at;
};

static void free_binary(struct binary *binary)
{
    strbuf_release(&binary->output);
    free(binary);
}

static struct binary *take_out(struct compile_pool *pool, size_t index)
{
    struct binary *binary = pool->binaries[index];
    memmove(&pool->binaries[index], &pool->binaries[index + 1],
            (--pool->binary_count - index) * sizeof *pool->binaries);
    return binary;
}

struct binary *compile_pool_request(struct compile_pool *pool, const struct device_info *device,
                                    const struct build *build)
{
    struct binary *binary = NULL;
    for (size_t k = 0; !binary && k < pool->binary_count; k++)
        if (hash_equal(pool->binaries[k]->key, build->key))
            binary = pool->binaries[k];
    if (!binary) {
        binary = xcalloc(1, sizeof *binary);
        binary->key = build->key;
        protocol_put_compile(&binary->output,
                             &(struct compile_request){*device, build->key, build->program, false});
        ARRAY_PUSH(pool->binaries, pool->binary_count, binary);
    }
    binary->users++;
    return binary;
}

void compile_pool_let_go(struct compile_pool *pool, struct binary *binary)
{
    if (--binary->users)
        return;
    size_t spare = 0, spare_bytes = 0;
    for (size_t k = pool->binary_count; k-- > 0;) {
        const struct binary *other = pool->binaries[k];
        if (other->users)
            continue;
        spare += other->done;
        spare_bytes += other->output.length;
        if (other->done ? spare > SPARE_BINARIES || spare_bytes > SPARE_BYTES : !other->started)
            free_binary(take_out(pool, k));
    }
}

static void finish(struct compile_pool *pool, struct compile_seat *seat, enum status status)
{
    struct binary *binary = seat->binary;
    double seconds = clock_seconds() - seat->started_at;
    binary->done = true;
    binary->status = status;
    binary->compile_ms = 1000 * seconds;
    strbuf_release(&binary->output);
    pool->effort->compiling += seconds;
    pool->effort->compiles++;
    seat->binary = NULL;
    seat->link.deadline = INFINITY;
}

static bool take_reply(struct compile_pool *pool, struct compile_seat *seat,
                       struct message *message, struct error *error)
{
    if (message->kind != MESSAGE_COMPILED) {
        protocol_get_error(&message->body, error);
        return false;
    }
    struct binary *binary = seat->binary;
    struct compile_reply reply;
    protocol_get_compiled(&message->body, &reply);
    finish(pool, seat, reply.compiled ? STATUS_OK : STATUS_COMPILE_FAILED);
    binary->compile_ms = reply.compile_ms;
    strbuf_add(&binary->output, reply.output.bytes, reply.output.size);
    /* Until its first real compile, a worker has not even loaded the compiler. */
    if (1000 * (clock_seconds() - seat->started_at) >= reply.compile_ms &&
        link_has_leaked(&seat->link))
        link_stop(&seat->link, NULL);
    return true;
}

static bool attend(struct compile_pool *pool, struct compile_seat *seat, struct error *error)
{
    struct message message;
    struct binary *binary = seat->binary;
    enum link_event event = link_receive(&seat->link, &message);
    if (event == LINK_QUIET)
        return true;
    if (event == LINK_MESSAGE && binary && message.kind == MESSAGE_ACTIVITY) {
        binary->compiler_proven = true;
        return attend(pool, seat, error);
    }
    if (event == LINK_MESSAGE && binary)
        return take_reply(pool, seat, &message, error);
    struct strbuf ending = {0};
    bool ok = true;
    link_stop(&seat->link, &ending);
    if (binary && event == LINK_TIMED_OUT) {
        finish(pool, seat, STATUS_TIMED_OUT);
        strbuf_printf(&binary->output, "compiling took longer than the compile_timeout of %gs",
                      pool->timeout);
    } else if (binary && binary->retried && !binary->compiler_proven) {
        ok = error_set(error, ERROR_MACHINE,
                       "the compiler cannot build even an empty kernel: it %s", ending.data);
        binary->started = false;
        seat->binary = NULL;
    } else if (binary && binary->retried) {
        finish(pool, seat, STATUS_CRASHED);
        strbuf_printf(&binary->output, "the compiler %s", ending.data);
    } else if (binary) {
        /* The cause may have been an earlier program, or the machine's lack of memory. */
        binary->retried = true;
        protocol_set_test_compiler(&binary->output);
        binary->started = false;
        seat->binary = NULL;
    }
    strbuf_release(&ending);
    return ok;
}

static struct compile_seat *free_seat(struct compile_pool *pool)
{
    struct compile_seat *empty = NULL;
    for (struct compile_seat *seat = pool->seats; seat < pool->seats + pool->width; seat++) {
        if (seat->link.pid && !seat->binary)
            return seat;
        if (!seat->link.pid && !empty)
            empty = seat;
    }
    return empty;
}

bool compile_pool_advance(struct compile_pool *pool, struct error *error)
{
    if (!pool->seats)
        pool->seats = xcalloc(pool->width, sizeof *pool->seats);
    if (pool->paused_at)
        return true;
    for (size_t k = 0; k < pool->width; k++)
        if (!attend(pool, &pool->seats[k], error))
            return false;
    struct compile_seat *seat;
    for (size_t k = 0; k < pool->binary_count; k++) {
        struct binary *binary = pool->binaries[k];
        if (binary->started || !binary->users)
            continue;
        if (!(seat = free_seat(pool)))
            break;
        if (!seat->link.pid && !link_start(&seat->link, -1, error))
            return false;
        struct strbuf request = {0};
        strbuf_add(&request, binary->output.data, binary->output.length);
        link_send(&seat->link, MESSAGE_COMPILE, &request, pool->timeout);
        binary->started = true;
        seat->binary = binary;
        seat->started_at = clock_seconds();
        if ((size_t)(seat - pool->seats) >= pool->effort->compilers)
            pool->effort->compilers = (size_t)(seat - pool->seats) + 1;
    }
    return true;
}

void compile_pool_abandon(struct compile_pool *pool)
{
    for (size_t k = 0; pool->seats && k < pool->width; k++) {
        struct compile_seat *seat = &pool->seats[k];
        if (seat->binary && !seat->binary->users) {
            link_stop(&seat->link, NULL);
            seat->binary->started = false;
            seat->binary = NULL;
        }
    }
}

void compile_pool_pause(struct compile_pool *pool, bool paused)
{
    if (paused == (pool->paused_at != 0))
        return;
    double now = clock_seconds();
    for (size_t k = 0; pool->seats && k < pool->width; k++) {
        struct compile_seat *seat = &pool->seats[k];
        if (!seat->binary)
            continue;
        link_signal(&seat->link, paused ? SIGSTOP : SIGCONT);
        if (!paused) {
            seat->link.deadline += now - pool->paused_at;
            seat->started_at += now - pool->paused_at;
        }
    }
    pool->paused_at = paused ? now : 0;
}

size_t compile_pool_links(struct compile_pool *pool, struct link **links)
{
    size_t count = 0;
    for (size_t k = 0; pool->seats && !pool->paused_at && k < pool->width; k++)
        if (pool->seats[k].link.pid)
            links[count++] = &pool->seats[k].link;
    return count;
}

void compile_pool_release(struct compile_pool *pool)
{
    /* All are killed before any is waited for, since each takes a while to go. */
    for (size_t k = 0; pool->seats && k < pool->width; k++)
        link_signal(&pool->seats[k].link, SIGKILL);
    for (size_t k = 0; pool->seats && k < pool->width; k++)
        link_stop(&pool->seats[k].link, NULL);
    while (pool->binary_count)
        free_binary(pool->binaries[--pool->binary_count]);
    free(pool->binaries);
    free(pool->seats);
    *pool = (struct compile_pool){0};
}
