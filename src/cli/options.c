#include "cli/options.h"

#include <string.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "device/descriptor.h"
#include "output/text/format.h"
#include "spec/quantity.h"
#include "tune/command_text.h"

/* The options that choose a device, and those of every command that measures on one. */
enum {
    GROUPS_DEVICE = GROUP_BACKEND | GROUP_DEVICE,
    GROUPS_MEASURE = GROUPS_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_JOBS | GROUP_JSON,
};

/* The first is the default. */
static const struct command COMMANDS[] = {
    {"tune", "SPEC...", "search for the best configuration; the default command", command_tune,
     GROUPS_MEASURE | GROUP_DB | GROUP_SEARCH | GROUP_SHARD | GROUP_RANKS},
    {"devices", "", "list each back end's devices, or why it is unavailable", command_devices,
     GROUP_BACKEND | GROUP_JSON},
    {"space", "SPEC", "check a spec, and count its configurations", command_space,
     GROUPS_DEVICE | GROUP_SET | GROUP_JSON},
    {"compile", "SPEC...", "compile the baseline, as --set leaves it; it needs no GPU",
     command_compile, GROUP_BACKEND | GROUP_SET | GROUP_ARCH | GROUP_JOBS | GROUP_JSON},
    {"run", "SPEC", "validate and time one configuration: the baseline, as --set leaves it",
     command_run, GROUPS_MEASURE | GROUP_RUN},
    {"init", "KERNEL_FILE...", "print a first spec for a kernel", command_init, GROUP_KERNEL},
    {"best", "[SPEC]", "show the winners that the database holds", command_best,
     GROUP_DB | GROUPS_DEVICE | GROUP_SET | GROUP_JSON},
    {"pick", "SPEC", "show what ships for one problem, tuned or not", command_pick,
     GROUP_DB | GROUPS_DEVICE | GROUP_SET | GROUP_JSON},
    {"explain", "SPEC", "say what limits the winner, and which parameters matter", command_explain,
     GROUP_DB | GROUPS_DEVICE | GROUP_SET | GROUP_JSON},
    {"check", "SPEC...", "test that the stored winner is still right, and still as fast",
     command_check, GROUPS_MEASURE | GROUP_DB | GROUP_CHECK},
    {"diff", "SPEC", "compare the last two revisions: what changed, and what that did to the times",
     command_diff, GROUP_DB | GROUPS_DEVICE | GROUP_SET | GROUP_JSON},
    {"export", "[SPEC]", "write winners or measurements for other programs", command_export,
     GROUP_DB | GROUPS_DEVICE | GROUP_SET | GROUP_FORMAT},
    {"report", "[SPEC]", "write one self-contained HTML page", command_report,
     GROUP_DB | GROUPS_DEVICE},
    {"import", "FILE...", "store results that other tuners recorded", command_import,
     GROUP_DB | GROUP_DEVICE | GROUP_NAME | GROUP_JSON},
    {"merge", "DB...", "add the results of other ktune databases to this one", command_merge,
     GROUP_DB | GROUP_JSON},
    {"prune", "[SPEC]", "list what no winner, dispatch or check rests on; --delete removes it",
     command_prune, GROUP_DB | GROUP_DELETE | GROUP_JSON},
    {"replay", "FILE", "search a recorded space in place of a device", command_replay,
     GROUP_DB | GROUP_DEVICE | GROUP_NAME | GROUP_SEARCH | GROUP_REPLAY | GROUP_JSON},
    {0},
};

#define AT(member) .offset = offsetof(struct options, member)

static const struct option {
    const char *name;  /* with its dashes */
    const char *value; /* what it is called in help; NULL for a flag */
    const char *summary;
    enum option_group group;
    bool repeats;
    bool lists_backends; /* in help, their names come before the summary */
    char letter;
    size_t offset; /* in struct options */
} OPTIONS[] = {
    {"--db", "FILE", "the results database (default: ktune.db)", GROUP_DB, AT(db)},
    {"--backend", "NAME", " (default: the one with the best device)", GROUP_BACKEND, AT(backend),
     .lists_backends = true},
    {"--device", "X", "an index, part of a name, or a UUID; to tune, also a comma list or all",
     GROUP_DEVICE, AT(device)},
    {"--set", "NAME=VALUE", "replace a problem value or a parameter's values; repeatable",
     GROUP_SET, AT(sets), .repeats = true},
    {"--searcher", "NAME", "how to search (default: auto)", GROUP_SEARCH, AT(overrides.searcher)},
    {"--evaluations", "N",
     "configurations for each problem, stored ones included; or a share, as 5%", GROUP_SEARCH,
     AT(overrides.evaluations)},
    {"--time", "DURATION", "stop searching after this long, as 90s or 10m", GROUP_SEARCH,
     AT(overrides.time)},
    {"--seed", "N", "the searcher's seed (default: 1)", GROUP_SEARCH, AT(overrides.seed)},
    {"--variants", "N", "tune all problems together, and ship at most N configurations",
     GROUP_SEARCH, AT(overrides.variants)},
    {"--fresh", NULL, "measure again what is stored; nothing is deleted", GROUP_SEARCH, AT(fresh)},
    {"--timeout", "DURATION", "the longest that one run of the steps may take", GROUP_MEASURE,
     AT(overrides.timeout)},
    {"--jobs", "N", "compile processes (default: one for each CPU)", GROUP_JOBS, AT(jobs),
     .letter = 'j'},
    {"--arch", "NAME", "the CUDA architecture to compile for, as sm_90", GROUP_ARCH, AT(arch)},
    {"--sanitize", NULL, "also run what would ship under the back end's race and memory checker",
     GROUP_MEASURE, AT(sanitize)},
    {"--trial", "NAME", "also run this trial, such as large, or all of them with all", GROUP_RUN,
     AT(trial)},
    {"--mpi", NULL, "search together with the other ranks of mpirun or srun", GROUP_RANKS, AT(mpi)},
    {"--shard", "I/N", "search share I of N of the space, counting from 0", GROUP_SHARD, AT(shard)},
    {"--save", "DIR", "write each buffer as DIR/NAME.npy", GROUP_RUN, AT(save)},
    {"--threshold", "PERCENT", "the slowdown that fails a check (default: 5%)", GROUP_CHECK,
     AT(threshold)},
    {"--junit", "FILE", "also write a check's outcome as JUnit XML", GROUP_CHECK, AT(junit)},
    {"--format", "NAME", "header, defines, json, csv or t4", GROUP_FORMAT, AT(format)},
    {"--embed", NULL, "the header also holds the binaries that were validated", GROUP_FORMAT,
     AT(embed)},
    {"--delete", NULL, "remove what prune lists, and shrink the file", GROUP_DELETE, AT(deletes)},
    {"--name", "NAME", "the name to store a recording under; --device labels its device",
     GROUP_NAME, AT(name)},
    {"--problem", "NAME,...", "a recording's columns that are problem values, and not parameters",
     GROUP_NAME, AT(problem)},
    {"--kernel", "NAME", "the kernel to write a spec for (default: the first)", GROUP_KERNEL,
     AT(kernel)},
    {"--include", "DIR", "a folder with the kernel's headers; repeatable", GROUP_KERNEL,
     AT(includes), .repeats = true, .letter = 'I'},
    {"--in-flight", "N", "proposals that a replay keeps out at once (default: 1)", GROUP_REPLAY,
     AT(in_flight)},
    {"--json", NULL, "print one JSON document in place of tables", GROUP_JSON, AT(json)},
    {"--output", "FILE", "write results there in place of stdout", GROUP_ALWAYS, AT(output),
     .letter = 'o'},
    {"--quiet", NULL, "print no progress", GROUP_ALWAYS, AT(quiet), .letter = 'q'},
    {"--verbose", NULL, "print each measurement", GROUP_ALWAYS, AT(verbose), .letter = 'v'},
    {"--help", NULL, "print help", GROUP_ALWAYS, AT(help), .letter = 'h'},
    {"--version", NULL, "print the version", GROUP_ALWAYS, AT(version)},
    {0},
};

/* `*attached` is the value in --name=VALUE or -xVALUE, or NULL. */
static const struct option *find_option(struct arena *arena, const char *word,
                                        const char **attached, struct error *error)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    *attached = word[length] ? word + length + is_long : NULL;
    const char *name = arena_strndup(arena, word, strcspn(word, "="));
    struct suggestion suggestion = {.typed = name};
    const struct option *found = NULL;
    for (const struct option *option = OPTIONS; option->name; option++) {
        if (is_long ? strcmp(name, option->name) == 0
                    : word[1] == option->letter && (option->value || !*attached))
            found = option;
        suggestion_offer(&suggestion, option->name);
    }
    if (!found)
        error_set(error, ERROR_INPUT, "unknown option '%s'%s", name, suggestion_hint(&suggestion));
    return found;
}

static bool take_option(char **argv, int *at, struct options *options, bool *given,
                        struct error *error)
{
    const char *value;
    const struct option *option = find_option(&options->arena, argv[*at], &value, error);
    if (!option)
        return false;
    given[option - OPTIONS] = true;
    void *member = (char *)options + option->offset;
    if (!option->value) {
        *(bool *)member = true;
        return !value || error_set(error, ERROR_INPUT, "%s takes no value", option->name);
    }
    if (!value && argv[*at + 1] && strncmp(argv[*at + 1], "--", 2) != 0)
        value = argv[++*at];
    if (!value || !*value)
        return error_set(error, ERROR_INPUT, "%s needs a value: %s %s", option->name, option->name,
                         option->value);
    struct spec_texts *list = member;
    if (option->repeats)
        ARENA_PUSH(&options->arena, list->items, list->count, value);
    else
        *(const char **)member = value;
    return true;
}

/* The first word names a command, or else is a spec to tune. */
static bool take_command(const char *word, struct options *options, struct error *error)
{
    struct suggestion suggestion = {.typed = word};
    for (const struct command *command = COMMANDS; command->name; command++) {
        if (strcmp(word, command->name) == 0) {
            options->command = command;
            return true;
        }
        suggestion_offer(&suggestion, command->name);
    }
    struct stat file;
    if (!strpbrk(word, "./") && stat(word, &file) != 0)
        return error_set(error, ERROR_INPUT, "'%s' is neither a command nor a file%s", word,
                         suggestion_hint(&suggestion));
    options->command = COMMANDS;
    ARENA_PUSH(&options->arena, options->operands.items, options->operands.count, word);
    return true;
}

static bool check_fit(const struct options *options, const bool *given, struct error *error)
{
    const struct command *command = options->command;
    if (!command)
        return error_set(error, ERROR_INPUT, "there is no spec to tune; ktune --help tells more");
    for (const struct option *option = OPTIONS; option->name; option++)
        if (given[option - OPTIONS] && !((command->groups | GROUP_ALWAYS) & option->group))
            return error_set(error, ERROR_INPUT, "%s does not apply to ktune %s", option->name,
                             command->name);
    size_t fewest = *command->operands && *command->operands != '[';
    size_t most = strstr(command->operands, "...") ? SIZE_MAX : *command->operands != '\0';
    if (options->operands.count < fewest || options->operands.count > most)
        return error_set(error, ERROR_INPUT, "too %s arguments; usage: ktune %s %s",
                         options->operands.count < fewest ? "few" : "many", command->name,
                         command->operands);
    return true;
}

bool options_parse(int argc, char **argv, struct options *options, struct error *error)
{
    *options = (struct options){.db = "ktune.db"};
    struct strbuf line = {0};
    strbuf_puts(&line, "ktune");
    for (int at = 1; at < argc; at++)
        strbuf_printf(&line, " %s", shell_word(&options->arena, argv[at]));
    options->command_line = arena_take_text(&options->arena, &line);
    bool given[COUNT_OF(OPTIONS)] = {0}, only_operands = false, ok = true;
    for (int at = 1; ok && at < argc; at++) {
        const char *word = argv[at];
        if (!only_operands && strcmp(word, "--") == 0)
            only_operands = true;
        else if (!only_operands && word[0] == '-' && word[1])
            ok = take_option(argv, &at, options, given, error);
        else if (!options->command && !options->help && strcmp(word, "help") == 0)
            options->help = true;
        else if (!options->command)
            ok = take_command(word, options, error);
        else
            ARENA_PUSH(&options->arena, options->operands.items, options->operands.count, word);
    }
    options->overrides.sets = options->sets.items;
    options->overrides.set_count = options->sets.count;
    return ok && (options->help || options->version || check_fit(options, given, error));
}

static bool parse_trial(const char *name, unsigned *trials, struct error *error)
{
    *trials = strcmp(name, "all") == 0 ? TRIALS_ALL : TRIALS_ALL & 1u << trial_from_name(name);
    if (*trials)
        return true;
    struct strbuf names = {0};
    trials_print(&names, TRIALS_ALL);
    error_format(error, ERROR_INPUT, "--trial: there is no '%s'; give all, or one of %s", name,
                 names.data);
    strbuf_release(&names);
    return false;
}

bool options_for_tuning(const struct options *options, struct tuning_options *how,
                        struct error *error)
{
    *how = (struct tuning_options){
        .choice = {options->backend, options->device},
        .fresh = options->fresh,
        .sanitizes = options->sanitize,
        .command = options->command_line,
    };
    if (options->trial && !parse_trial(options->trial, &how->trials, error))
        return false;
    return !options->jobs || count_parse(options->jobs, MOST_COMPILERS, &how->compilers, error) ||
           error_prefix(error, "--jobs: ");
}

void options_write_help(struct options *options, struct strbuf *out)
{
    enum { FIRST_COLUMN = 24 };
    const struct command *command = options->command;
    if (command) {
        strbuf_printf(out, "usage: ktune %s [OPTION...] %s\n\nktune %s: %s.\n", command->name,
                      command->operands, command->name, command->summary);
    } else {
        strbuf_printf(out,
                      "usage: ktune [COMMAND] [OPTION...] SPEC...\n\n"
                      "Tunes GPU kernels on %s, into an SQLite database.\n\n"
                      "Commands:\n",
                      backend_titles().text);
        for (const struct command *each = COMMANDS; each->name; each++)
            strbuf_printf(out, "  %-*s %s\n", FIRST_COLUMN,
                          arena_printf(&options->arena, "%s %s", each->name, each->operands),
                          each->summary);
    }
    strbuf_puts(out, "\nOptions:\n");
    for (const struct option *option = OPTIONS; option->name; option++) {
        const char letter[] = {'-', option->letter, ',', ' ', '\0'};
        const char *label = arena_printf(&options->arena, "%s%s %s", option->letter ? letter : "",
                                         option->name, option->value ? option->value : "");
        if (!command || ((command->groups | GROUP_ALWAYS) & option->group))
            strbuf_printf(out, "  %-*s %s%s\n", FIRST_COLUMN, label,
                          option->lists_backends ? backend_names(NULL).text : "", option->summary);
    }
    strbuf_puts(out,
                "\nThe manual: ktune-tutorial(7), ktune(1), ktune-spec(5), ktune-results(5).\n");
}
