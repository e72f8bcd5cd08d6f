#include "tune/idle/questions.h"

/* Spaces are small with so many configurations, and so many programs beyond the search's. */
enum { SMALL_SPACE = 1024, MORE_PROGRAMS = 32 };

/* The poisoned configurations: every combination of those that decide, and a few at random. */
enum { MOST_COMBINATIONS = 64, RANDOM_POINTS = 4, TRIES_FOR_A_VALID_POINT = 64 };

/* The call never ends, which is an error in a condition, a pragma and a string as well as in code.
 */
static const char POISON[] = "KTUNE_POISON(((((((((((((((((((((((((((((((( @";

/* A configuration's programs. */
struct programs {
    struct builds builds;
    const struct built_kernel *kernels; /* NULL if the configuration makes no sense */
};

struct author {
    struct suspects *suspects;
    struct arena *arena;
    const struct spec *spec;
    struct table known; /* from a problem and a point to `programs` */
    struct programs **programs;
    size_t program_count;

    /* For the present suspect. */
    const struct suspect *suspect;
    struct questions *questions;
    struct table asked;
};

static const struct programs *programs_at(struct author *author, const struct task_problem *problem,
                                          const uint32_t *point)
{
    struct arena *arena = author->arena;
    struct hash key = space_key(problem->space, point);
    hash_add_number(&key, problem->index);
    size_t index;
    if (author->programs && table_get(&author->known, key, &index))
        return author->programs[index];
    struct programs *programs = arena_alloc(arena, 1, sizeof *programs);
    struct value *values = arena_alloc(arena, author->spec->parameter_count, sizeof *values);
    struct binding binding;
    struct error has_none;
    space_values(problem->space, point, values);
    if (binding_create(arena, problem->plan, values, &binding, &has_none))
        programs->kernels =
            builds_add_steps(arena, &programs->builds, &binding, &author->spec->steps, &has_none);
    table_put(&author->known, key, author->program_count);
    ARENA_PUSH(arena, author->programs, author->program_count, programs);
    return programs;
}

/* NULL if the configuration does not launch that kernel. */
static const struct build *build_of(const struct programs *programs, size_t kernel)
{
    size_t index = programs->kernels ? programs->kernels[kernel].build : SPEC_NONE;
    return index == SPEC_NONE ? NULL : &programs->builds.items[index];
}

static uint32_t *new_point(struct author *author)
{
    return arena_alloc(author->arena, author->spec->parameter_count, sizeof(uint32_t));
}

static void add_question(struct author *author, struct question question)
{
    struct hash key = question.builds[0]->key;
    if (question.builds[1])
        hash_add_unordered(&key, question.builds[1]->key);
    if (table_add(&author->asked, key, 0))
        ARENA_PUSH(author->arena, author->questions->items, author->questions->count, question);
}

static bool is_small(struct author *author, size_t compiles)
{
    const struct task *task = author->suspects->task;
    double configurations = 0;
    for (size_t at = 0; at < task_count_problems(task); at++) {
        struct space_size size = space_size(task_problem_at(task, at)->space);
        configurations += size.exact ? size.valid : SMALL_SPACE + 1;
    }
    /* A shard lacks the very configurations that a parameter may matter in. */
    if (configurations > SMALL_SPACE || task->shard.count > 1)
        return false;
    struct table keys = {0};
    uint32_t *point = new_point(author);
    for (size_t at = 0; at < task_count_problems(task); at++) {
        space_first(task_problem_at(task, at)->space, point);
        do {
            const struct builds *builds =
                &programs_at(author, task_problem_at(task, at), point)->builds;
            for (size_t k = 0; k < builds->count; k++)
                table_put(&keys, builds->items[k].key, 0);
        } while (space_next(task_problem_at(task, at)->space, point));
    }
    bool is_few = keys.count <= compiles + MORE_PROGRAMS;
    table_release(&keys);
    return is_few;
}

static void compare(struct author *author, const struct task_problem *problem,
                    const uint32_t *point, const uint32_t *other)
{
    const struct programs *ours = programs_at(author, problem, point);
    const struct programs *theirs = programs_at(author, problem, other);
    author->questions->has_an_effect |= !ours->kernels != !theirs->kernels;
    for (size_t k = 0; k < author->spec->kernel_count; k++) {
        const struct build *a = build_of(ours, k), *b = build_of(theirs, k);
        if (a && b && !hash_equal(a->key, b->key))
            add_question(author, (struct question){problem->plan, {a, b}});
    }
}

/*
 * Where the constraints allow the suspect only one value, the kernel may well rely on that value.
 * So such a configuration is compared with an invalid one, but after all others.
 */
static void add_comparisons(struct author *author, const struct task_problem *problem,
                            bool with_invalid)
{
    const struct space *space = problem->space;
    size_t axis = author->suspect->parameter, count = space_axes(space)[axis].count;
    uint32_t *point = new_point(author), *other = new_point(author);
    space_first(space, point);
    do {
        space_copy_point(space, other, point);
        bool is_valid = suspects_next_value(space, other, axis);
        if (!is_valid)
            other[axis] = (uint32_t)((other[axis] + 1) % count);
        if (is_valid != with_invalid)
            compare(author, problem, point, other);
    } while (space_next(space, point));
}

static void add_poisoned(struct author *author, const struct task_problem *problem,
                         const uint32_t *point)
{
    const struct programs *programs = programs_at(author, problem, point);
    author->questions->has_an_effect |= !programs->kernels;
    for (size_t kernel = 0; kernel < author->spec->kernel_count; kernel++) {
        const struct spec_texts *macros = &author->suspect->macros[kernel];
        const struct build *build = build_of(programs, kernel);
        if (!build || !macros->count)
            continue;
        struct build *poisoned = arena_copy(author->arena, build, sizeof *build);
        struct strbuf defines = {0};
        strbuf_puts(&defines, build->program.defines);
        for (size_t k = 0; k < macros->count; k++)
            strbuf_printf(&defines, "#undef %s\n#define %s %s\n", macros->items[k],
                          macros->items[k], POISON);
        strbuf_puts(&defines, "#define KTUNE_POISON(argument)\n");
        poisoned->program.defines = arena_take_text(author->arena, &defines);
        poisoned->program.is_meant_to_fail = true;
        hash_add_text(&poisoned->key, poisoned->program.defines);
        add_question(author, (struct question){problem->plan, {poisoned}});
    }
}

/*
 * A point with the values of one combination on the deciding axes. It is valid if one is found; an
 * invalid one is compiled all the same, since there may be a valid one that was not found.
 */
static void find_point(const struct space *space, const bool *deciding, size_t combination,
                       struct rng *rng, uint32_t *point)
{
    const struct axis *axes = space_axes(space);
    space_baseline(space, point);
    for (size_t tries = 1;; tries++) {
        for (size_t k = 0, rest = combination; k < space_axis_count(space); k++)
            if (deciding[k]) {
                point[k] = (uint32_t)(rest % axes[k].count);
                rest /= axes[k].count;
            }
        if (space_contains(space, point) || tries == TRIES_FOR_A_VALID_POINT ||
            !space_size(space).exact)
            return;
        space_sample(space, rng, point);
    }
}

static void add_poisonings(struct author *author)
{
    const struct task *task = author->suspects->task;
    const bool *deciding = suspects_find_deciding(author->suspects, author->suspect);
    struct questions *questions = author->questions;
    struct rng rng = {0};
    uint32_t *point = new_point(author);
    for (size_t at = 0; at < task_count_problems(task) && !questions->has_an_effect; at++) {
        const struct task_problem *problem = task_problem_at(task, at);
        double combinations = 1;
        for (size_t k = 0; k < author->spec->parameter_count; k++)
            combinations *= deciding[k] ? (double)space_axes(problem->space)[k].count : 1;
        questions->has_an_effect |= combinations + (double)questions->count > MOST_COMBINATIONS;
        for (size_t k = 0; !questions->has_an_effect && k < (size_t)combinations; k++) {
            find_point(problem->space, deciding, k, &rng, point);
            add_poisoned(author, problem, point);
        }
    }
    /* These stand in for the conditions of headers that only the compiler finds. */
    for (size_t k = 0; k < RANDOM_POINTS && !questions->has_an_effect; k++) {
        space_sample(task->problems->space, &rng, point);
        add_poisoned(author, task->problems, point);
    }
}

struct questions *questions_prepare(struct suspects *suspects, size_t compiles)
{
    const struct task *task = suspects->task;
    struct author author = {suspects, &suspects->arena, .spec = task->spec};
    struct questions *all = arena_alloc(author.arena, suspects->count + 1, sizeof *all);
    bool compares = suspects->count && is_small(&author, compiles);
    for (size_t k = 0; k < suspects->count; k++) {
        author.suspect = &suspects->items[k];
        author.questions = &all[k];
        if (author.suspect->use.is_certain)
            continue;
        for (int pass = 0; compares && pass < 2; pass++)
            for (size_t at = 0; at < task_count_problems(task); at++)
                add_comparisons(&author, task_problem_at(task, at), pass == 1);
        if (!compares)
            add_poisonings(&author);
        table_release(&author.asked);
    }
    table_release(&author.known);
    return all;
}
