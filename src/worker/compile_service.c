#include <sys/resource.h>

#include "base/clock.h"
#include "worker/cache.h"
#include "worker/service.h"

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

/* Writes the reply, and keeps a binary in the cache. */
static bool compile(struct compile_service *service, const struct compile_request *request,
                    struct strbuf *answer, struct error *error)
{
    struct strbuf binary = {0}, log = {0};
    double start = clock_seconds();
    bool compiled =
        service->backend->compile(service->compiler, &request->program, &binary, &log, error);
    bool ok = compiled || error->kind != ERROR_MACHINE;
    if (!compiled && !log.length)
        strbuf_puts(&log, error->message);
    if (log.length > LOG_LIMIT)
        strbuf_set_length(&log, LOG_LIMIT);
    const struct strbuf *output = compiled ? &binary : &log;
    struct compile_reply reply = {
        compiled, 1000 * (clock_seconds() - start), {output->data, output->length}};
    protocol_put_compiled(answer, &reply);
    if (compiled)
        cache_put(request->key, answer);
    strbuf_release(&binary);
    strbuf_release(&log);
    return ok;
}

bool compile_service_answer(struct compile_service *service, struct channel *channel,
                            struct wire *request, struct error *error)
{
    struct arena arena = {0};
    struct compile_request parsed;
    protocol_get_compile(request, &arena, &parsed);
    struct strbuf answer = {0};
    bool ok = cache_get(parsed.key, &answer) || (open_compiler(service, &parsed.device, error) &&
                                                 compile(service, &parsed, &answer, error));
    if (ok)
        channel_send(channel, MESSAGE_COMPILED, &answer);
    strbuf_release(&answer);
    arena_release(&arena);
    return ok;
}
