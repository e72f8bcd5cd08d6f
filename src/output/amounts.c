#include "output/amounts.h"

#include "output/text/format.h"

const char *shown_with_prefix(struct arena *arena, double amount, const char *unit)
{
    static const char *const PREFIXES[] = {"", "k", "M", "G", "T", "P"};
    size_t prefix = 0;
    for (; amount >= 999.5 && prefix + 1 < COUNT_OF(PREFIXES); prefix++)
        amount /= 1000;
    return arena_printf(arena, "%.3g %s%s", amount, PREFIXES[prefix], unit);
}

const char *shown_bytes(struct arena *arena, double bytes)
{
    return shown_with_prefix(arena, bytes, "B");
}

const char *shown_counted(struct arena *arena, double count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", shown_count(arena, count), noun, count == 1 ? "" : "s");
}
