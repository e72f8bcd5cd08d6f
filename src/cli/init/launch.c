/* Guesses at how a kernel is launched: its block, and how many threads. */
#include "cli/init/draft.h"

enum { EXTENT_TOKEN_LIMIT = 16, MACRO_DEPTH_LIMIT = 4, STATEMENT_LIMIT = 64, SIZE_LIMIT = 8 };

static void add_key(struct draft *draft, struct launch_draft *launch, const char *key,
                    const char *value, const char *comment)
{
    ARENA_PUSH(draft->unit->arena, launch->keys.items, launch->keys.count,
               ((struct entry){key, value, comment}));
}

/* How many dimensions of a thread's position the tokens use. */
static int find_rank(struct tokens tokens)
{
    int rank = 0;
    struct index_use use;
    for (const struct token *token = tokens.begin; token < tokens.end; token++)
        if (usage_index_at(token, &use) && use.dimension >= rank)
            rank = use.dimension + 1;
    return rank;
}

static const char *mark_as_extent(struct draft_parameter *parameter, int rank, int dimension)
{
    if (!parameter->block_rank) {
        parameter->block_rank = rank;
        parameter->dimension = dimension;
    }
    return parameter->name;
}

/* A product of numbers, parameters and macros, as a spec writes it; or NULL. */
static const char *extent_text(struct draft *draft, struct tokens tokens, int depth)
{
    const char *text = NULL;
    if (tokens.end - tokens.begin > EXTENT_TOKEN_LIMIT || depth > MACRO_DEPTH_LIMIT)
        return NULL;
    struct tokens factor;
    while (tokens_split(&tokens, "*", &factor)) {
        const struct token *token = factor.begin;
        const struct draft_parameter *parameter = parameters_find(draft, token->text);
        const struct macro *macro = unit_macro(draft->unit, token->text);
        const char *next = NULL;
        long number;
        if (token_skip(token) != factor.end)
            return NULL;
        if (token->span || (macro && !parameter))
            next = extent_text(draft, token->span ? token_inside(token) : macro->body, depth + 1);
        else if (parameter && !parameter->text)
            next = parameter->name;
        else if (token_integer(token, &number) && number)
            next = DRAFT_TEXT(draft, "%ld", number);
        if (!next)
            return NULL;
        draft_append(draft, &text, " * ", next);
    }
    return text;
}

static bool take_extent(struct draft *draft, struct launch_draft *launch, int dimension,
                        struct tokens tokens)
{
    const char *text = extent_text(draft, tokens, 0);
    for (size_t k = 0; text && k < draft->parameter_count; k++)
        if (strcmp(draft->parameters[k]->name, text) == 0)
            mark_as_extent(draft->parameters[k], launch->rank, dimension);
    launch->block[dimension] = text;
    return text;
}

static void add_extent_parameter(struct draft *draft, struct launch_draft *launch, int dimension)
{
    const struct token *bound = launch->kernel->most_threads.begin;
    long most = 0;
    if (!bound || !token_integer(bound, &most))
        most = 0;
    for (int k = 0; most && k < launch->rank; k++)
        most = k == dimension ? most : most / (dimension ? 32 : 4) + (most < 32);
    struct draft_parameter *parameter = NULL;
    for (size_t k = 0; k < draft->parameter_count; k++)
        if (!draft->parameters[k]->written && draft->parameters[k]->block_rank == launch->rank &&
            draft->parameters[k]->dimension == dimension && draft->parameters[k]->most == most)
            parameter = draft->parameters[k];
    const char *name =
        launch->rank == 1 ? "BLOCK" : DRAFT_TEXT(draft, "BLOCK_%c", "XYZ"[dimension]);
    parameter = parameter ? parameter : parameters_add(draft, name, NULL, (struct tokens){0});
    parameter->most = most;
    launch->block[dimension] = mark_as_extent(parameter, launch->rank, dimension);
}

static bool names_block(const char *name)
{
    return name_has_part(name, "block blocksize blockdim wg wgs workgroup group local threads "
                               "nthreads tpb bs") &&
           !name_has_part(name, "items elements rows use min k m n mem memory");
}

/* Takes names such as BLOCK_X first. One such as BLOCK_SIZE then gives x and y, if unset. */
static void take_named_extents(struct draft *draft, struct launch_draft *launch,
                               struct tokens within)
{
    for (int named_axis = 1; named_axis >= 0; named_axis--)
        for (const struct token *token = within.begin; token < within.end; token++) {
            if (!token->is_word || !names_block(token->text) ||
                name_has_part(token->text, "x y z") != named_axis)
                continue;
            for (int k = 0; k < launch->rank; k++)
                if (!launch->block[k] &&
                    (named_axis ? name_has_part(token->text, (char[]){(char)('x' + k), 0}) : k < 2))
                    take_extent(draft, launch, k, (struct tokens){token, token + 1});
        }
}

/* A tile in shared memory usually has an element for each thread, and perhaps some padding. */
static void take_tile_extents(struct draft *draft, struct launch_draft *launch)
{
    struct tokens body = launch->kernel->body;
    const struct token *token = tokens_find(body, "__shared__ __local local");
    while (token && token < body.end && !word_in(token->text, "[ ;"))
        token++;
    const struct token *extents[DIMENSIONS];
    int count = 0;
    for (; token && count < DIMENSIONS && token_is(token, "[") && token->span > 1;
         token = token_skip(token))
        extents[count++] = token + 1;
    for (int k = 0; count == launch->rank && k < count; k++) {
        const struct token *extent = extents[count - 1 - k];
        long number;
        bool is_odd_number = token_integer(extent, &number) && (number > 1024 || number % 8);
        if (!launch->block[k] && !is_odd_number)
            take_extent(draft, launch, k, (struct tokens){extent, extent + 1});
    }
}

static void draft_constants(struct draft *draft, struct launch_draft *launch)
{
    const char *list = NULL;
    for (size_t k = 0; k < launch->kernel->constant_count; k++) {
        const struct constant *constant = &launch->kernel->constants[k];
        const char *name;
        long number;
        if (!constant->name) {
            add_extent_parameter(draft, launch, constant->dimension);
            name = launch->block[constant->dimension];
        } else if (token_integer(constant->value.begin, &number) ||
                   word_in(constant->value.begin->text, "true false")) {
            name = parameters_add(draft, constant->name, constant->name, constant->value)->name;
        } else {
            continue;
        }
        draft_append(draft, &list, ", ", DRAFT_TEXT(draft, "%ld: %s", constant->id, name));
    }
    if (list)
        add_key(draft, launch, "specialization", DRAFT_TEXT(draft, "{%s}", list), NULL);
}

static void draft_block(struct draft *draft, struct launch_draft *launch)
{
    const struct signature *kernel = launch->kernel;
    draft_constants(draft, launch);
    for (int k = 0; kernel->fixes_block && k < launch->rank; k++)
        if (!launch->block[k] && !take_extent(draft, launch, k, kernel->block[k]))
            launch->block[k] = "1";
    const struct token *bound = kernel->most_threads.begin;
    if (launch->rank == 1 && !launch->block[0] && bound && bound->is_word)
        take_extent(draft, launch, 0, kernel->most_threads);
    take_named_extents(draft, launch, draft->kernel_count == 1 ? draft->unit->code : kernel->body);
    take_tile_extents(draft, launch);
    for (int k = 0; k < launch->rank; k++)
        if (!launch->block[k])
            add_extent_parameter(draft, launch, k);
    launch->threads_in_block = draft_join(draft, launch->block, (size_t)launch->rank, " * ");
}

static void draft_entry(struct draft *draft, struct launch_draft *launch)
{
    struct tokens rest = launch->kernel->templates, part, value;
    const char *list = NULL;
    while (tokens_split(&rest, ",", &value) && tokens_split(&value, "=", &part)) {
        const char *argument = "float", *name = part.end[-1].text;
        if (!word_in(part.begin->text, "typename class") && part.end[-1].is_word) {
            struct draft_parameter *parameter = parameters_find(draft, name);
            parameter = parameter ? parameter : parameters_add(draft, name, name, value);
            parameter->is_switch |= token_is(part.begin, "bool");
            argument = parameter->name;
        }
        draft_append(draft, &list, ", ", argument);
    }
    if (list)
        add_key(draft, launch, "entry", DRAFT_TEXT(draft, "\"%s<%s>\"", launch->kernel->name, list),
                "check the template's arguments");
}

/* The `limit` of `< limit` or `>= block.limit`; or NULL. */
static const struct token *limit_after(const struct token *comparison)
{
    if (!word_in(comparison->text, "< >="))
        return NULL;
    return comparison + (token_is(comparison + 2, ".") ? 3 : 1);
}

static const struct token *limit_of(struct tokens body, const char *variable)
{
    for (const struct token *token = body.begin; token < body.end; token++)
        if (token_is(token, variable) && limit_after(token + 1))
            return limit_after(token + 1);
    return NULL;
}

/* What bounds this dimension's index, or the variable that is first set from it; or NULL. */
static const struct token *limit_of_dimension(struct tokens body, int dimension)
{
    struct index_use use;
    for (const struct token *token = body.begin; token < body.end; token++) {
        if (!usage_index_at(token, &use) || use.dimension != dimension || use.kind == INDEX_LOCAL)
            continue;
        if (limit_after(use.next))
            return limit_after(use.next);
        for (int k = 0; k < STATEMENT_LIMIT && token - k > body.begin && !token_is(token - k, ";");
             k++)
            if (token_is(token - k, "="))
                return limit_of(body, token[-k - 1].text);
        break;
    }
    return NULL;
}

static bool is_size(const struct launch_draft *launch, const char *const *limits,
                    const struct declaration *declaration)
{
    for (int k = 0; declaration->is_integer && !declaration->is_pointer && k < launch->rank; k++)
        if (strcmp(declaration->name, limits[k]) == 0)
            return true;
    return declares_size(launch->kernel, declaration);
}

static size_t list_sizes(struct draft *draft, const struct launch_draft *launch,
                         const char *const *limits, const char **sizes)
{
    const struct signature *kernel = launch->kernel;
    size_t count = 0;
    for (size_t k = 0; k < kernel->formal_count; k++) {
        const struct formal *formal = &kernel->formals[k];
        const struct declaration *scalars =
            formal->members ? formal->members : &formal->declaration;
        size_t scalar_count = formal->members ? formal->member_count : 1;
        for (size_t at = 0; at < scalar_count && count < SIZE_LIMIT; at++)
            if (is_size(launch, limits, &scalars[at]))
                sizes[count++] = draft_add_size(draft, scalars[at].name, false)->name;
    }
    for (size_t k = 0; k < draft->size_count && count < SIZE_LIMIT; k++)
        if (draft->sizes[k].is_macro)
            sizes[count++] = draft->sizes[k].name;
    if (!count)
        sizes[count++] =
            draft->size_count ? draft->sizes->name : draft_add_size(draft, "n", false)->name;
    return count;
}

static bool is_multiplied_in_subscript(struct tokens body, const struct draft *draft)
{
    const struct token *subscript_end = body.begin;
    for (const struct token *token = body.begin; token < body.end; token++) {
        if (token_is(token, "[") && token + token->span > subscript_end)
            subscript_end = token + token->span;
        if (token < subscript_end && draft_find_size(draft, token->text) &&
            (token_is(token - 1, "*") || token_is(token + 1, "*")))
            return true;
    }
    return false;
}

static bool is_among(const char *name, const char *const *names, int count)
{
    for (int k = 0; k < count; k++)
        if (names[k] == name)
            return true;
    return false;
}

static void draft_extents(struct draft *draft, struct launch_draft *launch)
{
    const char *limits[DIMENSIONS], *sizes[SIZE_LIMIT], **extents = launch->extents;
    bool is_flat = false; /* one index covers a matrix */
    for (int k = 0; k < DIMENSIONS; k++) {
        const struct token *limit = limit_of_dimension(launch->kernel->body, k);
        limits[k] = limit ? limit->text : "";
        is_flat |= limit && launch->rank == 1 && token_is(limit + 1, "*");
    }
    size_t count = list_sizes(draft, launch, limits, sizes);
    int factors = launch->rank;
    if (factors == 1 &&
        (count > 1 || is_flat || is_multiplied_in_subscript(launch->kernel->body, draft)))
        factors = 2;
    for (int k = 0; k < launch->rank; k++) {
        const struct size *size = draft_find_size(draft, limits[k]);
        extents[k] = size ? size->name : NULL;
    }
    for (int k = 0; k < factors; k++) {
        size_t at = 0;
        while (at + 1 < count && is_among(sizes[at], extents, factors))
            at++;
        extents[k] = extents[k] ? extents[k] : sizes[at];
    }
    launch->elements = draft_join(draft, extents, (size_t)factors, " * ");
    if (is_flat)
        extents[0] = launch->elements;
    draft->factors = factors > draft->factors ? factors : draft->factors;
}

/* Whether each block takes one item, such as a row: its number is used, and never multiplied. */
static bool counts_in_blocks(struct tokens body)
{
    bool found = false;
    struct index_use use;
    for (const struct token *token = body.begin; token < body.end; token++) {
        if (!usage_index_at(token, &use) || use.kind == INDEX_LOCAL)
            continue;
        if (use.kind == INDEX_GLOBAL || token_is(token - 1, "*") || token_is(use.next, "*") ||
            (token_is(use.next, ")") && token_is(use.next + 1, "*")))
            return false;
        found = true;
    }
    return found;
}

/*
 * The size that every comparison keeps a variable below; NULL if there is none, or several. A
 * variable that is set to the block's number is below `blocks`, which may be NULL.
 */
static const char *range_of(const struct draft *draft, struct tokens body, const char *variable,
                            const char *blocks)
{
    const char *range = NULL;
    struct index_use use;
    for (const struct token *token = body.begin; token < body.end; token++) {
        if (!token_is(token, variable))
            continue;
        const struct token *limit = limit_after(token + 1);
        const char *found;
        if (limit) {
            const struct size *size = draft_find_size(draft, limit->text);
            found = size && word_in(limit[1].text, "; ) && ||") ? size->name : NULL;
        } else if (token_is(token + 1, "=") && usage_index_at(token + 2, &use) &&
                   use.kind == INDEX_BLOCK && blocks && word_in(use.next->text, ", ;")) {
            found = blocks;
        } else if (word_in(token[-1].text, "; { }") && word_in(token[1].text, "= *=")) {
            found = NULL;
        } else {
            continue;
        }
        if (!found || (range && range != found))
            return NULL;
        range = found;
    }
    return range;
}

/* As the `k` of `for (int k = 0; k < ITEMS; k++) y[row + k]`: only parameters bound it. */
static bool counts_own_items(const struct draft *draft, struct tokens body, const char *variable)
{
    bool is_bounded = false;
    for (const struct token *token = body.begin; token < body.end; token++) {
        const struct token *limit = token_is(token, variable) ? limit_after(token + 1) : NULL;
        if (limit && !(parameters_find(draft, limit->text) && token_is(limit + 1, ";")))
            return false;
        is_bounded |= limit != NULL;
    }
    return is_bounded;
}

/*
 * Finds buffers that are shorter than the rest, such as a vector beside a matrix. Too long a
 * buffer would have elements that the kernel never writes, and so would fail its validator.
 */
static void draft_lengths(struct draft *draft, struct launch_draft *launch, bool in_blocks)
{
    const struct signature *kernel = launch->kernel;
    launch->lengths =
        arena_alloc(draft->unit->arena, kernel->formal_count, sizeof *launch->lengths);
    /* Another kernel may share the buffer, and index more of it. */
    for (size_t k = 0; draft->kernel_count == 1 && k < kernel->formal_count; k++) {
        struct usage usage = kernel->formals[k].usage;
        const char *blocks = in_blocks && launch->rank == 1 ? launch->extents[0] : NULL;
        if (usage.index && (!usage.shift || counts_own_items(draft, kernel->body, usage.shift)))
            launch->lengths[k] =
                range_of(draft, kernel->body, usage.index, usage.shift ? NULL : blocks);
    }
}

/* As in `for (int j = 0; j < n; j++)`. */
static bool loops_over_a_size(const struct draft *draft, struct tokens body)
{
    for (const struct token *token = body.begin; token < body.end; token++) {
        const struct token *limit = limit_after(token);
        if (limit && token_is(token - 3, "0") && token_is(token - 2, ";") &&
            draft_find_size(draft, limit->text) && token_is(limit + 1, ";"))
            return true;
    }
    return false;
}

static const char *as_list(struct draft *draft, const char *const *texts, int count)
{
    return count == 1 ? *texts
                      : DRAFT_TEXT(draft, "[%s]", draft_join(draft, texts, (size_t)count, ", "));
}

static void draft_grid(struct draft *draft, struct launch_draft *launch)
{
    const char *threads[DIMENSIONS] = {0}, *per_block = launch->threads_in_block;
    bool in_blocks = draft->factors > launch->rank && counts_in_blocks(launch->kernel->body);
    memcpy(threads, launch->extents, sizeof threads);
    draft_lengths(draft, launch, in_blocks);
    for (size_t k = 0; launch->rank == 1 && !in_blocks && k < draft->parameter_count; k++) {
        const struct draft_parameter *parameter = draft->parameters[k];
        if (parameter->written && !parameter->block_rank && !parameter->text &&
            parameter->source_value != 0 && !parameter->is_switch &&
            name_has_part(parameter->name, "items thread wpt ept coarsening") &&
            tokens_find(launch->kernel->body, parameter->written)) {
            threads[0] = DRAFT_TEXT(draft, "%s / %s", threads[0], parameter->name);
            per_block = DRAFT_TEXT(draft, "%s * %s", per_block, parameter->name);
            break;
        }
    }
    if (launch->rank == 1)
        launch->blocks = in_blocks
                             ? launch->extents[0]
                             : DRAFT_TEXT(draft, "ceil_div(%s, %s)", launch->extents[0], per_block);
    add_key(draft, launch, in_blocks ? "grid" : "threads", as_list(draft, threads, launch->rank),
            in_blocks ? "check: blocks in all" : "check: threads in all");
    add_key(draft, launch, "block", as_list(draft, launch->block, launch->rank), NULL);
}

static void draft_shared_memory(struct draft *draft, struct launch_draft *launch)
{
    struct tokens body = draft->kernel_count == 1 ? draft->unit->code : launch->kernel->body, line;
    for (const struct token *token = body.begin; token < body.end; token++) {
        if (!token_is(token, "extern") ||
            !tokens_find((struct tokens){token, token + 3}, "__shared__"))
            continue;
        tokens_split(&(struct tokens){token, body.end}, ";", &line);
        size_t size = declaration_read(draft->unit, launch->kernel->templates, line).size;
        const char *bytes =
            DRAFT_TEXT(draft, "%s * %zu", launch->threads_in_block, size > 1 ? size : 8);
        add_key(draft, launch, "shared_memory", bytes, "check: bytes for a block");
        return;
    }
}

static void draft_defines(struct draft *draft, struct launch_draft *launch)
{
    const char *list = NULL;
    for (const struct size *size = draft->sizes; size < draft->sizes + draft->size_count; size++)
        if (size->is_macro)
            draft_append(draft, &list, ", ",
                         DRAFT_TEXT(draft, "%s: %s", size->written, size->name));
    if (list)
        add_key(draft, launch, "defines", DRAFT_TEXT(draft, "{%s}", list), NULL);
}

struct entries launch_draft(struct draft *draft, const struct signature *kernel)
{
    struct launch_draft launch = {.kernel = kernel, .rank = find_rank(kernel->body)};
    if (!launch.rank)
        launch.rank = find_rank(draft->unit->code);
    for (int k = launch.rank; k < DIMENSIONS; k++)
        if (!k || (kernel->block[k].begin && !token_is(kernel->block[k].begin, "1")))
            launch.rank = k + 1;
    for (size_t k = 0; k < kernel->constant_count; k++)
        if (kernel->constants[k].dimension >= launch.rank)
            launch.rank = kernel->constants[k].dimension + 1;
    draft_entry(draft, &launch);
    draft_block(draft, &launch);
    draft_extents(draft, &launch);
    draft->is_quadratic |= loops_over_a_size(draft, kernel->body);
    draft_grid(draft, &launch);
    draft_shared_memory(draft, &launch);
    draft_defines(draft, &launch);
    const char *arguments = draft_arguments(draft, &launch);
    if (draft->kernel_count > 1)
        add_key(draft, &launch, "arguments", arguments, NULL);
    return launch.keys;
}
