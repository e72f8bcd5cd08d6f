/* The `search` and `timing` sections. */
#include <errno.h>
#include <math.h>

#include "spec/quantity.h"
#include "spec/reader.h"

enum { REPEAT_LIMIT = 1000000 };

const struct spec_timing DEFAULT_TIMING = {.precision = 0.01, .compile_timeout = 120};

/* An expression without names, such as 5 * 60, gives seconds. */
static bool evaluates_to_seconds(struct reader *reader, const struct node *node, double *seconds)
{
    struct error ignored;
    struct value value;
    const struct expr *expr = expr_parse(reader->arena, node->text, NULL, NULL, &ignored);
    return expr && expr_eval(expr, NULL, reader->arena, &value, &ignored) &&
           value.kind != VALUE_BOOL && value_as_real(value, seconds) && isfinite(*seconds) &&
           *seconds > 0;
}

static bool read_duration(struct reader *reader, struct node *node, void *field)
{
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "a duration such as 10s", reader->error);
    return duration_parse(node->text, field, reader->error) ||
           evaluates_to_seconds(reader, node, field) || place_fail(node->place, reader->error);
}

static bool read_share(struct reader *reader, struct node *node, void *field)
{
    double *fraction = field;
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, "a percentage such as 5%", reader->error);
    if (!percentage_parse(node->text, fraction, reader->error))
        return place_fail(node->place, reader->error);
    return (*fraction > 0 && *fraction <= 1) ||
           refuse(reader, node, "'%s' must be above 0%% and at most 100%%", reader->context.key);
}

static bool read_count(struct reader *reader, struct node *node, void *field)
{
    int64_t count;
    return read_problem_number(reader, node, field) &&
           (!formula_is_constant(reader, field) ||
            read_constant(reader, node, 1, INT64_MAX, &count));
}

static bool read_evaluations(struct reader *reader, struct node *node, void *field)
{
    struct spec_search *search = field;
    const char *percent = strrchr(node->text, '%');
    search->evaluations_are_share = percent && !percent[1];
    if (!search->evaluations_are_share)
        return read_count(reader, node, &search->evaluations);
    double share;
    if (!read_share(reader, node, &share))
        return false;
    search->evaluations = constant_formula(reader, node, value_real(share));
    return true;
}

/* A seed that ktune picked and printed may be too large for an expression. */
static bool read_seed(struct reader *reader, struct node *node, void *field)
{
    struct spec_search *search = field;
    search->has_seed = true;
    errno = 0;
    search->seed = strtoull(node->text, NULL, 10);
    if (*node->text && !node->text[strspn(node->text, "0123456789")] && !errno)
        return true;
    return read_constant(reader, node, 0, INT64_MAX, (int64_t *)&search->seed);
}

#define SEARCH_FIELD(name) .offset = offsetof(struct spec_search, name)
static const struct key SEARCHER_KEYS[] = {
    {"command", read_command, SEARCH_FIELD(command), KEY_REQUIRED},
};
static const struct key_table SEARCHER = {"a searcher", SEARCHER_KEYS, COUNT_OF(SEARCHER_KEYS), 0};

static bool read_searcher(struct reader *reader, struct node *node, void *field)
{
    struct spec_search *search = field;
    search->searcher_place = node->place;
    search->searcher = "command";
    if (node_is_text(node, "command"))
        return refuse(reader, node, "name the program, as in {command: ./search.py}");
    return node->kind == NODE_MAP ? keys_read(reader, node, &SEARCHER, search)
                                  : read_text(reader, node, &search->searcher);
}

static const struct key SEARCH_KEYS[] = {
    {"searcher", read_searcher, WHOLE},
    {"evaluations", read_evaluations, WHOLE},
    {"time", read_duration, SEARCH_FIELD(seconds)},
    {"target", read_problem_number, SEARCH_FIELD(target)},
    {"patience", read_count, SEARCH_FIELD(patience)},
    {"seed", read_seed, WHOLE},
    {"model", read_number, SEARCH_FIELD(model)},
};
const struct key_table SEARCH_SECTION = {"'search'", SEARCH_KEYS, COUNT_OF(SEARCH_KEYS), 0};

static bool read_warmup(struct reader *reader, struct node *node, void *field)
{
    int64_t runs;
    if (!read_constant(reader, node, 0, REPEAT_LIMIT, &runs))
        return false;
    *(unsigned *)field = runs ? (unsigned)runs - 1 : 0;
    return true;
}

static bool read_samples(struct reader *reader, struct node *node, void *field)
{
    int64_t samples;
    if (!read_constant(reader, node, 1, REPEAT_LIMIT, &samples))
        return false;
    *(unsigned *)field = (unsigned)samples;
    return true;
}

static bool read_cache(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {[CACHE_COLD] = "cold", [CACHE_WARM] = "warm"};
    return read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), field);
}

static bool read_mode(struct reader *reader, struct node *node, void *field)
{
    static const char *const CHOICES[] = {
        [TIMING_ISOLATED] = "isolated", [TIMING_SUSTAINED] = "sustained"};
    return read_choice(reader, node, CHOICES, COUNT_OF(CHOICES), field);
}

/* A key that is added here needs a line in digest_timing() too. */
#define TIMING_FIELD(name) .offset = offsetof(struct spec_timing, name)
static const struct key TIMING_KEYS[] = {
    {"mode", read_mode, TIMING_FIELD(mode)},
    {"warmup", read_warmup, TIMING_FIELD(warmup)},
    {"samples", read_samples, TIMING_FIELD(samples)},
    {"precision", read_share, TIMING_FIELD(precision)},
    {"cache", read_cache, TIMING_FIELD(cache)},
    {"timeout", read_duration, TIMING_FIELD(timeout)},
    {"compile_timeout", read_duration, TIMING_FIELD(compile_timeout)},
};
const struct key_table TIMING_SECTION = {"'timing'", TIMING_KEYS, COUNT_OF(TIMING_KEYS), 0};
