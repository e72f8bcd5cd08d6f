/* The input is up to four files, parted by form feeds: the source, a.h, b.h and sub/a.h. */
#include <stdlib.h>
#include <string.h>

#include "../target.h"
#include "measure/plan/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const PATHS[] = {"k.cl", "a.h", "b.h", "sub/a.h"};
    struct snapshot snapshot = {.sealed = true};
    const char *at = (const char *)data, *end = at + size;
    for (size_t k = 0; k < COUNT_OF(PATHS); k++) {
        const char *stop = at < end ? memchr(at, '\f', (size_t)(end - at)) : NULL;
        snapshot_add(&snapshot, PATHS[k], at, (size_t)((stop ? stop : end) - at));
        at = stop ? stop + 1 : end;
    }
    struct arena arena = {0};
    struct spec_path file = {.path = PATHS[0]};
    const char *include = "sub";
    struct source_request request = {
        &(struct spec_source){.files = &file, .file_count = 1}, ".", {&include, 1}, size % 2};
    struct source source;
    struct error error;
    struct strbuf flat = {0};
    if (source_read(&arena, &snapshot, &request, &source, &error)) {
        for (size_t k = 0; k < source.file_count; k++)
            if (source.files[k].text[strlen(source.files[k].text) - 1] != '\n')
                abort();
        program_flatten(&(struct program){.files = source.files, .file_count = source.file_count},
                        &flat, &error);
    }
    strbuf_release(&flat);
    source_release(&source);
    arena_release(&arena);
    snapshot_release(&snapshot);
    return 0;
}
