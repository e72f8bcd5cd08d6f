#include "device/vulkan/capability.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool vulkan_capabilities_have(const struct vulkan_capabilities *capabilities, const char *name)
{
    for (uint32_t k = 0; k < capabilities->extension_count; k++)
        if (strcmp(capabilities->extensions[k], name) == 0)
            return true;
    for (const struct registry_feature *feature = registry_features; feature->name; feature++)
        if (capabilities->features[feature->structure].members[feature->member] &&
            strcmp(feature->name, name) == 0)
            return true;
    return false;
}

/* Two extensions may share a struct, which a chain must hold only once. */
static void chain(struct vulkan_features *features, unsigned structure)
{
    if (features[structure].link.sType)
        return;
    features[structure].link =
        (VkBaseOutStructure){registry_structs[structure].type, features->link.pNext};
    if (structure)
        features->link.pNext = &features[structure].link;
}

static void read_extensions(struct vulkan_capabilities *capabilities, const struct vulkan_api *api,
                            VkPhysicalDevice device)
{
    uint32_t count = 0;
    api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL);
    VkExtensionProperties *offered = xcalloc(count, sizeof *offered);
    api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, offered);
    for (const struct registry_extension *known = registry_extensions; known->name; known++) {
        uint32_t k = 0;
        while (k < count && strcmp(offered[k].extensionName, known->name) != 0)
            k++;
        if (k == count)
            continue;
        capabilities->extensions[capabilities->extension_count++] = known->name;
        chain(capabilities->features, known->structure);
    }
    free(offered);
}

static void read_features(struct vulkan_features *features, const struct vulkan_api *api,
                          VkPhysicalDevice device)
{
    api->vkGetPhysicalDeviceFeatures2(device, (VkPhysicalDeviceFeatures2 *)features);
    struct vulkan_features *offered = xmemdup(features, REGISTRY_STRUCT_LIMIT * sizeof *features);
    for (size_t k = 0; k < REGISTRY_STRUCT_LIMIT; k++)
        memset(features[k].members, 0, sizeof features[k].members);
    for (const struct registry_feature *wanted = registry_features; wanted->name; wanted++)
        features[wanted->structure].members[wanted->member] =
            offered[wanted->structure].members[wanted->member];
    free(offered);
}

void vulkan_capabilities_read(struct vulkan_capabilities *capabilities,
                              const struct vulkan_api *api, VkPhysicalDevice device)
{
    memset(capabilities, 0, sizeof *capabilities);
    struct registry_properties *properties = &capabilities->properties;
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &properties->v11};
    properties->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
    properties->v11.pNext = &properties->v12;
    properties->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    api->vkGetPhysicalDeviceProperties2(device, &all);
    capabilities->version = MIN(all.properties.apiVersion, VULKAN_NEWEST_VERSION);
    for (unsigned k = 0; k < REGISTRY_BASE_STRUCTS; k++)
        chain(capabilities->features, k);
    read_extensions(capabilities, api, device);
    read_features(capabilities->features, api, device);
}

static bool holds(const struct vulkan_capabilities *capabilities, const struct registry_rule *rule)
{
    uint32_t bits;
    switch (rule->kind) {
    case NEED_VERSION:
        return capabilities->version >= rule->value;
    case NEED_EXTENSION:
        return vulkan_capabilities_have(capabilities, rule->need);
    case NEED_FEATURE:
        return capabilities->features[rule->value].members[rule->place];
    case NEED_PROPERTY:
        memcpy(&bits, (const char *)&capabilities->properties + rule->place, sizeof bits);
        return bits & rule->value;
    default:
        return false;
    }
}

/* A capability or, if it has a name, an extension. */
struct demand {
    uint32_t capability;
    const char *extension;
    char type[16]; /* if not empty, only the rules that name this type count */
};

static bool applies(const struct registry_rule *rule, const struct demand *demand)
{
    if (demand->extension)
        return strcmp(rule->subject, demand->extension) == 0;
    return rule->capability == demand->capability &&
           (!rule->need || strstr(rule->need, demand->type));
}

static bool check_demand(const struct vulkan_capabilities *capabilities,
                         const struct demand *demand, struct error *error)
{
    const struct registry_rule *unmet = NULL;
    for (const struct registry_rule *rule = registry_rules; rule->subject; rule++) {
        if (!applies(rule, demand))
            continue;
        if (holds(capabilities, rule))
            return true;
        unmet = unmet ? unmet : rule;
    }
    if (unmet && unmet->need)
        return error_set(error, ERROR_REFUSED, "the shader needs %s, which the device lacks",
                         unmet->need);
    if (unmet)
        return error_set(error, ERROR_REFUSED,
                         "the shader needs %s, which a plain compute launch cannot use",
                         unmet->subject);
    char number[32];
    snprintf(number, sizeof number, "SPIR-V capability %u", demand->capability);
    return error_set(error, ERROR_REFUSED,
                     "the shader needs %s, which Vulkan does not allow as of version %u.%u.%u, "
                     "whose headers ktune was built with",
                     demand->extension ? demand->extension : number,
                     VK_API_VERSION_MAJOR(VK_HEADER_VERSION_COMPLETE),
                     VK_API_VERSION_MINOR(VK_HEADER_VERSION_COMPLETE), VK_HEADER_VERSION);
}

/* False for an instruction that asks nothing of the device. */
static bool read_demand(const uint32_t *instruction, struct demand *demand)
{
    SpvOp op = spirv_op(instruction);
    *demand = (struct demand){0};
    if (op == SpvOpCapability) {
        demand->capability = instruction[1];
    } else if (op == SpvOpExtension) {
        demand->extension = (const char *)&instruction[1];
    } else if (op == SpvOpExecutionMode && instruction[2] >= SpvExecutionModeDenormPreserve &&
               instruction[2] <= SpvExecutionModeRoundingModeRTZ) {
        /* A device has each of these modes, whose capabilities are in the same order, by width. */
        demand->capability =
            SpvCapabilityDenormPreserve + instruction[2] - SpvExecutionModeDenormPreserve;
        snprintf(demand->type, sizeof demand->type, "Float%u", instruction[3]);
    } else {
        return false;
    }
    return true;
}

bool vulkan_capabilities_check(const struct vulkan_capabilities *capabilities,
                               const struct spirv *spirv, struct error *error)
{
    /* The last refusal stands, since a mode tells more than the capability before it. */
    struct demand demand;
    bool has_all = true;
    for (SPIRV_EACH(spirv, instruction))
        if (read_demand(instruction, &demand))
            has_all &= check_demand(capabilities, &demand, error);
    return has_all;
}
