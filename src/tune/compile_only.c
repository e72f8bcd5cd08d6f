#include "tune/compile_only.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/characters.h"
#include "measure/plan/recipe.h"
#include "tune/local/compile_pool.h"

static bool describe_compiler(struct device_info *device, const atomic_int *stop,
                              struct error *error)
{
    enum { SECONDS = 120 };
    struct link link = {0};
    if (!link_start(&link, -1, error))
        return false;
    struct strbuf request = {0};
    struct wire reply;
    WIRE_PUT(&request, *device);
    enum link_event event =
        link_ask(&link, MESSAGE_DESCRIBE, &request, SECONDS, stop, &reply, error);
    if (event == LINK_MESSAGE)
        WIRE_GET(&reply, *device);
    else if (event != LINK_FAILED)
        error_format(error, ERROR_MACHINE, "its compiler has not answered");
    link_stop(&link, NULL);
    return event == LINK_MESSAGE;
}

bool compile_only_device(const struct spec *spec, enum backend_kind backend, const char *arch,
                         const atomic_int *stop, struct device_info *device, struct error *error)
{
    if (arch && (!is_identifier(arch) || strlen(arch) >= sizeof device->arch))
        return error_set(error, ERROR_INPUT, "--arch: '%s' is not a name such as sm_90", arch);
    struct link link = {0};
    struct device_choice choice = {.backend = backend_name(backend)};
    bool is_real = !arch && devices_choose(spec, choice, -1, stop, device, &link, error);
    link_stop(&link, NULL);
    if (is_real)
        return true;
    *device = (struct device_info){
        .backend = backend,
        .name = "no device",
        .is_gpu = true,
        .features = ~0u,
        .compute_units = 64,
        .subgroup_size = 32,
        .max_block = 1024,
        .max_block_extents = {1024, 1024, 64},
        .max_grid = {INT32_MAX, UINT16_MAX, UINT16_MAX},
        .shared_memory = 48 << 10,
        .memory = UINT64_C(1) << 40,
        .max_buffer = UINT64_C(1) << 40,
        .max_constant_buffer = 64 << 10,
        .cache_size = 4 << 20,
    };
    snprintf(device->arch, sizeof device->arch, "%s", arch ? arch : "");
    return describe_compiler(device, stop, error);
}

struct requests {
    struct compile_pool pool;
    struct table keys;
    struct binary **binaries;
    struct compiled_program *programs;
    size_t count;
};

static bool request_baseline(struct arena *arena, struct requests *requests,
                             const struct task_problem *problem, struct error *error)
{
    struct arena scratch = {0};
    struct recipe recipe = {0};
    bool ok = recipe_create(&scratch, problem->plan, problem->baseline, &recipe, error);
    for (size_t k = 0; ok && k < recipe.builds.count; k++) {
        const struct build *build = &recipe.builds.items[k];
        if (!build->program.language || !table_add(&requests->keys, build->key, 0))
            continue;
        struct strbuf entries = {0};
        for (size_t at = 0; at < build->program.entry_count; at++)
            strbuf_printf(&entries, "%s%s", at ? ", " : "", build->program.entries[at]);
        size_t count = requests->count;
        ARENA_PUSH(arena, requests->binaries, count,
                   compile_pool_request(&requests->pool, problem->plan, build));
        ARENA_PUSH(arena, requests->programs, requests->count,
                   (struct compiled_program){.entries = arena_take_text(arena, &entries)});
    }
    arena_release(&scratch);
    return ok;
}

static bool wait_for_all(struct requests *requests, const atomic_int *stop, struct error *error)
{
    struct link **links = xcalloc(requests->pool.width, sizeof *links);
    bool ok = true;
    for (size_t done = 0; ok && done < requests->count;) {
        ok = compile_pool_advance(&requests->pool, error) &&
             (!*stop || error_set(error, ERROR_MACHINE, "interrupted"));
        while (done < requests->count && requests->binaries[done]->done)
            done++;
        if (ok && done < requests->count)
            link_poll(links, compile_pool_links(&requests->pool, links), 1);
    }
    free(links);
    return ok;
}

bool compile_only_run(struct arena *arena, const struct task *task,
                      const struct compile_only_options *options,
                      struct compiled_program **programs, size_t *count, struct error *error)
{
    struct requests requests = {.pool = {options->jobs, &(struct effort){0},
                                         .keeps_whole_logs = options->keeps_whole_logs}};
    bool ok = true;
    for (size_t k = 0; ok && k < task->problem_count; k++)
        ok = request_baseline(arena, &requests, &task->problems[k], error);
    ok = ok && wait_for_all(&requests, options->stop, error);
    for (size_t k = 0; ok && k < requests.count; k++) {
        const struct binary *binary = requests.binaries[k];
        struct compiled_program *program = &requests.programs[k];
        program->status = binary->status;
        program->compile_ms = binary->compile_ms;
        program->output.size = binary->output.length;
        program->output.bytes =
            arena_copy(arena, strbuf_text(&binary->output), binary->output.length + 1);
    }
    *programs = requests.programs;
    *count = ok ? requests.count : 0;
    compile_pool_release(&requests.pool);
    table_release(&requests.keys);
    return ok;
}
