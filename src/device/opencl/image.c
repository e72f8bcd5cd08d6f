/* Images and samplers. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/opencl/device.h"

/* As they are, and normalized. */
static const cl_channel_type CHANNEL_TYPES[NUMBER_COUNT][2] = {
    [NUMBER_INT8] = {CL_SIGNED_INT8, CL_SNORM_INT8},
    [NUMBER_INT16] = {CL_SIGNED_INT16, CL_SNORM_INT16},
    [NUMBER_INT32] = {CL_SIGNED_INT32},
    [NUMBER_UINT8] = {CL_UNSIGNED_INT8, CL_UNORM_INT8},
    [NUMBER_UINT16] = {CL_UNSIGNED_INT16, CL_UNORM_INT16},
    [NUMBER_UINT32] = {CL_UNSIGNED_INT32},
    [NUMBER_HALF] = {CL_HALF_FLOAT},
    [NUMBER_FLOAT] = {CL_FLOAT},
};

static const cl_channel_order CHANNEL_ORDERS[] = {[1] = CL_R, [2] = CL_RG, [4] = CL_RGBA};

/* By the number of dimensions, less 1. */
static const struct {
    cl_mem_object_type type;
    cl_device_info limits[3];
} SHAPES[] = {
    {CL_MEM_OBJECT_IMAGE1D, {CL_DEVICE_IMAGE2D_MAX_WIDTH}},
    {CL_MEM_OBJECT_IMAGE2D, {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}},
    {CL_MEM_OBJECT_IMAGE3D,
     {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}},
};

static bool check_extents(const struct opencl_context *context, const struct image *image,
                          struct error *error)
{
    for (unsigned axis = 0; axis < image->dimensions; axis++) {
        size_t limit = SIZE_MAX;
        context->api.clGetDeviceInfo(context->device, SHAPES[image->dimensions - 1].limits[axis],
                                     sizeof limit, &limit, NULL);
        if (image->extents[axis] > limit)
            return error_set(error, ERROR_REFUSED,
                             "%" PRIu64 " pixels in %c exceed the device's limit of %zu",
                             image->extents[axis], "xyz"[axis], limit);
    }
    return true;
}

/* Some drivers end the process when they are asked for a format that they lack. */
static bool has_format(const struct opencl_context *context, cl_mem_object_type type,
                       cl_image_format format)
{
    cl_image_format formats[512];
    cl_uint count = 0;
    context->api.clGetSupportedImageFormats(context->handle, CL_MEM_READ_WRITE, type,
                                            COUNT_OF(formats), formats, &count);
    for (size_t k = 0; k < count && k < COUNT_OF(formats); k++)
        if (formats[k].image_channel_order == format.image_channel_order &&
            formats[k].image_channel_data_type == format.image_channel_data_type)
            return true;
    return false;
}

static bool create_image(struct device *device, struct buffer *buffer, const struct image *image,
                         struct error *error)
{
    const struct opencl_context *context = &device->context;
    cl_image_format format = {CHANNEL_ORDERS[image->channels],
                              CHANNEL_TYPES[image->number][image->is_normalized]};
    cl_image_desc shape = {.image_type = SHAPES[image->dimensions - 1].type,
                           .image_width = image->extents[0],
                           .image_height = image->dimensions > 1 ? image->extents[1] : 0,
                           .image_depth = image->dimensions > 2 ? image->extents[2] : 0};
    if (!check_extents(context, image, error))
        return false;
    if (!has_format(context, shape.image_type, format))
        return error_set(error, ERROR_REFUSED,
                         "the device has no %uD images with %u channel%s of %s", image->dimensions,
                         image->channels, image->channels == 1 ? "" : "s",
                         number_info(image->number)->name);
    cl_int status;
    buffer->image = context->api.clCreateImage(context->handle, CL_MEM_READ_WRITE, &format, &shape,
                                               NULL, &status);
    for (int axis = 0; axis < 3; axis++)
        buffer->image_extents[axis] = image->extents[axis];
    return opencl_check(status, ERROR_REFUSED, "create it", error);
}

static bool copy_image(struct device *device, unsigned queue, struct view pixels, bool to_image,
                       struct error *error)
{
    static const size_t ORIGIN[3];
    const struct opencl_api *api = &device->context.api;
    const struct buffer *buffer = pixels.buffer;
    struct opencl_command command;
    if (!opencl_command_begin(device, queue, &command, error))
        return false;
    cl_int status =
        to_image
            ? api->clEnqueueCopyBufferToImage(command.queue, buffer->handle, buffer->image,
                                              pixels.offset, ORIGIN, buffer->image_extents,
                                              command.wait_count, command.wait_list, command.event)
            : api->clEnqueueCopyImageToBuffer(command.queue, buffer->image, buffer->handle, ORIGIN,
                                              buffer->image_extents, pixels.offset,
                                              command.wait_count, command.wait_list, command.event);
    return opencl_command_end(device, &command, status, "copy an image", error);
}

static bool may_write(const struct launch *launch, size_t argument)
{
    const struct kernel *kernel = launch->kernel;
    return argument >= kernel->parameter_count || !kernel->parameters[argument].is_read_only;
}

const struct imaging opencl_imaging = {create_image, copy_image, may_write};

cl_int opencl_sampler_handle(struct device *device, const struct sampler *sampler,
                             cl_sampler *handle)
{
    static const cl_addressing_mode MODES[] = {[ADDRESS_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
                                               [ADDRESS_BORDER] = CL_ADDRESS_CLAMP,
                                               [ADDRESS_REPEAT] = CL_ADDRESS_REPEAT,
                                               [ADDRESS_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT};
    cl_sampler *kept = &device->samplers[sampler_index(sampler)];
    cl_int status = CL_SUCCESS;
    if (!*kept)
        *kept = device->context.api.clCreateSampler(
            device->context.handle, sampler->is_normalized, MODES[sampler->address],
            sampler->filter == FILTER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    *handle = *kept;
    return status;
}

void opencl_describe_image_parameter(const struct opencl_api *api, cl_kernel kernel, cl_uint index,
                                     struct kernel_parameter *parameter)
{
    static const char *const NAMES[] = {"image1d_t", "image2d_t", "image3d_t"};
    const char *name = parameter->type_name ? parameter->type_name : "";
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    api->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                            NULL);
    if (strcmp(name, "sampler_t") == 0)
        parameter->kind = PARAMETER_SAMPLER;
    for (unsigned k = 0; k < COUNT_OF(NAMES); k++)
        if (strcmp(name, NAMES[k]) == 0)
            parameter->dimensions = k + 1;
    /* A typedef hides the name. The other images, such as image2d_array_t, fit no argument. */
    bool is_typedef = access != CL_KERNEL_ARG_ACCESS_NONE && !strchr(name, '*') &&
                      !(strncmp(name, "image", strlen("image")) == 0 && strstr(name, "d_"));
    if (parameter->dimensions || is_typedef)
        parameter->kind = PARAMETER_IMAGE;
    parameter->is_read_only = access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
}
