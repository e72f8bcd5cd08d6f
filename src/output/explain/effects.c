#include "output/explain/effects.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/table.h"
#include "choose/standing.h"
#include "output/importance.h"
#include "output/objective.h"
#include "search/space/space.h"

enum {
    FEWEST_SAMPLES = 3,
    FEWEST_PAIRS = 3,
    MANY_PAIRS = 20, /* a value that loses after so many has had its chance */
    FEWEST_ROWS_FOR_A_SHARE = 30,
    COUNTING_WORK = 1 << 20, /* a space that takes more is too large to have been measured whole */
};

/* Configurations are measured at different moments, so even steady samples leave some doubt. */
static const double LEAST_NOISE = 0.03, LEAST_NOISE_ON_CPU = 0.1, ASSUMED_NOISE = 0.05;
/* A greater difference may be an effect, even where the noise could hide it. */
static const double SMALL_DIFFERENCE = 0.1;
static const double CLEAR = 3; /* times the noise */
static const double GOOD_LOSS = 1, TELLING_SHARE = 0.1;

struct study {
    struct arena *arena;
    const struct result *result;
    struct effects *effects;
    const struct row_columns *columns;
    size_t centre;          /* its row */
    struct hash *keys;      /* of each row: a sum, so that one parameter can be taken out of it */
    struct allowed allowed; /* as --set leaves it */
};

/* How much worse an objective is than `base`: 0.1 for 1.1 times the time. Negative if better. */
static double objective_loss(const struct result *result, double objective, double base)
{
    bool maximize = result->objective.maximize;
    if (objective > 0 && base > 0)
        return (maximize ? base / objective : objective / base) - 1;
    double worse_by = maximize ? base - objective : objective - base;
    return worse_by == 0 ? 0 : worse_by / fmax(fabs(objective), fabs(base));
}

static double row_loss(const struct study *study, size_t row)
{
    return objective_loss(study->result, study->columns->rows[row].objective,
                          study->effects->centre->objective);
}

/* Twice the interquartile range of a typical leader's samples: a loser may have only one. */
static void estimate_noise(struct arena *arena, const struct summary *summary,
                           struct effects *effects)
{
    double *spreads = arena_alloc(arena, summary->leader_count, sizeof *spreads);
    size_t count = 0;
    for (size_t k = 0; k < summary->leader_count; k++) {
        const struct measurement *row = &summary->leaders[k];
        size_t samples = row->sample_count;
        if (samples < FEWEST_SAMPLES || !(row->time_ms > 0))
            continue;
        double *times = arena_alloc(arena, samples, sizeof *times);
        for (size_t at = 0; at < samples; at++)
            times[at] = row->samples[at].time_ms;
        stats_sort(times, samples);
        spreads[count++] = (times[samples - 1 - samples / 4] - times[samples / 4]) / row->time_ms;
    }
    const struct device_info *device = summary->result->device;
    double least = device && device->is_cpu ? LEAST_NOISE_ON_CPU : LEAST_NOISE;
    effects->is_noise_assumed = !count;
    effects->noise = fmax(least, count ? 2 * stats_estimate(spreads, count).median : ASSUMED_NOISE);
}

static void count_space(const struct study *study)
{
    const struct row_columns *columns = study->columns;
    struct error is_empty;
    struct space *space = study->allowed.problem
                              ? space_build_within(study->allowed.problem, COUNTING_WORK, &is_empty)
                              : NULL;
    uint64_t valid = space ? space_size(space).count : 0;
    if (valid) {
        size_t count = columns->parameter_names.count, inside = 0;
        struct config_item *items = arena_alloc(study->arena, count, sizeof *items);
        uint32_t *point = arena_alloc(study->arena, space_axis_count(space), sizeof *point);
        for (size_t row = 0; row < columns->row_count; row++) {
            for (size_t k = 0; k < count; k++) {
                const struct parameter_column *column = &columns->parameters[k];
                items[k] = (struct config_item){columns->parameter_names.items[k],
                                                column->values[column->codes[row]]};
            }
            struct config *config = config_create(items, count);
            inside += space_from_config(space, config, point);
            config_release(config);
        }
        study->effects->measured = inside;
        study->effects->valid = (double)valid;
        study->effects->is_exhaustive = inside >= valid;
    }
    space_free(space);
}

static struct hash value_key(size_t parameter, uint32_t code)
{
    struct hash key = {.low = parameter};
    hash_add_number(&key, code);
    return key;
}

static struct hash key_without(const struct study *study, size_t row, size_t parameter)
{
    struct hash own = value_key(parameter, study->columns->parameters[parameter].codes[row]);
    return (struct hash){study->keys[row].low - own.low, study->keys[row].high - own.high};
}

static void add_pair(const struct study *study, size_t row, size_t partner,
                     struct value_effect *value)
{
    double ours = study->columns->rows[row].objective,
           theirs = study->columns->rows[partner].objective;
    double difference = fmax(objective_loss(study->result, ours, theirs),
                             objective_loss(study->result, theirs, ours));
    double noise = study->effects->noise;
    value->pairs++;
    value->pair_differences += difference;
    value->differing_pairs += difference > noise;
    value->good_pairs += row_loss(study, partner) <= GOOD_LOSS;
    value->differs_at_best |= difference > noise && row_loss(study, partner) <= noise;
}

static void compare_values(const struct study *study, size_t index,
                           struct parameter_effect *parameter)
{
    const struct row_columns *columns = study->columns;
    const uint32_t *codes = columns->parameters[index].codes;
    struct table partners = {0};
    for (size_t k = 0; k < columns->ranked_count; k++)
        if (codes[columns->ranking[k]] == parameter->chosen)
            table_put(&partners, key_without(study, columns->ranking[k], index),
                      columns->ranking[k]);
    for (size_t k = 0, partner; k < columns->ranked_count; k++) {
        size_t row = columns->ranking[k];
        struct value_effect *value = &parameter->values[codes[row]];
        value->loss = fmin(value->loss, row_loss(study, row));
        if (codes[row] != parameter->chosen &&
            table_get(&partners, key_without(study, row, index), &partner))
            add_pair(study, row, partner, value);
    }
    parameter->values[parameter->chosen].loss = 0;
    table_release(&partners);
}

static void judge_value(const struct effects *effects, struct value_effect *value)
{
    size_t enough = effects->is_exhaustive ? 1 : FEWEST_PAIRS;
    bool loses = value->loss > effects->noise;
    double typical = value->pair_differences / (double)value->pairs;
    value->loses_by_others = loses && !value->differs_at_best && typical <= effects->noise;
    bool differs = (loses && (value->differs_at_best || typical > CLEAR * effects->noise)) ||
                   (value->pairs >= enough && 4 * value->differing_pairs >= 3 * value->pairs);
    if (!differs && (!loses || (value->good_pairs >= enough && typical <= effects->noise))) {
        value->effect = EFFECT_NONE;
        value->difference = loses ? typical : fmax(value->loss, 0);
    } else if (differs || effects->is_exhaustive || value->pairs >= MANY_PAIRS) {
        value->effect = EFFECT_MATTERS;
    }
}

const struct axis *effects_find_axis(const struct problem *problem, const char *name)
{
    for (size_t k = 0; problem && k < problem->spec->parameter_count; k++)
        if (strcmp(problem->axes[k].name, name) == 0)
            return &problem->axes[k];
    return NULL;
}

/* Counts the unmeasured values. False if the parameter's `when` turns it off at the centre. */
static bool read_offers(const struct study *study, struct parameter_effect *parameter)
{
    const struct problem *problem = study->allowed.problem;
    const struct axis *axis = effects_find_axis(problem, parameter->name);
    if (!axis)
        return true;
    size_t index = (size_t)(axis - problem->axes);
    const struct spec_parameter *written = &problem->spec->parameters[index];
    struct value *slots =
        (struct value *)allowed_bind(study->arena, problem, study->effects->centre->config);
    if (!allowed_holds(&written->when, slots))
        return false;
    bool *is_measured = arena_alloc(study->arena, axis->count, sizeof *is_measured);
    uint32_t at;
    for (size_t k = 0; k < parameter->value_count; k++)
        if (lookup_find(&study->allowed.lookups[index], parameter->values[k].value, &at))
            is_measured[at] = true;
    for (size_t k = 0; k < axis->count; k++) {
        slots[written->slot] = axis->values[k];
        parameter->unmeasured += !is_measured[k] && allowed_by_constraints(problem->spec, slots);
    }
    return true;
}

/* Whether it has left the centre's value in nearly the same rows as another parameter has. */
static bool follows_another(const struct study *study, size_t index)
{
    const struct row_columns *columns = study->columns;
    const uint32_t *ours = columns->parameters[index].codes;
    for (size_t other = 0; other < columns->parameter_names.count; other++) {
        const uint32_t *theirs = columns->parameters[other].codes;
        size_t away = 0, apart = 0;
        for (size_t k = 0; other != index && k < columns->ranked_count; k++) {
            size_t row = columns->ranking[k];
            bool is_away = ours[row] != ours[study->centre];
            away += is_away;
            apart += is_away != (theirs[row] != theirs[study->centre]);
        }
        if (4 * apart < away)
            return true;
    }
    return false;
}

const struct value_effect *effects_worst_value(const struct parameter_effect *parameter)
{
    const struct value_effect *worst = &parameter->values[parameter->chosen];
    for (size_t k = 0; k < parameter->value_count; k++)
        if (parameter->values[k].loss > worst->loss)
            worst = &parameter->values[k];
    return worst;
}

/* A large space yields few pairs, but a large share tells, if it is a share of more than noise. */
static bool has_telling_share(const struct study *study, size_t index,
                              const struct parameter_effect *parameter)
{
    const struct row_columns *columns = study->columns;
    double spread = fmax(effects_worst_value(parameter)->loss,
                         row_loss(study, columns->ranking[columns->ranked_count / 2]));
    return parameter->share >= TELLING_SHARE && columns->ranked_count >= FEWEST_ROWS_FOR_A_SHARE &&
           spread > CLEAR * study->effects->noise && !follows_another(study, index);
}

static enum effect judge_parameter(const struct study *study, size_t index,
                                   struct parameter_effect *parameter)
{
    if (!read_offers(study, parameter))
        return EFFECT_FIXED;
    size_t counts[EFFECT_FIXED + 1] = {[EFFECT_UNKNOWN] = parameter->unmeasured};
    double differences = 0;
    for (size_t k = 0; k < parameter->value_count; k++) {
        struct value_effect *value = &parameter->values[k];
        if (k == parameter->chosen || isnan(value->loss))
            continue;
        judge_value(study->effects, value);
        counts[value->effect]++;
        differences += value->pair_differences;
        parameter->pairs += value->pairs;
        parameter->difference = fmax(parameter->difference, value->difference);
    }
    /* Without pairs, a value may tie with the winner only since both are far from their best. */
    bool is_alike = !counts[EFFECT_UNKNOWN] && parameter->difference <= SMALL_DIFFERENCE &&
                    (study->effects->is_exhaustive ||
                     parameter->pairs >= MIN(counts[EFFECT_NONE], FEWEST_PAIRS));
    bool pairs_agree = is_alike && differences <= (double)parameter->pairs * study->effects->noise;
    if (counts[EFFECT_MATTERS] || (!pairs_agree && has_telling_share(study, index, parameter)))
        return EFFECT_MATTERS;
    parameter->is_hidden_by_noise =
        !counts[EFFECT_UNKNOWN] && parameter->difference > SMALL_DIFFERENCE;
    return !is_alike ? EFFECT_UNKNOWN : counts[EFFECT_NONE] ? EFFECT_NONE : EFFECT_FIXED;
}

static struct parameter_effect study_parameter(const struct study *study, size_t index,
                                               double share)
{
    const struct parameter_column *column = &study->columns->parameters[index];
    struct parameter_effect parameter = {
        study->columns->parameter_names.items[index], .share = share,
        .values = arena_alloc(study->arena, column->value_count, sizeof *parameter.values),
        .value_count = column->value_count, .chosen = column->codes[study->centre]};
    for (size_t k = 0; k < column->value_count; k++)
        parameter.values[k] = (struct value_effect){column->values[k], .loss = NAN};
    compare_values(study, index, &parameter);
    parameter.effect = judge_parameter(study, index, &parameter);
    return parameter;
}

static double strength(const struct parameter_effect *parameter)
{
    return isnan(parameter->share) ? effects_worst_value(parameter)->loss : parameter->share;
}

/* Those that matter move to the front, by strength. The others keep the spec's order. */
static void insert(struct effects *effects, struct parameter_effect added)
{
    size_t at = effects->count++;
    for (; at && added.effect == EFFECT_MATTERS; at--) {
        const struct parameter_effect *before = &effects->items[at - 1];
        if (before->effect == EFFECT_MATTERS && strength(before) >= strength(&added))
            break;
        effects->items[at] = *before;
    }
    effects->items[at] = added;
}

bool effects_read(struct arena *arena, const struct summary *summary, struct effects *effects,
                  struct error *error)
{
    const struct result *result = summary->result;
    *effects = (struct effects){.centre = result->winner, .valid = NAN};
    if (!result->problem || !objective_is_exact(result->problem->spec))
        estimate_noise(arena, summary, effects);
    if (summary->leader_count && objective_loss(result, result->winner->objective,
                                                summary->leaders->objective) > effects->noise)
        effects->centre = summary->leaders;
    const struct row_columns *columns = &effects->columns;
    if (!row_columns_read(result, &effects->columns, error))
        return false;
    const struct standing *standing = result->standing;
    struct study study = {arena, result, effects, .columns = columns};
    if (result->problem)
        study.allowed = standing->narrowed.problem ? standing->narrowed : standing->allowed;
    while (study.centre < columns->row_count &&
           columns->rows[study.centre].id != effects->centre->id)
        study.centre++;
    effects->measured = columns->row_count;
    if (study.centre == columns->row_count)
        return true;
    count_space(&study);

    size_t count = columns->parameter_names.count;
    double *shares = arena_alloc(arena, count, sizeof *shares);
    bool has_shares = importance_estimate(columns, shares), ok = true;
    study.keys = xcalloc(columns->row_count, sizeof *study.keys);
    for (size_t k = 0; k < count; k++)
        for (size_t row = 0; row < columns->row_count; row++)
            hash_add_unordered(&study.keys[row], value_key(k, columns->parameters[k].codes[row]));
    effects->items = arena_alloc(arena, count, sizeof *effects->items);
    for (size_t k = 0; ok && k < count; k++) {
        struct parameter_effect parameter =
            study_parameter(&study, k, has_shares ? shares[k] : NAN);
        if (parameter.effect == EFFECT_MATTERS)
            ok = effects_find_edge(arena, result, effects, &parameter, error);
        insert(effects, parameter);
    }
    free(study.keys);
    return ok;
}

void effects_release(struct effects *effects)
{
    row_columns_release(&effects->columns);
}
