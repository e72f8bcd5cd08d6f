/* The kernel that checks buffers, from the same text as on every device, as a C function. */
#include <string.h>

#include "device/scripted/script.h"

typedef uint32_t uint;

union word {
    uint bits;
    float real;
};

static uint thread;

static uint min(uint a, uint b)
{
    return a < b ? a : b;
}

#define WITH_DOUBLE 0 /* the devices lack FEATURE_DOUBLE */
#define HELPER static
#define CAST(type, value) ((type)(value))
#define AS_FLOAT(value) ((union word){.bits = (value)}.real)
#define AS_BITS(value) ((union word){.real = (value)}.bits)
#define ATOMIC_ADD(at, value) (verdicts[at] += (value))
#define ATOMIC_MAX(at, value) (verdicts[at] = ~min(~verdicts[at], ~(value)))
#define THREAD thread
#define KERNEL static
#define GLOBAL
#include "device/inspect.kernel"

static bool is_all(const uint *words, uint count, uint pattern)
{
    return count && *words == pattern && memcmp(words, words + 1, (count - 1) * sizeof *words) == 0;
}

void script_inspect(const struct launch *launch)
{
    uint *buffers[3], s[14];
    for (size_t k = 0; k < COUNT_OF(buffers); k++)
        buffers[k] = (uint *)view_bytes(launch->arguments[k].view);
    for (size_t k = 0; k < COUNT_OF(s); k++)
        memcpy(&s[k], launch->arguments[COUNT_OF(buffers) + k].bytes, sizeof s[k]);
    /* Guards are large and nearly always intact, and the kernel is slow under a sanitizer. */
    uint task = s[0], count = s[1], skipped = s[8], pattern = s[11];
    if (task == TASK_PATTERN && is_all(buffers[0] + skipped, count, pattern))
        return;
    for (thread = 0; thread < launch->grid[0] * launch->block[0]; thread++)
        ktune_inspect(buffers[0], buffers[1], buffers[2], s[0], s[1], s[2], s[3], s[4], s[5], s[6],
                      s[7], s[8], s[9], s[10], s[11], s[12], s[13]);
}
