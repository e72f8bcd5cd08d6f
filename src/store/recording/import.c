#include "store/recording/import.h"

#include <stdlib.h>

#include "store/import.h"

/* Only the parameters' names count, in any order, so that a file may grow or be saved again. */
static struct hash revision_key(const struct recording *recording)
{
    struct hash sum = {0};
    for (size_t k = 0; k < recording->axis_count; k++) {
        struct hash name = {0};
        hash_add_text(&name, recording->axes[k].name);
        hash_add_unordered(&sum, name);
    }
    hash_add_text(&sum, BACKEND_OF_IMPORT);
    return sum;
}

bool recording_import(const struct recording *recording, struct store *store, const char *command,
                      size_t *added, struct error *error)
{
    const char **parameters = xcalloc(recording->axis_count, sizeof *parameters);
    for (size_t k = 0; k < recording->axis_count; k++)
        parameters[k] = recording->axes[k].name;
    struct store_revision revision = {
        .key = revision_key(recording),
        .name = recording->name,
        .backend = BACKEND_OF_IMPORT,
        .device = recording->device,
        .problem = recording->problem,
        .parameters = parameters,
        .parameter_count = recording->axis_count,
    };
    struct measurement *rows = xcalloc(recording->row_count, sizeof *rows);
    for (size_t k = 0; k < recording->row_count; k++) {
        rows[k].config = recording_config(recording, k);
        recording_measure(recording, k, &rows[k]);
        rows[k].metrics = json_incref(rows[k].observed);
        rows[k].objective = rows[k].time_ms;
    }
    bool ok = store_import(store, command, &revision, rows, recording->row_count, added, error);
    measurements_free(rows, recording->row_count);
    free(parameters);
    return ok;
}
