#include "choose/shipping.h"

#include <stdlib.h>
#include <string.h>

#include "spec/problem.h"
#include "store/encode.h"

/* Of one name on one back end. */
struct history {
    struct stored_build *builds;
    size_t build_count;
    struct version *now;
    struct version **texts; /* NULL until they are asked for */
    size_t text_count;
};

void shipping_release(struct shipping *shipping)
{
    for (size_t k = 0; k < shipping->version_count; k++)
        version_free(shipping->versions[k]);
    version_free(shipping->present);
    table_release(&shipping->known);
    catalog_release(&shipping->catalog);
    *shipping = (struct shipping){0};
}

bool shipping_check(struct shipping *shipping, struct error *error)
{
    if (!shipping->has_failed)
        return store_check(shipping->store, error);
    *error = shipping->failure;
    return false;
}

static struct hash key_for(const char *purpose, const char *text)
{
    struct hash key = hash_of_text(purpose);
    hash_add_text(&key, text);
    return key;
}

/* Takes a version, or the NULL that a failure of the database gives. */
static struct version *keep(struct shipping *shipping, struct version *version)
{
    shipping->has_failed |= !version;
    ARENA_PUSH(&shipping->catalog.arena, shipping->versions, shipping->version_count, version);
    return version && version->spec ? version : NULL;
}

struct version *shipping_restore(struct shipping *shipping, const struct stored_build *build)
{
    size_t index = shipping->version_count;
    if (!table_get(&shipping->known, build->sources, &index)) {
        table_put(&shipping->known, build->sources, index);
        struct spec_texts sets = build_sets(&shipping->catalog.arena, build);
        keep(shipping, version_restore(shipping->store, build, sets, &shipping->failure));
    }
    struct version *version = shipping->versions[index];
    return version && version->spec ? version : NULL;
}

static struct history *history_of(struct shipping *shipping, const char *name, const char *backend)
{
    struct arena *arena = &shipping->catalog.arena;
    struct hash key = key_for("history", name);
    hash_add_text(&key, backend);
    size_t index;
    if (table_get(&shipping->known, key, &index))
        return shipping->histories[index];
    struct history *history = arena_alloc(arena, 1, sizeof *history);
    table_put(&shipping->known, key, shipping->history_count);
    ARENA_PUSH(arena, shipping->histories, shipping->history_count, history);
    shipping->has_failed |=
        !catalog_builds(&shipping->catalog, shipping->store, name, backend, &history->builds,
                        &history->build_count, &shipping->failure);
    return history;
}

struct version *shipping_spec(struct shipping *shipping, const char *name, const char *backend)
{
    if (shipping->present)
        return shipping->present;
    struct history *history = history_of(shipping, name, backend);
    const struct version *stored =
        history->build_count ? shipping_restore(shipping, history->builds) : NULL;
    if (history->now || !stored)
        return history->now;
    const char *path = build_locate(history->builds);
    struct version *on_disk = path ? version_read(NULL, path, shipping->sets) : NULL;
    /* A file that no longer loads is still this spec. One that has taken another name is not. */
    if (on_disk && (!on_disk->spec || strcmp(on_disk->spec->name, stored->spec->name) == 0)) {
        keep(shipping, on_disk);
        return history->now = on_disk;
    }
    version_free(on_disk);
    struct spec_texts sets = shipping->sets;
    return history->now = sets.count
                              ? keep(shipping, version_restore(shipping->store, history->builds,
                                                               sets, &shipping->failure))
                              : shipping_restore(shipping, history->builds);
}

static const char *find_difference(struct shipping *shipping, const struct stored_build *build,
                                   struct version *now, const char *backend)
{
    struct version *then = shipping_restore(shipping, build);
    const char *change =
        then ? version_difference(then, now, backend) : "the stored spec cannot be read";
    /* A copy from the database has no files beside it. */
    if (change || !build->files || now->snapshot->sealed)
        return change;
    json_t *hashes = store_read_files(shipping->store, build->files, &shipping->failure);
    shipping->has_failed |= !hashes;
    change = version_changed_file(now, hashes);
    json_decref(hashes);
    return change;
}

const char *shipping_difference(struct shipping *shipping, const struct stored_build *build,
                                struct version *now, const char *backend)
{
    struct hash key = key_for("difference", backend);
    hash_add_hash(&key, build->sources);
    hash_add_number(&key, (uint64_t)build->files);
    hash_add_number(&key, (uintptr_t)now);
    size_t index = shipping->difference_count;
    if (!table_get(&shipping->known, key, &index)) {
        const char *change = find_difference(shipping, build, now, backend);
        table_put(&shipping->known, key, index);
        ARENA_PUSH(&shipping->catalog.arena, shipping->differences, shipping->difference_count,
                   change);
    }
    return shipping->differences[index];
}

struct version *const *shipping_history(struct shipping *shipping, const char *name,
                                        const char *backend, size_t *count)
{
    struct arena *arena = &shipping->catalog.arena;
    struct history *history = history_of(shipping, name, backend);
    struct table seen = {0};
    for (size_t k = 0, builds = history->texts ? 0 : history->build_count; k < builds; k++) {
        const struct stored_build *build = &history->builds[k];
        const struct version *stored = shipping_restore(shipping, build);
        struct spec_texts all = build_sets(arena, build), sets = {0};
        struct hash key = build->sources;
        for (size_t at = 0; stored && at < all.count; at++)
            if (spec_sets_parameter(stored->spec, all.items[at])) {
                ARENA_PUSH(arena, sets.items, sets.count, all.items[at]);
                hash_add_text(&key, all.items[at]);
            }
        struct version *text =
            stored && table_add(&seen, key, 0)
                ? keep(shipping, version_restore(shipping->store, build, sets, &shipping->failure))
                : NULL;
        if (text)
            ARENA_PUSH(arena, history->texts, history->text_count, text);
    }
    table_release(&seen);
    *count = history->text_count;
    return history->texts;
}

bool shipping_sets_problem(const struct shipping *shipping, const struct spec *spec)
{
    for (size_t k = 0; spec && k < shipping->sets.count; k++)
        if (!spec_sets_parameter(spec, shipping->sets.items[k]))
            return true;
    return false;
}

static struct hash with_problem(struct hash key, const json_t *values)
{
    hash_add_hash(&key, encode_identity(values));
    return key;
}

bool shipping_lists(struct shipping *shipping, const struct spec *spec,
                    const struct stored_target *target)
{
    struct hash list = key_for("problems", target->device);
    hash_add_text(&list, target->backend);
    hash_add_text(&list, target->shape);
    hash_add_number(&list, (uintptr_t)spec);
    if (table_add(&shipping->known, list, 0)) {
        struct arena arena = {0};
        struct error lists_none;
        const struct problem *problems;
        size_t count;
        if (!problem_list_values(&arena, spec, target->info, &problems, &count, &lists_none))
            count = 0;
        for (size_t k = 0; k < count; k++) {
            json_t *values = problem_to_json(&problems[k]);
            table_put(&shipping->known, with_problem(list, values), 0);
            json_decref(values);
        }
        arena_release(&arena);
    }
    return table_get(&shipping->known, with_problem(list, target->problem), NULL) ||
           problem_is_in_ranges(spec, target->info, target->problem);
}
