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
static bool number_fits(const struct type *type, struct element declared)
{
    if (!type || type->is_struct || !declared.width)
        return true;
    enum number given = type->lanes[0].number;
    if (number_is_real(given))
        return given == declared.number;
    /* Host code has no fp8 and no half2, and passes their bits. */
    size_t size = number_info(declared.number)->size;
    return !number_is_real(declared.number) || size == 1 || (size == 2 && declared.width > 1);
}

static bool argument_fits(const struct device_info *device, const struct launch_argument *argument,
                          const struct kernel_parameter *parameter)
{
    size_t size = parameter->element.size;
    switch (parameter->kind) {
    case PARAMETER_BUFFER:
        return argument->kind == LAUNCH_BUFFER;
    case PARAMETER_LOCAL:
        return argument->kind == LAUNCH_LOCAL;
    case PARAMETER_IMAGE:
        return argument->kind == LAUNCH_IMAGE &&
               (!parameter->dimensions || parameter->dimensions == argument->image->dimensions);
    case PARAMETER_SAMPLER:
        return argument->kind == LAUNCH_SAMPLER;
    case PARAMETER_SCALAR:
        if (argument->kind == LAUNCH_SCALAR)
            return (!size || size == argument->size) &&
                   number_fits(argument->type, parameter->element);
        if (argument->kind == LAUNCH_IMAGE)
            return device->features & FEATURE_IMAGE_HANDLES && size == sizeof(uint64_t) &&
                   parameter->element.number == NUMBER_UINT64;
        return (!size || size == TENSOR_MAP_SIZE) && argument->kind == LAUNCH_TENSOR_MAP;
    default:
        return true;
    }
}

static bool elements_fit(const struct launch_argument *argument,
                         const struct kernel_parameter *parameter)
{
    const struct type *type = argument->type;
    bool is_pointer = parameter->kind == PARAMETER_BUFFER || parameter->kind == PARAMETER_LOCAL;
    if (!is_pointer || !type || argument->is_reinterpreted)
        return true;
    /* Local memory has no contents, so its type only has to count bytes or leave enough room. */
    if (argument->kind == LAUNCH_LOCAL &&
        (type->size == 1 || type->size >= parameter->element.size))
        return true;
    return element_takes_buffer(parameter->element, type);
}

bool launch_refuse_elements(const struct launch_argument *argument, const char *instead,
                            struct error *error)
{
    const struct type *type = argument->type;
    struct element given = {type->size, type->is_struct ? 0 : (unsigned)type->lane_count,
                            type->lanes[0].number, type->lanes[0].is_boolean};
    struct strbuf name = {0};
    if (type_is_complex(type))
        strbuf_puts(&name, type->name);
    else
        element_print(&name, given);
    if (given.width == 3)
        strbuf_printf(&name, " in %zu bytes", given.size);
    error_format(error, ERROR_REFUSED,
                 "each element of argument %s is %s, but %s; correct its type, or give it "
                 "'reinterpret: true' if that is meant",
                 argument->name, strbuf_text(&name), instead);
    strbuf_release(&name);
    return false;
}

static void describe_argument(struct strbuf *out, const struct launch_argument *argument)
{
    static const char *const KINDS[] = {
        [LAUNCH_BUFFER] = "a buffer", [LAUNCH_LOCAL] = "local memory",
        [LAUNCH_SCALAR] = "a scalar", [LAUNCH_TENSOR_MAP] = "a tensor map",
        [LAUNCH_IMAGE] = "an image",  [LAUNCH_SAMPLER] = "a sampler"};
    strbuf_printf(out, "argument %s is %s", argument->name, KINDS[argument->kind]);
    if (argument->kind == LAUNCH_IMAGE)
        strbuf_printf(out, " in %uD", argument->image->dimensions);
    if (argument->kind != LAUNCH_SCALAR)
        return;
    if (argument->type)
        strbuf_printf(out, " %s", argument->type->name);
    strbuf_printf(out, " of %zu bytes", argument->size);
}

static void name_parameter(struct strbuf *out, const struct kernel *kernel, size_t index)
{
    strbuf_printf(out, "parameter %zu", index + 1);
    if (kernel->parameters[index].name)
        strbuf_printf(out, " (%s)", kernel->parameters[index].name);
    strbuf_printf(out, " of %s", kernel->name);
}

static void describe_parameter(struct strbuf *out, const struct kernel *kernel, size_t index)
{
    static const char *const KINDS[] = {
        [PARAMETER_UNKNOWN] = "a value",    [PARAMETER_BUFFER] = "a buffer",
        [PARAMETER_LOCAL] = "local memory", [PARAMETER_SCALAR] = "a scalar",
        [PARAMETER_IMAGE] = "an image",     [PARAMETER_SAMPLER] = "a sampler"};
    const struct kernel_parameter *parameter = &kernel->parameters[index];
    name_parameter(out, kernel, index);
    strbuf_printf(out, " is %s", KINDS[parameter->kind]);
    if (parameter->dimensions)
        strbuf_printf(out, " in %uD", parameter->dimensions);
    if (parameter->kind != PARAMETER_SCALAR && parameter->kind != PARAMETER_UNKNOWN)
        return;
    if (parameter->type_name) {
        strbuf_printf(out, " %s", parameter->type_name);
    } else if (parameter->element.width) {
        strbuf_putc(out, ' ');
        element_print(out, parameter->element);
    }
    if (parameter->element.size)
        strbuf_printf(out, " of %zu bytes", parameter->element.size);
}

static bool refuse_pointer(const struct launch_argument *argument, const struct kernel *kernel,
                           size_t index, struct error *error)
{
    const struct kernel_parameter *parameter = &kernel->parameters[index];
    struct strbuf instead = {0};
    name_parameter(&instead, kernel, index);
    if (parameter->type_name)
        strbuf_printf(&instead, ", declared as %s,", parameter->type_name);
    strbuf_puts(&instead, " points to ");
    element_print(&instead, parameter->element);
    if (parameter->element.width == 3)
        strbuf_printf(&instead, " in %zu bytes", parameter->element.size);
    launch_refuse_elements(argument, strbuf_text(&instead), error);
    strbuf_release(&instead);
    return false;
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
    if (argument->kind == LAUNCH_SAMPLER)
        return !(device->features & FEATURE_IMAGE_HANDLES);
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
        if (!argument_fits(device, argument, &kernel->parameters[index]))
            return refuse_argument(argument, kernel, index, error);
        if (!elements_fit(argument, &kernel->parameters[index]))
            return refuse_pointer(argument, kernel, index, error);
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
