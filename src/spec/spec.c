#include "spec/spec.h"

#include "base/encoding.h"
#include "base/file.h"
#include "spec/reader.h"

/* Each section may rely on those above it. */
#define FIELD(name) .offset = offsetof(struct spec, name)
static const struct key SPEC_KEYS[] = {
    {"name", read_text, FIELD(name), KEY_NOT_DIGESTED},
    {"problem", problems_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"parameters", parameters_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"derived", derived_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"constraints", constraints_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"groups", groups_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"arguments", arguments_read, WHOLE, KEY_MAY_BE_NULL},
    {"kernels", kernels_read, WHOLE},
    {"steps", steps_read, FIELD(steps)},
    {"validators", validators_read, WHOLE},
    {"yardsticks", yardstick_list_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"metrics", metrics_read, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
    {"objective", objectives_read, WHOLE, KEY_NOT_DIGESTED},
    {"search", NULL, FIELD(search), KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0, &SEARCH_SECTION},
    {"dispatch", NULL, FIELD(dispatch), KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0, &DISPATCH_SECTION},
    {"work", NULL, FIELD(work), KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0, &WORK_SECTION},
    {"timing", NULL, FIELD(timing), KEY_MAY_BE_NULL | KEY_NOT_DIGESTED, 0, &TIMING_SECTION},
    {"observe", NULL, WHOLE, KEY_MAY_BE_NULL | KEY_NOT_DIGESTED},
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
    for (size_t k = 0; k < node_item_count(validators); k++)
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
    spec->search = (struct spec_search){.searcher = "auto", .searcher_place = root->place};
    spec->timing = DEFAULT_TIMING;
    memset(spec->has_backend, true, sizeof spec->has_backend); /* until a kernel lacks it */
    spec->objectives = arena_alloc(reader->arena, 1, sizeof *spec->objectives);
    spec->objective_count = 1;
    struct node *time = node_new_scalar(reader->arena, "time_ms", root->place);
    return read_formula(reader, time, (struct usage){.sees = NAME_MEASURED},
                        &spec->objectives->formula);
}

static bool read_tree(struct spec *spec, struct node *root, const struct spec_overrides *overrides,
                      struct error *error)
{
    struct reader reader = {spec, &spec->arena, error, .context.is_digested = true};
    if (root->kind == NODE_NULL)
        return refuse(&reader, root, "the spec is empty");
    spec->compares_with_baseline = !node_get(root, "validators");
    if (!overrides_add_data(&reader, root, overrides) || !keys_check(&reader, root, &SPEC))
        return false;
    spec->lacks_kernels = !node_get(root, "kernels");
    if (spec->lacks_kernels && !overrides->needs_no_kernel)
        return refuse(&reader, root, "a spec needs 'kernels'");
    if (!declare_names(&reader, root) || !overrides_apply(&reader, root, overrides) ||
        !set_defaults(&reader, root) || !yardsticks_set_apart(&reader, root) ||
        !keys_read(&reader, root, &SPEC, spec) || !steps_finish(&reader, root) ||
        !uses_check(&reader) || !arguments_finish(&reader))
        return false;
    if (spec->timing.mode == TIMING_SUSTAINED && spec->timing.cache == CACHE_COLD)
        return refuse(&reader, node_get(node_get(root, "timing"), "cache"),
                      "the cache cannot be cold in mode 'sustained', where runs follow each other");
    dispatch_finish(&reader, root);
    yardsticks_finish(&reader, root);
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
    return yaml_tree_read(&spec->arena, spec->path, false, file->text, file->size, error);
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
    if (root && read_tree(spec, root, overrides ? overrides : &(struct spec_overrides){0}, error))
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
