#include "store/origin.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/git.h"
#include "store/database.h"

/* Git sees the disk, so it knows nothing of a text that was edited after it was read. */
static bool is_as_read(const struct snapshot_file *file)
{
    struct strbuf now = {0};
    struct error ignored;
    bool is_same = file_read(file->path, SNAPSHOT_FILE_LIMIT, &now, &ignored) &&
                   now.length == file->size &&
                   memcmp(strbuf_text(&now), file->text, now.length) == 0;
    strbuf_release(&now);
    return is_same;
}

static struct git_state inspect(const char *spec, const struct snapshot *sources, json_t *files)
{
    struct arena arena = {0};
    const char **paths = NULL;
    size_t count = 0;
    char *folder = path_folder(spec);
    for (size_t k = 0; sources && k < sources->count; k++)
        ARENA_PUSH(&arena, paths, count, sources->files[k]->path);
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at)) {
        const char *name = json_object_iter_key(at);
        ARENA_PUSH(&arena, paths, count,
                   *name == '/' ? name : arena_printf(&arena, "%s/%s", folder, name));
    }
    struct git_state state = git_inspect(spec, paths, count);
    for (size_t k = 0; *state.commit && sources && k < sources->count; k++)
        state.is_dirty = state.is_dirty || !is_as_read(sources->files[k]);
    free(folder);
    arena_release(&arena);
    return state;
}

void origin_note(struct database *database, int64_t build, const struct snapshot *sources)
{
    sqlite3_stmt *query = database_query(
        database,
        "SELECT b.run_id, b.spec_file, (SELECT bytes FROM kt_content WHERE key = b.files_key)"
        " FROM kt_build AS b WHERE b.id = ? AND b.spec_file IS NOT NULL AND NOT EXISTS ("
        "SELECT 1 FROM kt_build WHERE run_id = b.run_id AND id != b.id AND spec_file IS NOT NULL"
        " AND (b.files_key IS NULL OR files_key = b.files_key))",
        WITH(SQL_INTEGER(build)));
    if (!database_next(database, query))
        return;
    int64_t run = sqlite3_column_int64(query, 0);
    json_auto_t *files = column_json(database, query, 2);
    struct git_state state = inspect(column_text(query, 1), sources, files);
    sqlite3_reset(query);
    /* The first commit stands. A file that was compared with a later one may differ from it. */
    if (*state.commit)
        database_run(database,
                     "UPDATE kt_run SET git_commit = coalesce(git_commit, ?2),"
                     " git_dirty = ?3 OR coalesce(git_dirty OR git_commit != ?2, 0) WHERE id = ?1",
                     WITH(SQL_INTEGER(run), SQL_TEXT(state.commit), SQL_INTEGER(state.is_dirty)));
}
