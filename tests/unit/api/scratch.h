/* Fixtures that run a test in an empty folder of its own, with its own locks and compile cache. */
#pragma once

#include <ktune.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "unit/testing.h"

#define assert_ok(call) require((call) == KTUNE_OK, "%s", ktune_error())

static inline int enter_scratch(void **state)
{
    char *folder = strdup("/tmp/ktune-test-XXXXXX");
    *state = folder;
    return !folder || !mkdtemp(folder) || chdir(folder) || setenv("KTUNE_LOCK_DIR", folder, 1) ||
           setenv("KTUNE_CACHE_DIR", folder, 1);
}

static inline int leave_scratch(void **state)
{
    folder_remove(*state);
    free(*state);
    return chdir("/");
}

#define in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

static inline ktune_tuner *open_spec(const char *text)
{
    struct error error;
    ktune_tuner *tuner;
    assert_succeeds(file_write("spec.yaml", text, strlen(text), &error), error);
    assert_ok(ktune_open("spec.yaml", &tuner));
    return tuner;
}
