#include "device/descriptor.h"

static const char *find(struct arena *arena, const struct device_info *device, struct error *error)
{
    (void)arena, (void)device;
    error_format(error, ERROR_INPUT,
                 "--sanitize is not available on cpu; run the winner in a program that is built "
                 "with -fsanitize=address or -fsanitize=thread");
    return NULL;
}

const struct sanitizer_tool cpu_sanitizer = {.name = "a checker for the CPU", .find = find};
