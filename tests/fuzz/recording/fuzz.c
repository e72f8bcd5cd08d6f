/*
 * Reads the input as a recording of any format, and opens a replay of all that it holds. A
 * parameter `n` is then made a problem value.
 */
#include <math.h>
#include <stdlib.h>

#include "../target.h"
#include "store/recording/problems.h"
#include "store/recording/read.h"
#include "tune/replay.h"

enum { EXPANDED_LIMIT = 1 << 20 };

static void insist(bool holds)
{
    if (!holds)
        abort();
}

/* Each row's configuration must be found again in the space. */
static void check_rows(const struct replayed *replay)
{
    const struct recording *recording = replay->recording;
    insist(recording->row_count > 0);
    for (size_t row = 0; row < recording->row_count; row++) {
        struct measurement measurement = {.config = recording_config(recording, row)};
        recording_measure(recording, row, &measurement);
        if (measurement.status == STATUS_OK)
            insist(measurement.time_ms > 0 && isfinite(measurement.time_ms) &&
                   measurement.sample_count > 0);
        else
            insist(isnan(measurement.time_ms) && measurement.message);
        insist(space_from_config(replay->space, measurement.config, replay->point));
        for (size_t k = 0; k < recording->axis_count; k++)
            insist(replay->point[k] == recording->configs[row * recording->axis_count + k]);
        measurement_release(&measurement);
    }
}

/* Gives the number of rows. */
static size_t check_replay(const struct recording_file *file)
{
    struct replay_options options = {&(struct spec_overrides){0}, .in_flight = 1};
    struct replay replay;
    struct error error;
    size_t rows = 0;
    insist(replay_open(&replay, file, &options, &error));
    for (size_t k = 0; k < file->count; k++) {
        check_rows(&replay.problems[k]);
        rows += file->recordings[k]->row_count;
    }
    replay_close(&replay);
    return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct recording_file file = {0};
    struct error error = {0};
    bool ok = recording_parse((const char *)data, size, EXPANDED_LIMIT, &file, &error);
    insist(ok ? file.count > 0 : error.kind == ERROR_INPUT && *error.message);
    size_t rows = ok ? check_replay(&file) : 0;
    if (ok && recording_name_problem(&file, "n", &error) && recording_split_problems(&file, &error))
        insist(check_replay(&file) == rows);
    recording_file_release(&file);
    return 0;
}
