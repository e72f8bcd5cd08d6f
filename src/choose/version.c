#include "choose/version.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/input_files.h"

static void load(struct version *version, const char *path, struct spec_texts sets)
{
    struct spec_overrides written = {.needs_no_kernel = true};
    struct spec_overrides given = {sets.items, sets.count, .needs_no_kernel = true};
    version->path = arena_strdup(&version->arena, path);
    version->spec = spec_load(version->snapshot, path, &written, &version->fault);
    /* A value that --set replaces need not make sense. */
    if (sets.count && !version->spec)
        version->spec = spec_load(version->snapshot, path, &given, &version->fault);
    if (sets.count && version->spec)
        version->with_sets = spec_load(version->snapshot, path, &given, &version->fault);
}

struct version *version_read(struct snapshot *snapshot, const char *path, struct spec_texts sets)
{
    struct version *version = xcalloc(1, sizeof *version);
    version->snapshot = snapshot ? snapshot : &version->own;
    load(version, path, sets);
    return version;
}

struct version *version_take(struct snapshot *snapshot, const char *path)
{
    struct version *version = xcalloc(1, sizeof *version);
    version->own = *snapshot;
    version->snapshot = &version->own;
    *snapshot = (struct snapshot){0};
    load(version, path, (struct spec_texts){0});
    return version;
}

struct version *version_restore(struct store *store, const struct stored_build *build,
                                struct spec_texts sets, struct error *error)
{
    struct version *version = xcalloc(1, sizeof *version);
    version->snapshot = &version->own;
    version->build = build->id;
    if (!store_read_sources(store, build->id, version->snapshot, error)) {
        version_free(version);
        return NULL;
    }
    load(version, build->spec_path, sets);
    return version;
}

void version_free(struct version *version)
{
    if (!version)
        return;
    for (int k = 0; k < BACKEND_COUNT; k++)
        sources_free(version->sources[k]);
    spec_free(version->spec);
    spec_free(version->with_sets);
    snapshot_release(&version->own);
    arena_release(&version->arena);
    free(version);
}

/* The message without the lines that quote the spec. */
static const char *first_line(struct version *version, const struct error *error)
{
    return arena_strndup(&version->arena, error->message, strcspn(error->message, "\n"));
}

const struct sources *version_sources(struct version *version, const char *backend)
{
    const struct spec *spec = version->spec;
    enum backend_kind kind;
    struct error error;
    if (!spec || spec->lacks_kernels || !backend_from_name(backend, &kind) ||
        !spec->has_backend[kind])
        return NULL;
    if (!version->sources[kind] && !version->source_faults[kind] &&
        !(version->sources[kind] = sources_read(spec, kind, version->snapshot, &error)))
        version->source_faults[kind] = first_line(version, &error);
    return version->sources[kind];
}

bool version_serves(const struct version *version, const char *backend)
{
    const struct spec *spec = version->spec;
    enum backend_kind kind;
    return !spec || spec->lacks_kernels || !backend_from_name(backend, &kind) ||
           spec->has_backend[kind];
}

const char *path_beside_moved_spec(struct arena *arena, const char *path, const char *from,
                                   const char *to)
{
    char *old_folder = path_folder(from), *new_folder = path_folder(to);
    size_t length = strlen(old_folder);
    if (strncmp(path, old_folder, length) == 0 && path[length] == '/')
        path += length + 1;
    char *joined = path_join(new_folder, path);
    const char *moved = arena_strdup(arena, joined);
    free(joined);
    free(new_folder);
    free(old_folder);
    return moved;
}

/* Names the sources that differ or, if none does, the spec. */
static const char *name_edited_files(const struct version *then, struct version *now)
{
    enum { MOST_NAMED = 3 };
    struct strbuf names = {0};
    size_t count = 0;
    for (size_t k = 0; k < then->snapshot->count; k++) {
        const struct snapshot_file *old = then->snapshot->files[k];
        const char *path = path_beside_moved_spec(&now->arena, old->path, then->path, now->path);
        const struct snapshot_file *file = snapshot_find(now->snapshot, path);
        bool differs = file ? strcmp(file->text, old->text) != 0 : access(path, F_OK) != 0;
        if (differs && strcmp(old->path, then->path) != 0 && ++count <= MOST_NAMED)
            strbuf_printf(&names, "%s%s", count > 1 ? ", " : "", path);
    }
    if (count > MOST_NAMED)
        strbuf_printf(&names, " and %zu more", count - MOST_NAMED);
    strbuf_printf(&names, "%s %s changed", count ? "" : now->path, count > 1 ? "have" : "has");
    return arena_take_text(&now->arena, &names);
}

const char *version_difference(struct version *then, struct version *now, const char *backend)
{
    if (!now->spec)
        return first_line(now, &now->fault);
    if (!hash_equal(then->spec->digest, now->spec->digest))
        return arena_printf(&now->arena, "%s has changed", now->path);
    const struct sources *old = version_sources(then, backend),
                         *present = version_sources(now, backend);
    enum backend_kind kind;
    if (backend_from_name(backend, &kind) && now->source_faults[kind])
        return now->source_faults[kind];
    bool is_same = old && present ? hash_equal(old->texts, present->texts) : !old && !present;
    return is_same ? NULL : name_edited_files(then, now);
}

const char *version_changed_file(struct version *now, const json_t *hashes)
{
    const char *change = NULL;
    for (void *at = json_object_iter((json_t *)hashes); at && !change;
         at = json_object_iter_next((json_t *)hashes, at)) {
        const char *name = json_object_iter_key(at);
        char *path = path_join(*name == '$' ? "." : now->spec->folder, name);
        json_t *hash = input_change(now->spec->folder, hashes, name, false);
        if (hash)
            change = arena_printf(&now->arena, "%s has changed", path);
        json_decref(hash);
        free(path);
    }
    return change;
}

struct spec_texts build_sets(struct arena *arena, const struct stored_build *build)
{
    const json_t *stored = json_object_get(build->overrides, "set");
    struct spec_texts sets = {0};
    for (size_t k = 0; k < json_array_size(stored); k++)
        if (json_is_string(json_array_get(stored, k)))
            ARENA_PUSH(arena, sets.items, sets.count, json_string_value(json_array_get(stored, k)));
    return sets;
}

const char *build_locate(const struct stored_build *build)
{
    for (size_t k = 0; k < COUNT_OF(build->places); k++)
        if (build->places[k] && path_is_file(build->places[k]))
            return build->places[k];
    return NULL;
}

bool build_is_at(const struct stored_build *build, const char *path)
{
    for (size_t k = 0; k < COUNT_OF(build->places); k++)
        if (build->places[k] && path_is_same_file(build->places[k], path))
            return true;
    return false;
}
