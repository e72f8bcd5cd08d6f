/*
 * Linked into every test that may load a driver. Drivers, their compilers and the Vulkan validation
 * layer never free some of what they take. The layer reports any Vulkan object that ktune leaves.
 */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\nleak:libnvrtc\nleak:libvulkan_\n"
           "leak:libVkLayer_khronos_validation\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
