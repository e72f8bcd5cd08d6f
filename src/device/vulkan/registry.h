/*
 * What Vulkan's registry, vk.xml, says that a device needs for each SPIR-V capability and
 * extension. registry.py writes these tables from the registry of the headers that ktune is built
 * with, and leaves out what no launch can use. Each table ends in a row of zeros.
 */
#pragma once

#include <stddef.h>
#include <vulkan/vulkan_core.h>

enum {
    REGISTRY_EXTENSION_LIMIT = 256,
    REGISTRY_STRUCT_LIMIT = 128,
    REGISTRY_MEMBER_LIMIT = 64,
    /* The first structs are those of Vulkan 1.0, 1.1 and 1.2. */
    REGISTRY_BASE_STRUCTS = 3,
};

/* A struct of features: its type, its link to the next, and then only VkBool32 members. */
extern const struct registry_struct {
    VkStructureType type;
} registry_structs[];

/* To be turned on if a device has it. The extensions that it depends on are listed too. */
extern const struct registry_extension {
    const char *name;
    unsigned structure; /* that has its features, or 0 */
} registry_extensions[];

/* To be turned on if a device has it. */
extern const struct registry_feature {
    const char *name;
    unsigned structure, member;
} registry_features[];

struct registry_properties {
    VkPhysicalDeviceVulkan11Properties v11;
    VkPhysicalDeviceVulkan12Properties v12;
};

#define NO_CAPABILITY UINT32_MAX

/* Any one of the rules for a capability or an extension allows it. */
extern const struct registry_rule {
    const char *subject;
    uint32_t capability; /* or NO_CAPABILITY, for an extension */
    enum {
        NEED_IMPOSSIBLE, /* nothing allows it here */
        NEED_VERSION,    /* `value`, or a later one */
        NEED_EXTENSION,  /* that `need` names */
        NEED_FEATURE,    /* member `place` of struct `value` */
        NEED_PROPERTY,   /* the bit `value`, at offset `place` of struct registry_properties */
    } kind;
    const char *need;
    uint32_t value;
    size_t place;
} registry_rules[];
