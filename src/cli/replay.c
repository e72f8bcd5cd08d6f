#include "tune/replay.h"
#include "cli/console.h"
#include "spec/quantity.h"
#include "store/recording/read.h"

static bool search(const struct recording_file *file, const struct replay_options *how,
                   struct console *console, bool *has_winner, struct error *error)
{
    struct replay replay;
    bool ok = replay_open(&replay, file, how, error) &&
              console_store(console, STORE_WRITE, error) &&
              replay_search(&replay, console->store, &console->observer, has_winner, error);
    replay_close(&replay);
    return ok;
}

int command_replay(const struct options *options, struct console *console)
{
    const char *path = options->operands.items[0];
    struct replay_options how = {.overrides = &options->overrides,
                                 .fresh = options->fresh,
                                 .in_flight = 1,
                                 .is_workload = options->problem,
                                 .command = options->command_line};
    struct recording_labels labels = {options->name, options->device, options->problem};
    struct recording_file file = {0};
    struct error error;
    bool has_winner = false;
    bool ok = (options->problem || !options->overrides.variants ||
               error_set(&error, ERROR_INPUT,
                         "--variants needs --problem, to name the columns that "
                         "are sizes")) &&
              (!options->in_flight ||
               count_parse(options->in_flight, MOST_IN_FLIGHT, &how.in_flight, &error) ||
               error_prefix(&error, "--in-flight: ")) &&
              recording_read(path, labels, &file, &error) &&
              recording_require_one(path, &file, &error);
    for (size_t k = 0; ok && k < file.warning_count; k++)
        console_say(console, "ktune: warning: %s: %s", path, file.warnings[k]);
    ok = ok && search(&file, &how, console, &has_winner, &error);
    recording_file_release(&file);
    if (!ok)
        return console_fail(console, &error);
    return has_winner ? EXIT_DONE : EXIT_NONE_PASSED;
}
