#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/suggest.h"
#include "output/text/markup.h"
#include "spec/quantity.h"

const struct command *const COMMANDS[] = {
    &tune_command,   &devices_command,
    &space_command,  &run_command,
    &init_command,   &best_command,
    &pick_command,   &check_command,
    &export_command, &report_command,
    &import_command, &merge_command,
    &replay_command, NULL,
};

#define AT(member) .offset = offsetof(struct options, member)

const struct option OPTIONS[] = {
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
    {"--fresh", NULL, "measure again what is stored; nothing is deleted", GROUP_SEARCH, AT(fresh)},
    {"--timeout", "DURATION", "the longest that one run of the steps may take", GROUP_MEASURE,
     AT(overrides.timeout)},
    {"--jobs", "N", "compile processes (default: one for each CPU)", GROUP_MEASURE, AT(jobs),
     .letter = 'j'},
    {"--mpi", NULL, "search together with the other ranks of mpirun or srun", GROUP_RANKS, AT(mpi)},
    {"--shard", "I/N", "search share I of N of the space, counting from 0", GROUP_SHARD, AT(shard)},
    {"--save", "DIR", "write each buffer as DIR/NAME.npy", GROUP_SAVE, AT(save)},
    {"--threshold", "PERCENT", "the slowdown that fails a check (default: 5%)", GROUP_CHECK,
     AT(threshold)},
    {"--junit", "FILE", "also write a check's outcome as JUnit XML", GROUP_CHECK, AT(junit)},
    {"--format", "NAME", "header, defines, json, csv or t4", GROUP_FORMAT, AT(format)},
    {"--name", "NAME", "the name to store a recording under; --device labels its device",
     GROUP_NAME, AT(name)},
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

static char *quote_for_shell(int argc, char **argv)
{
    struct strbuf line = {0};
    strbuf_puts(&line, "ktune");
    for (int k = 1; k < argc; k++) {
        strbuf_putc(&line, ' ');
        markup_shell(&line, argv[k]);
    }
    return strbuf_detach(&line);
}

/* `*attached` is the value in --name=VALUE or -xVALUE, or NULL. */
static const struct option *find_option(const char *word, const char **attached,
                                        struct error *error)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    *attached = word[length] ? word + length + is_long : NULL;
    char *name = xasprintf("%.*s", (int)strcspn(word, "="), word);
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
    free(name);
    return found;
}

static bool take_option(char **argv, int *at, struct options *options, bool *given,
                        struct error *error)
{
    const char *value;
    const struct option *option = find_option(argv[*at], &value, error);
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
    struct words *list = member;
    if (option->repeats)
        ARRAY_PUSH(list->items, list->count, value);
    else
        *(const char **)member = value;
    return true;
}

/* The first word names a command, or else is a spec to tune. */
static bool take_command(const char *word, struct options *options, struct error *error)
{
    struct suggestion suggestion = {.typed = word};
    for (const struct command *const *command = COMMANDS; *command; command++) {
        if (strcmp(word, (*command)->name) == 0) {
            options->command = *command;
            return true;
        }
        suggestion_offer(&suggestion, (*command)->name);
    }
    struct stat file;
    if (!strpbrk(word, "./") && stat(word, &file) != 0)
        return error_set(error, ERROR_INPUT, "'%s' is neither a command nor a file%s", word,
                         suggestion_hint(&suggestion));
    options->command = COMMANDS[0];
    ARRAY_PUSH(options->operands.items, options->operands.count, word);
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
    if (options->operands.count < command->fewest || options->operands.count > command->most)
        return error_set(error, ERROR_INPUT, "too %s arguments; usage: ktune %s %s",
                         options->operands.count < command->fewest ? "few" : "many", command->name,
                         command->operands);
    return true;
}

bool options_parse(int argc, char **argv, struct options *options, struct error *error)
{
    *options = (struct options){.db = "ktune.db", .command_line = quote_for_shell(argc, argv)};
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
            ARRAY_PUSH(options->operands.items, options->operands.count, word);
    }
    options->overrides.sets = options->sets.items;
    options->overrides.set_count = options->sets.count;
    return ok && (options->help || options->version || check_fit(options, given, error));
}

bool options_for_tuning(const struct options *options, struct tuning_options *how,
                        struct error *error)
{
    *how = (struct tuning_options){
        .choice = {options->backend, options->device},
        .fresh = options->fresh,
        .command = options->command_line,
    };
    return !options->jobs || count_parse(options->jobs, MOST_COMPILERS, &how->compilers, error) ||
           error_prefix(error, "--jobs: ");
}

void options_release(struct options *options)
{
    free(options->operands.items);
    free(options->sets.items);
    free(options->command_line);
}
