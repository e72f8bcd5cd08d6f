/* cmocka with the headers that it needs first, and the assertions that many tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's failures leave by longjmp, which static analysis cannot see. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_succeeds(call, error) require(call, "%s", (error).message)

#define assert_contains(text, part)                                                                \
    require(strstr(text, part), "\"%s\" is not in \"%s\"", part, text)
