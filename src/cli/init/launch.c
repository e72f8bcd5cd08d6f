/* How a kernel is launched, from what it does with the position of a thread. */
#include "cli/init/draft.h"

/* A constant above the first is taken for a size of the problem, and not for that of a tile. */
enum { LARGEST_TILE = 2048, SMALLEST_EXTENT = 256, LARGEST_BLOCK = 1024 };

/* What stands for each extent until it is known. */
static const char *const BLOCKS[] = {"#x", "#y", "#z"}, *const GRIDS[] = {"@x", "@y", "@z"};

/* If one of these is a factor of the amount, takes it out and gives its dimension; else -1. */
static int take_out(struct amount *amount, const char *const *unknowns)
{
    for (int k = 0; k < DIMENSIONS; k++)
        if (amount_power(*amount, unknowns[k]) == 1) {
            *amount = amount_times(*amount, amount_of_name(unknowns[k], 1), -1);
            amount->varies = false;
            return k;
        }
    return -1;
}

static bool is_known(struct amount amount)
{
    for (size_t k = 0; k < amount.count; k++)
        if (strpbrk(amount.factors[k].text, "#@"))
            return false;
    return amount.numerator;
}

/* The first offer for each extent counts. One that is not yet offered has a numerator of 0. */
static void offer(struct amount *block, int axis, struct amount extent)
{
    if (axis >= 0 && !block[axis].numerator && is_known(extent) && !extent.varies &&
        !extent.is_doubtful && (extent.count == 1 || !amount_degree(extent)) &&
        extent.numerator <= LARGEST_BLOCK * extent.denominator)
        block[axis] = extent;
}

static void read_demands(struct draft *draft, struct amount *block)
{
    struct tokens head = {draft->kernel->tokens.begin, draft->kernel->body.begin}, part;
    const struct token *word = tokens_find(head, "reqd_work_group_size");
    struct tokens extents = word ? token_inside(word + 1) : (struct tokens){0};
    for (int k = 0; k < DIMENSIONS && tokens_split(&extents, ",", &part); k++)
        offer(block, k, amount_read(draft, part.begin, false, NULL));
    for (EACH_VARIABLE(draft, variable))
        offer(block, variable->axis,
              amount_of_name(variable->name, variable->given > 0 ? (double)variable->given : 32));
    for (int k = 0; k < DIMENSIONS && draft->fixed_block[k]; k++) {
        if ((word = tokens_find(draft->unit.code, DRAFT_TEXT(draft, "local_size_%c", "xyz"[k]))))
            offer(block, k, amount_read(draft, word + 2, false, NULL));
        offer(block, k, amount_of_number(draft->fixed_block[k]));
    }
    word = tokens_find(head, "__launch_bounds__ KT_LAUNCH_BOUNDS");
    if (word && !amount_read_number(draft, word + 2, &draft->most_threads)) {
        draft->most_threads = 0;
        offer(block, draft->block_rank == 1 ? 0 : -1, amount_read(draft, word + 2, false, NULL));
    }
}

/* As in `for (i = threadIdx.x; i < n; i += BLOCK)`. */
static void read_stride(struct draft *draft, const struct token *token, struct amount *block)
{
    const struct token *first = tokens_find(token_inside(token + 1), "=");
    const struct token *step = tokens_find(token_inside(token + 1), "+=");
    if (!first || !step)
        return;
    struct amount start = amount_read(draft, first + 1, false, NULL);
    int axis = take_out(&start, BLOCKS);
    offer(block, axis, amount_times(amount_read(draft, step + 1, false, NULL), start, -1));
}

static bool is_limit(const struct draft *draft, const char *name)
{
    for (const struct token *word = draft->used.code.begin; word < draft->used.code.end; word++)
        if (token_is(word, name) && token_is(word - 1, "<") && token_is(word + 1, ";"))
            return true;
    return false;
}

/* As in `blockIdx.x * ITEMS * BLOCK + threadIdx.x`, where a loop counts up to ITEMS. */
static void read_tile(struct draft *draft, const struct token *token, struct amount *block)
{
    struct amount a = amount_read(draft, token, true, &token);
    if (!token_is(token, "+"))
        return;
    struct amount b = amount_read(draft, token + 1, true, NULL);
    bool is_first = amount_weight(a) > amount_weight(b);
    struct amount tile = is_first ? a : b, thread = is_first ? b : a;
    if (take_out(&tile, GRIDS) < 0 || amount_degree(tile) || !is_known(tile))
        return;
    int axis = take_out(&thread, BLOCKS);
    tile = amount_times(tile, thread, -1);
    for (size_t k = 0; amount_weight(thread) >= 1 && k < tile.count; k++)
        if (k + 1 == tile.count || !is_limit(draft, tile.factors[k].text))
            tile = amount_of_name(tile.factors[k].text, tile.factors[k].weight);
    offer(block, axis, tile);
}

/* As in `tile[threadIdx.y][threadIdx.x]`, where the array has an element for each thread. */
static void read_array(struct draft *draft, const struct token *name, struct amount *block)
{
    const struct token *declared = tokens_find(draft->used.code, name->text) + 1;
    draft->steps += declared - draft->used.code.begin;
    for (const struct token *used = name + 1;
         token_is(used, "[") && token_is(declared, "[") && declared != used;
         used = token_skip(used), declared = token_skip(declared)) {
        struct amount index = amount_read(draft, used + 1, false, NULL);
        int axis = take_out(&index, BLOCKS);
        if (!index.count && index.denominator == 1)
            offer(block, axis,
                  amount_times(amount_read(draft, declared + 1, true, NULL), index, -1));
    }
}

static void infer_block(struct draft *draft)
{
    struct amount block[DIMENSIONS] = {0};
    struct tokens code = draft->used.code;
    read_demands(draft, block);
    for (int k = draft->block_rank; k < DIMENSIONS; k++)
        if (block[k].count || block[k].numerator > 1)
            draft->block_rank = k + 1;
    for (const struct token *token = code.begin; token < code.end; token++)
        if (token_is(token, "for"))
            read_stride(draft, token, block);
    for (const struct token *token = code.begin; token < code.end; token++)
        if (word_in(token[-1].text, "= [ ("))
            read_tile(draft, token, block);
    for (const struct token *token = code.begin; token < code.end; token++)
        if (token->is_word && token_is(token + 1, "[") && draft->steps < STEP_LIMIT)
            read_array(draft, token, block);
    for (int k = 0; k < DIMENSIONS; k++) {
        for (EACH_VARIABLE(draft, variable))
            if (strcmp(block[k].numerator ? amount_text(draft, block[k], true) : "",
                       variable->name) == 0 &&
                variable->axis < 0 &&
                (variable->origin == FROM_ARGUMENT || !amount_degree(block[k])))
                variable->axis = k;
        if (k >= draft->block_rank) {
            block[k] = amount_of_number(1);
        } else if (!block[k].numerator || amount_degree(block[k])) {
            const char *name =
                draft->block_rank == 1 ? "BLOCK" : DRAFT_TEXT(draft, "BLOCK_%c", "XYZ"[k]);
            struct variable *variable = variable_add(draft, name, FROM_INIT, -1);
            variable->axis = k;
            block[k] = amount_of_name(variable->name, 32);
        }
    }
    memcpy(draft->block, block, sizeof block);
}

/* As in `blockIdx.x * BLOCK + threadIdx.x < n`. A macro that is such a limit is a size. */
static void read_limit(struct draft *draft, const struct token *token, struct amount *grid)
{
    struct amount tile = amount_read(draft, token, false, &token);
    int axis = take_out(&tile, GRIDS);
    if (axis < 0 || !word_in(token->text, "< >=") || !is_known(tile))
        return;
    struct amount limit = amount_read(draft, token + 1, false, NULL);
    if (limit.varies || !is_known(limit) || (!limit.count && limit.numerator < SMALLEST_EXTENT))
        return;
    for (size_t k = 0; !amount_degree(limit) && k < limit.count; k++)
        for (EACH_VARIABLE(draft, variable))
            if (variable->role == ROLE_PARAMETER && variable->axis < 0 &&
                limit.factors[k].power > 0 && !amount_power(tile, variable->name) &&
                draft_mentions(draft, limit.factors[k].text, variable->name)) {
                variable->role = ROLE_PROBLEM;
                variable->may_be_size = variable->given < 0;
            }
    limit = amount_read(draft, token + 1, false, NULL);
    struct amount blocks = amount_times(limit, tile, -1);
    if (amount_weight(blocks) > amount_weight(grid[axis]) ||
        (grid[axis].is_doubtful && !blocks.is_doubtful)) {
        grid[axis] = blocks;
        draft->extents[axis] = limit;
    }
}

/* An integer may be a size, unless it is only a stride, as in `x[i * stride + offset]`. */
static void judge_scalar(struct draft *draft, struct variable *variable)
{
    size_t uses = 0;
    for (const struct token *word = draft->used.code.begin; word < draft->used.code.end; word++) {
        if (!token_is(word, variable->written))
            continue;
        const struct token *next = word + 1;
        if (token_is(next, "+") && amount_read(draft, next + 1, false, &next).varies)
            next = word;
        if (token_is(word - 1, "*") && token_is(next, "]"))
            variable->given = 1;
        else if (word_in(word[token_is(word - 1, ".") ? -3 : -1].text, "< <= >= * / %") ||
                 word_in(word[1].text, "* /"))
            variable->may_be_size = true;
        uses++;
    }
    variable->may_be_size |= uses == 1;
    variable->given = variable->may_be_size ? -1 : variable->given;
}

/* Without a limit, a grid covers the sizes that its position is not multiplied by. */
static struct amount guess_grid(struct draft *draft, int axis, bool only_if_multiplied)
{
    struct amount tile = amount_of_number(0), widest = tile, extent = amount_of_number(1);
    for (const struct token *token = draft->used.code.begin; token < draft->used.code.end;
         token++) {
        if (!word_in(token[-1].text, "= += + [ ("))
            continue;
        struct amount term = amount_read(draft, token, true, NULL);
        if (take_out(&term, GRIDS) != axis || !is_known(term))
            continue;
        widest = amount_larger(widest, term);
        for (size_t k = term.count; k-- > 0;)
            if (term.factors[k].weight > LARGEST_TILE)
                term = amount_times(term, amount_of_name(term.factors[k].text, 1),
                                    term.factors[k].power > 0 ? -1 : 1);
        if (term.numerator <= LARGEST_TILE && !amount_degree(term))
            tile = amount_larger(tile, term);
    }
    if (only_if_multiplied && !amount_degree(widest))
        return amount_of_number(0);
    for (EACH_VARIABLE(draft, variable)) {
        bool is_taken = amount_power(widest, variable->name) > 0;
        for (int k = 0; k < DIMENSIONS; k++)
            is_taken |= amount_power(draft->extents[k], variable->name) > 0;
        if (!is_taken && extent.count < (draft->grid_rank == 1 ? DIMENSIONS : 1) &&
            variable->may_be_size)
            extent = amount_times(extent, amount_of_name(variable->name, SIZE_WEIGHT), 1);
    }
    if (!extent.count) {
        const char *name = draft->grid_rank == 1 ? "n" : DRAFT_TEXT(draft, "n%c", "xyz"[axis]);
        struct variable *variable = variable_add(draft, name, FROM_INIT, -1);
        variable->role = ROLE_PROBLEM;
        extent = amount_of_name(variable->name, SIZE_WEIGHT);
    }
    draft->extents[axis] = extent;
    tile = tile.numerator ? tile : draft->block[axis];
    tile.is_doubtful = true;
    return amount_times(extent, tile, -1);
}

void launch_infer(struct draft *draft)
{
    struct tokens code = draft->used.code;
    struct amount grid[DIMENSIONS];

    for (const struct token *token = code.begin; token < code.end; token++)
        amount_note_ranks(draft, token);
    /* A kernel that asks only for its place in the block is meant for one block. */
    if (!draft->block_rank) {
        draft->grid_rank += !draft->grid_rank;
        draft->block_rank = 1;
    }
    for (int k = 0; k < DIMENSIONS; k++) {
        draft->block[k] = amount_of_name(BLOCKS[k], 32);
        draft->grid[k] = amount_of_name(GRIDS[k], GRID_WEIGHT);
        draft->extents[k] = amount_of_number(1);
        grid[k] = amount_of_number(k >= draft->grid_rank);
    }
    infer_block(draft);
    for (EACH_VARIABLE(draft, variable))
        if (variable->role == ROLE_SCALAR && variable->axis < 0)
            judge_scalar(draft, variable);
    for (const struct token *token = code.begin; token < code.end; token++)
        if (word_in(token[-1].text, "( ; && || = ?"))
            read_limit(draft, token, grid);
    /* A dimension that is multiplied by a size has fewer left to choose from, and so goes first. */
    for (int pass = 0; pass < 2; pass++)
        for (int k = 0; k < DIMENSIONS; k++)
            if (!grid[k].numerator)
                grid[k] = guess_grid(draft, k, !pass);
    memcpy(draft->grid, grid, sizeof grid);
}

static void write_shared_memory(struct draft *draft, struct strbuf *out)
{
    struct tokens code = draft->used.code, line;
    for (const struct token *token = code.begin; token < code.end; token++) {
        if (!token_is(token, "extern") ||
            !tokens_find((struct tokens){token, token + 3}, "__shared__"))
            continue;
        tokens_split(&(struct tokens){token, code.end}, ";", &line);
        const struct token *name = declared_name(line);
        struct formal array = {.parameter = {PARAMETER_LOCAL, .name = name ? name->text : ""}};
        arguments_follow_uses(draft, &array);
        struct type type = {.size = sizeof(double)};
        struct error unknown;
        if (name && type_name_is_known(name[-1].text))
            type_from_name(draft->unit.arena, name[-1].text, draft->layout, &type, &unknown);
        draft_write(out, array.length.is_doubtful ? "a guess: set the bytes for a block" : NULL,
                    "    shared_memory: %s",
                    amount_text(draft,
                                amount_times(array.length, amount_of_number((long)type.size), 1),
                                true));
        return;
    }
}

void launch_write_keys(struct draft *draft, struct strbuf *out)
{
    const char *block = NULL, *grid = NULL, *threads = NULL;
    int rank = draft->grid_rank > draft->block_rank ? draft->grid_rank : draft->block_rank;
    bool is_guess = false;
    for (int k = 0; !k || k < rank; k++) {
        is_guess |= draft->grid[k].is_doubtful;
        draft_append(draft, &block, ", ", amount_text(draft, draft->block[k], true));
        draft_append(draft, &grid, ", ", amount_text(draft, draft->grid[k], false));
        draft_append(draft, &threads, ", ",
                     amount_text(draft, amount_times(draft->grid[k], draft->block[k], 1), false));
    }
    const char *open = rank > 1 ? "[" : "", *close = rank > 1 ? "]" : "";
    bool in_threads = strlen(threads) <= strlen(grid);
    draft_write(out, is_guess ? "a guess: the source does not show how many" : NULL,
                "    %s: %s%s%s", in_threads ? "threads" : "grid", open,
                in_threads ? threads : grid, close);
    draft_write(out, NULL, "    block: %s%s%s", open, block, close);
    write_shared_memory(draft, out);
}
