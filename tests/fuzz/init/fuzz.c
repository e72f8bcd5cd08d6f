/* Takes the input for a kernel in each language. Every spec that init writes must load. */
#include <stdio.h>
#include <stdlib.h>

#include "../../unit/init/fake_compiler.h"
#include "../target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const CASES[][2] = {
        {"fuzz.cu", "ppi"}, {"fuzz.cl", "iiipPsl"}, {"fuzz.comp", ""}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        struct strbuf text = {0};
        struct error error;
        bool loads;
        if (draft_and_load(CASES[k][0], (const char *)data, size, CASES[k][1], &text, &loads,
                           &error) &&
            !loads) {
            fprintf(stderr, "%s\n%s\n", text.data, error.message);
            abort();
        }
        strbuf_release(&text);
    }
    return 0;
}
