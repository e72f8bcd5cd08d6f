#include "store/front.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "store/row.h"

struct point {
    int64_t measurement;
    const double *costs;
    size_t count; /* 0 if a cost is missing */
};

static struct point point_from_json(struct arena *arena, int64_t measurement, const json_t *json)
{
    size_t count = json_array_size(json);
    double *costs = arena_alloc(arena, count, sizeof *costs);
    for (size_t k = 0; k < count; k++) {
        if (!json_is_number(json_array_get(json, k)))
            return (struct point){0};
        costs[k] = json_number_value(json_array_get(json, k));
    }
    return (struct point){measurement, costs, count};
}

static bool dominates(const struct point *a, const struct point *b)
{
    bool better = false;
    for (size_t k = 0; k < a->count && k < b->count; k++) {
        if (a->costs[k] > b->costs[k])
            return false;
        better |= a->costs[k] < b->costs[k];
    }
    return better;
}

static void insert(struct database *database, int64_t revision, const struct point *point)
{
    database_run(database,
                 "INSERT INTO kt_front (revision_id, measurement_id, costs) VALUES (?, ?, ?)",
                 WITH(SQL_INTEGER(revision), SQL_INTEGER(point->measurement),
                      SQL_BLOB(point->costs, point->count * sizeof *point->costs)));
}

static void offer(struct database *database, int64_t revision, const struct point *point,
                  struct arena *arena)
{
    sqlite3_stmt *query =
        database_query(database, "SELECT measurement_id, costs FROM kt_front WHERE revision_id = ?",
                       WITH(SQL_INTEGER(revision)));
    int64_t *beaten = NULL;
    size_t beaten_count = 0;
    while (database_next(database, query)) {
        const void *bytes = sqlite3_column_blob(query, 1);
        size_t size = (size_t)sqlite3_column_bytes(query, 1);
        struct point member = {sqlite3_column_int64(query, 0), arena_copy(arena, bytes, size),
                               size / sizeof(double)};
        if (dominates(&member, point)) {
            sqlite3_reset(query);
            return;
        }
        if (dominates(point, &member))
            ARENA_PUSH(arena, beaten, beaten_count, member.measurement);
    }
    for (size_t k = 0; k < beaten_count; k++)
        database_run(database, "DELETE FROM kt_front WHERE revision_id = ? AND measurement_id = ?",
                     WITH(SQL_INTEGER(revision), SQL_INTEGER(beaten[k])));
    insert(database, revision, point);
}

void front_offer(struct database *database, int64_t revision, int64_t measurement,
                 const json_t *costs)
{
    if (!costs)
        return;
    struct arena arena = {0};
    struct point point = point_from_json(&arena, measurement, costs);
    if (point.count)
        offer(database, revision, &point, &arena);
    arena_release(&arena);
}

bool front_has(struct database *database, int64_t revision, int64_t measurement)
{
    return database_run(database,
                        "SELECT 1 FROM kt_front WHERE revision_id = ? AND measurement_id = ?",
                        WITH(SQL_INTEGER(revision), SQL_INTEGER(measurement)));
}

static int lexicographic(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    for (size_t k = 0; k < a->count && k < b->count; k++)
        if (a->costs[k] != b->costs[k])
            return a->costs[k] < b->costs[k] ? -1 : 1;
    return 0;
}

/* In sorted order only an earlier point can dominate, and the nearest ones are the likeliest. */
static size_t keep_undominated(struct point *points, size_t count)
{
    if (count)
        qsort(points, count, sizeof *points, lexicographic);
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        size_t rival = kept;
        while (rival && !dominates(&points[rival - 1], &points[k]))
            rival--;
        if (!rival)
            points[kept++] = points[k];
    }
    return kept;
}

void front_rebuild(struct database *database, int64_t revision)
{
    database_run(database, "DELETE FROM kt_front WHERE revision_id = ?",
                 WITH(SQL_INTEGER(revision)));
    sqlite3_stmt *query =
        database_query(database,
                       "SELECT m.id, m.costs" FROM_CURRENT
                       " WHERE c.revision_id = ? AND m.costs IS NOT NULL AND NOT c.excluded",
                       WITH(SQL_INTEGER(revision)));
    struct arena arena = {0};
    struct point *points = NULL;
    size_t count = 0;
    while (database_next(database, query)) {
        json_t *costs = column_json(database, query, 1);
        struct point point = point_from_json(&arena, sqlite3_column_int64(query, 0), costs);
        json_decref(costs);
        if (point.count)
            ARRAY_PUSH(points, count, point);
    }
    count = keep_undominated(points, count);
    for (size_t k = 0; k < count; k++)
        insert(database, revision, &points[k]);
    free(points);
    arena_release(&arena);
}
