typedef struct {
    ktune_device device;
    @_problem problem;
    @_config config;
    /* Fills in the launches for a problem, and gives their number; -1 if it does not fit. */
    int (*fit)(const @_problem *problem, ktune_launch *launches);
} @_winner;

typedef struct {
    const @_winner *winner;
    int same_problem; /* it was tuned for just this problem, on whichever device */
    int launch_count;
    ktune_launch launches[@_MOST_LAUNCHES]; /* in written order, for the problem asked for */
} @_choice;

%%
/*
 * Takes a winner of this device, else of its architecture, else of its vendor; and among those whose
 * constraints hold for this problem, the one tuned nearest to it.
 */
static inline ktune_match @_pick(const ktune_device *device, const @_problem *problem,
                                 @_choice *choice)
{
    ktune_match best = KTUNE_NO_MATCH;
    double nearest = 0;
    size_t count;
    const @_winner *winners = @_winners(&count);
    choice->winner = NULL;
    for (size_t k = 0; k < count; k++) {
        ktune_match match = ktune_match_device(device, &winners[k].device);
        double apart = @_apart(problem, &winners[k].problem);
        if (match == KTUNE_NO_MATCH || apart == 0 || match < best || (match == best && apart >= nearest) ||
            winners[k].fit(problem, choice->launches) < 0)
            continue;
        choice->winner = &winners[k];
        best = match;
        nearest = apart;
    }
    choice->same_problem = nearest == 1;
    choice->launch_count = choice->winner ? choice->winner->fit(problem, choice->launches) : 0;
    return best == KTUNE_NEAREST_PROBLEM && choice->same_problem ? KTUNE_EXACT : best;
}
