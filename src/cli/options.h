/* The command line. One table of commands and one of options drive parsing, help and hints. */
#pragma once

#include "tune/tuning.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_NONE_PASSED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_MACHINE = 3,
    EXIT_SLOWER = 4,
    EXIT_UNDECIDED = 5,
    EXIT_SIGNAL = 128, /* plus its number */
};

/* Texts are as typed, and NULL for an option that was not given. */
struct options {
    const struct command *command; /* NULL if there are only options, such as --help */
    struct spec_texts operands, sets, includes;
    const char *db, *backend, *device, *output, *save, *jobs, *trial;
    const char *threshold, *junit, *format, *name, *in_flight, *shard, *kernel, *arch, *problem;
    struct spec_overrides overrides;
    bool fresh, sanitize, embed, deletes, mpi, json, quiet, verbose, help, version;
    const char *command_line; /* quoted for a shell */
    struct arena arena;
};

/* A command takes the options of the groups that it names. */
enum option_group {
    GROUP_ALWAYS = 1 << 0,
    GROUP_DB = 1 << 1,
    GROUP_BACKEND = 1 << 2,
    GROUP_DEVICE = 1 << 3,
    GROUP_SET = 1 << 4,
    GROUP_MEASURE = 1 << 5,
    GROUP_SEARCH = 1 << 6,
    GROUP_RUN = 1 << 7,
    GROUP_JSON = 1 << 8,
    GROUP_CHECK = 1 << 9,
    GROUP_FORMAT = 1 << 10,
    GROUP_NAME = 1 << 11,
    GROUP_REPLAY = 1 << 12,
    GROUP_RANKS = 1 << 13,
    GROUP_SHARD = 1 << 14,
    GROUP_KERNEL = 1 << 15,
    GROUP_JOBS = 1 << 16,
    GROUP_ARCH = 1 << 17,
    GROUP_DELETE = 1 << 18,
};

struct console;

/* Gives the exit code. */
typedef int command_function(const struct options *options, struct console *console);

command_function command_tune, command_devices, command_space, command_compile, command_run,
    command_init, command_best, command_pick, command_explain, command_check, command_export,
    command_report, command_import, command_merge, command_prune, command_replay, command_diff;

struct command {
    const char *name;
    const char *operands; /* as help shows them: "" for none, "X", "[X]" or "X..." */
    const char *summary;
    command_function *run;
    unsigned groups;
};

/* Release their arena even if this fails. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);

bool options_for_tuning(const struct options *options, struct tuning_options *how,
                        struct error *error);

/* For their command, or for all if they name none. */
void options_write_help(struct options *options, struct strbuf *out);
