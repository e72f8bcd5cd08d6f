#include "store/recording/problems.h"

#include <string.h>

#include "base/characters.h"
#include "base/suggest.h"

enum { MOST_PROBLEMS = 65536 };

bool recording_name_problem(struct recording_file *file, const char *names, struct error *error)
{
    struct spec_texts *list = &file->problem_names;
    for (char *rest = arena_strdup(&file->arena, names), *name; (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        for (size_t length = strlen(name); length && name[length - 1] == ' ';)
            name[--length] = '\0';
        if (!*name)
            return error_set(error, ERROR_INPUT, "--problem: a name is empty; write them as m,n,k");
        if (!is_identifier(name))
            return error_set(error, ERROR_INPUT,
                             "--problem: '%.80s' cannot name a problem value; use letters, digits "
                             "and _, and no digit first",
                             name);
        if (recording_is_problem_name(file, name))
            return error_set(error, ERROR_INPUT, "--problem: '%.80s' is named twice", name);
        ARENA_PUSH(&file->arena, list->items, list->count, name);
    }
    return true;
}

/* Of one recording that is being split. */
struct split {
    struct recording_file *file;
    struct recording *whole;
    struct spec_indices problem_axes, parameter_axes;
    const char **parameters; /* the names of the latter */
    struct table parts;      /* from a problem to its recording's index in the file */
};

static bool refuse_name(const struct recording *whole, const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    struct strbuf names = {0};
    for (size_t k = 0; k < whole->axis_count; k++) {
        suggestion_offer(&suggestion, whole->axes[k].name);
        strbuf_printf(&names, "%s%.80s", k ? ", " : "; they are ", whole->axes[k].name);
    }
    error_format(error, ERROR_INPUT, "--problem: '%.80s' is not among its parameters%.400s", name,
                 suggestion.nearest ? suggestion_hint(&suggestion) : strbuf_text(&names));
    strbuf_release(&names);
    return false;
}

static bool sort_axes(struct split *split, struct error *error)
{
    struct arena *arena = &split->file->arena;
    const struct recording *whole = split->whole;
    struct spec_texts names = split->file->problem_names;
    for (size_t k = 0; k < names.count; k++) {
        size_t axis = 0;
        while (axis < whole->axis_count && strcmp(whole->axes[axis].name, names.items[k]) != 0)
            axis++;
        if (axis == whole->axis_count)
            return refuse_name(whole, names.items[k], error);
        ARENA_PUSH(arena, split->problem_axes.items, split->problem_axes.count, axis);
    }
    struct spec_indices *left = &split->parameter_axes;
    split->parameters = arena_alloc(arena, whole->axis_count, sizeof *split->parameters);
    for (size_t axis = 0; axis < whole->axis_count; axis++)
        if (!recording_is_problem_name(split->file, whole->axes[axis].name)) {
            split->parameters[left->count] = whole->axes[axis].name;
            ARENA_PUSH(arena, left->items, left->count, axis);
        }
    return left->count ||
           error_set(error, ERROR_INPUT, "--problem names all its parameters, so none is left");
}

/* The recording for the problem of a row with these indices. NULL past the limit. */
static struct recording *find_part(struct split *split, const uint32_t *indices)
{
    struct recording_file *file = split->file;
    const struct recording *whole = split->whole;
    struct hash key = {0};
    size_t index;
    for (size_t k = 0; k < split->problem_axes.count; k++)
        hash_add_number(&key, indices[split->problem_axes.items[k]]);
    if (table_get(&split->parts, key, &index))
        return file->recordings[index];
    if (file->count == MOST_PROBLEMS)
        return NULL;
    table_put(&split->parts, key, file->count);
    struct recording *part = recording_append(file, whole->name, whole->device, split->parameters,
                                              split->parameter_axes.count);
    part->is_further_problem = split->parts.count > 1;
    json_object_update(part->problem, whole->problem);
    for (size_t k = 0; k < split->problem_axes.count; k++) {
        size_t axis = split->problem_axes.items[k];
        json_object_set_new(part->problem, whole->axes[axis].name,
                            value_to_json(whole->axes[axis].values[indices[axis]]));
    }
    return part;
}

static bool share_rows(struct split *split, struct error *error)
{
    struct recording *whole = split->whole;
    struct spec_indices axes = split->parameter_axes;
    struct value *values = arena_alloc(whole->arena, axes.count, sizeof *values);
    for (size_t row = 0; row < whole->row_count; row++) {
        const uint32_t *indices = whole->configs + row * whole->axis_count;
        struct recording *part = find_part(split, indices);
        if (!part)
            return error_set(error, ERROR_INPUT, "--problem: it has more than %d problems",
                             MOST_PROBLEMS);
        for (size_t k = 0; k < axes.count; k++)
            values[k] = whole->axes[axes.items[k]].values[indices[axes.items[k]]];
        json_incref(whole->rows[row].metrics);
        recording_append_row(part, values, whole->rows[row]);
    }
    return true;
}

bool recording_split_problems(struct recording_file *file, struct error *error)
{
    struct recording **wholes = file->recordings;
    size_t count = file->count;
    bool ok = true;
    file->recordings = NULL;
    file->count = 0;
    for (size_t k = 0; k < count; k++) {
        struct split split = {file, .whole = wholes[k]};
        ok = ok && sort_axes(&split, error) && share_rows(&split, error);
        table_release(&split.parts);
        recording_free(wholes[k]);
    }
    for (size_t k = 0; ok && k < file->count; k++)
        recording_finish(file->recordings[k]);
    return ok;
}
