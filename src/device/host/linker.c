#include "device/host/linker.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/file.h"
#include "device/descriptor.h"
#include "device/host/call.h"

enum { LIBRARY_LIMIT = 1 << 30 };

/* Wherever they lie, these come with a compiler, whose version is part of the revision. */
static const char RUNTIMES[] =
    "crti crtn crtbeginS crtendS ld libc libc_nonshared libm libmvec libdl librt libpthread libgcc "
    "libgcc_s libstdc++ libstdc++_nonshared libc++ libc++abi libunwind libgomp libomp libgfortran "
    "libquadmath libcuda libcudart libcudart_static libcudadevrt";

struct linking {
    struct arena *arena;
    const struct host_link *link;
    struct words loaded; /* the user's shared libraries */
};

static bool write_file(const char *path, const void *bytes, size_t size, struct error *error)
{
    bool ok = file_write(path, bytes, size, error);
    if (!ok)
        error->kind = ERROR_MACHINE;
    return ok;
}

static void put_option(struct strbuf *text, const char *option, const char *value)
{
    strbuf_printf(text, "-Xlinker %s", option);
    for (; *value; value++)
        strbuf_printf(text, "%s%c", is_space(*value) || is_one_of(*value, "\\'\"") ? "\\" : "",
                      *value);
    strbuf_putc(text, '\n');
}

/* Without the new tags, the run path comes before LD_LIBRARY_PATH. */
static bool write_options(const struct linking *linking, struct error *error)
{
    static const char SCRIPT[] = "{ global: " CALL_SYMBOL_PREFIX "*; local: *; };\n";
    struct strbuf text = {0};
    strbuf_puts(&text, "-Wl,--version-script=ktune-call.map,--gc-sections,--disable-new-dtags\n"
                       "-Wl,--trace\n");
    const struct words *folders = &linking->link->options->run_paths;
    for (size_t k = 0; k < folders->count; k++)
        put_option(&text, "-rpath=", folders->items[k]);
    for (size_t k = 0; k < linking->loaded.count; k++)
        put_option(&text, "--auxiliary=", linking->loaded.items[k]);
    bool ok = write_file("ktune-call.map", SCRIPT, strlen(SCRIPT), error) &&
              write_file(HOST_LINK_OPTIONS, text.data, text.length, error);
    strbuf_release(&text);
    return ok;
}

static void put_needed_first(ElfW(Dyn) * entries, size_t count)
{
    for (size_t k = 0, moved = 0; k < count; k++)
        if (entries[k].d_tag == DT_AUXILIARY) {
            ElfW(Dyn) needed = {DT_NEEDED, entries[k].d_un};
            memmove(entries + moved + 1, entries + moved, (k - moved) * sizeof *entries);
            entries[moved++] = needed;
        }
}

/*
 * The loader takes a library that it has for any other of that name, unless it is given a path. No
 * option of a linker records a path as needed. So each is recorded as auxiliary, and changed here.
 */
static bool need_by_path(struct error *error)
{
    struct strbuf file = {0};
    bool ok = file_read(HOST_LINK_OUTPUT, LIBRARY_LIMIT, &file, error);
    ElfW(Ehdr) header = {0};
    if (ok && file.length >= sizeof header)
        memcpy(&header, file.data, sizeof header);
    for (size_t k = 0; k < header.e_phnum; k++) {
        ElfW(Phdr) part = {0};
        size_t at = header.e_phoff + k * sizeof part;
        if (at < file.length && file.length - at >= sizeof part)
            memcpy(&part, file.data + at, sizeof part);
        if (part.p_type == PT_DYNAMIC && part.p_offset < file.length &&
            part.p_filesz <= file.length - part.p_offset)
            put_needed_first((void *)(file.data + part.p_offset),
                             part.p_filesz / sizeof(ElfW(Dyn)));
    }
    ok = ok && write_file(HOST_LINK_OUTPUT, file.data, file.length, error);
    strbuf_release(&file);
    return ok;
}

/* True if the file is the user's. `variable` may offer another file of its name. */
static bool add_input(struct linking *linking, const char *path, const char *variable)
{
    const struct host_link *link = linking->link;
    const char *name = path_last(path);
    if (*path != '/' || !path_is_file(path) || strncmp(name, "ld-linux", strlen("ld-linux")) == 0 ||
        word_in(arena_strndup(linking->arena, name, strcspn(name, ".")), RUNTIMES) ||
        path_lies_in(path, link->toolkit))
        return false;
    bool is_users = !host_is_of_system(path);
    if (is_users)
        program_add_input(link->program, path);
    if (strncmp(name, "lib", strlen("lib")) == 0 &&
        (!is_users || host_path_by_variable(linking->arena, path, variable)))
        program_add_input(link->program, arena_printf(linking->arena, "$%s/%s", variable, name));
    return is_users;
}

/* Linkers write FILE, ARCHIVE(MEMBER), (ARCHIVE)MEMBER or -lNAME (FILE). False for other lines. */
static bool take_traced(struct linking *linking, char *line)
{
    if (*line == '/' && strstr(line, "/tmpxft_") && !strstr(line, ": "))
        return true; /* nvcc has removed its own objects by now */
    if (path_is_file(line)) {
        add_input(linking, line, "LIBRARY_PATH");
        return true;
    }
    char *open = strrchr(line, '('), *close = open ? strchr(open, ')') : NULL;
    if (!close || (open != line && close[1]))
        return false;
    *open = *close = '\0';
    bool is_before = path_is_file(line);
    const char *file = is_before ? line : open + 1, *member = is_before ? open + 1 : close + 1;
    if (!path_is_file(file))
        return false;
    add_input(linking, file, "LIBRARY_PATH");
    /* A thin archive holds only the paths of its members. */
    struct mapping archive;
    struct error unreadable;
    if (mapping_open(file, &archive, &unreadable)) {
        char *folder = path_folder(file), *path = path_join(folder, member);
        if (archive.size > strlen("!<thin>") &&
            !memcmp(archive.bytes, "!<thin>", strlen("!<thin>")))
            add_input(linking, path, "LIBRARY_PATH");
        free(path);
        free(folder);
        mapping_close(&archive);
    }
    return true;
}

static bool run_linker(struct linking *linking, struct strbuf *log, struct error *error)
{
    struct strbuf said = {0};
    bool ok = write_options(linking, error) &&
              host_compiler_run(linking->link->compiler, linking->link->arguments, &said, error);
    char *rest = arena_strdup(linking->arena, strbuf_text(&said));
    for (char *line; (line = strtok_r(rest, "\n", &rest));)
        if (!take_traced(linking, arena_strdup(linking->arena, line)))
            strbuf_printf(log, "%s\n", line);
    strbuf_release(&said);
    return ok && (!linking->loaded.count || need_by_path(error));
}

/* A linker also takes a script in a library's place, or a stub that is not meant to run. */
static bool can_be_loaded(const char *path)
{
    struct mapping file;
    struct error unreadable;
    if (strstr(path, "/stubs/") || !mapping_open(path, &file, &unreadable))
        return false;
    const ElfW(Ehdr) *header = (const void *)file.bytes;
    bool can = file.size >= sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_type == ET_DYN;
    mapping_close(&file);
    return can;
}

static void add_loaded(struct linking *linking, const char *path)
{
    for (size_t k = 0; k < linking->loaded.count; k++)
        if (path_is_same_file(linking->loaded.items[k], path))
            return;
    if (can_be_loaded(path))
        words_add(linking->arena, &linking->loaded, WORDS(path));
}

/* ldd writes "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static void ask_loader(struct linking *linking)
{
    struct strbuf said = {0};
    struct error shows_when_loaded;
    host_compiler_run((struct host_compiler){"LDD", "ldd"},
                      (struct words){(const char *[]){"./" HOST_LINK_OUTPUT}, 1}, &said,
                      &shows_when_loaded);
    char *rest = arena_take_text(linking->arena, &said);
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        char *path = strchr(line, '/'), *end = strrchr(line, '(');
        if (!path || !end || end <= path)
            continue;
        end[-1] = '\0';
        if (add_input(linking, path, "LD_LIBRARY_PATH"))
            add_loaded(linking, path);
    }
}

bool host_link(struct arena *arena, const struct host_link *link, struct strbuf *log,
               struct error *error)
{
    struct linking linking = {arena, link, .loaded = {0}};
    for (size_t k = 0; k < link->options->shared.count; k++)
        if (add_input(&linking, link->options->shared.items[k], "LIBRARY_PATH"))
            add_loaded(&linking, link->options->shared.items[k]);
    size_t foreseen = linking.loaded.count;
    if (!run_linker(&linking, log, error))
        return false;
    if (link->options->linking.count)
        ask_loader(&linking);
    return linking.loaded.count == foreseen || run_linker(&linking, log, error);
}
