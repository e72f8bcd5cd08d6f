#include <stdlib.h>
#include <string.h>

#include "cli/progress.h"
#include "spec/quantity.h"
#include "store/recording/read.h"
#include "tune/replay.h"

static bool read_in_flight(const char *text, size_t *count, struct error *error)
{
    *count = 1;
    return !text || count_parse(text, MOST_IN_FLIGHT, count, error) ||
           error_prefix(error, "--in-flight: ");
}

static bool search(const struct recording *recording, const struct replay_options *how,
                   struct progress_view *view, bool *has_winner, struct error *error)
{
    struct replay replay;
    struct store *store = NULL;
    bool ok = replay_open(&replay, recording, how, error) &&
              (store = console_open_store(view->console, view->options->db, STORE_WRITE, error)) &&
              replay_search(&replay, store, &view->observer, has_winner, error);
    store_close(store);
    replay_close(&replay);
    return ok;
}

static int replay(const struct options *options, struct console *console)
{
    const char *path = options->operands.items[0];
    struct replay_options how = {.overrides = &options->overrides,
                                 .fresh = options->fresh,
                                 .command = options->command_line};
    struct recording_labels labels = {options->name, options->device};
    struct recording_file file = {0};
    struct progress_view view;
    struct error error;
    bool has_winner = false;
    bool ok = read_in_flight(options->in_flight, &how.in_flight, &error) &&
              recording_read(path, labels, &file, &error) &&
              recording_require_one(path, &file, &error);
    for (size_t k = 0; ok && k < file.warning_count; k++)
        console_say(console, "ktune: warning: %s: %s", path, file.warnings[k]);
    progress_view_open(&view, options, console);
    ok = ok && search(file.recordings[0], &how, &view, &has_winner, &error);
    progress_view_close(&view);
    recording_file_release(&file);
    if (!ok)
        return console_fail(console, &error);
    return has_winner ? EXIT_DONE : EXIT_NONE_PASSED;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "FILE",
    .summary = "search a recorded space in place of a device",
    .fewest = 1,
    .most = 1,
    .groups = GROUP_DB | GROUP_DEVICE | GROUP_NAME | GROUP_SEARCH | GROUP_REPLAY | GROUP_JSON,
    .run = replay,
};
