#include "device/vulkan/capability.h"

#include <stdlib.h>
#include <string.h>

#define CHAINED(member, type)                                                                      \
    offsetof(struct vulkan_features, member), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type

static const struct extension {
    const char *name, *spirv_name;
    size_t offset; /* of its features, or 0 */
    VkStructureType type;
} EXTENSIONS[] = {
    {"VK_EXT_subgroup_size_control", NULL,
     CHAINED(size_control, SUBGROUP_SIZE_CONTROL_FEATURES_EXT)},
    {"VK_KHR_pipeline_executable_properties", NULL,
     CHAINED(statistics, PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)},
    {"VK_KHR_maintenance4", NULL, CHAINED(maintenance4, MAINTENANCE_4_FEATURES_KHR)},
    {"VK_EXT_shader_atomic_float", "SPV_EXT_shader_atomic_float_add",
     CHAINED(atomic_float, SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
    {"VK_EXT_shader_atomic_float2", "SPV_EXT_shader_atomic_float_min_max",
     CHAINED(atomic_float2, SHADER_ATOMIC_FLOAT_2_FEATURES_EXT)},
    {"VK_KHR_shader_clock", "SPV_KHR_shader_clock", CHAINED(clock, SHADER_CLOCK_FEATURES_KHR)},
    {"VK_KHR_shader_integer_dot_product", "SPV_KHR_integer_dot_product",
     CHAINED(dot_product, SHADER_INTEGER_DOT_PRODUCT_FEATURES_KHR)},
    {"VK_KHR_workgroup_memory_explicit_layout", "SPV_KHR_workgroup_memory_explicit_layout",
     CHAINED(shared_layout, WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR)},
    {"VK_KHR_zero_initialize_workgroup_memory", NULL,
     CHAINED(shared_zeros, ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES_KHR)},
    {"VK_KHR_shader_subgroup_uniform_control_flow", "SPV_KHR_subgroup_uniform_control_flow",
     CHAINED(uniform_flow, SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR)},
    {"VK_NV_shader_sm_builtins", "SPV_NV_shader_sm_builtins",
     CHAINED(sm_builtins, SHADER_SM_BUILTINS_FEATURES_NV)},
    {"VK_NV_cooperative_matrix", "SPV_NV_cooperative_matrix",
     CHAINED(nv_matrix, COOPERATIVE_MATRIX_FEATURES_NV)},
#ifdef VK_KHR_cooperative_matrix
    {"VK_KHR_cooperative_matrix", "SPV_KHR_cooperative_matrix",
     CHAINED(matrix, COOPERATIVE_MATRIX_FEATURES_KHR)},
#endif
    {"VK_KHR_shader_non_semantic_info", "SPV_KHR_non_semantic_info", 0, 0},
    {"VK_EXT_shader_subgroup_ballot", "SPV_KHR_shader_ballot", 0, 0},
    {"VK_EXT_shader_subgroup_vote", "SPV_KHR_subgroup_vote", 0, 0},
    {"VK_NV_shader_subgroup_partitioned", "SPV_NV_shader_subgroup_partitioned", 0, 0},
    {"VK_AMD_gcn_shader", "SPV_AMD_gcn_shader", 0, 0},
    {"VK_AMD_shader_ballot", "SPV_AMD_shader_ballot", 0, 0},
    {"VK_AMD_shader_trinary_minmax", "SPV_AMD_shader_trinary_minmax", 0, 0},
    {"VK_AMD_shader_core_properties", NULL, 0, 0},
};
_Static_assert(COUNT_OF(EXTENSIONS) <= VULKAN_EXTENSION_LIMIT, "raise the limit");

/* SpvCapabilityCooperativeMatrixKHR, which older SPIR-V headers lack. */
enum { COOPERATIVE_MATRIX_KHR = 6022 };

#define NEEDS(capability, member)                                                                  \
    {                                                                                              \
        capability, #member, offsetof(struct vulkan_features, member)                              \
    }
#define WANTED(member) NEEDS(SpvCapabilityMax, member)

/* Only these are turned on. Any one of a capability's features allows it. */
static const struct device_feature {
    uint32_t capability;
    const char *member;
    size_t offset;
} FEATURES[] = {
    NEEDS(SpvCapabilityFloat64, core.features.shaderFloat64),
    NEEDS(SpvCapabilityInt64, core.features.shaderInt64),
    NEEDS(SpvCapabilityInt16, core.features.shaderInt16),
    NEEDS(SpvCapabilityStorageBuffer16BitAccess, v11.storageBuffer16BitAccess),
    NEEDS(SpvCapabilityUniformAndStorageBuffer16BitAccess, v11.uniformAndStorageBuffer16BitAccess),
    NEEDS(SpvCapabilityStoragePushConstant16, v11.storagePushConstant16),
    NEEDS(SpvCapabilityVariablePointersStorageBuffer, v11.variablePointersStorageBuffer),
    NEEDS(SpvCapabilityVariablePointers, v11.variablePointers),
    NEEDS(SpvCapabilityStorageBuffer8BitAccess, v12.storageBuffer8BitAccess),
    NEEDS(SpvCapabilityUniformAndStorageBuffer8BitAccess, v12.uniformAndStorageBuffer8BitAccess),
    NEEDS(SpvCapabilityStoragePushConstant8, v12.storagePushConstant8),
    NEEDS(SpvCapabilityInt64Atomics, v12.shaderBufferInt64Atomics),
    NEEDS(SpvCapabilityInt64Atomics, v12.shaderSharedInt64Atomics),
    NEEDS(SpvCapabilityFloat16, v12.shaderFloat16),
    NEEDS(SpvCapabilityInt8, v12.shaderInt8),
    NEEDS(SpvCapabilityVulkanMemoryModel, v12.vulkanMemoryModel),
    NEEDS(SpvCapabilityVulkanMemoryModelDeviceScope, v12.vulkanMemoryModelDeviceScope),
    WANTED(v12.vulkanMemoryModelAvailabilityVisibilityChains),
    WANTED(v12.scalarBlockLayout),
    WANTED(v12.uniformBufferStandardLayout),
    WANTED(v12.shaderSubgroupExtendedTypes),
    WANTED(v12.subgroupBroadcastDynamicId),
    WANTED(v12.hostQueryReset),
    WANTED(size_control.subgroupSizeControl),
    WANTED(size_control.computeFullSubgroups),
    WANTED(statistics.pipelineExecutableInfo),
    WANTED(maintenance4.maintenance4),
    WANTED(atomic_float.shaderBufferFloat32Atomics),
    WANTED(atomic_float.shaderSharedFloat32Atomics),
    WANTED(atomic_float.shaderBufferFloat64Atomics),
    WANTED(atomic_float.shaderSharedFloat64Atomics),
    WANTED(atomic_float2.shaderBufferFloat16Atomics),
    WANTED(atomic_float2.shaderSharedFloat16Atomics),
    NEEDS(SpvCapabilityAtomicFloat32AddEXT, atomic_float.shaderBufferFloat32AtomicAdd),
    NEEDS(SpvCapabilityAtomicFloat32AddEXT, atomic_float.shaderSharedFloat32AtomicAdd),
    NEEDS(SpvCapabilityAtomicFloat64AddEXT, atomic_float.shaderBufferFloat64AtomicAdd),
    NEEDS(SpvCapabilityAtomicFloat64AddEXT, atomic_float.shaderSharedFloat64AtomicAdd),
    NEEDS(SpvCapabilityAtomicFloat16AddEXT, atomic_float2.shaderBufferFloat16AtomicAdd),
    NEEDS(SpvCapabilityAtomicFloat16AddEXT, atomic_float2.shaderSharedFloat16AtomicAdd),
    NEEDS(SpvCapabilityAtomicFloat16MinMaxEXT, atomic_float2.shaderBufferFloat16AtomicMinMax),
    NEEDS(SpvCapabilityAtomicFloat16MinMaxEXT, atomic_float2.shaderSharedFloat16AtomicMinMax),
    NEEDS(SpvCapabilityAtomicFloat32MinMaxEXT, atomic_float2.shaderBufferFloat32AtomicMinMax),
    NEEDS(SpvCapabilityAtomicFloat32MinMaxEXT, atomic_float2.shaderSharedFloat32AtomicMinMax),
    NEEDS(SpvCapabilityAtomicFloat64MinMaxEXT, atomic_float2.shaderBufferFloat64AtomicMinMax),
    NEEDS(SpvCapabilityAtomicFloat64MinMaxEXT, atomic_float2.shaderSharedFloat64AtomicMinMax),
    NEEDS(SpvCapabilityShaderClockKHR, clock.shaderSubgroupClock),
    NEEDS(SpvCapabilityShaderClockKHR, clock.shaderDeviceClock),
    NEEDS(SpvCapabilityDotProductKHR, dot_product.shaderIntegerDotProduct),
    NEEDS(SpvCapabilityDotProductInputAllKHR, dot_product.shaderIntegerDotProduct),
    NEEDS(SpvCapabilityDotProductInput4x8BitKHR, dot_product.shaderIntegerDotProduct),
    NEEDS(SpvCapabilityDotProductInput4x8BitPackedKHR, dot_product.shaderIntegerDotProduct),
    NEEDS(SpvCapabilityWorkgroupMemoryExplicitLayoutKHR,
          shared_layout.workgroupMemoryExplicitLayout),
    NEEDS(SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
          shared_layout.workgroupMemoryExplicitLayout8BitAccess),
    NEEDS(SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR,
          shared_layout.workgroupMemoryExplicitLayout16BitAccess),
    WANTED(shared_layout.workgroupMemoryExplicitLayoutScalarBlockLayout),
    WANTED(shared_zeros.shaderZeroInitializeWorkgroupMemory),
    WANTED(uniform_flow.shaderSubgroupUniformControlFlow),
    NEEDS(SpvCapabilityShaderSMBuiltinsNV, sm_builtins.shaderSMBuiltins),
    NEEDS(SpvCapabilityCooperativeMatrixNV, nv_matrix.cooperativeMatrix),
#ifdef VK_KHR_cooperative_matrix
    NEEDS(COOPERATIVE_MATRIX_KHR, matrix.cooperativeMatrix),
#endif
};

/* Capabilities that need no feature, but may need subgroup operations or an extension. */
static const struct {
    SpvCapability capability;
    VkSubgroupFeatureFlags operations;
    const char *name;
} FEATURELESS[] = {
    {SpvCapabilityMatrix, 0, NULL},
    {SpvCapabilityShader, 0, NULL},
    {SpvCapabilityDeviceGroup, 0, NULL},
    {SpvCapabilityGroups, 0, NULL},
    {SpvCapabilitySubgroupBallotKHR, 0, NULL},
    {SpvCapabilitySubgroupVoteKHR, 0, NULL},
    {SpvCapabilityGroupNonUniform, VK_SUBGROUP_FEATURE_BASIC_BIT, "basic"},
    {SpvCapabilityGroupNonUniformVote, VK_SUBGROUP_FEATURE_VOTE_BIT, "vote"},
    {SpvCapabilityGroupNonUniformArithmetic, VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "arithmetic"},
    {SpvCapabilityGroupNonUniformBallot, VK_SUBGROUP_FEATURE_BALLOT_BIT, "ballot"},
    {SpvCapabilityGroupNonUniformShuffle, VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "shuffle"},
    {SpvCapabilityGroupNonUniformShuffleRelative, VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT,
     "relative shuffle"},
    {SpvCapabilityGroupNonUniformClustered, VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "clustered"},
    {SpvCapabilityGroupNonUniformQuad, VK_SUBGROUP_FEATURE_QUAD_BIT, "quad"},
    {SpvCapabilityGroupNonUniformPartitionedNV, VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV,
     "partitioned"},
};

bool vulkan_capabilities_have(const struct vulkan_capabilities *capabilities, const char *extension)
{
    for (uint32_t k = 0; k < capabilities->extension_count; k++)
        if (strcmp(capabilities->extensions[k], extension) == 0)
            return true;
    return false;
}

static void read_extensions(struct vulkan_capabilities *capabilities, const struct vulkan_api *api,
                            VkPhysicalDevice device)
{
    uint32_t count = 0;
    api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL);
    VkExtensionProperties *offered = xcalloc(count, sizeof *offered);
    api->vkEnumerateDeviceExtensionProperties(device, NULL, &count, offered);
    for (size_t k = 0; k < COUNT_OF(EXTENSIONS); k++) {
        for (uint32_t n = 0; n < count; n++) {
            if (strcmp(offered[n].extensionName, EXTENSIONS[k].name) == 0) {
                capabilities->extensions[capabilities->extension_count++] = EXTENSIONS[k].name;
                break;
            }
        }
    }
    free(offered);
}

static void chain(struct vulkan_features *features, size_t offset, VkStructureType type)
{
    VkBaseOutStructure link = {type, features->core.pNext};
    features->core.pNext = memcpy((char *)features + offset, &link, sizeof link);
}

static void make_chain(struct vulkan_features *features,
                       const struct vulkan_capabilities *capabilities)
{
    *features =
        (struct vulkan_features){.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    chain(features, CHAINED(v11, VULKAN_1_1_FEATURES));
    chain(features, CHAINED(v12, VULKAN_1_2_FEATURES));
    for (size_t k = 0; k < COUNT_OF(EXTENSIONS); k++)
        if (EXTENSIONS[k].offset && vulkan_capabilities_have(capabilities, EXTENSIONS[k].name))
            chain(features, EXTENSIONS[k].offset, EXTENSIONS[k].type);
}

void vulkan_capabilities_read(struct vulkan_capabilities *capabilities,
                              const struct vulkan_api *api, VkPhysicalDevice device)
{
    capabilities->extension_count = 0;
    read_extensions(capabilities, api, device);
    struct vulkan_features offered;
    make_chain(&offered, capabilities);
    api->vkGetPhysicalDeviceFeatures2(device, &offered.core);
    make_chain(&capabilities->features, capabilities);
    for (size_t k = 0; k < COUNT_OF(FEATURES); k++)
        memcpy((char *)&capabilities->features + FEATURES[k].offset,
               (char *)&offered + FEATURES[k].offset, sizeof(VkBool32));
}

static bool check_capability(const struct vulkan_features *features,
                             VkSubgroupFeatureFlags operations, uint32_t capability,
                             struct error *error)
{
    for (size_t k = 0; k < COUNT_OF(FEATURELESS); k++)
        if (FEATURELESS[k].capability == capability)
            return !(FEATURELESS[k].operations & ~operations) ||
                   error_set(error, ERROR_REFUSED,
                             "the shader needs %s subgroup operations, which the device lacks",
                             FEATURELESS[k].name);
    const char *missing = NULL;
    for (size_t k = 0; k < COUNT_OF(FEATURES); k++) {
        if (FEATURES[k].capability != capability)
            continue;
        if (*(const VkBool32 *)((const char *)features + FEATURES[k].offset))
            return true;
        missing = missing ? missing : strrchr(FEATURES[k].member, '.') + 1;
    }
    if (missing)
        return error_set(error, ERROR_REFUSED, "the shader needs %s, which the device lacks",
                         missing);
    return error_set(error, ERROR_REFUSED,
                     "the shader needs SPIR-V capability %u, which ktune does not turn on",
                     capability);
}

/* One that is not in the table is part of Vulkan 1.2, or brings a capability that is refused. */
static bool check_extension(const struct vulkan_capabilities *capabilities, const char *name,
                            struct error *error)
{
    for (size_t k = 0; k < COUNT_OF(EXTENSIONS); k++)
        if (EXTENSIONS[k].spirv_name && strcmp(EXTENSIONS[k].spirv_name, name) == 0)
            return vulkan_capabilities_have(capabilities, EXTENSIONS[k].name) ||
                   error_set(error, ERROR_REFUSED, "the shader needs %s, which the device lacks",
                             EXTENSIONS[k].name);
    return true;
}

bool vulkan_capabilities_check(const struct vulkan_capabilities *capabilities,
                               VkSubgroupFeatureFlags subgroup_operations,
                               const struct spirv *spirv, struct error *error)
{
    for (SPIRV_EACH(spirv, instruction)) {
        SpvOp op = spirv_op(instruction);
        if (op == SpvOpCapability &&
            !check_capability(&capabilities->features, subgroup_operations, instruction[1], error))
            return false;
        if (op == SpvOpExtension &&
            !check_extension(capabilities, (const char *)&instruction[1], error))
            return false;
    }
    return true;
}
