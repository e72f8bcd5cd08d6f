/* A spec and its sources at one moment: as a run read them, or as they lie on the disk now. */
#pragma once

#include "measure/plan/sources.h"
#include "store/catalog.h"

struct version {
    const char *path;
    struct spec *spec;      /* as written; NULL if it does not load */
    struct spec *with_sets; /* NULL if there is no --set, or it does not load with them */
    struct error fault;     /* why one of them does not */
    int64_t build;          /* that it was restored from, or 0 */
    bool is_cited;          /* it has told whether a value that is no longer listed may ship */

    struct arena arena;
    struct snapshot own, *snapshot;
    struct sources *sources[BACKEND_COUNT];
    const char *source_faults[BACKEND_COUNT];
};

/* From the disk or, unless it is NULL, through a snapshot that outlives the version. */
struct version *version_read(struct snapshot *snapshot, const char *path, struct spec_texts sets);

/* Through a snapshot that it takes, and leaves zeroed. */
struct version *version_take(struct snapshot *snapshot, const char *path);

/* As a stored run had it. NULL only if the database fails. */
struct version *version_restore(struct store *store, const struct stored_build *build,
                                struct spec_texts sets, struct error *error);

void version_free(struct version *version); /* takes NULL */

/* With the --set options, if there are any; NULL if it does not load. */
static inline const struct spec *version_spec_with_sets(const struct version *version)
{
    return version->with_sets ? version->with_sets : version->spec;
}

/* NULL if it has none for the back end of this name, or they cannot be read. */
const struct sources *version_sources(struct version *version, const char *backend);

/* Whether results on the back end of this name can be this spec's. */
bool version_serves(const struct version *version, const char *backend);

/*
 * What has changed that a verdict depends on, as "k.cl has changed"; NULL if nothing has. Both
 * sides are read by the present code, so the answer does not depend on how any release computed its
 * keys. `then` has loaded. The text lives as long as `now`.
 */
const char *version_difference(struct version *then, struct version *now, const char *backend);

/* The same for the files of store_read_files(). One that is not on this machine counts as
 * unchanged. */
const char *version_changed_file(struct version *now, const json_t *hashes);

/* The `--set` options of a stored run. */
struct spec_texts build_sets(struct arena *arena, const struct stored_build *build);

/* Where a build's spec is on the disk now, or NULL. */
const char *build_locate(const struct stored_build *build);

/* Whether its spec was the file at `path`. */
bool build_is_at(const struct stored_build *build, const char *path);

/* Where a file of the spec `from` is, now that the spec is at `to`. */
const char *path_beside_moved_spec(struct arena *arena, const char *path, const char *from,
                                   const char *to);
