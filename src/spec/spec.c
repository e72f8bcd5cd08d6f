#include "spec/spec.h"

#include "base/encoding.h"
#include "base/file.h"
#include "spec/reader.h"
#include "spec/t1/t1.h"
#include "spec/yaml_tree.h"

/* Each section may rely on those above it. */
static const struct key SPEC_KEYS[] = {
    {"name", read_text, offsetof(struct spec, name), KEY_NOT_DIGESTED, 0},
    {"problem", problems_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"parameters", parameters_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"derived", derived_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"constraints", constraints_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"groups", groups_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"arguments", arguments_read, 0, KEY_MAY_BE_NULL, 0},
    {"kernels", kernels_read, 0, 0, 0},
    {"steps", steps_read, offsetof(struct spec, steps), 0, 0},
    {"validators", validators_read, 0, 0, 0},
    {"metrics", metrics_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"objective", objectives_read, 0, KEY_NOT_DIGESTED, 0},
    {"search", search_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"timing", timing_read, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
    {"observe", NULL, 0, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0},
};
static const struct key_table SPEC = {"a spec", SPEC_KEYS, COUNT_OF(SPEC_KEYS), 0};

static struct node *section(const struct node *root, const char *key)
{
    struct node *node = node_get(root, key);
    return node && node->kind != NODE_NULL ? node : NULL;
}

static bool declare_names(struct reader *reader, const struct node *root)
{
    static const char DEFINITIONS[] = "a map from names to expressions";
    if (!problems_declare(reader, section(root, "problem")) ||
        !names_declare_keys(reader, section(root, "parameters"), NAME_PARAMETER,
                            "a map from parameters to their values") ||
        !names_declare_keys(reader, section(root, "derived"), NAME_DERIVED, DEFINITIONS) ||
        !arguments_declare(reader, section(root, "arguments")) ||
        !names_declare_keys(reader, section(root, "metrics"), NAME_METRIC, DEFINITIONS) ||
        !steps_declare(reader, section(root, "steps")))
        return false;
    struct node *validators = section(root, "validators");
    for (size_t k = 0; validators && k < node_item_count(validators); k++)
        if (!steps_declare(reader, node_get(node_item(validators, k), "steps")))
            return false;
    names_declare_built_in(reader);
    return observe_declare(reader, section(root, "observe"));
}

static bool set_defaults(struct reader *reader, const struct node *root)
{
    struct spec *spec = reader->spec;
    const char *file = path_last(spec->path), *dot = strrchr(file, '.');
    spec->name =
        arena_strndup(reader->arena, file, dot && dot > file ? (size_t)(dot - file) : strlen(file));
    spec->problems = arena_alloc(reader->arena, 1, sizeof *spec->problems);
    spec->problem_count = 1;
    spec->is_named = node_get(root, "name");
    spec->compares_with_baseline = true;
    spec->search = (struct spec_search){.searcher = "auto", .searcher_place = root->place};
    spec->timing = DEFAULT_TIMING;
    spec->objectives = arena_alloc(reader->arena, 1, sizeof *spec->objectives);
    spec->objective_count = 1;
    struct node *time = node_new_scalar(reader->arena, "time_ms", root->place);
    return read_formula(reader, time, (struct usage){.sees = NAME_MEASURED},
                        &spec->objectives->formula);
}

/* A spec that ktune does not run may leave its kernels out, and then suits every back end. */
static bool check_kernels(struct reader *reader, const struct node *root,
                          const struct spec_overrides *overrides)
{
    if (node_get(root, "kernels"))
        return true;
    reader->spec->lacks_kernels = true;
    memset(reader->spec->has_backend, true, sizeof reader->spec->has_backend);
    return (overrides && overrides->needs_no_kernel) ||
           refuse(reader, root, "a spec needs 'kernels'");
}

static bool read_tree(struct spec *spec, struct node *root, const struct spec_overrides *overrides,
                      struct error *error)
{
    struct reader reader = {spec, &spec->arena, error, .context.is_digested = true};
    if (root->kind == NODE_NULL)
        return refuse(&reader, root, "the spec is empty");
    if (!application_data_apply(&reader, root, overrides) ||
        !keys_check(root, &SPEC, NULL, error) || !check_kernels(&reader, root, overrides) ||
        !declare_names(&reader, root) || !overrides_apply(&reader, root, overrides) ||
        !set_defaults(&reader, root) || !keys_read(&reader, root, &SPEC, spec) ||
        !steps_finish(&reader, root) || !uses_check(&reader) || !arguments_finish(&reader))
        return false;
    application_data_hide_paths(&reader);
    spec->digest = digest_spec(&reader, root);
    return true;
}

/* The YAML reader reports a file that is too large, or is no text. */
static struct node *parse(struct spec *spec, const struct snapshot *snapshot,
                          const struct snapshot_file *file, struct error *error)
{
    const char *text;
    if (file->size <= YAML_FILE_LIMIT &&
        encoding_decode(&spec->arena, file->text, file->size, "", &text, error) &&
        t1_recognizes(text))
        return t1_translate(spec, snapshot, text, error);
    return yaml_tree_from_file(&spec->arena, spec->path, file->text, file->size, error);
}

struct spec *spec_load(struct snapshot *snapshot, const char *path,
                       const struct spec_overrides *overrides, struct error *error)
{
    const struct snapshot_file *file = snapshot_read(snapshot, path, error);
    if (!file)
        return NULL;
    struct spec *spec = xcalloc(1, sizeof *spec);
    char *folder = path_folder(path);
    spec->path = arena_strdup(&spec->arena, path);
    spec->folder = arena_strdup(&spec->arena, folder);
    free(folder);
    struct node *root = parse(spec, snapshot, file, error);
    if (root && read_tree(spec, root, overrides, error))
        return spec;
    spec_free(spec);
    return NULL;
}

void spec_free(struct spec *spec)
{
    if (!spec)
        return;
    arena_release(&spec->arena);
    free(spec);
}

bool spec_validates(const struct spec *spec, size_t argument)
{
    for (size_t k = 0; k < spec->validator_count; k++)
        if (spec->validators[k].argument == argument)
            return true;
    return false;
}
