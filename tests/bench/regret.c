/*
 * How close a searcher gets to the optimum of recorded spaces: the best time found over the
 * optimum, less 1, in percent, averaged over seeds. Each file is a CSV named KERNEL_DEVICE.csv,
 * with a column of integers for each parameter, then status, time_ms and compile_ms.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "search/search.h"

enum { AXIS_LIMIT = 32, FILE_LIMIT = 64, SIZE_LIMIT = 1 << 30 };

static const char USAGE[] =
    "usage: bench_regret [-S SEARCHER] [-s SEEDS] [-o FIRST_SEED] [-n EVALUATIONS] [-f IN_FLIGHT]\n"
    "                    [-t EVALUATIONS] FILE...\n"
    "  -t takes as priors so many evaluations of each of the same kernel's other files\n";
static const size_t MARKS[] = {10, 25, 50, 100, 200};

struct settings {
    const char *searcher;
    size_t seeds, first_seed, evaluations, in_flight, prior_evaluations;
};

struct recording {
    const char *name;
    struct axis axes[AXIS_LIMIT];
    size_t axis_count, count;
    int64_t *numbers; /* row after row */
    double *times;    /* NAN for a failure */
    double *compile_times;
    struct space *space;
    size_t *rows_in_order;
    double best, worst;
};

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(2);
}

static void parse(struct arena *arena, struct recording *self, char *text)
{
    char *header = strsep(&text, "\n");
    for (char *name; (name = strsep(&header, ",")) && strcmp(name, "status") != 0;) {
        if (self->axis_count == AXIS_LIMIT)
            die("too many parameters");
        self->axes[self->axis_count++].name = name;
    }
    size_t number_count = 0, compile_count = 0;
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        for (size_t axis = 0; axis < self->axis_count && line; axis++)
            ARENA_PUSH(arena, self->numbers, number_count, strtoll(strsep(&line, ","), NULL, 10));
        const char *status = strsep(&line, ","), *time = strsep(&line, ",");
        if (!status || !time)
            die("a row is too short");
        ARENA_PUSH(arena, self->times, self->count,
                   strcmp(status, "ok") == 0 ? strtod(time, NULL) : NAN);
        ARENA_PUSH(arena, self->compile_times, compile_count, line ? strtod(line, NULL) : NAN);
    }
}

static void collect_values(struct arena *arena, struct recording *self, size_t axis)
{
    struct value *values = NULL;
    size_t count = 0;
    for (int64_t last = INT64_MIN;;) {
        int64_t next = INT64_MAX;
        for (size_t row = 0; row < self->count; row++) {
            int64_t number = self->numbers[row * self->axis_count + axis];
            next = number > last && number < next ? number : next;
        }
        if (next == INT64_MAX)
            break;
        ARENA_PUSH(arena, values, count, value_int(next));
        last = next;
    }
    self->axes[axis].values = values;
    self->axes[axis].count = count;
}

/* A row of `from`, as indices into the axes of `to`. */
static void index_row(const struct recording *to, const struct recording *from, size_t row,
                      uint32_t *config)
{
    for (size_t axis = 0; axis < to->axis_count; axis++) {
        config[axis] = SEARCH_NO_INDEX;
        for (size_t other = 0; other < from->axis_count; other++) {
            if (strcmp(to->axes[axis].name, from->axes[other].name) != 0)
                continue;
            for (uint32_t k = 0; k < to->axes[axis].count; k++)
                if (to->axes[axis].values[k].integer ==
                    from->numbers[row * from->axis_count + other])
                    config[axis] = k;
        }
    }
}

static void load(struct arena *arena, struct recording *self, const char *path)
{
    struct error error;
    struct strbuf text = {0};
    if (!file_read(path, SIZE_LIMIT, &text, &error))
        die(error.message);
    *self = (struct recording){.name = path_last(path), .best = INFINITY};
    parse(arena, self, arena_strdup(arena, strbuf_text(&text)));
    strbuf_release(&text);
    for (size_t axis = 0; axis < self->axis_count; axis++)
        collect_values(arena, self, axis);
    uint32_t *rows = arena_alloc(arena, self->count * self->axis_count, sizeof *rows);
    for (size_t row = 0; row < self->count; row++)
        index_row(self, self, row, rows + row * self->axis_count);
    self->space = space_from_rows(self->axes, self->axis_count, rows, self->count, &error);
    if (!self->space)
        die(error.message);
    self->rows_in_order = arena_alloc(arena, self->count, sizeof(size_t));
    for (size_t row = 0; row < self->count; row++) {
        uint64_t index = space_index(self->space, rows + row * self->axis_count);
        self->rows_in_order[index] = row;
        self->best = fmin(self->best, self->times[row]);
        self->worst = fmax(self->worst, self->times[row]);
    }
}

/* The rows that a search measures, in order. The baseline is first; answers come back in order. */
static size_t replay(const struct recording *self, const struct search_options *options,
                     size_t in_flight, size_t *rows)
{
    struct error error;
    struct search *search = search_open(self->space, options, &error);
    if (!search)
        die(error.message);
    uint32_t(*configs)[AXIS_LIMIT] = xcalloc(options->budget, sizeof *configs);
    space_baseline(self->space, configs[0]);
    search_claim(search, configs[0]);
    size_t asked = 1;
    for (size_t told = 0; told < options->budget; told++) {
        while (asked < options->budget && asked < told + in_flight &&
               search_ask(search, configs[asked], &error) == PROPOSAL_MADE)
            asked++;
        if (told == asked)
            break;
        rows[told] = self->rows_in_order[space_index(self->space, configs[told])];
        double time = self->times[rows[told]];
        enum status status = isnan(time) ? STATUS_LAUNCH_FAILED : STATUS_OK;
        search_tell(search, configs[told],
                    (struct outcome){status, time, self->compile_times[rows[told]], time});
    }
    free(configs);
    search_close(search);
    return asked;
}

/* All of `from`, or what a search of so many evaluations measures there. */
static struct search_prior prior_from(struct arena *arena, const struct recording *to,
                                      const struct recording *from, size_t evaluations,
                                      uint64_t seed)
{
    size_t count = from->count, *rows = arena_alloc(arena, count, sizeof *rows);
    for (size_t k = 0; k < count; k++)
        rows[k] = k;
    if (evaluations < count)
        count =
            replay(from, &(struct search_options){"auto", seed, .budget = evaluations}, 1, rows);
    uint32_t *configs = arena_alloc(arena, count * to->axis_count, sizeof *configs);
    double *costs = arena_alloc(arena, count, sizeof *costs);
    for (size_t k = 0; k < count; k++) {
        index_row(to, from, rows[k], configs + k * to->axis_count);
        costs[k] = from->times[rows[k]];
    }
    return (struct search_prior){configs, costs, count, .likeness = 0.5};
}

static void add_regrets(const struct recording *self, const size_t *rows, size_t count,
                        double *regrets)
{
    double best = self->worst;
    for (size_t mark = 0, k = 0; mark < COUNT_OF(MARKS); mark++) {
        for (; k < count && k < MARKS[mark]; k++)
            best = fmin(best, self->times[rows[k]]);
        regrets[mark] += 100 * (best / self->best - 1);
    }
}

static bool same_kernel(const struct recording *a, const struct recording *b)
{
    return a != b && strncmp(a->name, b->name, strcspn(a->name, "_") + 1) == 0;
}

static void replay_seeds(const struct settings *settings, const struct recording *self,
                         const struct recording *all, size_t count, double *regrets)
{
    for (size_t k = 0; k < settings->seeds; k++) {
        struct arena arena = {0};
        struct search_prior priors[FILE_LIMIT];
        struct search_options options = {settings->searcher, settings->first_seed + k,
                                         settings->evaluations, .priors = priors};

        for (size_t other = 0; settings->prior_evaluations && other < count; other++)
            if (same_kernel(self, &all[other]))
                priors[options.prior_count++] = prior_from(
                    &arena, self, &all[other], settings->prior_evaluations, options.seed);
        size_t *rows = arena_alloc(&arena, options.budget, sizeof *rows);
        add_regrets(self, rows, replay(self, &options, settings->in_flight, rows), regrets);
        arena_release(&arena);
    }
}

static void print_row(const char *name, const double *sums, size_t count, size_t evaluations)
{
    printf("%-26s", name);
    for (size_t mark = 0; mark < COUNT_OF(MARKS) && MARKS[mark] <= evaluations; mark++)
        printf(" %7.2f", sums ? sums[mark] / (double)count : (double)MARKS[mark]);
    printf("\n");
    fflush(stdout);
}

static struct settings read_options(int argc, char **argv)
{
    struct settings settings = {"auto", 100, 1, 200, 1, 0};
    static const char LETTERS[] = "sonft";
    size_t *numbers[] = {&settings.seeds, &settings.first_seed, &settings.evaluations,
                         &settings.in_flight, &settings.prior_evaluations};
    for (int letter; (letter = getopt(argc, argv, "S:s:o:n:f:t:")) != -1;) {
        if (letter == '?')
            die(USAGE);
        if (letter == 'S')
            settings.searcher = optarg;
        else
            *numbers[strchr(LETTERS, letter) - LETTERS] = strtoull(optarg, NULL, 10);
    }
    if (optind == argc || argc - optind > FILE_LIMIT || !settings.seeds || !settings.evaluations ||
        !settings.in_flight)
        die(USAGE);
    return settings;
}

int main(int argc, char **argv)
{
    struct settings settings = read_options(argc, argv);
    struct arena arena = {0};
    size_t count = (size_t)(argc - optind);
    struct recording *all = arena_alloc(&arena, count, sizeof *all);
    for (size_t k = 0; k < count; k++)
        load(&arena, &all[k], argv[optind + k]);

    print_row("evaluations", NULL, 0, settings.evaluations);
    double totals[COUNT_OF(MARKS)] = {0};
    clock_t start = clock();
    for (size_t k = 0; k < count; k++) {
        double regrets[COUNT_OF(MARKS)] = {0};
        replay_seeds(&settings, &all[k], all, count, regrets);
        print_row(all[k].name, regrets, settings.seeds, settings.evaluations);
        for (size_t mark = 0; mark < COUNT_OF(MARKS); mark++)
            totals[mark] += regrets[mark];
    }
    print_row("mean regret", totals, count * settings.seeds, settings.evaluations);
    double proposals = (double)(count * settings.seeds * settings.evaluations);
    printf("%.3f ms of CPU for each proposal\n",
           1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / proposals);
    for (size_t k = 0; k < count; k++)
        space_free(all[k].space);
    arena_release(&arena);
    return 0;
}
