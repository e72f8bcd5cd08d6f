#include "store/recording/import.h"
#include "cli/console.h"
#include "output/json/json.h"
#include "output/text/format.h"
#include "store/recording/read.h"

/* What was stored of one recording; or, for text, of all the problems of a kernel and device. */
struct imported {
    const char *path;
    const struct recording_file *file;
    struct heading heading;
    struct name_list parameters, metrics;
    size_t problems, results, failed, added;
};

static json_t *imported_json(const struct imported *imported)
{
    return heading_json(
        &imported->heading,
        json_pack("{so ss sb so so sI sI sI}", "file", text_json(imported->path), "format",
                  imported->file->format, "cut_off", imported->file->cut_off, "parameters",
                  names_json(&imported->parameters), "metrics", names_json(&imported->metrics),
                  "results", (json_int_t)imported->results, "failed", (json_int_t)imported->failed,
                  "added", (json_int_t)imported->added));
}

static void write_names(struct arena *arena, struct strbuf *out, const char *label,
                        const struct name_list *names)
{
    enum { ENOUGH_CHARACTERS = 200 };
    if (!names->count)
        return;
    strbuf_printf(out, "  %s:", label);
    size_t shown = 0;
    for (size_t start = out->length;
         shown < names->count && out->length - start < ENOUGH_CHARACTERS; shown++)
        strbuf_printf(out, "%s %s", shown ? "," : "", shown_text(arena, names->items[shown]));
    if (shown < names->count)
        strbuf_printf(out, " and %zu more", names->count - shown);
    strbuf_putc(out, '\n');
}

static void write_imported(struct arena *arena, struct strbuf *out, const struct imported *imported)
{
    strbuf_printf(
        out, "%s (%s): %s\n  results: %s, failed: %s, added: %s\n",
        shown_value(arena, value_text(imported->path)), imported->file->format,
        shown_heading(arena, &imported->heading), shown_count(arena, (double)imported->results),
        shown_count(arena, (double)imported->failed), shown_count(arena, (double)imported->added));
    if (imported->problems > 1)
        strbuf_printf(out, "  problems: %s\n", shown_count(arena, (double)imported->problems));
    write_names(arena, out, "parameters", &imported->parameters);
    write_names(arena, out, "metrics", &imported->metrics);
}

static void count_recording(struct arena *arena, struct imported *imported,
                            const struct recording *recording, size_t added)
{
    imported->heading =
        (struct heading){recording->name, BACKEND_OF_IMPORT, recording->device,
                         values_from_json(arena, imported->problems++ ? NULL : recording->problem)};
    for (size_t k = 0; k < recording->axis_count; k++)
        name_list_add(arena, &imported->parameters, recording->axes[k].name);
    for (size_t k = 0; k < recording->row_count; k++) {
        name_list_add_keys(arena, &imported->metrics, recording->rows[k].metrics);
        imported->failed += recording->rows[k].status != STATUS_OK;
    }
    imported->results += recording->row_count;
    imported->added += added;
}

/* Stores the problems of one kernel and device as one run, from `*next` on. */
static bool store_problems(struct imported imported, size_t *next, struct store *store,
                           struct console *console, struct error *error)
{
    const struct options *options = console->options;
    const struct recording_file *file = imported.file;
    struct arena *arena = &console->output.arena;
    int64_t run = 0;
    do {
        const struct recording *recording = file->recordings[(*next)++];
        size_t added;
        if (!recording_import(recording, store, options->command_line, &run, &added, error))
            return false;
        count_recording(arena, &imported, recording, added);
        if (options->json) {
            output_add_item(&console->output, imported_json(&imported));
            imported = (struct imported){imported.path, .file = file};
        }
    } while (*next < file->count && file->recordings[*next]->is_further_problem && !*console->stop);
    if (!options->json)
        write_imported(arena, &console->results, &imported);
    return !run || store_end_run(store, run, error);
}

static int store_files(const struct options *options, const struct recording_file *files,
                       struct console *console)
{
    struct error error;
    struct store *store = console_store(console, STORE_WRITE, &error);
    bool ok = store;
    for (size_t k = 0; k < options->operands.count; k++)
        for (size_t next = 0; ok && next < files[k].count && !*console->stop;)
            ok = store_problems((struct imported){options->operands.items[k], .file = &files[k]},
                                &next, store, console, &error);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

/* Every file is read before any is stored, so that a bad one leaves the database as it was. */
int command_import(const struct options *options, struct console *console)
{
    size_t count = options->operands.count;
    struct recording_labels labels = {options->name, options->device, options->problem};
    struct recording_file *files = arena_alloc(&console->output.arena, count, sizeof *files);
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
    return code;
}
