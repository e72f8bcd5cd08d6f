/* Runs the cases on every device of every back end, or of the one that is named as an argument. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

enum { PASSED, FAILED, NO_DEVICE = 77 };

static int open_rig(enum backend_kind kind, size_t index)
{
    struct device_info *devices;
    size_t count;
    rig.backend = backend_get(kind, &rig.error);
    if (!rig.backend || !rig.backend->list_devices(&devices, &count, &rig.error)) {
        printf("skipping %s: %s\n", backend_name(kind), rig.error.message);
        return NO_DEVICE;
    }
    if (index < count)
        rig.info = devices[index];
    free(devices);
    if (index >= count)
        return NO_DEVICE;
    printf("%s device %zu: %s\n", backend_name(kind), index, rig.info.name);
    rig.compiler = rig.backend->open_compiler(&rig.info, &rig.error);
    rig.device = rig.compiler ? rig.backend->open_device(&rig.info, &rig.error) : NULL;
    if (!rig.device)
        printf("%s\n", rig.error.message);
    return rig.device ? PASSED : FAILED;
}

/* Last of all, since nothing works after it. */
static void an_illegal_address_is_a_fault(void **state)
{
    (void)state;
    rig_need(strstr(rig.info.vendor, "NVIDIA") && rig.info.backend != BACKEND_VULKAN,
             "a device that is known to trap a wild write and spare the process");
    struct view y = rig_ramp(MEMORY_DEVICE);
    struct kernel *kernel = rig_kernel(rig_source("y[((size_t)n << 32) + i] = a;"));
    RIG_DO(begin_span, 0);
    rig_run(0, rig_launch(kernel, y, y, 1));
    RIG_DO(end_span, 0);
    assert_false(rig.backend->finish(rig.device, &rig.spans, &rig.span_count, &rig.error));
    assert_contains(rig.error.message, "illegal memory address");
    assert_int_equal(rig.error.kind, ERROR_FAULT);
}

static int test_device(enum backend_kind kind, size_t index)
{
    /* Unloaded, lavapipe would leave behind a block that shows as a leak. */
    if (kind == BACKEND_VULKAN)
        dlopen("libvulkan_lvp.so", RTLD_LAZY);
    int opened = open_rig(kind, index);
    if (opened != PASSED)
        return opened;
    const struct CMUnitTest fatal[] = {RIG_CASE(an_illegal_address_is_a_fault)};
    int failures = run_common_cases();
    failures += run_language_cases();
    failures += cmocka_run_group_tests(fatal, NULL, NULL);
    rig.backend->close_device(rig.device);
    rig.backend->close_compiler(rig.compiler);
    return failures ? FAILED : PASSED;
}

static int test_device_in_child(enum backend_kind kind, size_t index)
{
    pid_t child = fork();
    if (child == 0)
        exit(test_device(kind, index));
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
        return FAILED;
    return WEXITSTATUS(status);
}

int main(int count, char **words)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    int verdict = NO_DEVICE;
    for (enum backend_kind kind = BACKEND_CUDA; kind <= BACKEND_VULKAN; kind++) {
        if (count > 1 && strcmp(words[1], backend_name(kind)) != 0)
            continue;
        int result = PASSED;
        for (size_t index = 0; result == PASSED; index++) {
            result = test_device_in_child(kind, index);
            if (result != NO_DEVICE && verdict != FAILED)
                verdict = result == PASSED ? PASSED : FAILED;
        }
    }
    return verdict;
}
