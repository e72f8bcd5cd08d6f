
typedef struct {
    @_problem problem;
    int row; /* among the winners, of the variant that serves it; -1 if that no longer ships */
} @_measured_size;

/* The dispatch of one device, for the problems that have the categories of its first row. */
typedef struct {
    size_t first_row, estimate_count; /* the rows that have an estimate come first */
    void (*estimate)(const @_problem *problem, double *costs);
    void (*exclude)(const @_problem *problem, double *costs); /* those that the constraints rule out */
    const @_measured_size *sizes;
    const unsigned *places; /* a hash table: 1 + the index of a size, or 0 */
    size_t last_place;
} @_dispatch_rule;

%%
static inline const @_measured_size *@_find_size(const @_dispatch_rule *rule, const @_problem *problem)
{
    for (unsigned long long at = @_hash(problem) >> 32; rule->places[at &= rule->last_place]; at++)
        if (@_same_numbers(problem, &rule->sizes[rule->places[at] - 1].problem))
            return &rule->sizes[rule->places[at] - 1];
    return NULL;
}

/* Fills in the launches, and says whether the row may serve the problem on such a device. */
static inline int @_serves(const @_winner *row, ktune_match match, const @_problem *problem, @_choice *choice)
{
    if ((match != KTUNE_NEAREST_PROBLEM && row->reach < 2) || (int)match < row->least_match)
        return 0;
    choice->launch_count = @_same_numbers(problem, &row->problem) ? row->fit_own(problem, choice->launches)
                           : row->fit_other ? row->fit_other(problem, choice->launches) : -1;
    return choice->launch_count >= 0;
}

/*
 * Of the variants that fit: the one that a measured size names, else the one with the least estimate.
 * With KTUNE_NO_MATCH, the safest comes before either.
 */
static inline const @_winner *@_follow_rule(const @_dispatch_rule *rule, const @_winner *rows, const @_measured_size *size,
                                            ktune_match match, const @_problem *problem, @_choice *choice)
{
    const size_t count = rule->estimate_count;
    const @_winner *named = size && size->row >= 0 ? &rows[size->row] : NULL;
    double costs[@_MOST_ESTIMATES];
    rows += rule->first_row;
    if (named && match != KTUNE_NO_MATCH) {
        if (@_serves(named, match, problem, choice))
            return named;
        named = NULL;
    }
    rule->estimate(problem, costs);
    if (!size)
        rule->exclude(problem, costs);
    for (;;) {
        const @_winner *row = named;
        unsigned long long risk = ~0ULL;
        double least = KTUNE_REAL_MAX; /* which marks those that are ruled out */
        size_t next = count;
        for (size_t k = 0; match == KTUNE_NO_MATCH && k < count; k++)
            risk = costs[k] < least && rows[k].risk < risk ? rows[k].risk : risk;
        for (size_t k = 0; k < count; k++)
            if (rows[k].risk <= risk) {
                next = costs[k] < least ? k : next;
                least = costs[k] < least ? costs[k] : least;
            }
        if (next < count && (!named || risk < named->risk))
            row = &rows[next], costs[next] = KTUNE_REAL_MAX;
        else
            named = NULL;
        if (!row || @_serves(row, match, problem, choice))
            return row;
    }
}

/*
 * Follows the dispatch of this device, else of its architecture, else of its vendor. Else, with
 * KTUNE_NO_MATCH, it takes the variant that fits and is safest on an unknown device.
 */
static inline ktune_match @_pick$(const ktune_device *device, const @_problem *given, @_choice *choice)
{
    @_problem whole = *given, *const problem = &whole;
    const int is_whole = @_complete(problem);
    ktune_match best = KTUNE_NO_MATCH;
    size_t count;
    const @_winner *rows = @_winners(&count), *chosen = NULL, *latest = NULL;
    const @_dispatch_rule *rules = @_dispatch_rules(&count);
    choice->same_problem = 0;
    for (const @_dispatch_rule *rule = rules; is_whole && rule < rules + count && best != KTUNE_NEAREST_PROBLEM; rule++) {
        const @_winner *first = &rows[rule->first_row];
        if (!@_same_categories(problem, &first->problem) ||
            (device->backend && !ktune_same(device->backend, first->device.backend)))
            continue;
        const ktune_match match = ktune_match_device(device, &first->device);
        if (best != KTUNE_NO_MATCH && match <= best)
            continue;
        const @_measured_size *size = @_find_size(rule, problem);
        latest = @_follow_rule(rule, rows, size, match, problem, choice);
        if (latest && (!chosen || match > best || latest->risk < chosen->risk))
            chosen = latest, best = match, choice->same_problem = size != NULL;
    }
    if (!chosen || (chosen != latest && !@_serves(chosen, best, problem, choice)))
        choice->launch_count = 0;
    choice->winner = chosen;
    choice->variant = chosen ? chosen->variant : -1;
    return best == KTUNE_NEAREST_PROBLEM && choice->same_problem ? KTUNE_EXACT : best;
}
%%
/* Of a device with a dispatch and one without, the one that matches better; of equals, the first. */
static inline ktune_match @_pick(const ktune_device *device, const @_problem *problem, @_choice *choice)
{
    @_choice other;
    const ktune_match match = @_pick_variant(device, problem, choice);
    if (match >= KTUNE_NEAREST_PROBLEM)
        return match;
    const ktune_match other_match = @_pick_winner(device, problem, &other);
    if (!other.winner || (choice->winner && other_match <= match &&
                          (match != KTUNE_NO_MATCH || other.winner->risk >= choice->winner->risk)))
        return match;
    *choice = other;
    return other_match;
}
%%
/* The `variant` that @_pick() gives. A NULL device stands for the first one that has a dispatch. */
static inline int @_variant(const ktune_device *device, const @_problem *problem)
{
    @_choice choice;
    size_t count;
    const size_t first = @_dispatch_rules(&count)->first_row;
    @_pick(device ? device : &@_winners(&count)[first].device, problem, &choice);
    return choice.variant;
}
