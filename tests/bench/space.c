/*
 * bench_space [SPEC...]: the CPU time and memory that building a space takes, and the time of each
 * operation on it. Without arguments it measures spaces that are hard in different ways.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "search/search.h"

static const struct synthetic {
    const char *name;
    int parameter_count;
    const char *values, *constraint;
} SYNTHETIC[] = {
    {"vast", 15, "range(1, 11)", "P0 % P1 == 0"},
    {"linked", 8, "range(1, 11)", "P0 + P1 + P2 + P3 + P4 + P5 + P6 + P7 <= 40"},
    {"linked, reversed", 8, "range(1, 11)", "P7 + P6 + P5 + P4 + P3 + P2 + P1 + P0 <= 40"},
    {"tiles", 6, "range(1, 33)", "(P0 * P2 + 2 * P4) * (P1 * P3 + 2 * P5) <= 4096"},
    {"long axis", 1, "range(2**24)", "P0 % 1000 < 500"},
    {"uncounted", 4, "range(1, 1001)", "(P0 * P3 + P1) % (P2 + P3) == 0"},
    {"uncounted, rare", 3, "range(1, 100001)", "P0 * P1 * P2 <= 1000"},
};

struct subject {
    const struct space *space;
    struct search *search;
    struct rng rng;
    uint32_t *config;
    struct config *values;
};

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void sample(struct subject *subject)
{
    space_sample(subject->space, &subject->rng, subject->config);
}

static void step(struct subject *subject)
{
    if (!space_next(subject->space, subject->config))
        space_first(subject->space, subject->config);
}

static void find_values(struct subject *subject)
{
    space_from_config(subject->space, subject->values, subject->config);
}

static void propose(struct subject *subject)
{
    struct error error;
    if (!subject->search)
        subject->search =
            search_open(subject->space, &(struct search_options){.searcher = "random"}, &error);
    if (search_ask(subject->search, subject->config, &error) != PROPOSAL_MADE) {
        search_close(subject->search);
        subject->search = NULL;
    }
}

static void print_microseconds(void (*operation)(struct subject *), struct subject *subject)
{
    double start = cpu_seconds(), calls = 0;
    for (unsigned batch = 1; cpu_seconds() - start < 0.1; calls += batch, batch *= 2)
        for (unsigned k = 0; k < batch; k++)
            operation(subject);
    printf(" %9.2f", (cpu_seconds() - start) / calls * 1e6);
}

static void print_operations(const struct space *space)
{
    struct subject subject = {space, .config = xcalloc(space_axis_count(space), sizeof(uint32_t))};
    print_microseconds(sample, &subject);
    subject.values = space_to_config(space, subject.config);
    print_microseconds(find_values, &subject);
    space_first(space, subject.config);
    print_microseconds(step, &subject);
    print_microseconds(propose, &subject);
    search_close(subject.search);
    config_release(subject.values);
    free(subject.config);
}

static bool measure(struct snapshot *snapshot, const char *path, struct error *error)
{
    double start = cpu_seconds();
    struct spec *spec = spec_load(snapshot, path, &(struct spec_overrides){0}, error);
    struct arena arena = {0};
    const struct problem *problems;
    size_t count;
    bool loaded = spec && problem_list(&arena, spec, NULL, &problems, &count, error);
    double load_end = cpu_seconds();
    struct space *space = loaded ? space_build(problems, error) : NULL;
    bool built = space;
    if (built) {
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        struct space_size size = space_size(space);
        printf("%-20s %15.0f%c %8.1f %8.1f %7ld", spec->name, size.valid, size.exact ? ' ' : '~',
               (load_end - start) * 1e3, (cpu_seconds() - load_end) * 1e3, usage.ru_maxrss / 1024);
        print_operations(space);
        putchar('\n');
    }
    space_free(space);
    arena_release(&arena);
    spec_free(spec);
    return built;
}

static void add_synthetic(struct snapshot *snapshot, const char *path,
                          const struct synthetic *synthetic)
{
    struct strbuf text = {0};
    strbuf_printf(&text, "name: %s\nparameters:\n", synthetic->name);
    for (int k = 0; k < synthetic->parameter_count; k++)
        strbuf_printf(&text, "  P%d: %s\n", k, synthetic->values);
    strbuf_printf(&text, "constraints:\n  - %s\n", synthetic->constraint);
    strbuf_puts(&text, "kernels:\n  k: {source: k.cl, threads: 1}\n");
    snapshot_add(snapshot, path, text.data, text.length);
    strbuf_release(&text);
}

/* In a process of its own, so that the peak memory is this space's. `synthetic` may be NULL. */
static bool measure_apart(const char *path, const struct synthetic *synthetic)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        struct snapshot snapshot = {0};
        struct error error;
        if (synthetic)
            add_synthetic(&snapshot, path, synthetic);
        bool measured = measure(&snapshot, path, &error);
        if (!measured)
            fprintf(stderr, "%s\n", error.message);
        snapshot_release(&snapshot);
        exit(!measured);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv)
{
    printf("%-20s %15s  %8s %8s %7s %9s %9s %9s %9s\n", "space", "valid", "load ms", "build ms",
           "peak MB", "sample us", "find us", "next us", "ask us");
    bool passed = true;
    for (int k = 1; k < argc; k++)
        passed &= measure_apart(argv[k], NULL);
    for (size_t k = 0; argc == 1 && k < COUNT_OF(SYNTHETIC); k++)
        passed &= measure_apart("synthetic.yaml", &SYNTHETIC[k]);
    return !passed;
}
