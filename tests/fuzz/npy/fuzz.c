#include <stdlib.h>

#include "../target.h"
#include "base/data/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct npy npy;
    struct error error;
    if (!npy_parse(data, size, &npy, &error))
        return 0;
    if (npy.bytes + npy.size != data + size)
        abort();
    for (size_t k = 0; !npy.opaque && k < npy.count; k++)
        if (!value_is_number(npy_number(&npy, k)))
            abort();
    return 0;
}
