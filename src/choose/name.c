/* Keeps apart the results of two specs whose files have one name. */
#include "choose/shipping.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* Who has results under a name. */
enum holder { HOLDER_NOBODY, HOLDER_ANOTHER, HOLDER_MOVED, HOLDER_THIS_FILE };

static bool share_a_kernel(const struct spec *a, const struct spec *b)
{
    for (size_t k = 0; k < a->kernel_count; k++)
        for (size_t at = 0; at < b->kernel_count; at++)
            if (strcmp(a->kernels[k].name, b->kernels[at].name) == 0)
                return true;
    return false;
}

/* It is an unedited copy of that spec; or that file is gone, and had a kernel of the same name. */
static bool has_moved_here(struct shipping *shipping, const struct stored_build *build)
{
    if (!shipping_difference(shipping, build, shipping->present, build->backend))
        return true;
    const struct version *then = shipping_restore(shipping, build);
    return !build_locate(build) && (!then || share_a_kernel(then->spec, shipping->present->spec));
}

/* Specs for different back ends never meet, and so may share a name. */
static enum holder find_holder(struct shipping *shipping, const char *name)
{
    struct stored_build *builds;
    size_t count;
    shipping->has_failed |= !catalog_builds(&shipping->catalog, shipping->store, name, NULL,
                                            &builds, &count, &shipping->failure);
    for (size_t k = 0; k < count; k++)
        if (build_is_at(&builds[k], shipping->present->path))
            return HOLDER_THIS_FILE;
    enum holder holder = HOLDER_NOBODY;
    for (size_t k = 0; k < count && holder != HOLDER_MOVED; k++)
        if (version_serves(shipping->present, builds[k].backend))
            holder = has_moved_here(shipping, &builds[k]) ? HOLDER_MOVED : HOLDER_ANOTHER;
    return holder;
}

/* Of the names with ever more folders in front: its own, else the longest that it had before it
 * moved, else the shortest that is free. */
const char *shipping_name(struct shipping *shipping)
{
    const struct spec *spec = shipping->present->spec;
    char *real = spec->is_named ? NULL : path_real(spec->path);
    const char *chosen = NULL, *name = spec->name;
    enum holder holder = HOLDER_NOBODY;
    for (const char *start = real ? path_last(real) : NULL; start && holder != HOLDER_THIS_FILE;) {
        name = arena_printf(&shipping->catalog.arena, "%.*s%s", (int)(path_last(real) - start),
                            start, spec->name);
        holder = find_holder(shipping, name);
        if (holder >= HOLDER_MOVED || (holder == HOLDER_NOBODY && !chosen))
            chosen = name;
        const char *slash = start > real ? memrchr(real, '/', (size_t)(start - 1 - real)) : NULL;
        start = slash ? slash + 1 : start > real ? real : NULL;
    }
    free(real);
    return chosen ? chosen : name;
}
