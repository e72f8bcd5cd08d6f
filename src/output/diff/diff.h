/* The model of `ktune diff`: the last two revisions of each device and problem. */
#pragma once

#include "output/results.h"
#include "store/history.h"

/* Arrays of two go by this. */
enum side { OLD, NEW };

enum change_kind {
    CHANGE_FILE,
    CHANGE_SPEC,    /* of one key, which `name` gives, as timing.samples */
    CHANGE_OPTIONS, /* the same for a compiler's options */
    CHANGE_OTHER,   /* as `name` says: the driver, --set and so on */
};

struct change {
    enum change_kind kind;
    const char *name;      /* a file's is absolute, or from the spec's folder */
    const char *values[2]; /* NULL where a side has none, or they cannot be shown */
    bool is_in[2];
    bool has_lines; /* of a file whose text the database keeps */
    size_t added_lines, removed_lines;
};

static inline const char *change_how(const struct change *change)
{
    return !change->is_in[OLD] ? "added" : !change->is_in[NEW] ? "removed" : "edited";
}

/* Whether a file has only been saved with other line endings, or in another encoding. */
static inline bool change_keeps_lines(const struct change *change)
{
    return change->has_lines && change->is_in[OLD] && change->is_in[NEW] && !change->added_lines &&
           !change->removed_lines;
}

struct changes {
    struct change *items;
    size_t count;
    bool has_cause; /* one of them makes a new revision */
};

/* The new value over the old, with an interval that allows for the noise between runs. */
struct ratio {
    enum ratio_verdict { RATIO_NONE, RATIO_NOISE, RATIO_BETTER, RATIO_WORSE } verdict;
    bool is_exact;           /* there is no noise, so RATIO_NOISE stands for equal values */
    double value, low, high; /* NAN for exact values that are not both positive */
    double values[2];
    size_t pairs; /* of samples that a check took in turns; 0 if it comes from separate runs */
};

/* One configuration in one revision. */
struct diff_row {
    const struct config *config; /* NULL if there is no such row */
    enum status status;
    double time_ms, objective;
};

enum { DIFF_MOST_EXAMPLES = 3 };

/* Configurations that pass in only one of the revisions. The rows are their failures. */
struct turned_rows {
    size_t count;
    struct diff_row examples[DIFF_MOST_EXAMPLES];
};

struct diff_side {
    const struct revision_standing *revision;
    struct revision_use use;
    struct objective_name objective;
    const json_t *origin;   /* as result_origin() gives it */
    bool is_searched;       /* and not only checked */
    struct diff_row winner; /* or the best, as `is_of_best` says */
};

struct diff {
    struct heading heading;
    struct diff_side sides[2];
    struct changes changes;
    const char *narrowing; /* as narrowed_options() gives it; it applies to both sides */
    bool is_of_best;       /* the best that was measured stands for each winner */
    bool is_reverted;      /* the new revision was first measured before the old one */

    struct ratio winners;   /* of their times */
    struct ratio objective; /* of the winners, if it is no time and is the same for both */

    struct diff_row old_winner_now;
    struct ratio old_winner;

    const struct config *checked; /* what a check has timed in both, or NULL */
    struct ratio paired;

    size_t common_count; /* of the configurations that passed in both */
    struct ratio common; /* the median over those */
    struct turned_rows now_failing, now_passing;

    bool is_broken;       /* something passed in the old revision, and nothing in the new */
    struct ratio overall; /* the one of the above that says best what became of the winner */
};

/* It points into the results that it was read from. A zeroed one is empty. */
struct diffs {
    struct diff *items; /* in the order of the selection */
    size_t count;
    size_t single_count;      /* of the devices and problems that have only one revision */
    const char *later_change; /* since the latest run of all, as "k.cl has changed"; or NULL */

    struct arena arena;
    json_t *kept;
    struct changes *known; /* the files' changes, as many problems share them */
    size_t known_count;
    struct table known_places;
};

/* Of the results' selection. Release them even if this fails. */
bool diffs_read(struct diffs *diffs, struct results *results, struct error *error);
void diffs_release(struct diffs *diffs);

void diffs_print_text(const struct diffs *diffs, struct output *output);
void diffs_print_json(const struct diffs *diffs, struct output *output);
