/* Loads the input as a T1 file. Every error and warning must name a line of that file. */
#include <stdlib.h>
#include <string.h>

#include "../target.h"
#include "spec/spec.h"

#define PATH "folder/fuzz.json"

static void insist_on_a_line(const char *message)
{
    static const char START[] = PATH ":";
    if (strncmp(message, START, strlen(START)) != 0 || !strtoul(message + strlen(START), NULL, 10))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct snapshot snapshot = {.sealed = true};
    snapshot_add(&snapshot, PATH, (const char *)data, size);
    snapshot_add(&snapshot, "folder/../k.cl", "", 0);
    struct error error;
    struct spec *spec = spec_load(&snapshot, PATH, NULL, &error);
    snapshot_release(&snapshot);
    if (!spec)
        insist_on_a_line(error.message);
    for (size_t k = 0; spec && k < spec->warnings.count; k++)
        insist_on_a_line(spec->warnings.items[k]);
    spec_free(spec);
    return 0;
}
