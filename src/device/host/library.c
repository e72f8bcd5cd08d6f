#include "device/host/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

enum { SCALAR_ALIGNMENT = 128 };

struct host_library {
    struct arena arena;
    int file;
    void *handle;
    struct host_kernel {
        struct kernel kernel;
        struct host_library *library;
        struct host_kernel *next;
    } * kernels;
    void (*set_threads)(int); /* OpenMP's, if it uses that */
    int threads;
};

static bool is_in_call;

/* Ends the process at once, since other handlers could wait for a driver or for busy threads. */
static void on_any_exit(int status, void *unused)
{
    (void)unused;
    if (!is_in_call)
        return;
    fflush(stdout);
    fprintf(stderr, "the function called exit(%d)\n", status);
    _exit(status);
}

/*
 * The loader takes a path that it has seen for the same library, and descriptors are used again. So
 * each load spells its path in another way: a count in binary, with "./" and "/" for digits.
 */
static const char *new_path(struct arena *arena, int file)
{
    static uint64_t loads;
    struct strbuf path = {0};
    strbuf_puts(&path, "/proc/self/fd/");
    for (uint64_t rest = loads++; rest; rest /= 2)
        strbuf_puts(&path, rest % 2 ? "./" : "/");
    strbuf_printf(&path, "%d", file);
    return arena_take_text(arena, &path);
}

/* A runtime such as OpenMP's leaves threads behind, which would crash if its code were unloaded. */
static void keep_dependencies(void *handle)
{
    struct link_map *map = NULL;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
        return;
    while ((map = map->l_next))
        dlopen(map->l_name, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
}

static void note_threads(struct host_library *library)
{
    int (*get_threads)(void);
    *(void **)&get_threads = host_library_symbol(library, "omp_get_max_threads");
    *(void **)&library->set_threads =
        get_threads ? host_library_symbol(library, "omp_set_num_threads") : NULL;
    library->threads = get_threads ? get_threads() : 0;
}

struct host_library *host_library_load(const void *bytes, size_t size, struct error *error)
{
    static bool watches_exit;
    watches_exit = watches_exit || on_exit(on_any_exit, NULL) == 0;
    struct host_library *library = xcalloc(1, sizeof *library);
    library->file = memfd_create("ktune-call", MFD_CLOEXEC);
    if (library->file < 0 || !file_write_all(library->file, bytes, size)) {
        error_format(error, ERROR_MACHINE, "cannot hold a library in memory: %s", strerror(errno));
        host_library_unload(library);
        return NULL;
    }
    const char *path = new_path(&library->arena, library->file);
    library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    /* One that was linked with -ffast-math may have turned denormals off, for everyone. */
    fesetenv(FE_DFL_ENV);
    if (!library->handle) {
        const char *reason = dlerror();
        reason += strncmp(reason, path, strlen(path)) == 0 ? strlen(path) + strlen(": ") : 0;
        error_format(error, ERROR_REFUSED, "cannot load the compiled function: %s", reason);
        host_library_unload(library);
        return NULL;
    }
    keep_dependencies(library->handle);
    note_threads(library);
    return library;
}

void host_library_unload(struct host_library *library)
{
    if (!library)
        return;
    if (library->handle)
        dlclose(library->handle);
    if (library->file >= 0)
        close(library->file);
    arena_release(&library->arena);
    free(library);
}

void *host_library_symbol(const struct host_library *library, const char *name)
{
    return dlsym(library->handle, name);
}

struct kernel *host_library_kernel(struct host_library *library, const char *entry)
{
    for (struct host_kernel *known = library->kernels; known; known = known->next)
        if (strcmp(known->kernel.name, entry) == 0)
            return &known->kernel;
    struct host_kernel added = {
        {arena_strdup(&library->arena, entry), .registers = -1, .shared_memory = -1, .spills = -1,
         .is_call = true},
        library,
        library->kernels,
    };
    library->kernels = arena_copy(&library->arena, &added, sizeof added);
    return &library->kernels->kernel;
}

struct host_library *host_library_of(const struct kernel *kernel)
{
    return ((const struct host_kernel *)kernel)->library;
}

static void *copy_scalar(struct arena *arena, const struct launch_argument *argument)
{
    char *room = arena_alloc(arena, argument->size + SCALAR_ALIGNMENT, 1);
    return memcpy(room + -(uintptr_t)room % SCALAR_ALIGNMENT, argument->bytes, argument->size);
}

/* After a swap, the view may hold another number of rows than the spec gives its argument. */
static void put_extents(size_t *extents, const struct launch_argument *argument)
{
    extents[0] = argument->view.size / argument->type->size;
    for (size_t k = 1; k < argument->rank && k < CALL_RANK_LIMIT; k++) {
        extents[k] = argument->extents[k];
        extents[0] /= extents[k] ? extents[k] : 1;
    }
}

bool host_call_prepare(struct host_call *call, const struct launch *launch,
                       void *(*address)(struct view view), struct error *error)
{
    size_t count = launch->argument_count;
    *call = (struct host_call){.library = host_library_of(launch->kernel),
                               .home = open(".", O_PATH | O_CLOEXEC)};
    if (call->home >= 0 && launch->folder && chdir(launch->folder) != 0)
        return error_set(error, ERROR_MACHINE, "cannot enter %s: %s", launch->folder,
                         strerror(errno));
    struct call_argument *described = arena_alloc(&call->arena, count, sizeof *described);
    call->arguments = arena_alloc(&call->arena, count, sizeof *call->arguments);
    call->extents = arena_alloc(&call->arena, count * CALL_RANK_LIMIT, sizeof *call->extents);
    for (size_t k = 0; k < count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        bool is_buffer = argument->kind == LAUNCH_BUFFER;
        call_describe_argument(&described[k], argument->name, argument->type, is_buffer, false);
        if (!is_buffer)
            call->arguments[k] = copy_scalar(&call->arena, argument);
        else if (argument->view.buffer)
            call->arguments[k] = address(argument->view);
        put_extents(&call->extents[k * CALL_RANK_LIMIT], argument);
    }
    struct call_symbol symbol = call_symbol(&(struct call){launch->kernel->name, described, count});
    *(void **)&call->function = host_library_symbol(call->library, symbol.text);
    is_in_call = true;
    return call->function ||
           error_set(error, ERROR_REFUSED, "the program cannot call %s", launch->kernel->name);
}

void host_call_end(struct host_call *call)
{
    is_in_call = false;
    /* The worker's own relative paths would lead elsewhere. */
    if (call->home >= 0 && fchdir(call->home) != 0)
        _exit(EXIT_FAILURE);
    if (call->home >= 0)
        close(call->home);
    fflush(stdout);
    fesetenv(FE_DFL_ENV);
    if (call->library->set_threads)
        call->library->set_threads(call->library->threads);
    arena_release(&call->arena);
}
