#include "search/space/shard.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_SHARDS = 100000, MOST_ROWS = 1 << 20, MOST_DRAWS = 1 << 18 };

bool shard_parse(const char *text, struct shard *shard, struct error *error)
{
    char *end;
    shard->index = strtoull(text, &end, 10);
    bool ok = isdigit((unsigned char)text[0]) && end[0] == '/' && isdigit((unsigned char)end[1]);
    shard->count = ok ? strtoull(end + 1, &end, 10) : 0;
    return (ok && !*end && shard->index < shard->count && shard->count <= MOST_SHARDS) ||
           error_set(error, ERROR_INPUT, "'%s' is not I/N, with I from 0 to N - 1 and N at most %d",
                     text, MOST_SHARDS);
}

/*
 * Points are dealt to the shards in rounds of `count`. Each round starts at a random shard, because
 * in a fixed order one shard could get the same value of the last axis every time.
 */
static uint64_t position_in_round(struct shard shard, uint64_t round)
{
    struct rng rng = rng_for_item(0, round);
    return round * shard.count + (shard.index + rng_below(&rng, shard.count)) % shard.count;
}

struct space *shard_of(const struct space *space, struct shard shard, struct error *error)
{
    size_t width = space_axis_count(space), count = 1;
    uint64_t valid = space_size(space).count, rounds = valid ? (valid - 1) / shard.count + 1 : 0;
    uint64_t tries = valid ? (rounds < MOST_ROWS ? rounds : MOST_ROWS) : MOST_DRAWS;
    uint32_t *rows = xcalloc((valid ? tries : MOST_ROWS) + 1, width * sizeof *rows);
    struct rng rng = {shard.index};
    space_baseline(space, rows);
    for (uint64_t k = 0; k < tries && count <= MOST_ROWS; k++) {
        uint32_t *row = rows + count * width;
        if (!valid) {
            space_sample(space, &rng, row);
            count += space_key(space, row).low % shard.count == shard.index;
            continue;
        }
        uint64_t position =
            position_in_round(shard, rounds > MOST_ROWS ? rng_below(&rng, rounds) : k);
        if (position < valid) {
            space_at(space, position, row);
            count++;
        }
    }
    struct space *share = space_from_rows(space_axes(space), width, rows, count, error);
    free(rows);
    return share;
}
