#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "measure/worker/cache.h"
#include "measure/worker/service.h"

/* Compilers take every core, and give way to the device worker whenever it has work. */
enum { COMPILER_NICENESS = 5, LOG_LIMIT = 64 << 10 };

static bool open_compiler(struct compile_service *service, const struct device_info *device,
                          struct error *error)
{
    if (service->compiler)
        return true;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + COMPILER_NICENESS);
    return (service->backend = backend_get(device->backend, error)) &&
           (service->compiler = service->backend->open_compiler(device, error));
}

/* From the root folder, so that a compiler finds no header that the plan does not know of. */
static bool run_compiler(struct compile_service *service, const struct program *program,
                         struct strbuf *binary, struct strbuf *log, struct error *error)
{
    int home = open(".", O_PATH | O_CLOEXEC);
    bool left = home >= 0 && chdir("/") == 0;
    bool compiled = service->backend->compile(service->compiler, program, binary, log, error);
    if (left && fchdir(home) != 0)
        compiled = error_set(error, ERROR_MACHINE, "cannot return to the current folder");
    if (home >= 0)
        close(home);
    if (!compiled && !log->length)
        strbuf_puts(log, error->message);
    return compiled;
}

/* A full disk or a broken install fails every program, and is no configuration's fault. */
static bool prove_compiler(struct compile_service *service, enum backend_kind backend,
                           struct error *error)
{
    struct program program = {
        .defines = "",
        .files = &(struct program_file){"empty.h", backend_describe(backend)->empty_kernel},
        .file_count = 1,
        .entries = &(const char *){"empty"},
        .entry_count = 1,
        .arch = "",
    };
    struct strbuf binary = {0}, log = {0};
    bool ok = run_compiler(service, &program, &binary, &log, error) ||
              error_set(error, ERROR_MACHINE, "the compiler cannot build even an empty kernel: %s",
                        log.data);
    strbuf_release(&binary);
    strbuf_release(&log);
    return ok;
}

/* Writes the reply, and keeps a binary in the cache. */
static bool compile(struct compile_service *service, const struct compile_request *request,
                    struct strbuf *answer, struct error *error)
{
    struct strbuf binary = {0}, log = {0};
    double start = clock_seconds();
    bool compiled = run_compiler(service, &request->program, &binary, &log, error);
    double compile_ms = 1000 * (clock_seconds() - start);
    bool ok = compiled || (error->kind != ERROR_MACHINE &&
                           prove_compiler(service, request->device.backend, error));
    struct blob output = compiled ? (struct blob){binary.data, binary.length}
                                  : (struct blob){log.data, MIN(log.length, LOG_LIMIT)};
    if (ok)
        protocol_carry_compiled(WIRE_TO(answer),
                                &(struct compile_reply){compiled, compile_ms, output});
    if (compiled)
        cache_put(request->key, answer);
    strbuf_release(&binary);
    strbuf_release(&log);
    return ok;
}

bool compile_service_answer(struct compile_service *service, struct channel *channel,
                            struct message *request, struct strbuf *reply, struct error *error)
{
    struct arena arena = {0};
    struct compile_request asked = {0};
    request->body.arena = &arena;
    protocol_carry_compile(&request->body, &asked);
    bool is_cached = cache_get(asked.key, reply);
    bool ok = is_cached || open_compiler(service, &asked.device, error);
    if (!is_cached && ok && request->kind == MESSAGE_RECOMPILE &&
        (ok = prove_compiler(service, asked.device.backend, error)))
        channel_send(channel, MESSAGE_ACTIVITY, &(struct strbuf){0});
    ok = is_cached || (ok && compile(service, &asked, reply, error));
    arena_release(&arena);
    return ok;
}
