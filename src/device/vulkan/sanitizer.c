/* The Khronos validation layer, which instance.c turns on as these variables ask. */
#include <stdlib.h>

#include "device/descriptor.h"

#define MANIFEST "VkLayer_khronos_validation.json"

/* Each has a worker of its own, so that the first does not judge the commands that the other adds.
 */
static const char *const CHECKS[] = {"KTUNE_VULKAN_SANITIZE=synchronization",
                                     "KTUNE_VULKAN_SANITIZE=shaders"};

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

/* Looks where the loader does. */
static const char *find(struct arena *arena, const struct device_info *device, struct error *error)
{
    (void)device;
    const char *home = variable_or("HOME", "");
    const char *chosen = variable_or("VK_LAYER_PATH", NULL);
    const char *roots =
        arena_printf(arena, "%s:%s:/usr/local/etc:/etc:%s:%s",
                     variable_or("XDG_CONFIG_HOME", arena_printf(arena, "%s/.config", home)),
                     variable_or("XDG_CONFIG_DIRS", "/etc/xdg"),
                     variable_or("XDG_DATA_HOME", arena_printf(arena, "%s/.local/share", home)),
                     variable_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
    const char *path =
        sanitizer_find_file(arena, chosen ? chosen : getenv("VK_ADD_LAYER_PATH"), WORDS(MANIFEST));
    if (!path && !chosen)
        path = sanitizer_find_file(arena, roots, WORDS("vulkan/explicit_layer.d/" MANIFEST));
    if (!path)
        error_format(error, ERROR_MACHINE,
                     "the Vulkan validation layer is missing; install vulkan-validationlayers, or "
                     "set VK_LAYER_PATH to its folder");
    return path;
}

static struct sanitizer_command command(struct arena *arena, const struct sanitizer_pass *pass)
{
    const char *log = "KTUNE_VULKAN_VALIDATE=" SANITIZER_LOG;
    return (struct sanitizer_command){sanitizer_keep_list(arena, NO_WORDS),
                                      sanitizer_keep_list(arena, WORDS(log, CHECKS[pass->index]))};
}

/* instance.c starts each entry with its severity and the name of its rule. */
static const struct sanitizer_sign SIGNS[] = {
    {"Setup Error", .meaning = MEANS_TROUBLE},
    {"disabled", .meaning = MEANS_TROUBLE}, /* a check that the device cannot do */
    {"out of bounds", .meaning = MEANS_MEMORY_FAULT},
    {"SYNC-HAZARD", .meaning = MEANS_OTHER_FAULT},
    {"DataRace", .meaning = MEANS_OTHER_FAULT},
    {"VUID-RuntimeSpirv", .meaning = MEANS_OTHER_FAULT}, /* the rules for shaders */
    {"warning: ", .meaning = MEANS_NOTHING},
    {0},
};

const struct sanitizer_tool vulkan_sanitizer = {
    .name = "the Vulkan validation layer",
    .find = find,
    .pass_count = COUNT_OF(CHECKS),
    .command = command,
    .compile_options = WORDS("-g"),
    .log_prefix = "",
    .signs = SIGNS,
};
