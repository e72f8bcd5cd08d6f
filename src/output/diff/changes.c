/* What differs between the files, options and devices of two revisions. */
#include <string.h>

#include "base/file.h"
#include "output/diff/parts.h"
#include "output/text/format.h"

/* What one revision's latest run has read. */
struct files {
    const struct stored_build *build;
    struct snapshot texts; /* by the names of struct change, and without the spec */
    struct snapshot as_stored;
    const struct snapshot_file *spec;
    json_t *hashes;
};

static bool read_files(struct arena *arena, struct store *store, struct files *files,
                       struct error *error)
{
    const struct stored_build *build = files->build;
    if (!store_read_sources(store, build->id, &files->as_stored, error))
        return false;
    for (size_t k = 0; k < files->as_stored.count; k++) {
        const struct snapshot_file *file = files->as_stored.files[k];
        if (strcmp(file->path, build->spec_path) == 0)
            files->spec = file;
        else
            snapshot_add(&files->texts,
                         path_beside_moved_spec(arena, file->path, build->spec_path, "spec"),
                         file->text, file->size);
    }
    return (files->hashes = store_read_files(store, build->files, error));
}

/* Says whether their lines differ. One of them may be NULL. */
static bool add_text(struct arena *arena, const char *name, const struct snapshot_file *old,
                     const struct snapshot_file *new, struct changes *changes)
{
    if (old && new && old->size == new->size && memcmp(old->text, new->text, old->size) == 0)
        return false;
    struct change change = {CHANGE_FILE, arena_strdup(arena, name), .is_in = {old, new}};
    change_count_lines((const struct snapshot_file *[]){old, new}, &change);
    ARENA_PUSH(arena, changes->items, changes->count, change);
    return !change_keeps_lines(&change);
}

static const char *hash_at(const json_t *hashes, const char *name)
{
    const char *hash = json_string_value(json_object_get(hashes, name));
    return hash && strcmp(hash, FILE_IS_ABSENT) != 0 ? hash : NULL;
}

/* The files of one side; of the old side, only those that the new one lacks. */
static void add_texts(struct arena *arena, const struct files files[2], enum side side,
                      struct changes *changes)
{
    for (size_t k = 0; k < files[side].texts.count; k++) {
        const char *name = files[side].texts.files[k]->path;
        const struct snapshot_file *old = snapshot_find(&files[OLD].texts, name),
                                   *new = snapshot_find(&files[NEW].texts, name);
        if (side == NEW || !new)
            changes->has_cause |= add_text(arena, name, old, new, changes);
    }
}

/* The same for the files of which the database has only hashes. */
static void add_hashes(struct arena *arena, const struct files files[2], enum side side,
                       struct changes *changes)
{
    json_t *hashes = files[side].hashes;
    for (void *at = json_object_iter(hashes); at; at = json_object_iter_next(hashes, at)) {
        const char *name = json_object_iter_key(at), *old = hash_at(files[OLD].hashes, name),
                   *new = hash_at(files[NEW].hashes, name);
        if (side == OLD ? !old || new : !new || (old && strcmp(old, new) == 0))
            continue;
        struct change change = {CHANGE_FILE, arena_strdup(arena, name), .is_in = {old, new}};
        ARENA_PUSH(arena, changes->items, changes->count, change);
        changes->has_cause = true;
    }
}

/* Much of a spec, such as the lists of its parameters, is no part of a revision. */
static void add_spec(struct arena *arena, struct shipping *shipping, const struct files files[2],
                     struct changes *changes)
{
    if (!add_text(arena, path_last(files[NEW].spec->path), files[OLD].spec, files[NEW].spec,
                  changes))
        return;
    changes_add_keys(arena, (const struct snapshot_file *[]){files[OLD].spec, files[NEW].spec},
                     changes);
    const struct version *old = shipping_restore(shipping, files[OLD].build),
                         *new = shipping_restore(shipping, files[NEW].build);
    changes->has_cause |= !old || !new || !hash_equal(old->spec->digest, new->spec->digest);
}

static bool compare_files(struct arena *arena, struct shipping *shipping,
                          const struct stored_build *const builds[2], struct changes *changes,
                          struct error *error)
{
    struct files files[2] = {{.build = builds[OLD]}, {.build = builds[NEW]}};
    bool ok = read_files(arena, shipping->store, &files[OLD], error) &&
              read_files(arena, shipping->store, &files[NEW], error);
    if (ok && files[OLD].spec && files[NEW].spec) {
        add_texts(arena, files, NEW, changes);
        add_texts(arena, files, OLD, changes);
        add_spec(arena, shipping, files, changes);
        add_hashes(arena, files, NEW, changes);
        add_hashes(arena, files, OLD, changes);
    }
    for (int side = OLD; side <= NEW; side++) {
        snapshot_release(&files[side].texts);
        snapshot_release(&files[side].as_stored);
        json_decref(files[side].hashes);
    }
    return ok;
}

static bool find_file_changes(struct diffs *diffs, struct shipping *shipping,
                              const struct stored_build *const builds[2], struct changes *changes,
                              struct error *error)
{
    struct hash key = {0};
    for (int side = OLD; side <= NEW; side++) {
        hash_add_hash(&key, builds[side]->sources);
        hash_add_number(&key, (uint64_t)builds[side]->files);
    }
    size_t place = diffs->known_count;
    if (!table_get(&diffs->known_places, key, &place)) {
        struct changes found = {0};
        if (!compare_files(&diffs->arena, shipping, builds, &found, error))
            return false;
        table_put(&diffs->known_places, key, place);
        ARENA_PUSH(&diffs->arena, diffs->known, diffs->known_count, found);
    }
    const struct changes *known = &diffs->known[place];
    for (size_t k = 0; k < known->count; k++)
        ARENA_PUSH(&diffs->arena, changes->items, changes->count, known->items[k]);
    changes->has_cause = known->has_cause;
    return true;
}

static const char *driver_of(struct arena *arena, const struct diff_side *side)
{
    (void)arena;
    return json_string_value(json_object_get(side->origin, "driver"));
}

static const char *compiler_of(struct arena *arena, const struct diff_side *side)
{
    (void)arena;
    return json_string_value(json_object_get(side->origin, "compiler"));
}

static const char *timeout_of(struct arena *arena, const struct diff_side *side)
{
    (void)arena;
    return json_string_value(json_object_get(side->revision->stored->build.overrides, "timeout"));
}

static const char *sets_of(struct arena *arena, const struct diff_side *side)
{
    struct spec_texts sets = build_sets(arena, &side->revision->stored->build);
    struct strbuf text = {0};
    for (size_t k = 0; k < sets.count; k++)
        strbuf_printf(&text, "%s%s", k ? " " : "", sets.items[k]);
    return sets.count ? arena_take_text(arena, &text) : NULL;
}

/* Times that an application takes have revisions of their own. Its runs say so in their command. */
static const char *timer_of(struct arena *arena, const struct diff_side *side)
{
    static const char *const WAYS[] = {"(libktune: online)", "(libktune: ask and tell)"};
    for (size_t k = 0; k < COUNT_OF(WAYS); k++)
        if (strstr(side->use.command, WAYS[k]))
            return arena_printf(arena, "an application %s", WAYS[k]);
    return "ktune";
}

/* The baseline's values of the parameters that a reference depends on. */
static const char *anchor_of(struct arena *arena, const struct diff_side *side)
{
    const struct standing *standing = side->revision->standing;
    const struct stored_build *build = &side->revision->stored->build;
    const json_t *anchor = json_object_get(build->overrides, "anchor");
    struct version *version = anchor ? shipping_restore(standing->shipping, build) : NULL;
    const struct sources *sources =
        version ? version_sources(version, standing->target->backend) : NULL;
    const bool *is_anchored = sources ? sources_anchored_parameters(arena, sources) : NULL;
    struct strbuf text = {0};
    for (size_t k = 0; sources && k < sources->spec->parameter_count; k++) {
        const char *name = sources->spec->parameters[k].name;
        if (is_anchored[k])
            strbuf_printf(
                &text, "%s%s=%s", text.length ? " " : "", name,
                shown_value(arena, value_from_json(arena, json_object_get(anchor, name))));
    }
    return text.length ? arena_take_text(arena, &text) : NULL;
}

static const struct setting {
    const char *name;
    const char *(*read)(struct arena *arena, const struct diff_side *side); /* NULL for none */
    bool makes_revision;
    bool may_be_absent; /* otherwise NULL stands for a value that is unknown */
} SETTINGS[] = {
    {"driver", driver_of, true, true},     {"compiler", compiler_of, true, true},
    {"--timeout", timeout_of, true, true}, {"--set", sets_of, false, true},
    {"timed by", timer_of, true, false},   {"baseline as reference", anchor_of, true, false},
};

static void add_setting(struct arena *arena, const struct setting *setting, struct diff *diff)
{
    const char *old = setting->read(arena, &diff->sides[OLD]),
               *new = setting->read(arena, &diff->sides[NEW]);
    if (old && new ? strcmp(old, new) == 0 : old == new || !setting->may_be_absent)
        return;
    struct change change = {CHANGE_OTHER, setting->name, {old, new}, .is_in = {old, new}};
    ARENA_PUSH(arena, diff->changes.items, diff->changes.count, change);
    diff->changes.has_cause |= setting->makes_revision;
}

static void add_unshown(struct arena *arena, const char *name, struct changes *changes)
{
    struct change change = {CHANGE_OTHER, name, .is_in = {true, true}};
    ARENA_PUSH(arena, changes->items, changes->count, change);
    changes->has_cause = true;
}

bool changes_read(struct diffs *diffs, struct diff *diff, struct error *error)
{
    const struct standing *standing = diff->sides[NEW].revision->standing;
    const struct stored_revision *old = diff->sides[OLD].revision->stored,
                                 *new = diff->sides[NEW].revision->stored;
    if (!find_file_changes(diffs, standing->shipping,
                           (const struct stored_build *[]){&old->build, &new->build},
                           &diff->changes, error))
        return false;
    for (size_t k = 0; k < COUNT_OF(SETTINGS); k++)
        add_setting(&diffs->arena, &SETTINGS[k], diff);
    if (!hash_is_zero(old->reference) && !hash_is_zero(new->reference) &&
        !hash_equal(old->reference, new->reference))
        add_unshown(&diffs->arena, "output of a reference or generator", &diff->changes);
    if (!standing->target->info && !standing->version)
        add_unshown(&diffs->arena, "recording", &diff->changes);
    return true;
}
