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

struct words {
    const char **items;
    size_t count;
};

/* Texts are as typed, and NULL for an option that was not given. */
struct options {
    const struct command *command; /* NULL if there are only options, such as --help */
    struct words operands, sets;
    const char *db, *backend, *device, *output, *save, *jobs;
    const char *threshold, *junit, *format, *name, *in_flight, *shard;
    struct spec_overrides overrides;
    bool fresh, mpi, json, quiet, verbose, help, version;
    char *command_line; /* quoted for a shell */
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
    GROUP_SAVE = 1 << 7,
    GROUP_JSON = 1 << 8,
    GROUP_CHECK = 1 << 9,
    GROUP_FORMAT = 1 << 10,
    GROUP_NAME = 1 << 11,
    GROUP_REPLAY = 1 << 12,
    GROUP_RANKS = 1 << 13,
    GROUP_SHARD = 1 << 14,
};

struct console;

struct command {
    const char *name, *operands, *summary;
    size_t fewest, most; /* operands */
    unsigned groups;
    int (*run)(const struct options *options, struct console *console); /* gives the exit code */
};

struct option {
    const char *name;  /* with its dashes */
    const char *value; /* what it is called in help; NULL for a flag */
    const char *summary;
    enum option_group group;
    bool repeats;
    bool lists_backends; /* in help, their names come before the summary */
    char letter;
    size_t offset; /* in struct options */
};

/* Each ends with a row that has no name. The first command is the default. */
extern const struct command *const COMMANDS[];
extern const struct option OPTIONS[];

extern const struct command tune_command, devices_command, space_command, run_command, init_command,
    best_command, pick_command, check_command, export_command, report_command, import_command,
    merge_command, replay_command;

/* Release the options even if this fails. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);
void options_release(struct options *options);

bool options_for_tuning(const struct options *options, struct tuning_options *how,
                        struct error *error);

/* For one command, or with NULL for all. */
void help_write(const struct command *command, struct strbuf *out);
