/* A configuration that passed on this device, for this problem. */
typedef struct {
    ktune_device device;
    @_problem problem;
    @_config config;
    int variant; /* its number, if it is a variant of a dispatch; else -1 */
    const struct ktune_binary *binaries; /* with --embed, one for each launch; else NULL */

    /* The rest is for @_pick(). */
    int least_match; /* the ktune_match_device() that it takes to load the binaries */
    int (*fit_own)(const @_problem *problem, ktune_launch *launches);
    /* Gives the number of launches; -1 if it does not fit. NULL if it serves no other problem. */
    int (*fit_other)(const @_problem *problem, ktune_launch *launches);
    int reach;               /* 0: its own problem only; 1: its own device only; 2: anywhere */
    unsigned long long risk; /* of being refused by an unknown device */
    size_t winner;           /* the index of the winner of its device and problem */
} @_winner;

typedef struct {
    const @_winner *winner; /* NULL if nothing fits */
    int same_problem;       /* it was tuned for just this problem, on whichever device */
    int launch_count;
    ktune_launch launches[@_MOST_LAUNCHES]; /* in written order, for the problem asked for */
    int variant;                            /* the winner's; -1 if there is none */
} @_choice;

%%
/*
 * Takes the winner of this device and problem. Else, of this device, its architecture or its vendor,
 * the nearest problem's winner that fits, or the next best that does. Else, with KTUNE_NO_MATCH, what
 * fits and is safest on an unknown device.
 */
static inline ktune_match @_pick$(const ktune_device *device, const @_problem *given, @_choice *choice)
{
    @_problem whole = *given, *const problem = &whole;
    const int is_whole = @_complete(problem);
    ktune_match best = KTUNE_NO_MATCH;
    unsigned long long least_doubt = 0;
    double nearest = 0;
    size_t count;
    const @_winner *entries = @_winners(&count);
    choice->winner = NULL;
    choice->variant = -1;
    for (size_t k = 0; is_whole && k < @_ENTRIES; k++) {
        const @_winner *entry = &entries[k];
        const double apart = @_apart(problem, &entry->problem);
        ktune_match match = ktune_match_device(device, &entry->device);
        if ((int)match < entry->least_match)
            continue;
        if (match == KTUNE_NEAREST_PROBLEM && apart == 1 && k < count)
            match = KTUNE_EXACT;
        const unsigned long long doubt = match == KTUNE_NO_MATCH ? entry->risk : k >= count;
        const int reach = match == KTUNE_EXACT ? 0 : match == KTUNE_NEAREST_PROBLEM ? 1 : 2;
        const int is_better = !choice->winner ? 1
                              : match != best ? match > best
                              : doubt != least_doubt ? doubt < least_doubt
                              : apart != nearest ? apart < nearest
                                                 : entry->winner < choice->winner->winner;
        if (!is_better || apart == 0 || entry->variant >= 0 || entry->reach < reach ||
            (device->backend && !ktune_same(device->backend, entry->device.backend)) ||
            (apart != 1 && (!entry->fit_other || entry->fit_other(problem, choice->launches) < 0)))
            continue;
        choice->winner = entry;
        best = match;
        least_doubt = doubt;
        nearest = apart;
    }
    choice->same_problem = nearest == 1;
    choice->launch_count = !choice->winner ? 0
        : (choice->same_problem ? choice->winner->fit_own : choice->winner->fit_other)(problem, choice->launches);
    return best;
}
