/* How many lines two texts differ by, as diff(1) would count them if both were saved alike. */
#include <stdlib.h>
#include <string.h>

#include "base/encoding.h"
#include "output/diff/parts.h"

/* The search takes time in proportion to the square of this. */
enum { MOST_EDITS = 8192 };

struct lines {
    struct hash *items;
    size_t count;
    struct table distinct;
};

static struct lines split(struct arena *arena, const struct snapshot_file *file)
{
    struct lines lines = {0};
    struct error is_not_unicode;
    const char *text = "";
    if (file && !encoding_decode(arena, file->text, file->size, "", &text, &is_not_unicode))
        text = file->text;
    char *plain = encoding_plain_lines(text);
    for (const char *start = plain, *end; *start; start = end) {
        end = start + strcspn(start, "\n");
        end += *end == '\n';
        ARENA_PUSH(arena, lines.items, lines.count, hash_of(start, (size_t)(end - start)));
        table_add(&lines.distinct, lines.items[lines.count - 1], 0);
    }
    free(plain);
    return lines;
}

static void keep_shared(struct lines *lines, const struct lines *other)
{
    size_t kept = 0;
    for (size_t k = 0; k < lines->count; k++)
        if (table_get(&other->distinct, lines->items[k], NULL))
            lines->items[kept++] = lines->items[k];
    lines->count = kept;
}

/*
 * The length of the longest common subsequence, by Myers' algorithm, or of a shorter one if that
 * takes too many edits. `reach[k]` is how far into `a` the edits so far get, when k more lines of
 * `a` than of `b` are used up.
 */
static size_t count_common(struct arena *arena, const struct lines *a, const struct lines *b)
{
    ptrdiff_t n = (ptrdiff_t)a->count, m = (ptrdiff_t)b->count, most = 0;
    ptrdiff_t *reach = arena_alloc(arena, 2 * MOST_EDITS + 3, sizeof *reach);
    reach += MOST_EDITS + 1;
    for (ptrdiff_t edits = 0; edits <= MOST_EDITS; edits++)
        for (ptrdiff_t k = -edits; k <= edits; k += 2) {
            bool adds = k == -edits || (k != edits && reach[k - 1] < reach[k + 1]);
            ptrdiff_t x = adds ? reach[k + 1] : reach[k - 1] + 1;
            while (x < n && x - k < m && hash_equal(a->items[x], b->items[x - k]))
                x++;
            reach[k] = x;
            ptrdiff_t common = (2 * x - k - edits) / 2;
            most = common > most ? common : most;
            if (x >= n && x - k >= m)
                return (size_t)most;
        }
    return (size_t)most;
}

void change_count_lines(const struct snapshot_file *const files[2], struct change *change)
{
    struct arena arena = {0};
    struct lines old = split(&arena, files[OLD]), new = split(&arena, files[NEW]);
    size_t old_count = old.count, new_count = new.count;
    keep_shared(&old, &new);
    keep_shared(&new, &old);
    size_t common = old.count && new.count ? count_common(&arena, &old, &new) : 0;
    change->has_lines = true;
    change->added_lines = new_count - common;
    change->removed_lines = old_count - common;
    table_release(&old.distinct);
    table_release(&new.distinct);
    arena_release(&arena);
}
