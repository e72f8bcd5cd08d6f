#include "tune/command_text.h"

#include <stdlib.h>
#include <string.h>

#include "choose/other_sizes.h"
#include "device/descriptor.h"
#include "store/encode.h"

const char *shell_word(struct arena *arena, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:%@";
    if (*word && !word[strspn(word, PLAIN)])
        return word;
    struct strbuf inside = {0};
    for (; *word; word++)
        strbuf_add(&inside, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    return arena_printf(arena, "'%s'", arena_take_text(arena, &inside));
}

/* In the forms that --set cannot take for anything else: "'text'", and float(1e+16). */
static const char *set_value(struct arena *arena, struct value value)
{
    struct strbuf out = {0};
    (value.kind == VALUE_TEXT ? value_print_literal : value_print)(&out, value);
    const char *text = arena_take_text(arena, &out);
    if (value.kind != VALUE_TEXT)
        return value.kind == VALUE_REAL && strchr(text, 'e')
                   ? arena_printf(arena, "float(%s)", text)
                   : text;
    json_t *quoted = value_to_json(value_text(text));
    encode_json(&out, quoted);
    json_decref(quoted);
    return arena_take_text(arena, &out);
}

const char *set_options(struct arena *arena, const struct config *values)
{
    struct strbuf out = {0};
    for (size_t k = 0; k < values->count; k++) {
        struct config_item item = values->items[k];
        const char *set = arena_printf(arena, "%s=%s", item.name, set_value(arena, item.value));
        strbuf_printf(&out, " --set %s", shell_word(arena, set));
    }
    return arena_take_text(arena, &out);
}

const char *size_text(struct arena *arena, const struct config *size)
{
    struct strbuf out = {0};
    for (size_t k = 0; k < size->count; k++) {
        strbuf_printf(&out, "%s%s=", k ? " " : "", size->items[k].name);
        value_print(&out, size->items[k].value);
    }
    return arena_take_text(arena, &out);
}

static void add_run_command(struct arena *arena, const struct task_problem *problem,
                            const struct config *size, const struct measurement *row,
                            struct strbuf *out)
{
    const struct task *task = problem->task;
    const struct device_info *device = &problem->plan->device;
    strbuf_printf(out, "ktune run %s --backend %s", shell_word(arena, task->spec->path),
                  backend_name(device->backend));
    if (device->index)
        strbuf_printf(out, " --device %u", device->index);
    if (task->overrides.timeout)
        strbuf_printf(out, " --timeout %s", shell_word(arena, task->overrides.timeout));
    struct config *own = problem_to_config(problem->problem);
    strbuf_puts(out, set_options(arena, size ? size : own));
    strbuf_puts(out, set_options(arena, row->config));
    config_release(own);
    if (row->failed_trial == TRIAL_SANITIZER)
        strbuf_puts(out, " --sanitize");
    else if (row->failed_trial)
        strbuf_printf(out, " --trial %s", trial_name(row->failed_trial));
}

/* The first two lines say all but the details, since summaries show only so many. */
void explain_failed_trial(const struct task_problem *problem, const struct config *size,
                          struct measurement *row)
{
    if (row->status == STATUS_OK || (!row->failed_trial && !size))
        return;
    struct arena arena = {0};
    struct strbuf out = {0};
    const char *message = row->message ? row->message : "";
    int first_line = (int)strcspn(message, "\n");
    if (size)
        strbuf_printf(&out, "at %s", size_text(&arena, size));
    if (row->failed_trial)
        strbuf_printf(&out, "%sin the trial '%s', with %s", size ? ", " : "",
                      trial_name(row->failed_trial), trial_description(row->failed_trial));
    strbuf_printf(&out, ": %.*s\nrepeat it with: ", first_line, message);
    add_run_command(&arena, problem, size, row, &out);
    strbuf_puts(&out, message + first_line);
    free(row->message);
    row->message = out.data;
    arena_release(&arena);
}
