/*
 * An image is a CUDA array. A kernel gets a texture object to read it, or a surface object to write
 * it. tex1Dfetch() cannot read an array, so its texture lies over the image's buffer instead.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "device/cuda/device.h"

struct cuda_image {
    struct image image;
    CUarray array;     /* NULL for a row that is too long for one */
    bool is_a_surface; /* it is within the lower limits of those */
    /* Each is made on first use. */
    CUtexObject textures[SAMPLER_COUNT], fetched;
    CUsurfObject surface;
};

static const CUarray_format FORMATS[NUMBER_COUNT] = {
    [NUMBER_INT8] = CU_AD_FORMAT_SIGNED_INT8,
    [NUMBER_INT16] = CU_AD_FORMAT_SIGNED_INT16,
    [NUMBER_INT32] = CU_AD_FORMAT_SIGNED_INT32,
    [NUMBER_UINT8] = CU_AD_FORMAT_UNSIGNED_INT8,
    [NUMBER_UINT16] = CU_AD_FORMAT_UNSIGNED_INT16,
    [NUMBER_UINT32] = CU_AD_FORMAT_UNSIGNED_INT32,
    [NUMBER_HALF] = CU_AD_FORMAT_HALF,
    [NUMBER_FLOAT] = CU_AD_FORMAT_FLOAT,
};

static bool create_image(struct device *device, struct buffer *buffer, const struct image *image,
                         struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = image->extents[0],
                                     .Height = image->dimensions > 1 ? image->extents[1] : 0,
                                     .Depth = image->dimensions > 2 ? image->extents[2] : 0,
                                     .Format = FORMATS[image->number],
                                     .NumChannels = image->channels,
                                     .Flags = CUDA_ARRAY3D_SURFACE_LDST};
    struct cuda_image own = {.image = *image};
    cuda_queues_open_gate(device);
    CUresult result = driver->cuArray3DCreate(&own.array, &shape);
    own.is_a_surface = result == CUDA_SUCCESS;
    shape.Flags = 0;
    if (result == CUDA_ERROR_INVALID_VALUE)
        result = driver->cuArray3DCreate(&own.array, &shape);
    if (result == CUDA_ERROR_INVALID_VALUE && image->dimensions > 1)
        return error_set(error, ERROR_REFUSED, "its extents exceed the device's limits");
    if (result == CUDA_ERROR_INVALID_VALUE)
        own.array = NULL;
    else if (!cuda_check(driver, result, ERROR_REFUSED, "create it", error))
        return false;
    buffer->image = xmemdup(&own, sizeof own);
    return true;
}

void cuda_image_free(const struct cuda_driver *driver, struct cuda_image *own)
{
    for (size_t k = 0; k < SAMPLER_COUNT; k++)
        if (own->textures[k])
            driver->cuTexObjectDestroy(own->textures[k]);
    if (own->fetched)
        driver->cuTexObjectDestroy(own->fetched);
    if (own->surface)
        driver->cuSurfObjectDestroy(own->surface);
    if (own->array)
        driver->cuArrayDestroy(own->array);
    free(own);
}

static bool copy_image(struct device *device, unsigned queue, struct view pixels, bool to_image,
                       struct error *error)
{
    const struct cuda_image *own = pixels.buffer->image;
    CUstream stream;
    if (!own->array)
        return true;
    if (!cuda_queues_stream(device, queue, &stream, error))
        return false;
    CUDA_MEMCPY3D copy = {.WidthInBytes = own->image.extents[0] * image_pixel_size(&own->image),
                          .Height = own->image.extents[1],
                          .Depth = own->image.extents[2]};
    if (to_image) {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = cuda_view_address(pixels);
        copy.srcPitch = copy.WidthInBytes;
        copy.srcHeight = copy.Height;
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = own->array;
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = own->array;
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.dstDevice = cuda_view_address(pixels);
        copy.dstPitch = copy.WidthInBytes;
        copy.dstHeight = copy.Height;
    }
    return cuda_check(&device->driver, device->driver.cuMemcpy3DAsync(&copy, stream), ERROR_REFUSED,
                      "copy an image", error);
}

enum object { OBJECT_TEXTURE, OBJECT_FETCHED, OBJECT_SURFACE };

/*
 * The two kinds of object have one C type, so only the kernel's code tells which it takes. Failing
 * that, the spec decides: an output is a surface, unless a sampler follows it at once.
 */
static enum object choose_object(const struct launch *launch, size_t argument)
{
    const struct launch_argument *arguments = launch->arguments;
    size_t position = 0;
    bool has_sampler = false;
    for (size_t k = 0; k < launch->argument_count; k++) {
        position += k < argument && cuda_passes(&arguments[k]);
        has_sampler |= arguments[k].kind == LAUNCH_SAMPLER;
    }
    const struct kernel *kernel = launch->kernel;
    if (position < kernel->parameter_count && kernel->parameters[position].kind == PARAMETER_IMAGE)
        return kernel->parameters[position].is_fetched     ? OBJECT_FETCHED
               : kernel->parameters[position].is_read_only ? OBJECT_TEXTURE
                                                           : OBJECT_SURFACE;
    bool is_sampled =
        argument + 1 < launch->argument_count && arguments[argument + 1].kind == LAUNCH_SAMPLER;
    if (arguments[argument].is_output && !is_sampled)
        return OBJECT_SURFACE;
    return arguments[argument].image->dimensions == 1 && !has_sampler ? OBJECT_FETCHED
                                                                      : OBJECT_TEXTURE;
}

static bool may_write(const struct launch *launch, size_t argument)
{
    return choose_object(launch, argument) == OBJECT_SURFACE;
}

const struct imaging cuda_imaging = {create_image, copy_image, may_write};

static CUresult create_object(const struct cuda_driver *driver,
                              const struct launch_argument *argument, enum object object,
                              unsigned long long *handle)
{
    static const CUaddress_mode MODES[] = {[ADDRESS_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [ADDRESS_BORDER] = CU_TR_ADDRESS_MODE_BORDER,
                                           [ADDRESS_REPEAT] = CU_TR_ADDRESS_MODE_WRAP,
                                           [ADDRESS_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR};
    const struct image *image = argument->image;
    struct sampler sampler = object == OBJECT_TEXTURE ? *argument->sampler : (struct sampler){0};
    /* The driver wants every reserved byte to be 0, which an initializer does not do for a union.
     */
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    if (object == OBJECT_FETCHED) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear.devPtr = cuda_view_address(argument->view);
        resource.res.linear.format = FORMATS[image->number];
        resource.res.linear.numChannels = image->channels;
        resource.res.linear.sizeInBytes = argument->view.size;
    } else {
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = argument->view.buffer->image->array;
    }
    if (object == OBJECT_SURFACE)
        return driver->cuSurfObjectCreate(handle, &resource);
    CUaddress_mode mode = MODES[sampler.address];
    CUDA_TEXTURE_DESC texture = {
        .addressMode = {mode, mode, mode},
        .filterMode =
            sampler.filter == FILTER_LINEAR ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = (image_gives_reals(image) ? 0 : CU_TRSF_READ_AS_INTEGER) |
                 (sampler.is_normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0),
    };
    return driver->cuTexObjectCreate(handle, &resource, &texture, NULL);
}

bool cuda_image_handle(struct device *device, const struct launch *launch, size_t index,
                       unsigned long long *handle, struct error *error)
{
    const struct launch_argument *argument = &launch->arguments[index];
    struct cuda_image *own = argument->view.buffer->image;
    enum object object = choose_object(launch, index);
    unsigned long long *kept = object == OBJECT_SURFACE ? &own->surface
                               : object == OBJECT_FETCHED
                                   ? &own->fetched
                                   : &own->textures[sampler_index(argument->sampler)];
    const char *noun = object == OBJECT_SURFACE ? "surface" : "texture";
    if (object == OBJECT_SURFACE ? !own->is_a_surface : object == OBJECT_TEXTURE && !own->array)
        return error_set(error, ERROR_REFUSED, "image %s exceeds the device's limits for a %s",
                         argument->name, noun);
    if (!*kept) {
        cuda_queues_open_gate(device);
        CUresult result = create_object(&device->driver, argument, object, handle);
        if (!cuda_check(&device->driver, result, ERROR_REFUSED, "create it", error))
            return error_prefix(error, "the %s object of image %s: ", noun, argument->name);
        *kept = *handle;
    }
    *handle = *kept;
    return true;
}
