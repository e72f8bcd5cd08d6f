/* Compiles programs, through the cache on disk. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/input_files.h"
#include "device/program_tree.h"
#include "measure/plan/launch_choices.h"
#include "measure/worker/disk_cache.h"
#include "measure/worker/service.h"
#include "measure/worker/temporary_folder.h"

/* Compilers take every core, and give way to the device worker whenever it has work. */
enum { COMPILER_NICENESS = 5, LOG_LIMIT = 1 << 20, MOST_STARTS = 3 };

static bool open_compiler(struct compile_service *service, struct channel *channel,
                          const struct device_info *device, struct error *error)
{
    if (service->compiler)
        return true;
    if (!(service->backend = backend_get(device->backend, error)) ||
        !(service->compiler = service->backend->open_compiler(device, error)))
        return false;
    channel_send(channel, MESSAGE_READY, &(struct strbuf){0});
    return true;
}

static bool run_compiler(struct compile_service *service, const struct program *program,
                         struct strbuf *binary, struct strbuf *log, struct error *error)
{
    const char *scratch = temporary_folder_get(error);
    return scratch && program_tree_compile(service->backend, service->compiler, program, scratch,
                                           binary, log, error);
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

/* A new object. What a generator keeps in the temporary folder is part of its answer. */
static json_t *hash_inputs(const struct compile_service *service, const struct program *program,
                           struct timespec start, bool *was_edited)
{
    struct error has_none;
    const char *scratch = temporary_folder_get(&has_none);
    json_t *inputs = json_object();
    *was_edited = false;
    for (size_t k = 0; k < program->inputs->count; k++) {
        const char *input = program->inputs->paths[k];
        char *path = path_join(program->origin ? program->origin : ".", input);
        if (!scratch || strncmp(path, scratch, strlen(scratch)) != 0) {
            json_object_set_new(inputs, input,
                                missing_headers_hash_input(&service->found, program, input));
            *was_edited |= input_was_written_since(".", path, start);
        }
        free(path);
    }
    return inputs;
}

/*
 * Each attempt may show another header to be missing. Gives a new object in `*inputs`. Those are
 * hashed afterwards, so after an edit meanwhile it starts again.
 */
static bool compile_with_headers(struct compile_service *service, struct program program,
                                 struct spec_texts headers, struct strbuf *binary,
                                 struct strbuf *log, json_t **inputs, struct error *error)
{
    struct arena arena = {0};
    program.inputs = &(struct program_inputs){.arena = &arena};
    for (size_t k = 0; k < headers.count; k++)
        program_add_input(&program, headers.items[k]);
    bool compiled = false, was_edited = true;
    *inputs = NULL;
    for (int starts = 0; was_edited && starts < MOST_STARTS; starts++) {
        struct timespec start = input_clock();
        do {
            struct program whole = missing_headers_add(&arena, &service->found, &program);
            strbuf_set_length(binary, 0);
            strbuf_set_length(log, 0);
            compiled = run_compiler(service, &whole, binary, log, error);
        } while (!compiled && missing_headers_find(&service->found, &program, strbuf_text(log)));
        json_decref(*inputs);
        *inputs = hash_inputs(service, &program, start, &was_edited);
    }
    arena_release(&arena);
    return compiled;
}

/* With other folders to search, a compiler may take other files than those that an entry lists. */
static struct hash entry_key(const struct compile_request *request)
{
    struct hash key = request->key;
    const char *const *variable = request->program.call_count
                                      ? WORDS(HEADER_VARIABLES, LIBRARY_VARIABLES)
                                      : WORDS(HEADER_VARIABLES);
    for (; *variable; variable++) {
        const char *folders = getenv(*variable);
        hash_add_text(&key, folders ? folders : "");
    }
    return key;
}

/* Without a device, it is compiled to see that it can be. */
static bool may_cache(const struct compile_request *request)
{
    return *request->device.uuid;
}

/* Writes the reply, and keeps a binary in the cache. */
static bool compile(struct compile_service *service, const struct compile_request *request,
                    const struct generated *generated, struct strbuf *answer, struct error *error)
{
    struct strbuf binary = {0}, log = {0};
    json_t *inputs;
    double start = clock_seconds();
    bool compiled = compile_with_headers(service, request->program, generated->headers, &binary,
                                         &log, &inputs, error);
    double compile_ms = 1000 * (clock_seconds() - start + generated->seconds);
    launch_choices_attach(generated->choices, &binary);
    bool ok = compiled || (error->kind != ERROR_MACHINE &&
                           prove_compiler(service, request->device.backend, error));
    struct blob output = compiled ? (struct blob){binary.data, binary.length}
                                  : (struct blob){log.data, MIN(log.length, LOG_LIMIT)};
    if (ok)
        protocol_carry_compiled(WIRE_TO(answer),
                                &(struct compile_reply){compiled, compile_ms, output, inputs});
    if (compiled && may_cache(request))
        disk_cache_put(entry_key(request), answer);
    json_decref(inputs);
    strbuf_release(&binary);
    strbuf_release(&log);
    return ok;
}

/* The key cannot stand for a compile's inputs, so an entry serves only while they are the same. */
static bool find_cached(const struct compile_service *service,
                        const struct compile_request *request, struct strbuf *answer)
{
    if (!may_cache(request) || !disk_cache_get(entry_key(request), answer))
        return false;
    struct compile_reply reply = {0};
    protocol_carry_compiled(
        &(struct wire){.at = answer->data, .end = answer->data + answer->length}, &reply);
    bool is_current = true;
    for (void *at = json_object_iter(reply.inputs); at;
         at = json_object_iter_next(reply.inputs, at)) {
        json_t *now = missing_headers_hash_input(&service->found, &request->program,
                                                 json_object_iter_key(at));
        is_current &= json_equal(now, json_object_iter_value(at));
        json_decref(now);
    }
    json_decref(reply.inputs);
    if (!is_current)
        strbuf_set_length(answer, 0);
    return is_current;
}

/* What a generator refuses is that configuration's failure. Nothing then remains to be compiled. */
static bool generate(struct compile_service *service, struct compile_request *request,
                     struct generated *generated, struct strbuf *answer, struct error *error)
{
    struct build build = {request->program, request->key};
    bool ok = generator_resolve(&service->generators, &request->device, INFINITY, &build, generated,
                                error);
    request->program = build.program;
    request->key = build.key;
    if (ok || error->kind != ERROR_REFUSED)
        return ok;
    struct compile_reply reply = {.compile_ms = 1000 * generated->seconds,
                                  .output = {error->message, strlen(error->message)}};
    protocol_carry_compiled(WIRE_TO(answer), &reply);
    return true;
}

bool compile_service_answer(struct compile_service *service, struct channel *channel,
                            struct message *request, struct strbuf *reply, struct error *error)
{
    struct arena arena = {0};
    struct compile_request asked = {0};
    struct generated generated = {0};
    request->body.arena = &arena;
    protocol_carry_compile(&request->body, &asked);
    if (!service->is_nice)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + COMPILER_NICENESS);
    service->is_nice = true;
    bool proves = request->kind == MESSAGE_RECOMPILE;
    /* The proof comes first, since a generator too may be what has killed the last worker. */
    bool ok = !proves || (open_compiler(service, channel, &asked.device, error) &&
                          prove_compiler(service, asked.device.backend, error));
    if (ok && proves)
        channel_send(channel, MESSAGE_ACTIVITY, &(struct strbuf){0});
    ok = ok && generate(service, &asked, &generated, reply, error) &&
         (reply->length || find_cached(service, &asked, reply) ||
          (open_compiler(service, channel, &asked.device, error) &&
           compile(service, &asked, &generated, reply, error)));
    generated_release(&generated);
    arena_release(&arena);
    return ok;
}
