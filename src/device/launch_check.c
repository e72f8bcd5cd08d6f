#include <inttypes.h>

#include "device/backend.h"

enum { TENSOR_MAP_SIZE = 128 };

static const char AXES[] = "xyz";

static uint64_t saturating_add(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static uint64_t volume(const uint64_t extents[3])
{
    uint64_t product = 1;
    for (int axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(product, extents[axis], &product))
            return UINT64_MAX;
    return product;
}

static bool check_extents(const char *what, const uint64_t extents[3], const uint64_t limits[3],
                          struct error *error)
{
    for (int axis = 0; axis < 3; axis++) {
        if (extents[axis] == 0)
            return error_set(error, ERROR_REFUSED, "the %s is empty in %c", what, AXES[axis]);
        if (extents[axis] > limits[axis])
            return error_set(error, ERROR_REFUSED,
                             "a %s of %" PRIu64 " in %c exceeds the device's limit of %" PRIu64,
                             what, extents[axis], AXES[axis], limits[axis]);
    }
    return true;
}

static bool check_block(const struct device_info *device, const struct launch *launch,
                        struct error *error)
{
    const struct kernel *kernel = launch->kernel;
    const uint64_t *block = launch->block, *required = kernel->required_block;
    uint64_t threads = volume(block);
    if (threads > device->max_block)
        return error_set(error, ERROR_REFUSED,
                         "a block of %" PRIu64 " threads exceeds the device's limit of %" PRIu64,
                         threads, device->max_block);
    if (!check_extents("block", block, device->max_block_extents, error))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (required[axis] && required[axis] != block[axis])
            return error_set(error, ERROR_REFUSED,
                             "the block is %" PRIu64 " in %c, but %s requires %" PRIu64,
                             block[axis], AXES[axis], kernel->name, required[axis]);
    if (kernel->max_block && threads > kernel->max_block)
        return error_set(error, ERROR_REFUSED,
                         "a block of %" PRIu64 " threads exceeds the limit of %" PRIu64
                         " that the registers or launch bounds of %s set",
                         threads, kernel->max_block, kernel->name);
    return true;
}

static bool check_grid(const struct device_info *device, const struct launch *launch,
                       struct error *error)
{
    if (!check_extents("grid", launch->grid, device->max_grid, error))
        return false;
    if (launch->cooperative && !(device->features & FEATURE_COOPERATIVE))
        return error_set(error, ERROR_REFUSED, "this device has no cooperative launch");
    for (int axis = 0; axis < 3; axis++) {
        if (launch->cluster[axis] <= 1)
            continue;
        if (!(device->features & FEATURE_CLUSTERS))
            return error_set(error, ERROR_REFUSED, "this device has no clusters");
        if (launch->grid[axis] % launch->cluster[axis])
            return error_set(error, ERROR_REFUSED,
                             "a cluster of %" PRIu64 " in %c does not divide the grid of %" PRIu64,
                             launch->cluster[axis], AXES[axis], launch->grid[axis]);
    }
    return true;
}

static bool check_memory(const struct device_info *device, const struct launch *launch,
                         struct error *error)
{
    uint64_t shared = launch->shared_memory;
    if (launch->kernel->shared_memory > 0)
        shared = saturating_add(shared, (uint64_t)launch->kernel->shared_memory);
    for (size_t k = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (argument->kind == LAUNCH_LOCAL)
            shared = saturating_add(shared, argument->size);
        if (argument->kind == LAUNCH_BUFFER && argument->memory == MEMORY_CONSTANT &&
            device->max_constant_buffer && argument->view.size > device->max_constant_buffer)
            return error_set(error, ERROR_REFUSED,
                             "argument %s has %zu bytes, and the device's limit for constant "
                             "memory is %" PRIu64,
                             argument->name, argument->view.size, device->max_constant_buffer);
    }
    if (shared > device->shared_memory)
        return error_set(error, ERROR_REFUSED,
                         "%" PRIu64 " bytes of shared (local) memory exceed the device's limit of "
                         "%" PRIu64,
                         shared, device->shared_memory);
    return true;
}

/* Signed and unsigned fit each other. Reals must be of one type: half is as wide as bfloat16. */
static bool number_fits(const struct type *type, const struct kernel_parameter *parameter)
{
    if (!type || type->is_struct || !parameter->number_known)
        return true;
    enum number given = type->lanes[0].number;
    if (number_is_real(given) != number_is_real(parameter->number))
        return false;
    return !number_is_real(given) || !parameter->size || given == parameter->number;
}

static size_t passed_size(const struct launch_argument *argument)
{
    switch (argument->kind) {
    case LAUNCH_SCALAR:
        return argument->size;
    case LAUNCH_TENSOR_MAP:
        return TENSOR_MAP_SIZE;
    default:
        return sizeof(void *);
    }
}

static bool argument_fits(const struct launch_argument *argument,
                          const struct kernel_parameter *parameter)
{
    bool size_fits = !parameter->size || parameter->size == passed_size(argument);
    switch (parameter->kind) {
    case PARAMETER_BUFFER:
        return argument->kind == LAUNCH_BUFFER;
    case PARAMETER_LOCAL:
        return argument->kind == LAUNCH_LOCAL;
    case PARAMETER_SCALAR:
        if (argument->kind == LAUNCH_SCALAR)
            return size_fits && number_fits(argument->type, parameter);
        return size_fits && argument->kind == LAUNCH_TENSOR_MAP;
    default:
        return size_fits;
    }
}

static void describe_argument(struct strbuf *out, const struct launch_argument *argument)
{
    static const char *const KINDS[] = {[LAUNCH_BUFFER] = "a buffer",
                                        [LAUNCH_LOCAL] = "local memory",
                                        [LAUNCH_SCALAR] = "a scalar",
                                        [LAUNCH_TENSOR_MAP] = "a tensor map"};
    strbuf_printf(out, "argument %s is %s", argument->name, KINDS[argument->kind]);
    if (argument->kind != LAUNCH_SCALAR)
        return;
    if (argument->type)
        strbuf_printf(out, " %s", argument->type->name);
    strbuf_printf(out, " of %zu bytes", argument->size);
}

static void describe_parameter(struct strbuf *out, const struct kernel *kernel, size_t index)
{
    static const char *const KINDS[] = {[PARAMETER_UNKNOWN] = "a value",
                                        [PARAMETER_BUFFER] = "a buffer",
                                        [PARAMETER_LOCAL] = "local memory",
                                        [PARAMETER_SCALAR] = "a scalar"};
    const struct kernel_parameter *parameter = &kernel->parameters[index];
    strbuf_printf(out, "parameter %zu", index + 1);
    if (parameter->name)
        strbuf_printf(out, " (%s)", parameter->name);
    strbuf_printf(out, " of %s is %s", kernel->name, KINDS[parameter->kind]);
    if (parameter->kind == PARAMETER_BUFFER || parameter->kind == PARAMETER_LOCAL)
        return;
    if (parameter->type_name)
        strbuf_printf(out, " %s", parameter->type_name);
    else if (parameter->number_known)
        strbuf_printf(out, " %s", number_info(parameter->number)->name);
    if (parameter->size)
        strbuf_printf(out, " of %zu bytes", parameter->size);
}

static bool refuse_argument(const struct launch_argument *argument, const struct kernel *kernel,
                            size_t index, struct error *error)
{
    struct strbuf message = {0};
    describe_argument(&message, argument);
    strbuf_puts(&message, ", but ");
    describe_parameter(&message, kernel, index);
    error_format(error, ERROR_REFUSED, "%s", strbuf_text(&message));
    strbuf_release(&message);
    return false;
}

static bool is_passed(const struct device_info *device, const struct launch_argument *argument)
{
    return argument->kind != LAUNCH_LOCAL ||
           backend_describe(device->backend)->has_local_parameters;
}

static bool check_signature(const struct device_info *device, const struct launch *launch,
                            struct error *error)
{
    const struct kernel *kernel = launch->kernel;
    if (!kernel->signature_known)
        return true;
    size_t passed = 0;
    for (size_t k = 0; k < launch->argument_count; k++)
        passed += is_passed(device, &launch->arguments[k]);
    if (passed != kernel->parameter_count)
        return error_set(error, ERROR_REFUSED, "%s takes %zu argument%s, but is given %zu",
                         kernel->name, kernel->parameter_count,
                         kernel->parameter_count == 1 ? "" : "s", passed);
    for (size_t k = 0, index = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (!is_passed(device, argument))
            continue;
        if (!argument_fits(argument, &kernel->parameters[index]))
            return refuse_argument(argument, kernel, index, error);
        index++;
    }
    return true;
}

bool launch_check(const struct device_info *device, const struct launch *launch,
                  struct error *error)
{
    return check_signature(device, launch, error) && check_block(device, launch, error) &&
           check_grid(device, launch, error) && check_memory(device, launch, error);
}
