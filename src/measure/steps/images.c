#include "measure/steps/images.h"

bool images_follow_buffer(struct run *run, size_t argument, unsigned queue, struct error *error)
{
    struct device_command copy = {COMMAND_TO_IMAGE, queue, .from = run->views[argument]};
    return !run->routine->binding.arguments[argument].image.dimensions ||
           run_command(run, &copy, false, error);
}

bool images_follow_launch(struct run *run, const struct launch *launch, unsigned queue,
                          struct error *error)
{
    for (size_t k = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (argument->kind != LAUNCH_IMAGE || !run->cache->backend->imaging->may_write(launch, k))
            continue;
        struct device_command copy = {COMMAND_FROM_IMAGE, queue, .to = argument->view};
        if (!run_command(run, &copy, false, error))
            return false;
    }
    return true;
}

static const struct launch_argument *find_sampler(const struct launch_argument *arguments,
                                                  size_t count, size_t image)
{
    const struct launch_argument *found = NULL;
    for (size_t k = 0; k < count; k++)
        if (arguments[k].kind == LAUNCH_SAMPLER) {
            found = &arguments[k];
            if (k > image)
                break;
        }
    return found;
}

bool images_join_samplers(struct arena *arena, struct launch_argument *arguments, size_t count,
                          struct error *error)
{
    const char *linear = NULL, *integers = NULL;
    bool has_reals = false;
    for (size_t k = 0; k < count; k++) {
        if (arguments[k].kind != LAUNCH_IMAGE)
            continue;
        const struct launch_argument *given = find_sampler(arguments, count, k);
        struct sampler sampler = given ? *given->sampler : (struct sampler){0};
        if (image_gives_reals(arguments[k].image)) {
            has_reals |= !arguments[k].is_output || (given && given == &arguments[k + 1]);
        } else if (given && sampler.filter == FILTER_LINEAR) {
            sampler.filter = FILTER_NEAREST;
            linear = given->name;
            integers = integers ? integers : arguments[k].name;
        }
        arguments[k].sampler = arena_copy(arena, &sampler, sizeof sampler);
    }
    return !linear || has_reals ||
           error_set(error, ERROR_REFUSED,
                     "sampler %s is linear, but the integers of image %s cannot be filtered; give "
                     "the image 'normalized: true' or a real type",
                     linear, integers);
}
