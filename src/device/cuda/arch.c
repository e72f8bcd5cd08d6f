#include "device/cuda/arch.h"

#include <stdlib.h>
#include <string.h>

bool cuda_has_specific_arch(const char *arch)
{
    char *end = NULL;
    return strncmp(arch, "sm_", 3) == 0 && strtol(arch + 3, &end, 10) >= 90 && !*end;
}

bool cuda_options_give_arch(const struct program *program)
{
    static const char *const FORMS[] = {"-arch", "--gpu-architecture", "-gencode",
                                        "--generate-code"};
    for (size_t k = 0; k < program->option_count; k++)
        for (size_t form = 0; form < COUNT_OF(FORMS); form++)
            if (strncmp(program->options[k], FORMS[form], strlen(FORMS[form])) == 0)
                return true;
    return false;
}

/* Code that tests one of these macros compiles without it too, but to a trap or a slow path. */
const char *cuda_needed_arch(struct arena *arena, const struct device_info *device,
                             const struct program *program, const struct table *words)
{
    if (!cuda_has_specific_arch(device->arch) || cuda_options_give_arch(program))
        return "";
    const char *const signs[] = {
        arena_printf(arena, "__CUDA_ARCH_FEAT_SM%s_ALL", device->arch + strlen("sm_")),
        "__CUDA_ARCH_SPECIFIC__",
        "__CUDA_ARCH_FAMILY_SPECIFIC__",
        "wgmma",
        "setmaxnreg",
        "tcgen05",
    };
    for (size_t k = 0; k < COUNT_OF(signs); k++)
        if (table_get(words, hash_of_text(signs[k]), NULL))
            return arena_printf(arena, "%sa", device->arch);
    return "";
}
