#include "measure/sanitize/sanitize_service.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/program_tree.h"
#include "measure/plan/launch_choices.h"
#include "measure/worker/candidate.h"
#include "measure/worker/generator.h"
#include "measure/worker/service.h"
#include "measure/worker/temporary_folder.h"

struct sanitize_service {
    struct worker_context worker; /* its `info` is the tuned device's */
    const struct sanitizer_tool *tool;
    struct device_info host; /* the device that runs the kernels: that one, or a simulator */
    struct arena arena;
    struct recipe recipe;
    struct generators generators;
    struct module **modules;
    struct view *views;
};

static bool choose_host(struct sanitize_service *service, struct error *error)
{
    const char *simulator = service->tool->simulator;
    service->host = service->worker.info;
    if (!simulator)
        return true;
    struct device_info *devices = NULL;
    size_t count = 0, k = 0;
    if (service->worker.cache.backend->list_devices(&devices, &count, error))
        while (k < count && !strstr(devices[k].name, simulator))
            k++;
    if (k < count)
        service->host = devices[k];
    free(devices);
    return k < count || error_set(error, ERROR_MACHINE, "the %s loader cannot load it as a driver",
                                  backend_describe(service->host.backend)->title);
}

static struct program with_option(struct arena *arena, struct program program, const char *option)
{
    const char **options = NULL;
    size_t count = 0;
    for (size_t k = 0; k < program.option_count; k++)
        ARENA_PUSH(arena, options, count, program.options[k]);
    if (*option)
        ARENA_PUSH(arena, options, count, option);
    program.options = options;
    program.option_count = count;
    return program;
}

/* Not through the compile cache, whose programs have other options or are for another device. */
static struct module *load_build(struct sanitize_service *service, struct compiler *compiler,
                                 const struct build *build, struct error *error)
{
    struct device_cache *cache = &service->worker.cache;
    struct strbuf binary = {0}, log = {0};
    struct build resolved = *build;
    struct generated generated = {0};
    const char *scratch = generator_resolve(&service->generators, &service->worker.info, INFINITY,
                                            &resolved, &generated, error)
                              ? temporary_folder_get(error)
                              : NULL;
    bool compiled = false;
    for (const char *const *option = service->tool->compile_options;
         scratch && !compiled && *option; option++) {
        struct program program = with_option(&service->arena, resolved.program, *option);
        strbuf_set_length(&binary, 0);
        strbuf_set_length(&log, 0);
        compiled =
            program_tree_compile(cache->backend, compiler, &program, scratch, &binary, &log, error);
    }
    if (!compiled && log.length)
        error_format(error, ERROR_REFUSED, "it does not compile there:\n%.*s",
                     (int)log.length - (log.data[log.length - 1] == '\n'), log.data);
    launch_choices_attach(generated.choices, &binary);
    generated_release(&generated);
    struct module *module =
        compiled ? device_cache_module(cache, build->key, binary.data, binary.length, error) : NULL;
    strbuf_release(&binary);
    strbuf_release(&log);
    return module;
}

static bool load_programs(struct sanitize_service *service, struct error *error)
{
    const struct backend *backend = service->worker.cache.backend;
    const struct recipe *recipe = &service->recipe;
    struct compiler *compiler = backend->open_compiler(&service->host, error);
    if (!compiler)
        return false;
    service->modules =
        arena_alloc(&service->arena, recipe->tuned_build_count, sizeof *service->modules);
    bool ok = true;
    for (size_t k = 0; ok && k < recipe->tuned_build_count; k++)
        ok = (service->modules[k] = load_build(service, compiler, &recipe->builds.items[k], error));
    backend->close_compiler(compiler);
    return ok;
}

/* Each has an allocation of its own and of its exact size, so that the tool knows its bounds. */
static bool fill_buffers(struct sanitize_service *service, struct error *error)
{
    const struct device_cache *cache = &service->worker.cache;
    const struct binding *binding = &service->recipe.tuned.binding;
    const struct spec *spec = binding->spec;
    const struct imaging *imaging = cache->backend->imaging;
    struct contents contents = {.binding = binding};
    service->views = arena_alloc(&service->arena, spec->argument_count, sizeof *service->views);
    bool ok = true;
    for (size_t k = 0; ok && k < spec->argument_count; k++) {
        if (spec->arguments[k].kind != ARGUMENT_BUFFER)
            continue;
        enum memory memory = service->tool->simulator ? MEMORY_DEVICE : spec->arguments[k].memory;
        struct view *view = &service->views[k];
        const struct array *array;
        const struct image *image = &binding->arguments[k].image;
        view->size = binding->arguments[k].size;
        ok = ((view->buffer = cache->backend->allocate(cache->device, view->size, memory, error)) &&
              (array = contents_get(&contents, k, error)) &&
              cache->backend->upload(cache->device, *view, array->bytes, error) &&
              (!image->dimensions || (imaging->create(cache->device, view->buffer, image, error) &&
                                      imaging->copy(cache->device, 0, *view, true, error)))) ||
             error_prefix(error, "buffer '%s': ", spec->arguments[k].name);
    }
    contents_release(&contents);
    return ok;
}

/*
 * A run that is recorded has no spans. A span holds its launches back until all are queued, and a
 * tool that waits for each launch would never get that far.
 */
static bool run_steps(struct sanitize_service *service, struct error *error)
{
    struct device_cache *cache = &service->worker.cache;
    struct command_list unused = {0};
    struct run run = {cache, &service->recipe.tuned, service->modules, service->views,
                      .recording = &unused};
    bool ok = steps_run(&run, error) && device_cache_wait_idle(cache, error);
    command_list_release(&unused);
    return ok;
}

/* A tool may report only when the device closes. */
static void close_device(struct sanitize_service *service)
{
    struct device_cache *cache = &service->worker.cache;
    for (size_t k = 0; k < service->recipe.tuned.binding.spec->argument_count; k++)
        if (service->views[k].buffer)
            cache->backend->free_buffer(cache->device, service->views[k].buffer);
    device_cache_release(cache);
    cache->backend->close_device(cache->device);
}

static bool run_on_device(struct sanitize_service *service, struct error *error)
{
    struct worker_context *worker = &service->worker;
    struct device_cache *cache = &worker->cache;
    if (!(cache->backend = backend_get(worker->info.backend, error)) ||
        !choose_host(service, error))
        return false;
    /* Another ktune's timing must not be disturbed. The lock goes when the worker ends. */
    if (!service->tool->simulator || worker->info.is_cpu) {
        device_lock_open(worker);
        device_lock_enter(worker);
    }
    worker_announce(worker, ACTIVITY_RUNNING, INFINITY);
    if (!(cache->device = cache->backend->open_device(&service->host, error)) ||
        !load_programs(service, error) || !fill_buffers(service, error) ||
        !run_steps(service, error))
        return false;
    close_device(service);
    return true;
}

bool sanitize_service_answer(struct channel *channel, struct wire *request, struct error *error)
{
    struct sanitize_service service = {.worker.channel = channel};
    struct remade_plans remade = {0};
    struct config *config = NULL;
    WIRE_GET(request, service.worker.info);
    wire_carry_config(request, &config);
    service.tool = backend_describe(service.worker.info.backend)->sanitizer;
    bool ok = remake_plan(&remade, &service.worker.info, request, error) &&
              recipe_create(&service.arena, remade.current->plan, config, &service.recipe, error) &&
              run_on_device(&service, error);
    arena_release(&service.arena);
    remake_release(&remade);
    config_release(config);
    return ok;
}
