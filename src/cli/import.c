#include <stdlib.h>

#include "cli/progress.h"
#include "output/text/format.h"
#include "store/recording/import.h"
#include "store/recording/read.h"

/* A new array of the names of the metrics that any row has. */
static json_t *list_metrics(const struct recording *recording)
{
    json_t *all = json_object(), *names = json_array(), *value;
    const char *name;
    for (size_t k = 0; k < recording->row_count; k++)
        json_object_update_missing(all, recording->rows[k].metrics);
    json_object_foreach(all, name, value)
    {
        json_array_append_new(names, json_string(name));
    }
    json_decref(all);
    return names;
}

static json_t *describe(const char *path, const struct recording_file *file,
                        const struct recording *recording, size_t added)
{
    json_t *parameters = json_array();
    for (size_t k = 0; k < recording->axis_count; k++)
        json_array_append_new(parameters, json_string(recording->axes[k].name));
    size_t failed = 0;
    for (size_t k = 0; k < recording->row_count; k++)
        failed += recording->rows[k].status != STATUS_OK;
    json_t *document =
        make_heading(recording->name, recording->problem, recording->device, BACKEND_OF_IMPORT);
    json_object_update_new(
        document, json_pack("{s:o, s:s, s:b, s:o, s:o, s:I, s:I, s:I}", "file",
                            value_to_json(value_text(path)), "format", file->format, "cut_off",
                            file->cut_off, "parameters", parameters, "metrics",
                            list_metrics(recording), "results", (json_int_t)recording->row_count,
                            "failed", (json_int_t)failed, "added", (json_int_t)added));
    return document;
}

static void write_names(struct strbuf *out, const json_t *document, const char *key)
{
    enum { ENOUGH_CHARACTERS = 200 };
    const json_t *names = json_object_get(document, key);
    size_t count = json_array_size(names);
    if (!count)
        return;
    strbuf_printf(out, "  %s:", key);
    size_t shown = 0;
    for (size_t start = out->length; shown < count && out->length - start < ENOUGH_CHARACTERS;
         shown++) {
        strbuf_puts(out, shown ? ", " : " ");
        format_text(out, json_string_value(json_array_get(names, shown)));
    }
    if (shown < count)
        strbuf_printf(out, " and %zu more", count - shown);
    strbuf_putc(out, '\n');
}

static void write_document(struct strbuf *out, const json_t *document)
{
    static const char *const COUNTS[] = {"results", "failed", "added"};
    format_text(out, json_string_value(json_object_get(document, "file")));
    strbuf_printf(out, " (%s): ", json_string_value(json_object_get(document, "format")));
    format_heading(out, document);
    for (size_t k = 0; k < COUNT_OF(COUNTS); k++) {
        strbuf_printf(out, "%s%s: ", k ? ", " : "\n  ", COUNTS[k]);
        describe_count(out, json_number_value(json_object_get(document, COUNTS[k])));
    }
    strbuf_putc(out, '\n');
    write_names(out, document, "parameters");
    write_names(out, document, "metrics");
}

static bool store_file(const struct options *options, const char *path,
                       const struct recording_file *file, struct store *store, json_t *documents,
                       struct error *error)
{
    for (size_t k = 0; k < file->count; k++) {
        size_t added;
        if (!recording_import(file->recordings[k], store, options->command_line, &added, error))
            return false;
        json_array_append_new(documents, describe(path, file, file->recordings[k], added));
    }
    return true;
}

static int store_files(const struct options *options, const struct recording_file *files,
                       struct console *console)
{
    struct error error;
    json_t *documents = json_array();
    struct store *store = console_open_store(console, options->db, STORE_WRITE, &error);
    bool ok = store;
    for (size_t k = 0; ok && k < options->operands.count && !*console->stop; k++)
        ok = store_file(options, options->operands.items[k], &files[k], store, documents, &error);
    store_close(store);
    if (!options->json)
        for (size_t k = 0; k < json_array_size(documents); k++)
            write_document(&console->results, json_array_get(documents, k));
    else if (json_array_size(documents))
        console_json(console, json_incref(documents));
    json_decref(documents);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

/* Every file is read before any is stored, so that a bad one leaves the database as it was. */
static int import(const struct options *options, struct console *console)
{
    size_t count = options->operands.count;
    struct recording_labels labels = {options->name, options->device};
    struct recording_file *files = xcalloc(count, sizeof *files);
    int code = EXIT_DONE;
    for (size_t k = 0; k < count && !*console->stop; k++) {
        const char *path = options->operands.items[k];
        struct error error;
        if (!recording_read(path, labels, &files[k], &error))
            code = console_fail(console, &error);
        else
            for (size_t warning = 0; warning < files[k].warning_count; warning++)
                console_say(console, "ktune: warning: %s: %s", path, files[k].warnings[warning]);
    }
    if (code == EXIT_DONE && !*console->stop)
        code = store_files(options, files, console);
    for (size_t k = 0; k < count; k++)
        recording_file_release(&files[k]);
    free(files);
    return code;
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE...",
    .summary = "store results that other tuners recorded",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_DEVICE | GROUP_NAME | GROUP_JSON,
    .run = import,
};
