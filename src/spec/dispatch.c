/* The `dispatch` section. */
#include "spec/reader.h"

static bool read_variants(struct reader *reader, struct node *node, void *field)
{
    int64_t variants;
    if (!read_constant(reader, node, 1, SPEC_MOST_VARIANTS, &variants))
        return false;
    *(size_t *)field = (size_t)variants;
    return true;
}

#define FIELD(name) .offset = offsetof(struct spec_dispatch, name)
static const struct key DISPATCH_KEYS[] = {
    {"variants", read_variants, FIELD(variants)},
    {"weight", read_problem_number, FIELD(weight)},
};
const struct key_table DISPATCH_SECTION = {"'dispatch'", DISPATCH_KEYS, COUNT_OF(DISPATCH_KEYS), 0};

void dispatch_finish(struct reader *reader, const struct node *root)
{
    struct spec *spec = reader->spec;
    if (!spec->dispatch.variants && (spec->has_ranges || node_get(root, "dispatch")))
        spec->dispatch.variants = SPEC_DEFAULT_VARIANTS;
}

bool spec_variants_from_options(const struct spec_overrides *overrides, size_t *variants,
                                struct error *error)
{
    struct spec spec = {.dispatch.variants = SPEC_DEFAULT_VARIANTS};
    struct reader reader = {&spec, &spec.arena, .error = error};
    struct node *root = node_new(&spec.arena, NODE_MAP, (struct place){.file = "the options"});
    bool ok =
        overrides_apply(&reader, root, &(struct spec_overrides){.variants = overrides->variants}) &&
        (!root->count ||
         keys_read(&reader, node_get(root, "dispatch"), &DISPATCH_SECTION, &spec.dispatch));
    *variants = spec.dispatch.variants;
    arena_release(&spec.arena);
    return ok;
}
