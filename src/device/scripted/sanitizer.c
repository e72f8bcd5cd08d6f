#include "device/scripted/sanitizer.h"

#include <stdio.h>
#include <stdlib.h>

#include "device/descriptor.h"

#define VARIABLE "KTUNE_SCRIPTED_SANITIZE"

bool scripted_sanitizer_is_on(void)
{
    return getenv(VARIABLE);
}

void scripted_sanitizer_log(const struct error *failure)
{
    FILE *log = scripted_sanitizer_is_on() ? fopen(SANITIZER_LOG, "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "%s at %s\n", failure->kind == ERROR_FAULT ? "fault" : "refusal",
            failure->message);
    fclose(log);
}

static const char *find(struct arena *arena, const struct device_info *device, struct error *error)
{
    (void)device;
    const char *veto =
        sanitizer_find_file(arena, getenv("KTUNE_SCRIPTED_FOLDER"), WORDS("no-sanitizer"));
    if (veto)
        error_format(error, ERROR_MACHINE, "the scripted sanitizer is missing; remove %s", veto);
    return veto ? NULL : "";
}

static struct sanitizer_command command(struct arena *arena, const struct sanitizer_pass *pass)
{
    (void)pass;
    return (struct sanitizer_command){sanitizer_keep_list(arena, NO_WORDS),
                                      sanitizer_keep_list(arena, WORDS(VARIABLE "=1"))};
}

static const struct sanitizer_sign SIGNS[] = {
    {"fault at ", .meaning = MEANS_MEMORY_FAULT},
    {"refusal at ", .meaning = MEANS_OTHER_FAULT},
    {0},
};

const struct sanitizer_tool scripted_sanitizer = {
    .name = "the scripted sanitizer",
    .find = find,
    .pass_count = 1,
    .command = command,
    .compile_options = WORDS(""),
    .log_prefix = "",
    .signs = SIGNS,
};
