/* What a spec asks of a device, against what the device has. */
#include <string.h>

#include "measure/plan/plan.h"
#include "spec/device_values.h"

struct need {
    bool asked;
    enum feature feature;
    const char *name;
    struct place place;
};

static bool check_needs(const struct need *needs, size_t count, const struct device_info *device,
                        struct error *error)
{
    for (size_t k = 0; k < count; k++)
        if (needs[k].asked && !(device->features & needs[k].feature))
            return place_error(needs[k].place, error, "%s is not available on %s through %s",
                               needs[k].name, device->name, backend_name(device->backend));
    return true;
}

static bool is_neutral(struct value value, int64_t neutral)
{
    if (value.kind != VALUE_LIST)
        return !value_truth(value) || value_equal(value, value_int(neutral));
    for (size_t k = 0; k < value.list->count; k++)
        if (!value_equal(value.list->items[k], value_int(neutral)))
            return false;
    return true;
}

/*
 * Whether a key asks for anything on this device. One spec can serve several by giving a key its
 * neutral value on the others, as in `2 if device.backend == 'cuda' else 1`.
 */
static bool asks(const struct spec *spec, const struct device_info *device,
                 const struct formula *formula, int64_t neutral)
{
    if (!formula->expr)
        return false;
    struct arena arena = {0};
    struct value *slots = arena_alloc(&arena, spec->scope.count, sizeof *slots), value;
    device_values_bind(&arena, spec, device, slots);
    struct error depends_on_more;
    bool asked = !expr_eval(formula->expr, slots, &arena, &value, &depends_on_more) ||
                 !is_neutral(value, neutral);
    arena_release(&arena);
    return asked;
}

bool plan_check_kernel(const struct spec *spec, const struct spec_kernel *kernel,
                       const struct device_info *device, struct error *error)
{
    const struct need needs[] = {
        {asks(spec, device, &kernel->shared_memory, 0), FEATURE_DYNAMIC_SHARED, "shared_memory",
         kernel->shared_memory.place},
        {asks(spec, device, &kernel->arch, 0), FEATURE_ARCH, "arch", kernel->arch.place},
        {asks(spec, device, &kernel->cluster, 1), FEATURE_CLUSTERS, "cluster",
         kernel->cluster.place},
        {asks(spec, device, &kernel->cooperative, 0), FEATURE_COOPERATIVE, "cooperative",
         kernel->cooperative.place},
        {asks(spec, device, &kernel->subgroup_size, 0), FEATURE_SUBGROUP_SIZE, "subgroup_size",
         kernel->subgroup_size.place},
        {kernel->specialization_count > 0, FEATURE_SPECIALIZATION, "specialization", kernel->place},
        {strchr(kernel->entry, '<') != NULL, FEATURE_TEMPLATES, "a template entry", kernel->place},
    };
    return check_needs(needs, COUNT_OF(needs), device, error);
}

static bool check_argument(const struct spec_argument *argument, const struct device_info *device,
                           struct error *error)
{
    struct place place = argument->place;
    const struct need needs[] = {
        {argument->memory == MEMORY_HOST, FEATURE_HOST_MEMORY, "memory: host", place},
        {argument->memory == MEMORY_UNIFIED, FEATURE_UNIFIED_MEMORY, "memory: unified", place},
        {argument->kind == ARGUMENT_LOCAL, FEATURE_LOCAL_ARGUMENTS, "a local argument", place},
        {argument->kind == ARGUMENT_TENSOR_MAP, FEATURE_TENSOR_MAPS, "tensor_map", place},
        {argument->is_image, FEATURE_IMAGES, "an image", place},
        {argument->kind == ARGUMENT_SAMPLER, FEATURE_IMAGES, "a sampler", place},
        {argument->symbol != NULL, FEATURE_SYMBOLS, "symbol", place},
    };
    return check_needs(needs, COUNT_OF(needs), device, error);
}

/* Only what can be told without a driver. The device worker checks the rest when it starts. */
static bool check_observed(const struct spec_observed *observed, const struct device_info *device,
                           struct error *error)
{
    if (observed->counter && !(backend_describe(device->backend)->features & FEATURE_COUNTERS))
        return place_error(observed->place, error,
                           "counter:%s is not available on %s through %s; counters need %s",
                           observed->counter, device->name, backend_name(device->backend),
                           backend_names_with(FEATURE_COUNTERS).text);
    if (device->is_gpu && !strcasestr(device->vendor, "NVIDIA"))
        return place_error(observed->place, error,
                           "energy is not available on %s; it needs an NVIDIA GPU", device->name);
    return true;
}

bool plan_check_features(const struct spec *spec, const struct device_info *device,
                         struct error *error)
{
    for (size_t k = 0; k < spec->argument_count; k++)
        if (!check_argument(&spec->arguments[k], device, error))
            return false;
    for (size_t k = 0; k < spec->kernel_count; k++)
        if (!plan_check_kernel(spec, &spec->kernels[k], device, error))
            return false;
    for (size_t k = 0; k < spec->observed_count; k++)
        if (!check_observed(&spec->observed[k], device, error))
            return false;
    return true;
}
