#include "choose/needed.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/git.h"
#include "choose/checked.h"
#include "choose/last_two.h"
#include "store/prune.h"

/* Of one name. */
struct needs {
    struct shipping shipping;
    struct store *pruned;
    const char *database_path;
    struct version *named; /* the spec that the user gave, or NULL */
    const struct stored_target *targets;
    size_t target_count;
    struct stored_build *builds; /* the latest first */
    size_t build_count;

    struct arena arena;
    struct table seen;
    struct version **versions; /* they last, as the shipping knows them by their addresses */
    size_t version_count;
    const char *spec_path; /* whose branches are being visited */
    bool ok;
    struct error *error;
};

static void keep(const struct needs *needs, const struct revision_standing *revision,
                 enum retention retention, const char *reason)
{
    if (revision)
        store_keep(needs->pruned, revision->stored->id, retention, reason);
}

/* It accepts none, so that the rule gets to judge each row that a --set could make the winner. */
static bool judge_row(const struct measurement *row, void *revision)
{
    struct row_filter filter = standing_filter(revision);
    filter.accepts(row, filter.context);
    return false;
}

/*
 * One that differs only in files that are not kept, such as data, is current once the spec is gone.
 * Its list of those files may also be what leads to the key of a later one.
 */
static bool keep_if_alike(struct needs *needs, struct revision_standing *revision, const char *form)
{
    struct standing *standing = revision->standing;
    struct shipping *shipping = &needs->shipping;
    struct version *now = standing->version;
    const struct stored_build *build = &revision->stored->build;
    const char *backend = standing->target->backend;
    struct version *then = now && build->id ? shipping_restore(shipping, build) : NULL;
    if (revision->state != REVISION_CURRENT && !(then && !version_difference(then, now, backend)))
        return true;
    bool may_resume =
        revision == standing->source || !then ||
        (!now->snapshot->sealed && !shipping_difference(shipping, build, now, backend));
    keep(needs, revision, may_resume ? KEEP_CONFIGURATIONS : KEEP_BINARIES,
         arena_printf(&needs->arena, may_resume ? "it matches %s" : "it has the sources of %s",
                      form));
    struct measurement none;
    return store_leader(shipping->store, revision->stored->id,
                        &(struct row_filter){judge_row, revision, .sees_excluded = true}, &none,
                        needs->error);
}

/* With a --set, any spec may be left without a winner, and then these two speak for it. */
static void keep_outdated(const struct needs *needs, const struct standing *standing)
{
    bool has_pass = false, has_search = false;
    for (size_t k = 0; !has_search && k < standing->target->revision_count; k++) {
        const struct revision_standing *revision = &standing->revisions[k];
        if (revision->state != REVISION_OUTDATED || (has_pass && !revision->stored->is_tuned) ||
            !store_has_pass(needs->shipping.store, revision->stored->id))
            continue;
        keep(needs, revision, KEEP_WINNERS, "it has the winner from before an edit");
        has_pass = true;
        has_search = revision->stored->is_tuned;
    }
}

static bool keep_for_standing(struct needs *needs, struct standing *standing, const char *form)
{
    struct checked checked = {0};
    struct used_revision two[2];
    bool ok = last_two_find(&standing->arena, standing, two, needs->error) &&
              checked_take_standing(standing, &checked, needs->error);
    /* The leaders alone would be a skewed sample for `ktune diff`. */
    for (int k = 0; k < 2; k++)
        keep(needs, two[k].revision, KEEP_CONFIGURATIONS, "it is one of the last two");
    store_keep(needs->pruned, checked.revision, KEEP_WINNERS, "a check compares with it");
    checked_release(&checked);
    for (size_t k = 0; ok && k < standing->target->revision_count; k++)
        ok = keep_if_alike(needs, &standing->revisions[k], form);
    keep(needs, standing_searched(standing), KEEP_WINNERS, "a report shows it");
    keep_outdated(needs, standing);
    return ok;
}

/* With NULL, it is the spec that a command finds when it is given none. */
static void keep_for_spec(struct needs *needs, struct version *spec, const char *form)
{
    needs->shipping.present = spec;
    for (size_t k = 0; needs->ok && k < needs->target_count; k++) {
        struct standing standing;
        needs->ok = standing_judge(&standing, &needs->shipping, &needs->targets[k], needs->error) &&
                    keep_for_standing(needs, &standing, form);
        standing_release(&standing);
    }
    needs->shipping.present = NULL;
}

/* For when it cannot be told which revisions are current. NULL stands for every back end. */
static void keep_all_that_could_ship(const struct needs *needs, const char *backend,
                                     const char *reason)
{
    for (const struct stored_target *target = needs->targets;
         target < needs->targets + needs->target_count; target++)
        for (size_t k = 0; k < target->revision_count; k++)
            if (!backend || strcmp(target->backend, backend) == 0)
                store_keep(needs->pruned, target->revisions[k].id, KEEP_BINARIES, reason);
}

static struct version *hold(struct needs *needs, struct version *version)
{
    ARENA_PUSH(&needs->arena, needs->versions, needs->version_count, version);
    return version;
}

static void keep_for_branch(const char *branch, struct snapshot *files, void *context)
{
    struct needs *needs = context;
    struct hash key = {0};
    for (size_t k = 0; k < files->count; k++) {
        hash_add_text(&key, files->files[k]->path);
        hash_add_text(&key, files->files[k]->text);
    }
    if (!table_add(&needs->seen, key, 0))
        return;
    struct version *version = hold(needs, version_take(files, needs->spec_path));
    if (version->spec)
        keep_for_spec(needs, version, arena_printf(&needs->arena, "the git branch %s", branch));
}

/* Whatever file any revision has read is looked for on each branch. */
static void keep_for_branches(struct needs *needs, const char *path)
{
    struct spec_texts paths = {0};
    struct table listed = {0};
    ARENA_PUSH(&needs->arena, paths.items, paths.count, path);
    table_add(&listed, hash_of_text(path), 0);
    for (size_t k = 0; k < needs->shipping.version_count; k++) {
        const struct version *then = needs->shipping.versions[k];
        for (size_t at = 0; then && then->build && at < then->snapshot->count; at++) {
            const char *file = path_beside_moved_spec(
                &needs->arena, then->snapshot->files[at]->path, then->path, path);
            if (table_add(&listed, hash_of_text(file), 0))
                ARENA_PUSH(&needs->arena, paths.items, paths.count, file);
        }
    }
    table_release(&listed);
    needs->spec_path = path;
    if (!git_visit_branches(paths.items, paths.count, needs->database_path, keep_for_branch, needs))
        keep_all_that_could_ship(needs, NULL, "git cannot tell what the branches need");
}

static bool is_new_file(struct needs *needs, const char *path)
{
    char *real = path && path_is_file(path) ? realpath(path, NULL) : NULL;
    bool is_new = real && table_add(&needs->seen, hash_of_text(real), 0);
    free(real);
    return is_new;
}

/* A file finds its name in the database by the runs that have read it. */
static void keep_for_files(struct needs *needs)
{
    if (needs->named) {
        keep_for_spec(needs, needs->named, "the spec");
        keep_for_branches(needs, needs->named->path);
    }
    for (const struct stored_build *build = needs->builds;
         build < needs->builds + needs->build_count; build++)
        for (size_t k = 0; k < COUNT_OF(build->places); k++) {
            const char *path = build->places[k];
            if (!is_new_file(needs, path))
                continue;
            store_keep_build(needs->pruned, build->id, "it tells where a spec lies");
            if (needs->named && path_is_same_file(path, needs->named->path))
                continue;
            keep_for_spec(needs, hold(needs, version_read(NULL, path, (struct spec_texts){0})),
                          path);
            keep_for_branches(needs, path);
        }
}

static bool is_readable(struct version *spec, const char *backend)
{
    return spec && spec->spec && !spec->snapshot->sealed && version_serves(spec, backend) &&
           !version_difference(spec, spec, backend);
}

/* The database's copy of the spec stands in for the file once that is gone. */
static void keep_for_backend(struct needs *needs, const char *backend)
{
    struct shipping *shipping = &needs->shipping;
    const struct stored_build *build = needs->builds, *end = build + needs->build_count;
    while (build < end && strcmp(build->backend, backend) != 0)
        build++;
    struct version *stored = build < end ? shipping_restore(shipping, build) : NULL;
    if (build < end)
        store_keep_build(needs->pruned, build->id, "it was used last");
    if (stored)
        keep_for_spec(needs, stored, "the spec as it was last used");
    if (!is_readable(needs->named, backend) &&
        !is_readable(shipping_spec(shipping, needs->targets->name, backend), backend))
        keep_all_that_could_ship(needs, backend, "its spec cannot be read; name it, to prune more");
}

static void keep_for_name(struct needs *needs)
{
    struct shipping *shipping = &needs->shipping;
    const struct stored_target *targets = needs->targets;
    needs->ok = catalog_builds(&shipping->catalog, shipping->store, targets->name, NULL,
                               &needs->builds, &needs->build_count, needs->error);
    for (size_t k = 0; k < needs->target_count; k++)
        store_keep(needs->pruned, targets[k].revisions->id, KEEP_WINNERS, "it is the latest");
    keep_for_spec(needs, NULL, "the spec");
    keep_for_files(needs);
    for (size_t k = 0; k < needs->target_count; k++)
        if (!standing_is_recording(&targets[k]) &&
            (!k || strcmp(targets[k].backend, targets[k - 1].backend) != 0))
            keep_for_backend(needs, targets[k].backend);
    for (size_t k = 0; k < shipping->version_count; k++)
        if (shipping->versions[k] && shipping->versions[k]->is_cited)
            store_keep_build(needs->pruned, shipping->versions[k]->build,
                             "it tells whether a value that is not listed may ship");
    needs->ok = needs->ok && shipping_check(shipping, needs->error);
}

bool needed_keep(struct shipping *shipping, const char *name, const char *path,
                 struct store *pruned, struct error *error)
{
    struct stored_target *targets;
    size_t count;
    bool ok = catalog_targets(&shipping->catalog, shipping->store,
                              &(struct target_filter){.name = name}, &targets, &count, error);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && strcmp(targets[end].name, targets[first].name) == 0)
            end++;
        struct needs needs = {{.store = shipping->store},
                              pruned,
                              path,
                              shipping->present,
                              targets + first,
                              end - first,
                              .error = error};
        keep_for_name(&needs);
        ok = needs.ok;
        shipping_release(&needs.shipping);
        for (size_t k = 0; k < needs.version_count; k++)
            version_free(needs.versions[k]);
        table_release(&needs.seen);
        arena_release(&needs.arena);
    }
    return ok;
}
