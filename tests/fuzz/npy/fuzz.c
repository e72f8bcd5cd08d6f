#include <stdlib.h>

#include "../target.h"
#include "base/data/npy.h"

static void fill(struct arena *arena, const struct npy *npy)
{
    struct type type;
    struct array array;
    struct error error;
    size_t numbers = npy->count * npy->lane_count;
    if (!type_from_name(arena, "double", LAYOUT_CUDA, &type, &error) ||
        !array_create(&array, &type, numbers, &error))
        abort();
    if (!npy_fill(npy, &array, numbers, &error) && error.kind != ERROR_INPUT)
        abort();
    array_release(&array);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct npy npy;
    struct error error;
    if (npy_parse(&arena, data, size, &npy, &error)) {
        if (npy.bytes + npy.count * npy.record_size != data + size)
            abort();
        fill(&arena, &npy);
    }
    arena_release(&arena);
    return 0;
}
