/* Spaces made from a list of configurations: one set, whose diagram is their prefix tree. */
#include <stdlib.h>
#include <string.h>

#include "search/space/internal.h"

static int compare_rows(const void *left, const void *right, void *width)
{
    const uint32_t *a = *(const uint32_t *const *)left, *b = *(const uint32_t *const *)right;
    for (size_t axis = 0; axis < *(size_t *)width; axis++)
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    return 0;
}

/* The rows are sorted, and agree on all axes before `axis`. */
static uint32_t add_rows(struct diagram_builder *builder, const uint32_t **rows, size_t count,
                         size_t axis, size_t width)
{
    if (axis == width)
        return DIAGRAM_END;
    size_t base = builder->height;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && rows[end][axis] == rows[start][axis])
            end++;
        uint32_t child = add_rows(builder, rows + start, end - start, axis + 1, width);
        diagram_add_edge(builder, base, rows[start][axis], 1, child);
    }
    return diagram_end_node(builder, base);
}

static struct space *build(const struct axis *axes, size_t width, const uint32_t *rows,
                           size_t count, const bool *varying)
{
    const uint32_t **sorted = xcalloc(count, sizeof *sorted);
    for (size_t k = 0; k < count; k++)
        sorted[k] = width ? rows + k * width : rows;
    qsort_r(sorted, count, sizeof *sorted, compare_rows, &width);
    struct diagram_builder builder = diagram_begin();
    uint32_t root = add_rows(&builder, sorted, count, 0, width);
    free(sorted);

    struct space *space = space_new(axes, width);
    struct set *set = &space->sets[space->set_count++];
    set->diagram = diagram_end(&builder, root);
    for (size_t axis = 0; axis < width; axis++)
        ARENA_PUSH(&space->arena, set->axes, set->depth, axis);
    return space_finish(space, varying);
}

struct space *space_from_rows(const struct axis *axes, size_t axis_count, const uint32_t *rows,
                              size_t row_count, struct error *error)
{
    for (size_t k = 0; k < row_count * axis_count; k++)
        if (rows[k] >= axes[k % axis_count].count) {
            error_format(error, ERROR_INPUT, "row %zu has a value that '%s' lacks",
                         k / axis_count + 1, axes[k % axis_count].name);
            return NULL;
        }
    if (!row_count)
        error_format(error, ERROR_INPUT, "the space is empty: it has no configurations");
    return row_count ? build(axes, axis_count, rows, row_count, NULL) : NULL;
}

struct space *space_slice_rows(const struct space *space, const uint32_t *point,
                               const bool *varying)
{
    size_t width = space->axis_count, size = width * sizeof *point, count = 0;
    uint32_t *row = xmalloc(size), *rows = NULL;
    space_first(space, row);
    do {
        size_t axis = 0;
        while (axis < width && (varying[axis] || row[axis] == point[axis]))
            axis++;
        if (axis == width) {
            rows = array_grow(rows, count, size);
            memcpy(rows + count++ * width, row, size);
        }
    } while (space_next(space, row));
    struct space *slice = build(space->axes, width, rows, count, varying);
    free(rows);
    free(row);
    return slice;
}
