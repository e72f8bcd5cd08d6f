/* References that are the user's own host code: a C function, or a command. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/data/npy.h"
#include "base/file.h"
#include "device/host/caller.h"
#include "device/program_tree.h"
#include "measure/worker/generator.h"
#include "measure/worker/reference_outputs.h"
#include "measure/worker/service.h"
#include "measure/worker/temporary_folder.h"

/* Reals that C lacks are passed as float. */
static const char *c_type(const struct type *type)
{
    const char *name = CALLER_TYPE_NAMES[type->lanes[0].number][0];
    return name ? name : "float";
}

static bool passed_by_value(const struct spec_argument *written, const struct type *type)
{
    return written->kind == ARGUMENT_SCALAR && !type->is_struct &&
           type_items_per_element(type) == 1;
}

/* The call is appended to the user's source, so the compiler checks it and converts scalars. */
static bool write_caller(const struct binding *binding, const struct check *check, const char *path,
                         struct error *error)
{
    const struct spec *spec = binding->spec;
    struct strbuf text = {0};
    strbuf_puts(&text, check->c_source->tree.files[0].text);
    strbuf_printf(&text, "#line 1 \"the call of %s\"\nvoid ktune_call(void **a) { %s(",
                  check->validator.function, check->validator.function);
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        const struct type *type = &binding->arguments[k].type;
        strbuf_puts(&text, k ? ", " : "");
        if (passed_by_value(&spec->arguments[k], type))
            strbuf_printf(&text, "*(%s%s *)", c_type(type),
                          type_is_complex(type) ? " _Complex" : "");
        strbuf_printf(&text, "a[%zu]", k);
    }
    strbuf_puts(&text, "); }\n");
    bool ok = file_write(path, text.data, text.length, error);
    strbuf_release(&text);
    return ok;
}

/* Creates a private copy of one argument, as the function is to receive it. */
static bool copy_argument(struct arena *arena, struct contents *contents, size_t index,
                          struct array *copy, struct error *error)
{
    const struct binding *binding = contents->binding;
    const struct spec_argument *written = &binding->spec->arguments[index];
    const struct bound_argument *bound = &binding->arguments[index];
    /* These are null pointers. */
    if (written->kind == ARGUMENT_TENSOR_MAP || written->kind == ARGUMENT_SAMPLER ||
        (written->kind == ARGUMENT_BUFFER && !bound->elements))
        return true;
    if (written->kind == ARGUMENT_SCALAR) {
        struct type *type = arena_copy(arena, &bound->type, sizeof *type);
        if (passed_by_value(written, type) && number_is_real(type->lanes[0].number) &&
            !type_is_complex(type) &&
            !type_from_name(arena, c_type(type), LAYOUT_PADDED, type, error))
            return false;
        return array_create(copy, type, 1, error) &&
               type_store(type, binding->slots[written->slot], copy->bytes, error);
    }
    if (!copy->bytes && !array_create(copy, &bound->type, bound->elements, error))
        return false;
    if (written->kind == ARGUMENT_LOCAL)
        return true;
    const struct array *start = contents_get(contents, index, error);
    if (start)
        memcpy(copy->bytes, start->bytes, start->size);
    return start;
}

static bool run_function(struct reference_outputs *outputs, const char *folder, struct error *error)
{
    struct arena *arena = &outputs->arena;
    const struct check *check = outputs->checks[0];
    const struct spec *spec = outputs->inputs->binding->spec;
    const char *source = arena_printf(arena, "%s/reference.c", folder);
    const char *library = arena_printf(arena, "%s/reference.so", folder);
    /* $CC may be several words, as make takes it. The paths stay arguments. */
    const char *script =
        "exec ${CC:-cc} -O2 -shared -fPIC -Werror=implicit-function-declaration \"$@\" -lm";
    const char *tree = program_tree_write(arena, &check->c_source->tree, folder, error);
    if (!tree || !write_caller(outputs->inputs->binding, check, source, error))
        return false;
    const char *own = arena_printf(arena, "%s/" PROGRAM_OWN_FOLDER, tree);
    const char *const words[] = {"sh", "-c", script, "cc", "-I",    tree,
                                 "-I", own,  source, "-o", library, NULL};
    if (!child_run(words, NULL, error)) {
        struct strbuf log = {0};
        program_put_labels(&log, error->message);
        return error_set(error, error->kind, "cannot build %s: %s", check->validator.file.written,
                         arena_take_text(arena, &log));
    }
    void *handle = dlopen(library, RTLD_NOW);
    void (*call)(void **) = NULL;
    if (handle)
        *(void **)&call = dlsym(handle, "ktune_call");
    if (!call)
        return error_set(error, ERROR_INPUT, "cannot load %s: %s", check->validator.file.written,
                         dlerror());
    void **pointers = arena_alloc(arena, spec->declared_argument_count, sizeof *pointers);
    struct array *copies = arena_alloc(arena, spec->declared_argument_count, sizeof *copies);
    bool ok = true;
    for (size_t k = 0; ok && k < spec->declared_argument_count; k++) {
        struct array *copy = outputs->arrays[k].bytes ? &outputs->arrays[k] : &copies[k];
        ok = copy_argument(arena, outputs->inputs, k, copy, error);
        pointers[k] = copy->bytes;
    }
    if (ok)
        call(pointers);
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        array_release(&copies[k]);
    return ok;
}

/* The file is dated 1970, so that a later date shows that the command has written it. */
static bool write_input(struct contents *contents, size_t index, const char *path,
                        struct error *error)
{
    const struct binding *binding = contents->binding;
    const struct spec_argument *written = &binding->spec->arguments[index];
    const struct bound_argument *bound = &binding->arguments[index];
    struct array scalar = {0};
    bool ok = true;
    if (written->kind == ARGUMENT_SCALAR) {
        ok = array_create(&scalar, &bound->type, 1, error) &&
             type_store(&bound->type, binding->slots[written->slot], scalar.bytes, error) &&
             npy_write(path, &scalar, NULL, 0, error);
    } else if (written->fill.kind != FILL_NONE) {
        const struct array *start = contents_get(contents, index, error);
        ok = start && npy_write(path, start, bound->extents, bound->rank, error);
    }
    array_release(&scalar);
    utimensat(AT_FDCWD, path, (const struct timespec[2]){{0}}, 0);
    return ok;
}

static bool run_command(struct reference_outputs *outputs, const char *folder, struct error *error)
{
    struct arena *arena = &outputs->arena;
    const struct spec *spec = outputs->inputs->binding->spec;
    const struct spec_texts *command = &outputs->checks[0]->validator.command;
    const char **paths = arena_alloc(arena, spec->declared_argument_count, sizeof *paths);
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        paths[k] = arena_printf(arena, "%s/%s.npy", folder, spec->arguments[k].name);
        if (!write_input(outputs->inputs, k, paths[k], error))
            return false;
    }
    const char **words = arena_alloc(arena, command->count + 2, sizeof *words);
    memcpy(words, command->items, command->count * sizeof *words);
    words[command->count] = folder;
    if (!child_run(words, spec->folder, error))
        return false;
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        struct stat status;
        if (!outputs->arrays[k].bytes)
            continue;
        if (stat(paths[k], &status) != 0 || status.st_mtime == 0)
            return error_set(error, ERROR_INPUT,
                             "%s did not write %s in the folder that it was given", words[0],
                             path_last(paths[k]));
        if (!array_fill_from_file(&outputs->arrays[k], outputs->items[k], paths[k], error))
            return false;
    }
    return true;
}

bool host_reference_run(struct reference_outputs *outputs, struct error *error)
{
    const char *parent = temporary_folder_get(error);
    if (!parent)
        return false;
    /* A new name each time, as dlopen() takes a path that it has seen for the same library. */
    char *folder = arena_printf(&outputs->arena, "%s/XXXXXX", parent);
    if (!mkdtemp(folder))
        return error_set(error, ERROR_MACHINE, "cannot make the folder %s: %s", folder,
                         strerror(errno));
    bool is_function = outputs->checks[0]->validator.reference == REFERENCE_C;
    bool ok = (is_function ? run_function : run_command)(outputs, folder, error);
    folder_remove(folder);
    return ok;
}

/*
 * Serves the check `first`, and every later one that shares its run. What they expect goes into the
 * reference cache, where the device's worker finds it.
 */
static bool hash_run(struct contents *contents, const struct recipe *recipe, size_t first,
                     bool *served, struct hash *sum, struct error *error)
{
    const struct check *check = &recipe->checks[first];
    struct reference_outputs outputs;
    bool ok = reference_outputs_create(&outputs, contents, recipe, first, NULL, error);
    if (ok && !(ok = host_reference_run(&outputs, error))) {
        error_prefix(error, "the reference for '%s' failed: ", check->name);
        place_locate(check->validator.place, error);
    }
    if (ok)
        reference_cache_put(&outputs);
    for (size_t k = 0; ok && k < outputs.check_count; k++) {
        check = outputs.checks[k];
        hash_add(sum, outputs.arrays[check->validator.argument].bytes, check->size);
        served[check - recipe->checks] = true;
    }
    reference_outputs_release(&outputs);
    return ok;
}

static struct generators generators; /* kept for the next request */

/*
 * A generator may read anything, so what it answers for the anchor counts as a reference's output
 * does. A failure is left for the compile to report.
 */
static bool hash_answers(const struct recipe *recipe, struct hash *sum, struct error *error)
{
    const struct plan *plan = recipe->tuned.binding.plan;
    bool ok = true;
    for (size_t k = 0; ok && k < recipe->builds.count; k++) {
        struct build build = recipe->builds.items[k];
        struct generated generated = {0};
        if (!build.program.generator_word_count)
            continue;
        if (generator_resolve(&generators, &plan->device, plan->spec->timing.compile_timeout,
                              &build, &generated, error))
            hash_add_hash(sum, generated.answer);
        else if (error->kind != ERROR_REFUSED)
            ok = error_prefix(error, "%s: ", plan->spec->path);
        generated_release(&generated);
    }
    return ok;
}

/* For the configuration that ends the request. Null if the spec no longer takes that. */
static bool list_answers(const struct plan *plan, struct wire *request, struct strbuf *reply)
{
    struct arena arena = {0};
    struct config *config = NULL;
    struct recipe recipe;
    struct error refusal;
    wire_carry_config(request, &config);
    json_auto_t *answers =
        config && recipe_create(&arena, plan, config, &recipe, &refusal) ? json_object() : NULL;
    for (size_t k = 0; answers && k < plan->spec->kernel_count; k++) {
        if (!plan->spec->kernels[k].generator.count || recipe.tuned.kernels[k].build == SPEC_NONE)
            continue;
        struct build build = recipe.builds.items[recipe.tuned.kernels[k].build];
        struct generated generated = {0};
        if (generator_resolve(&generators, &plan->device, plan->spec->timing.compile_timeout,
                              &build, &generated, &refusal))
            json_object_set_new(answers, plan->spec->kernels[k].name, hash_json(generated.answer));
        generated_release(&generated);
    }
    wire_carry_json(WIRE_TO(reply), &answers);
    config_release(config);
    arena_release(&arena);
    return true;
}

bool reference_service_answer(struct remade_plans *remade, struct wire *request,
                              struct strbuf *reply, struct error *error)
{
    struct device_info device;
    struct arena arena = {0};
    struct recipe recipe = {0};
    WIRE_GET(request, device);
    if (!remake_plan(remade, &device, request, error))
        return false;
    if (request->at < request->end)
        return list_answers(remade->current->plan, request, reply);
    bool ok = recipe_create(&arena, remade->current->plan, remade->current->anchor, &recipe, error);
    struct contents contents = {.binding = &recipe.tuned.binding};
    bool *served = arena_alloc(&arena, recipe.check_count, sizeof *served);
    struct hash sum = {0};
    for (size_t k = 0; ok && k < recipe.check_count; k++)
        if (!served[k] && spec_runs_on_host(&recipe.checks[k].validator))
            ok = hash_run(&contents, &recipe, k, served, &sum, error);
    if ((ok = ok && hash_answers(&recipe, &sum, error)))
        WIRE_PUT(reply, sum);
    contents_release(&contents);
    arena_release(&arena);
    return ok;
}
