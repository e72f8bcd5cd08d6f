#include "device/backend.h"

extern const struct backend cuda_backend, opencl_backend, vulkan_backend;

static const struct {
    const struct backend *backend;
    const char *needs;
} BACKENDS[BACKEND_COUNT] = {
#ifdef HAVE_CUDA
    [BACKEND_CUDA] = {.backend = &cuda_backend},
#else
    [BACKEND_CUDA] = {.needs = "the headers of CUDA 11.8 or later (set CUDA_HOME to the toolkit)"},
#endif
#ifdef HAVE_OPENCL
    [BACKEND_OPENCL] = {.backend = &opencl_backend},
#else
    [BACKEND_OPENCL] = {.needs = "the OpenCL headers (opencl-headers)"},
#endif
#ifdef HAVE_VULKAN
    [BACKEND_VULKAN] = {.backend = &vulkan_backend},
#else
    [BACKEND_VULKAN] = {.needs = "libvulkan-dev, spirv-headers and glslang-dev 12 or later"},
#endif
};

const struct backend *backend_get(enum backend_kind kind, struct error *error)
{
    if (!BACKENDS[kind].backend)
        error_format(error, ERROR_MACHINE, "ktune was built without %s; build it again with %s",
                     backend_name(kind), BACKENDS[kind].needs);
    return BACKENDS[kind].backend;
}
