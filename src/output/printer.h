/* What commands print, and the interface of the formats that they can print it in. */
#pragma once

#include "choose/pick.h"
#include "output/result.h"
#include "output/text/text_table.h"
#include "tune/gate.h"
#include "tune/observer.h"

/* Where one command's printers write. Start from the first two members. */
struct output {
    struct strbuf *text;
    bool color;
    struct arena arena;  /* for the pieces of what is printed; its maker releases it */
    struct strbuf notes; /* whole lines for stderr */
    bool is_batch;       /* several specs are tuned, so text ends with a table of them all */

    /* Collected for finish(). */
    struct text_table batch;
    json_t *items;
    size_t runs;
};

/* Which results a printer is given. */
enum result_scope {
    SCOPE_SEARCHED,       /* all, each with the rows of its last search */
    SCOPE_LISTED_WINNERS, /* those with a winner; if no spec is named, an outdated one will do */
    /* An export takes the spec's own name, so that other specs in the database do not change it. */
    SCOPE_EXPORTED_ROWS,    /* as the first */
    SCOPE_EXPORTED_WINNERS, /* those with a winner that may ship, or a dispatch's variants */
};

typedef bool print_results(const struct result *results, size_t count, struct output *output,
                           struct error *error);

struct dispatch_summary;

/* The end of one problem's search, or of a dispatch's. */
struct run_report {
    const struct summary *summary; /* for a dispatch, its totals */
    const struct conclusion *conclusion;
    struct name_list notes;
    bool heading_is_shown, notes_are_shown;  /* on stderr, just above where the results go */
    const struct dispatch_summary *dispatch; /* NULL for one problem */
};

/* What ships for a device and a problem, tuned or not. */
struct pick_report {
    struct heading heading, tuned_for;
    const struct measurement *row; /* as it was measured for `tuned_for` */
    enum match match;
    size_t variant; /* or DISPATCH_NO_VARIANT */
    struct launches launches;
};

/* The check of one problem or, if `is_error`, a spec that could not be checked. */
struct check_report {
    struct heading heading; /* only its name, for an error */
    const char *title;
    bool is_error;
    struct gate_result result; /* only its detail, for an error */
};

const char *check_outcome_name(const struct check_report *check);

/* A device and problem, or a whole dispatch, that has no winner or deserves a remark. */
struct gap {
    struct heading heading;
    enum gap_kind {
        GAP_SPEC_MOVED,         /* there is a winner, judged by the database's copy of the spec */
        GAP_UNMEASURED,         /* a dispatch serves the problem, but was made for others */
        GAP_MEASURED_ELSEWHERE, /* most of its sizes are no longer the spec's */
        GAP_NONE_VALID,         /* at this problem, so that a dispatch has no variant for it */
        GAP_UNSERVED,           /* some configuration is valid at this problem, but no variant */
        GAP_NO_DISPATCH,        /* though the spec asks for one */
        GAP_FEWER_VARIANTS,     /* a dispatch has lost some, or all but not through an edit */
        GAP_NONE_PASSED,
        GAP_LEFT_OUT, /* outdated, for a problem or device that is gone */
        GAP_OUTDATED,
        GAP_OUTDATED_AND_FAILED, /* all that was measured after the edit has failed */
    } kind;
    const char *change; /* what outdated it; or "" */
    const char *spec_path;
    bool can_be_tuned;                        /* `ktune tune` could give it a winner */
    bool is_listed;                           /* by the spec, so that tuning it takes no --set */
    const struct dispatch_standing *dispatch; /* if it is about one, and so has no problem */
    const struct config *example; /* of the problems that such a gap is about; or NULL */
    struct spec_texts sets;       /* of the command, for a gap that they have a part in */
};

struct gaps {
    struct gap *items;
    size_t count;
    bool has_several_devices; /* on one back end, so that a command must name its device */
    bool has_lost_winner; /* one that is needed is gone after an edit, or a variant is lacking */
};

/* A format that all commands share. Exports have a table of their own, in export/export.c. */
struct printer {
    void (*run)(const struct run_report *run, struct output *output);
    void (*failed_run)(const char *name, const struct error *error, struct output *output);
    void (*measurement)(const struct heading *heading, const struct measurement *row,
                        struct output *output);
    print_results *winners; /* of SCOPE_LISTED_WINNERS; there may be none */
    void (*pick)(const struct pick_report *pick, struct output *output);
    void (*checks)(const struct check_report *checks, size_t count, struct output *output);
    void (*finish)(struct output *output); /* prints and frees what was collected */
};

extern const struct printer TEXT_PRINTER, JSON_PRINTER;
