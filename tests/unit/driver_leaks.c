/* For the tests that need it: drivers and their compilers never free some of what they take. */

/* NOLINTBEGIN(clang-diagnostic-reserved-identifier) */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\nleak:libnvrtc\nleak:libvulkan_\n";
}
/* NOLINTEND(clang-diagnostic-reserved-identifier) */
