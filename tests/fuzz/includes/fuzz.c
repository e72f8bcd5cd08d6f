/* The input is up to four files, parted by form feeds: the source, a.h, b.h and sub/a.h. */
#include <stdlib.h>
#include <string.h>

#include "../target.h"
#include "device/descriptor.h"
#include "measure/plan/mentions.h"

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
    struct spec_source written = {&(struct language){.name = "opencl", .is_shader = size % 2},
                                  &file, .file_count = 1};
    struct source_request request = {&written, ".", .include = {&include, 1}};
    struct source source;
    struct error error;
    if (source_read(&arena, &snapshot, &request, &source, &error)) {
        source_find_head(&arena, &source, (struct spec_texts){&(const char *){"N"}, 1});
        for (const struct program_file *own = source.tree.files;
             own < source.tree.files + source.tree.file_count; own++)
            if (own->text[strlen(own->text) - 1] != '\n' || *own->name == '/' ||
                strstr(own->name, "/../"))
                abort();
        mentions_read(&arena, &source, "");
    }
    source_release(&source);
    arena_release(&arena);
    snapshot_release(&snapshot);
    return 0;
}
