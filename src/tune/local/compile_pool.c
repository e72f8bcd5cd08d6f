#include "tune/local/compile_pool.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "device/compile_log.h"
#include "measure/worker/temporary_folder.h"

/* Binaries that nobody holds are kept, for later configurations and for the final round. */
enum { SPARE_BINARIES = 1024, SPARE_BYTES = 64 << 20 };

enum { MOST_STARTING = 2 };

struct compiler_process {
    struct link link;
    struct binary *binary; /* or NULL if it is idle */
    double started_at;
    bool is_ready; /* it has opened its compiler */
};

static void free_binary(struct binary *binary)
{
    strbuf_release(&binary->output);
    json_decref(binary->inputs);
    free(binary);
}

static struct binary *take_out(struct compile_pool *pool, size_t index)
{
    struct binary *binary = pool->binaries[index];
    memmove(&pool->binaries[index], &pool->binaries[index + 1],
            (--pool->binary_count - index) * sizeof *pool->binaries);
    return binary;
}

/* Spare binaries are dropped from the front, so one that is used now and then stays. */
static struct binary *move_to_end(struct compile_pool *pool, size_t index)
{
    struct binary *binary = take_out(pool, index);
    return pool->binaries[pool->binary_count++] = binary;
}

struct binary *compile_pool_request(struct compile_pool *pool, const struct plan *plan,
                                    const struct build *build)
{
    struct binary *binary = NULL;
    for (size_t k = 0; !binary && k < pool->binary_count; k++)
        if (hash_equal(pool->binaries[k]->key, build->key))
            binary = pool->binaries[k]->done ? move_to_end(pool, k) : pool->binaries[k];
    if (!binary) {
        binary = xcalloc(1, sizeof *binary);
        binary->key = build->key;
        binary->starts_in_turn = backend_describe(plan->device.backend)->compilers_start_in_turn;
        binary->has_generator = build->program.generator_word_count;
        binary->timeout = plan->spec->timing.compile_timeout;
        protocol_carry_compile(WIRE_TO(&binary->output),
                               &(struct compile_request){plan->device, build->key, build->program});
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

static void finish(struct compile_pool *pool, struct compiler_process *compiler, enum status status)
{
    struct binary *binary = compiler->binary;
    double seconds = clock_seconds() - compiler->started_at;
    binary->done = true;
    binary->status = status;
    binary->compile_ms = 1000 * seconds;
    strbuf_release(&binary->output);
    pool->effort->compiling += seconds;
    pool->effort->compiles++;
    compiler->binary = NULL;
    compiler->link.deadline = INFINITY;
}

static bool take_reply(struct compile_pool *pool, struct compiler_process *compiler,
                       struct message *message, struct error *error)
{
    struct binary *binary = compiler->binary;
    if (message->kind != MESSAGE_DONE) {
        protocol_get_error(&message->body, error);
        if (!pool->is_optional)
            return false;
        finish(pool, compiler, STATUS_COMPILE_FAILED);
        binary->lacks_compiler = error->kind == ERROR_MACHINE;
        strbuf_puts(&binary->output, error->message);
        link_stop(&compiler->link, NULL);
        return true;
    }
    struct compile_reply reply = {0};
    protocol_carry_compiled(&message->body, &reply);
    finish(pool, compiler, reply.compiled ? STATUS_OK : STATUS_COMPILE_FAILED);
    binary->compile_ms = reply.compile_ms;
    binary->inputs = reply.inputs;
    strbuf_add(&binary->output, reply.output.bytes, reply.output.size);
    if (!reply.compiled && !pool->keeps_whole_logs) {
        char *log = strbuf_detach(&binary->output);
        log_put_short(&binary->output, log);
        free(log);
    }
    /* Until its first real compile, a worker has not even loaded the compiler. */
    if (1000 * (clock_seconds() - compiler->started_at) >= reply.compile_ms &&
        link_has_leaked(&compiler->link))
        link_stop(&compiler->link, NULL);
    return true;
}

static bool receive(struct compile_pool *pool, struct compiler_process *compiler,
                    struct error *error)
{
    struct message message;
    struct binary *binary = compiler->binary;
    enum link_event event = link_receive(&compiler->link, &message);
    if (event == LINK_QUIET)
        return true;
    if (event == LINK_MESSAGE && binary &&
        (message.kind == MESSAGE_ACTIVITY || message.kind == MESSAGE_READY)) {
        binary->compiler_works |= message.kind == MESSAGE_ACTIVITY;
        compiler->is_ready = true;
        return receive(pool, compiler, error);
    }
    if (event == LINK_MESSAGE && binary)
        return take_reply(pool, compiler, &message, error);
    struct strbuf ending = {0};
    bool ok = true;
    link_stop(&compiler->link, &ending);
    if (binary && event == LINK_TIMED_OUT) {
        finish(pool, compiler, STATUS_TIMED_OUT);
        strbuf_printf(&binary->output, "%s took longer than the compile_timeout of %gs",
                      binary->has_generator ? "the generator, or compiling its answer,"
                                            : "compiling",
                      binary->timeout);
    } else if (binary && binary->retried && !binary->compiler_works && !pool->is_optional) {
        ok = error_set(error, ERROR_MACHINE,
                       "the compiler cannot build even an empty kernel: it %s", ending.data);
        binary->started = false;
        compiler->binary = NULL;
    } else if (binary && binary->retried) {
        finish(pool, compiler, STATUS_CRASHED);
        strbuf_printf(&binary->output, "the compiler %s", ending.data);
    } else if (binary) {
        /* The cause may have been an earlier program, or the machine's lack of memory. */
        binary->retried = true;
        binary->started = false;
        compiler->binary = NULL;
    }
    strbuf_release(&ending);
    return ok;
}

/*
 * Compilers that start in turn would all be ready late, with a program waiting at each. Quick
 * programs are done sooner by the few that start first.
 */
static struct compiler_process *find_free(struct compile_pool *pool, bool start_in_turn)
{
    struct compiler_process *unready = NULL;
    size_t starting = 0;
    for (struct compiler_process *compiler = pool->compilers;
         compiler < pool->compilers + pool->width; compiler++) {
        compiler->is_ready &= compiler->link.pid != 0;
        if (compiler->binary)
            starting += !compiler->is_ready;
        else if (compiler->is_ready)
            return compiler;
        else if (!unready || (compiler->link.pid && !unready->link.pid))
            unready = compiler;
    }
    return start_in_turn && starting >= MOST_STARTING ? NULL : unready;
}

bool compile_pool_advance(struct compile_pool *pool, struct error *error)
{
    if (!pool->compilers)
        pool->compilers = xcalloc(pool->width, sizeof *pool->compilers);
    if (pool->paused_at)
        return true;
    for (size_t k = 0; k < pool->width; k++)
        if (!receive(pool, &pool->compilers[k], error))
            return false;
    struct compiler_process *compiler;
    for (size_t k = 0; k < pool->binary_count; k++) {
        struct binary *binary = pool->binaries[k];
        if (binary->started || !binary->users)
            continue;
        if (!(compiler = find_free(pool, binary->starts_in_turn)))
            break;
        if (!compiler->link.pid && !link_start(&compiler->link, -1, error))
            return false;
        struct strbuf request = {0};
        strbuf_add(&request, binary->output.data, binary->output.length);
        link_send(&compiler->link, binary->retried ? MESSAGE_RECOMPILE : MESSAGE_COMPILE, &request,
                  binary->timeout);
        binary->started = true;
        compiler->binary = binary;
        compiler->started_at = clock_seconds();
        if ((size_t)(compiler - pool->compilers) >= pool->effort->compilers)
            pool->effort->compilers = (size_t)(compiler - pool->compilers) + 1;
    }
    return true;
}

void compile_pool_abandon(struct compile_pool *pool)
{
    for (size_t k = 0; pool->compilers && k < pool->width; k++) {
        struct compiler_process *compiler = &pool->compilers[k];
        if (compiler->binary && !compiler->binary->users) {
            link_stop(&compiler->link, NULL);
            compiler->binary->started = false;
            compiler->binary = NULL;
        }
    }
}

void compile_pool_pause(struct compile_pool *pool, bool paused)
{
    if (paused == (pool->paused_at != 0))
        return;
    double now = clock_seconds();
    for (size_t k = 0; pool->compilers && k < pool->width; k++) {
        struct compiler_process *compiler = &pool->compilers[k];
        if (!compiler->binary)
            continue;
        link_signal(&compiler->link, paused ? SIGSTOP : SIGCONT);
        if (!paused) {
            compiler->link.deadline += now - pool->paused_at;
            compiler->started_at += now - pool->paused_at;
        }
    }
    pool->paused_at = paused ? now : 0;
}

size_t compile_pool_links(struct compile_pool *pool, struct link **links)
{
    size_t count = 0;
    for (size_t k = 0; pool->compilers && !pool->paused_at && k < pool->width; k++)
        if (pool->compilers[k].link.pid)
            links[count++] = &pool->compilers[k].link;
    return count;
}

/* Precompiled headers are so large that removing them takes a while too. */
static bool remove_files(size_t begin, size_t end, void *context, struct error *error)
{
    (void)error;
    const struct compiler_process *compilers = context;
    for (size_t k = begin; k < end; k++)
        if (compilers[k].link.pid)
            temporary_folder_remove(compilers[k].link.folder_key);
    return true;
}

void compile_pool_release(struct compile_pool *pool)
{
    /* All are killed before any is waited for, since each takes a while to go. */
    for (size_t k = 0; pool->compilers && k < pool->width; k++)
        link_signal(&pool->compilers[k].link, SIGKILL);
    if (pool->compilers)
        parallel_for_slow(pool->width, remove_files, pool->compilers, &(struct error){0});
    for (size_t k = 0; pool->compilers && k < pool->width; k++)
        link_stop(&pool->compilers[k].link, NULL);
    while (pool->binary_count)
        free_binary(pool->binaries[--pool->binary_count]);
    free(pool->binaries);
    free(pool->compilers);
    *pool = (struct compile_pool){0};
}
