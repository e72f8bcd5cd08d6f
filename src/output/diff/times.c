/* What became of the winner and of the other configurations, from one revision to the next. */
#include <math.h>
#include <string.h>

#include "choose/narrowed.h"
#include "measure/plan/score.h"
#include "output/diff/noise.h"
#include "output/diff/parts.h"
#include "output/objective.h"
#include "store/encode.h"
#include "store/read.h"
#include "store/ties.h"

/* So many of the best rows lend their samples to the estimate of the noise. */
enum { SAMPLED_ROWS = 32 };

/* One configuration in one revision. */
struct entry {
    struct hash key;
    bool is_left_out; /* by --set; it then only tells of the noise */
    /* The row that counts or, if there are only checks, the last. */
    int64_t id;
    bool counts;
    enum status status;
    double time_ms;
    struct hash device;
    /* Its first pass; zeroed if it has none. */
    struct first_pass {
        double time_ms, objective;
        struct hash device;
    } first;
};

struct revision_rows {
    struct noise *noise;
    struct standing *standing;
    const json_t *baseline, *other_baseline; /* either may be NULL */
    struct entry *entries;
    size_t count;
    struct table by_key;
    char first_at[32];
    bool is_searched, has_pass, has_failure;
    int64_t sitting_run; /* this and the next are of the row before */
    enum phase sitting_phase;
};

struct comparison {
    struct arena *arena; /* the diff's */
    struct store *store;
    struct diff *diff;
    struct noise noise;
    struct revision_rows sides[2];
    struct error *error;
};

/* A parameter that only one revision has is left out if it has its default, as the other implies.
 */
static struct hash key_of(const struct revision_rows *rows, const struct config *config)
{
    json_auto_t *values = config_to_json(config);
    json_t *baseline = rows->other_baseline ? (json_t *)rows->baseline : NULL;
    for (void *at = json_object_iter(baseline); at; at = json_object_iter_next(baseline, at)) {
        const char *name = json_object_iter_key(at);
        if (!json_object_get(rows->other_baseline, name) &&
            json_equal(json_object_get(values, name), json_object_iter_value(at)))
            json_object_del(values, name);
    }
    return encode_identity(values);
}

static const struct entry *find_entry(const struct revision_rows *rows, struct hash key)
{
    size_t place;
    return table_get(&rows->by_key, key, &place) ? &rows->entries[place] : NULL;
}

static void note_pass(struct revision_rows *rows, struct entry *entry,
                      const struct measurement *row, const struct occasion *occasion)
{
    struct noise *noise = rows->noise;
    if (occasion->run != rows->sitting_run || row->phase != rows->sitting_phase)
        noise_end_sitting(noise);
    rows->sitting_run = occasion->run;
    rows->sitting_phase = row->phase;
    if (!entry->first.time_ms) {
        entry->first = (struct first_pass){row->time_ms, row->objective, occasion->device};
    } else if (hash_equal(entry->first.device, occasion->device)) {
        noise_add(noise, &noise->time_repeats, entry->first.time_ms, row->time_ms);
        noise_add(noise, &noise->objective_repeats, entry->first.objective, row->objective);
    }
}

static void take_row(const struct measurement *row, const struct occasion *occasion, void *context)
{
    struct revision_rows *rows = context;
    struct hash key = key_of(rows, row->config);
    size_t place = rows->count;
    if (!table_get(&rows->by_key, key, &place)) {
        table_put(&rows->by_key, key, place);
        struct entry added = {key, .is_left_out = !narrowed_leaves(rows->standing, row->config)};
        ARENA_PUSH(&rows->noise->arena, rows->entries, rows->count, added);
    }
    struct entry *entry = &rows->entries[place];
    if (!entry->counts)
        *entry = (struct entry){key,         entry->is_left_out, row->id,          occasion->counts,
                                row->status, row->time_ms,       occasion->device, entry->first};
    if (row->status == STATUS_OK)
        note_pass(rows, entry, row, occasion);
    if (!*rows->first_at || strcmp(occasion->measured_at, rows->first_at) < 0)
        snprintf(rows->first_at, sizeof rows->first_at, "%s", occasion->measured_at);
    rows->is_searched |= row->phase != PHASE_CHECK;
}

static const json_t *baseline_of(const struct diff_side *side)
{
    return json_object_get(side->revision->stored->build.overrides, "anchor");
}

static bool read_side(struct comparison *comparison, enum side side)
{
    struct diff_side *sides = comparison->diff->sides;
    struct revision_rows *rows = &comparison->sides[side];
    *rows = (struct revision_rows){&comparison->noise, sides[side].revision->standing,
                                   baseline_of(&sides[side]),
                                   .other_baseline = baseline_of(&sides[!side])};
    int64_t id = sides[side].revision->stored->id;
    struct measurement *best = NULL;
    size_t count = 0;
    bool ok = store_visit_history(comparison->store, id, take_row, rows, comparison->error) &&
              store_leaders(comparison->store, id, &(struct row_filter){.sees_untried = true},
                            SAMPLED_ROWS, &best, &count, comparison->error);
    noise_end_sitting(&comparison->noise);
    for (size_t k = 0; k < count; k++)
        noise_add_row(&comparison->noise, &best[k]);
    measurements_free(best, count);
    for (const struct entry *entry = rows->entries; entry < rows->entries + rows->count; entry++) {
        rows->has_pass |= !entry->is_left_out && entry->status == STATUS_OK;
        rows->has_failure |= !entry->is_left_out && entry->status != STATUS_OK;
    }
    sides[side].is_searched = rows->is_searched;
    return ok;
}

static struct diff_row keep_row(struct arena *arena, const struct measurement *row)
{
    json_auto_t *config = config_to_json(row->config);
    return (struct diff_row){row->id ? values_from_json(arena, config) : NULL, row->status,
                             row->time_ms, row->objective};
}

/* Release both rows even if this fails. */
static bool read_both(struct comparison *comparison, int64_t old, int64_t new,
                      struct measurement rows[2])
{
    rows[NEW] = (struct measurement){0};
    return store_read_row(comparison->store, old, &rows[OLD], comparison->error) &&
           store_read_row(comparison->store, new, &rows[NEW], comparison->error);
}

static void release_both(struct measurement rows[2])
{
    measurement_release(&rows[OLD]);
    measurement_release(&rows[NEW]);
}

static bool add_turned(struct comparison *comparison, const struct entry *failure,
                       struct turned_rows *turned)
{
    if (turned->count++ >= DIFF_MOST_EXAMPLES)
        return true;
    struct measurement row;
    bool ok = store_read_row(comparison->store, failure->id, &row, comparison->error);
    turned->examples[turned->count - 1] = keep_row(comparison->arena, &row);
    measurement_release(&row);
    return ok;
}

static bool compare_common(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    struct noise *noise = &comparison->noise;
    const struct revision_rows *new_rows = &comparison->sides[NEW];
    struct amounts times[2] = {0};
    int64_t first_ids[NOISE_FEWEST_VALUES][2];
    bool ok = true;
    for (size_t k = 0; ok && k < new_rows->count; k++) {
        const struct entry *new = &new_rows->entries[k],
                           *old = find_entry(&comparison->sides[OLD], new->key);
        noise->has_other_device |= old && !hash_equal(old->device, new->device);
        if (!old || new->is_left_out || (old->status != STATUS_OK && new->status != STATUS_OK))
            continue;
        if (old->status != STATUS_OK) {
            ok = add_turned(comparison, old, &diff->now_passing);
        } else if (new->status != STATUS_OK) {
            ok = add_turned(comparison, new, &diff->now_failing);
        } else if (noise_add(noise, &noise->changes, old->time_ms, new->time_ms)) {
            for (int side = OLD; side <= NEW; side++) {
                const struct entry *entry = side == OLD ? old : new;
                if (times[side].count < NOISE_FEWEST_VALUES)
                    first_ids[times[side].count][side] = entry->id;
                ARENA_PUSH(&noise->arena, times[side].items, times[side].count, entry->time_ms);
            }
        }
    }
    size_t count = diff->common_count = times[OLD].count;
    struct ratio each[NOISE_FEWEST_VALUES] = {0};
    for (size_t k = 0; ok && count < NOISE_FEWEST_VALUES && k < count; k++) {
        struct measurement rows[2];
        if ((ok = read_both(comparison, first_ids[k][OLD], first_ids[k][NEW], rows)))
            each[k] = noise_compare_times(noise, rows);
        release_both(rows);
    }
    if (ok && count)
        diff->common =
            noise_compare_all(noise, each,
                              (double[]){stats_estimate(times[OLD].items, count).median,
                                         stats_estimate(times[NEW].items, count).median});
    return ok;
}

/* A check of a dispatch may time several variants at one size. The first of them is taken. */
static bool compare_checked(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    struct noise *noise = &comparison->noise;
    int64_t *ids;
    size_t rounds;
    struct amounts samples[2] = {0};
    const struct config *checked = NULL;
    bool ok = store_find_rounds(
        &noise->arena, comparison->store,
        (int64_t[]){diff->sides[OLD].revision->stored->id, diff->sides[NEW].revision->stored->id},
        &ids, &rounds, comparison->error);
    for (size_t k = 0; ok && k < rounds; k++) {
        struct measurement rows[2];
        ok = read_both(comparison, ids[2 * k + OLD], ids[2 * k + NEW], rows);
        if (!checked && rows[NEW].id &&
            narrowed_leaves(comparison->sides[NEW].standing, rows[NEW].config))
            checked = keep_row(comparison->arena, &rows[NEW]).config;
        bool is_paired = config_equal(checked, rows[NEW].config) &&
                         rows[OLD].sample_count == rows[NEW].sample_count;
        for (int side = OLD; is_paired && side <= NEW; side++)
            for (size_t at = 0; at < rows[side].sample_count; at++)
                ARENA_PUSH(&noise->arena, samples[side].items, samples[side].count,
                           rows[side].samples[at].time_ms);
        release_both(rows);
    }
    diff->paired = noise_compare_pairs(noise, samples);
    diff->checked = diff->paired.verdict ? checked : NULL;
    return ok;
}

static bool is_left_by_sets(const struct measurement *row, void *standing)
{
    return narrowed_leaves(standing, row->config);
}

/*
 * A new dispatch replaces the old, so nothing tells which variant served a size. The best that was
 * measured there is taken on both sides, since a variant would lose to it without any change. So
 * it is where --set narrows a parameter, as what that leaves has seldom had its trials.
 */
static bool read_winner(struct comparison *comparison, enum side side, struct measurement *winner)
{
    const struct revision_standing *revision = comparison->diff->sides[side].revision;
    struct standing *standing = revision->standing;
    struct row_filter filter = {is_left_by_sets, standing,
                                .sees_excluded = comparison->diff->narrowing,
                                .sees_untried = comparison->diff->is_of_best};
    bool ok =
        revision == standing->source && !filter.sees_untried
            ? store_read_row(comparison->store, standing->winner.id, winner, comparison->error)
            : store_leader(comparison->store, revision->stored->id, &filter, winner,
                           comparison->error);
    comparison->diff->sides[side].winner = keep_row(comparison->arena, winner);
    return ok;
}

/* One name may stand for different formulas. */
static bool has_same_objective(const struct diff_side sides[2])
{
    return strcmp(sides[OLD].objective.name, sides[NEW].objective.name) == 0 &&
           sides[OLD].objective.maximize == sides[NEW].objective.maximize &&
           !hash_is_zero(sides[OLD].use.scoring) &&
           hash_equal(sides[OLD].use.scoring, sides[NEW].use.scoring);
}

/* The rows were scored by the spec as it now stands, or else as the revision's last run read it. */
static bool has_exact_objective(const struct diff_side *side)
{
    const struct standing *standing = side->revision->standing;
    const struct version *version = standing->version;
    if (version && side->revision->state != REVISION_CURRENT)
        version = shipping_restore(standing->shipping, &side->revision->stored->build);
    return version && version->spec && hash_equal(score_digest(version->spec), side->use.scoring) &&
           objective_is_exact(version->spec);
}

/* A check's pairs replace the times of separate runs, wherever they are of the same configuration.
 */
static bool compare_winners(struct comparison *comparison, const struct measurement winners[2])
{
    struct diff *diff = comparison->diff;
    const struct revision_rows *sides = comparison->sides;
    struct hash old_key = key_of(&sides[OLD], winners[OLD].config);
    bool is_checked = diff->checked && hash_equal(old_key, key_of(&sides[NEW], diff->checked));
    const struct entry *now = find_entry(&sides[NEW], old_key);
    struct measurement rows[2] = {winners[OLD]};
    if (!store_read_row(comparison->store, now ? now->id : 0, &rows[NEW], comparison->error))
        return false;
    diff->old_winner_now = keep_row(comparison->arena, &rows[NEW]);
    if (now && now->status == STATUS_OK)
        diff->old_winner =
            is_checked ? diff->paired : noise_compare_times(&comparison->noise, rows);
    measurement_release(&rows[NEW]);
    if (!winners[NEW].id || !sides[OLD].is_searched || !sides[NEW].is_searched)
        return true;
    const struct objective_name *objective = &diff->sides[NEW].objective;
    bool has_objective =
        has_same_objective(diff->sides) && (!objective->is_time || objective->maximize);
    bool is_exact = has_objective && (has_exact_objective(&diff->sides[NEW]) ||
                                      has_exact_objective(&diff->sides[OLD]));
    bool is_same = hash_equal(old_key, key_of(&sides[NEW], winners[NEW].config));
    /* Near-ties that are alike back to back can swap by chance, however their own times differ. */
    if (!is_same && !is_exact && now && !isnan(measurement_sustained_ms(&winners[NEW])) &&
        fabs(log(now->time_ms / winners[NEW].time_ms)) <= NEAR_TIE_MARGIN)
        return true;
    diff->winners = is_same ? diff->old_winner : noise_compare_times(&comparison->noise, winners);
    if (has_objective)
        diff->objective =
            noise_compare_objectives(&comparison->noise, winners, objective->maximize, is_exact);
    return true;
}

static void conclude(const struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    const struct revision_rows *old = &comparison->sides[OLD], *new = &comparison->sides[NEW];
    diff->is_reverted = strcmp(new->first_at, old->first_at) < 0;
    diff->is_broken = old->has_pass && new->has_failure && !new->has_pass;
    /* A revision that was only checked has no times but those of the pairs. */
    if (diff->checked && !(old->is_searched && new->is_searched)) {
        diff->common = (struct ratio){0};
        diff->old_winner = diff->old_winner.pairs ? diff->old_winner : (struct ratio){0};
    }
    const struct ratio *const best_first[] = {&diff->objective, &diff->winners, &diff->paired,
                                              &diff->old_winner, &diff->common};
    for (size_t k = 0; !diff->overall.verdict && k < COUNT_OF(best_first); k++)
        diff->overall = *best_first[k];
}

bool times_read(struct arena *arena, struct diff *diff, struct error *error)
{
    const struct standing *standing = diff->sides[NEW].revision->standing;
    struct comparison comparison = {arena, standing->shipping->store, diff,
                                    .noise.device = standing->target->info, .error = error};
    struct measurement winners[2] = {0};
    bool ok = read_side(&comparison, OLD) && read_side(&comparison, NEW) &&
              compare_common(&comparison) && compare_checked(&comparison) &&
              read_winner(&comparison, OLD, &winners[OLD]) &&
              read_winner(&comparison, NEW, &winners[NEW]) &&
              (!winners[OLD].id || compare_winners(&comparison, winners));
    conclude(&comparison);
    release_both(winners);
    table_release(&comparison.sides[OLD].by_key);
    table_release(&comparison.sides[NEW].by_key);
    arena_release(&comparison.noise.arena);
    return ok;
}
