#include "device/info.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"

void device_info_set_uuid(struct device_info *info, const unsigned char bytes[16])
{
    char *next = info->uuid;
    for (int k = 0; k < 16; k++) {
        if (k == 4 || k == 6 || k == 8 || k == 10)
            *next++ = '-';
        next += snprintf(next, sizeof "ff", "%02x", bytes[k]);
    }
}

void device_info_derive_uuid(struct device_info *info, const char *platform)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct hash hash = {0};
    hash_add_text(&hash, host);
    hash_add_text(&hash, platform);
    hash_add_text(&hash, info->name);
    hash_add_number(&hash, info->index);
    device_info_set_uuid(info, (const unsigned char *)&hash);
}

struct device_shape device_info_shape(const struct device_info *info)
{
    struct device_shape shape = {""};
    if (info)
        snprintf(shape.text, sizeof shape.text, "%04u %03u %05" PRIu64 " %09" PRIu64 " %04" PRIu64,
                 info->compute_units, info->subgroup_size, info->max_block, info->shared_memory,
                 (info->memory + (1 << 29)) >> 30);
    return shape;
}
