/* The greatest common divisor of two integers that are not negative. That of 0 and b is b. */
#pragma once

#include <stdint.h>

static inline int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}
