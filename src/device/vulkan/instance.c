#include "device/vulkan/instance.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parallel.h"

static const struct {
    VkResult result;
    enum error_kind kind;
    const char *cause;
} FAILURES[] = {
    {VK_ERROR_DEVICE_LOST, ERROR_FAULT, "the device was lost (VK_ERROR_DEVICE_LOST)"},
    {VK_ERROR_OUT_OF_HOST_MEMORY, ERROR_REFUSED, "the host is out of memory"},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, ERROR_REFUSED, "the device is out of memory"},
    {VK_ERROR_TOO_MANY_OBJECTS, ERROR_REFUSED, "the driver holds too many objects"},
    {VK_ERROR_INITIALIZATION_FAILED, ERROR_MACHINE, "the driver failed to initialise it"},
    {VK_ERROR_INCOMPATIBLE_DRIVER, ERROR_MACHINE,
     "no driver was found; install the GPU's, or mesa-vulkan-drivers"},
    {VK_ERROR_LAYER_NOT_PRESENT, ERROR_MACHINE,
     "KTUNE_VULKAN_VALIDATE is set, but the layer is missing; install vulkan-validationlayers"},
};

bool vulkan_check(VkResult result, const char *action, struct error *error)
{
    if (result >= VK_SUCCESS)
        return true;
    for (size_t k = 0; k < COUNT_OF(FAILURES); k++)
        if (FAILURES[k].result == result)
            return error_set(error, FAILURES[k].kind, "cannot %s: %s", action, FAILURES[k].cause);
    return error_set(error, ERROR_MACHINE, "cannot %s: Vulkan error %d", action, (int)result);
}

static VkBool32 VKAPI_PTR note_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                       VkDebugUtilsMessageTypeFlagsEXT types,
                                       const VkDebugUtilsMessengerCallbackDataEXT *data,
                                       void *context)
{
    (void)severity;
    (void)types;
    struct vulkan_instance *instance = context;
    if (!instance->complaint[0])
        snprintf(instance->complaint, sizeof instance->complaint, "%s", data->pMessage);
    dprintf(instance->log, "%s\n", data->pMessage);
    return VK_FALSE;
}

/* Writes an entry for sanitizer.c to judge: one line, and the rest of the message indented. */
static VkBool32 VKAPI_PTR log_finding(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                      VkDebugUtilsMessageTypeFlagsEXT types,
                                      const VkDebugUtilsMessengerCallbackDataEXT *data,
                                      void *context)
{
    (void)types;
    const struct vulkan_instance *instance = context;
    bool is_error = severity & VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    struct strbuf entry = {0};
    strbuf_printf(&entry, "%s: %s\n", is_error ? "error" : "warning",
                  data->pMessageIdName ? data->pMessageIdName : "");
    /* The layer may start with the handles of objects, which mean nothing to the user. */
    const char *text = strstr(data->pMessage, "| MessageID = ");
    text = text ? strchr(text + 1, '|') : NULL;
    for (text = text ? text + 1 : data->pMessage; *text; text += *text == '\n') {
        int length = (int)strcspn(text, "\n");
        strbuf_printf(&entry, " %.*s\n", length, text);
        text += length;
    }
    dprintf(instance->log, "%s", entry.data);
    strbuf_release(&entry);
    return VK_FALSE;
}

static int add_library_name(struct dl_phdr_info *library, size_t size, void *names)
{
    (void)size;
    strbuf_add(names, library->dlpi_name, strlen(library->dlpi_name) + 1);
    return 0;
}

/*
 * The loader unloads its drivers with each instance. Loading them again is slow, and they lose
 * memory each time, so whatever is loaded now is made to stay.
 */
static void keep_drivers_loaded(void)
{
    struct strbuf names = {0};
    dl_iterate_phdr(add_library_name, &names);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1)
        dlopen(names.data + at, RTLD_LAZY | RTLD_NOLOAD);
    strbuf_release(&names);
}

static bool create(struct vulkan_instance *instance, VkInstanceCreateInfo info, struct error *error)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "ktune",
                                     .apiVersion = VULKAN_NEWEST_VERSION};
    info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    info.pApplicationInfo = &application;
    VkInstance handle;
    if (!vulkan_check(instance->api.vkCreateInstance(&info, NULL, &handle), "start Vulkan", error))
        return false;
    instance->handle = handle;
    keep_drivers_loaded();
    return true;
}

const char *vulkan_sanitizer_check(void)
{
    return getenv("KTUNE_VULKAN_SANITIZE");
}

static bool create_validated(struct vulkan_instance *instance, const char *path,
                             struct error *error)
{
    static const char *const LAYER = "VK_LAYER_KHRONOS_validation";
    static const char *const EXTENSIONS[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                             VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    static const VkValidationFeatureDisableEXT DISABLED =
        VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT;
    const char *sanitizes = vulkan_sanitizer_check();
    const VkValidationFeatureEnableEXT enabled =
        sanitizes && strcmp(sanitizes, "shaders") == 0
            ? VK_VALIDATION_FEATURE_ENABLE_GPU_ASSISTED_EXT
            : VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;

    instance->log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (instance->log < 0)
        return error_set(error, ERROR_MACHINE, "cannot write %s (KTUNE_VULKAN_VALIDATE): %s", path,
                         strerror(errno));
    VkValidationFeaturesEXT features = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                        .enabledValidationFeatureCount = 1,
                                        .pEnabledValidationFeatures = &enabled,
                                        .disabledValidationFeatureCount = 1,
                                        .pDisabledValidationFeatures = &DISABLED};
    VkInstanceCreateInfo info = {.pNext = &features,
                                 .enabledLayerCount = 1,
                                 .ppEnabledLayerNames = &LAYER,
                                 .enabledExtensionCount = COUNT_OF(EXTENSIONS),
                                 .ppEnabledExtensionNames = EXTENSIONS};
    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = sanitizes ? log_finding : note_message,
        .pUserData = instance};
    return create(instance, info, error) &&
           vulkan_check(VULKAN_EXTENSION_FUNCTION(instance, vkCreateDebugUtilsMessengerEXT)(
                            instance->handle, &messenger, NULL, &instance->messenger),
                        "listen to the validation layer", error);
}

bool vulkan_instance_open(struct vulkan_instance *instance, struct error *error)
{
#define SYMBOL(function) LIBRARY_REQUIRED(struct vulkan_api, function)
    static const struct library_symbol SYMBOLS[] = {VULKAN_FUNCTIONS(SYMBOL)};
    static const char *const FILES[] = {"libvulkan.so.1", "libvulkan.so", NULL};
    *instance = (struct vulkan_instance){.log = -1};
    /* Mesa's layer orders devices by the display in use, and complains where there is none. */
    setenv("NODEVICE_SELECT", "1", 0);
    /*
     * On one core, Mesa's driver for the CPU starts no thread, and gives each launch new shared
     * memory. A thread keeps its own, so that the trials can leave values in it.
     */
    if (parallel_cores() == 1)
        setenv("LP_NUM_THREADS", "1", 0);
    if (!library_load(FILES, SYMBOLS, COUNT_OF(SYMBOLS), &instance->api, error))
        return error_prefix(error, "no Vulkan loader; install libvulkan1: ");
    const char *log = getenv("KTUNE_VULKAN_VALIDATE");
    if (log && *log ? create_validated(instance, log, error)
                    : create(instance, (VkInstanceCreateInfo){0}, error))
        return true;
    vulkan_instance_close(instance);
    error->kind = ERROR_MACHINE;
    return false;
}

void vulkan_instance_close(struct vulkan_instance *instance)
{
    if (instance->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy =
            VULKAN_EXTENSION_FUNCTION(instance, vkDestroyDebugUtilsMessengerEXT);
        destroy(instance->handle, instance->messenger, NULL);
    }
    if (instance->handle)
        instance->api.vkDestroyInstance(instance->handle, NULL);
    if (instance->log >= 0)
        close(instance->log);
    *instance = (struct vulkan_instance){.log = -1};
}
