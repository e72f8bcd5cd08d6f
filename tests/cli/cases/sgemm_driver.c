/*
 * Linked in front of the stand-in for libcuda, for share/examples/embedded_sgemm.c. It checks what
 * a driver would, and computes the product on the host from the launch's parameters.
 */
#define _GNU_SOURCE
#include <cuda.h>
#include <elf.h>
#include <stdint.h>
#include <string.h>

static const void *loaded[64];
static size_t loaded_count;

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    for (size_t k = 0; k < loaded_count; k++)
        if (loaded[k] == image)
            return CUDA_ERROR_ALREADY_MAPPED;
    if ((uintptr_t)image % 8 || memcmp(image, ELFMAG, SELFMAG) != 0)
        return CUDA_ERROR_INVALID_IMAGE;
    *module = (CUmodule)(loaded[loaded_count++] = image);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    return module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    const char *image = (const char *)module;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (size_t k = 0; k < header->e_shnum; k++) {
        const char *section = image + sections[header->e_shstrndx].sh_offset + sections[k].sh_name;
        if (strncmp(section, ".text.", 6) == 0 && strcmp(section + 6, name) == 0) {
            *function = (CUfunction)module;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra)
{
    if (!function || extra || !config->gridDimX || !config->gridDimY || !config->gridDimZ ||
        !config->blockDimX || !config->blockDimY || !config->blockDimZ)
        return CUDA_ERROR_INVALID_VALUE;
    float *c = *(float **)parameters[0];
    const float *a = *(float **)parameters[1], *b = *(float **)parameters[2];
    const int m = *(int *)parameters[3], n = *(int *)parameters[4], k = *(int *)parameters[5];
    memset(c, 0, (size_t)(m * n) * sizeof *c);
    for (int row = 0; row < m; row++)
        for (int depth = 0; depth < k; depth++)
            for (int column = 0; column < n; column++)
                c[row * n + column] += a[row * k + depth] * b[depth * n + column];
    return CUDA_SUCCESS;
}
