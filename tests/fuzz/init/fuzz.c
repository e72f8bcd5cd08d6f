/* Takes the input for a kernel in each language. Every spec that init writes must load. */
#include <stdio.h>
#include <stdlib.h>

#include "../target.h"
#include "cli/init/init.h"
#include "spec/spec.h"

static void check_loads(struct snapshot *snapshot, const struct strbuf *text)
{
    struct error error;
    snapshot_add(snapshot, "fuzz.yaml", text->data, text->length);
    struct spec *spec = spec_load(snapshot, "fuzz.yaml", &(struct spec_overrides){0}, &error);
    if (!spec) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    spec_free(spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const PATHS[] = {"fuzz.cu", "fuzz.cl", "fuzz.comp"};
    for (size_t k = 0; k < COUNT_OF(PATHS); k++) {
        struct snapshot snapshot = {.sealed = true};
        struct strbuf text = {0};
        struct error error;
        snapshot_add(&snapshot, PATHS[k], arena_strndup(&snapshot.arena, (const char *)data, size),
                     size);
        if (init_write_spec(&snapshot, PATHS[k], PATHS[k], &text, &error))
            check_loads(&snapshot, &text);
        strbuf_release(&text);
        snapshot_release(&snapshot);
    }
    return 0;
}
