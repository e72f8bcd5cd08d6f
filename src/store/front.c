/*
 * Keeps kt_front: of the rows that count and have every cost, those that no other dominates. One
 * row dominates another if it is no worse in any cost, and better in one.
 */
#include <stdlib.h>

#include "store/private.h"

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

/* Members do not dominate each other, so a point that dominates one is dominated by none. */
void front_offer(struct database *database, int64_t revision, int64_t measurement,
                 const json_t *costs)
{
    if (!costs)
        return;
    struct arena arena = {0};
    struct point point = point_from_json(&arena, measurement, costs);
    sqlite3_stmt *query =
        database_query(database, "SELECT measurement_id, costs FROM kt_front WHERE revision_id = ?",
                       WITH(SQL_INTEGER(revision)));
    bool belongs = point.count;
    while (belongs && database_next(database, query)) {
        const void *bytes = sqlite3_column_blob(query, 1);
        size_t size = (size_t)sqlite3_column_bytes(query, 1);
        struct point member = {sqlite3_column_int64(query, 0), arena_copy(&arena, bytes, size),
                               size / sizeof(double)};
        belongs = !dominates(&member, &point);
        if (dominates(&point, &member))
            database_run(database,
                         "DELETE FROM kt_front WHERE revision_id = ? AND measurement_id = ?",
                         WITH(SQL_INTEGER(revision), SQL_INTEGER(member.measurement)));
    }
    sqlite3_reset(query);
    if (belongs)
        insert(database, revision, &point);
    arena_release(&arena);
}

static int lexicographic(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    for (size_t k = 0; k < a->count && k < b->count; k++)
        if (a->costs[k] != b->costs[k])
            return a->costs[k] < b->costs[k] ? -1 : 1;
    return 0;
}

void front_rebuild(struct database *database, int64_t revision)
{
    database_run(database, "DELETE FROM kt_front WHERE revision_id = ?",
                 WITH(SQL_INTEGER(revision)));
    sqlite3_stmt *query = database_query(
        database, "SELECT m.id, m.costs" OF_REVISION " AND m.costs IS NOT NULL AND NOT c.excluded",
        WITH(SQL_INTEGER(revision)));
    struct arena arena = {0};
    struct point *points = NULL;
    size_t count = 0;
    while (database_next(database, query)) {
        json_t *costs = column_json(database, query, 1);
        struct point point = point_from_json(&arena, sqlite3_column_int64(query, 0), costs);
        json_decref(costs);
        if (point.count)
            ARENA_PUSH(&arena, points, count, point);
    }
    /* In sorted order only an earlier point can dominate, and the nearest ones are the likeliest.
     */
    if (count)
        qsort(points, count, sizeof *points, lexicographic);
    for (size_t k = 0, kept = 0; k < count; k++) {
        size_t earlier = kept;
        while (earlier && !dominates(&points[earlier - 1], &points[k]))
            earlier--;
        if (!earlier) {
            points[kept++] = points[k];
            insert(database, revision, &points[k]);
        }
    }
    arena_release(&arena);
}
