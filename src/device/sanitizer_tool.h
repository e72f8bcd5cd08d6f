/*
 * The facts about a back end's race and memory checker: where it is, how to start a worker under
 * it, and how to read its log. They are in src/device/NAME/sanitizer.c, which like a descriptor
 * includes no vendor's header. measure/sanitize/ runs the tool.
 */
#pragma once

#include "base/arena.h"
#include "device/info.h"

/* Where a tool writes its findings. The worker inherits this file, which has no other name. */
#define SANITIZER_LOG "/proc/self/fd/4"

/* A report shows so many findings. A tool need not log more than one further. */
enum { SANITIZER_FINDINGS_SHOWN = 3 };

/* One worker under the tool. */
struct sanitizer_pass {
    const char *path; /* from find() */
    const struct device_info *device;
    size_t index;
    bool is_sampled; /* only a few blocks of each launch are to run */
};

/* Both lists end in NULL. */
struct sanitizer_command {
    const char *const *words;       /* that go before the worker's own */
    const char *const *environment; /* as NAME=VALUE */
};

/*
 * A log is a list of entries, each a line with the indented lines that follow it. An entry means
 * what the first sign that it contains means. Without any, it means that the tool is in trouble.
 */
struct sanitizer_sign {
    const char *text;
    enum sanitizer_meaning {
        MEANS_TROUBLE,
        MEANS_NOTHING,
        MEANS_MEMORY_FAULT,
        MEANS_OTHER_FAULT, /* such as a race */
    } meaning;
    const char *also; /* further text that the entry must contain; or NULL */
};

struct sanitizer_tool {
    const char *name; /* as in a sentence */
    /* The file that shows it to be installed. Without one: NULL, and how to get the tool. */
    const char *(*find)(struct arena *arena, const struct device_info *device, struct error *error);
    size_t pass_count;
    struct sanitizer_command (*command)(struct arena *arena, const struct sanitizer_pass *pass);
    /*
     * One of these is added to a program's options, such as that which keeps source lines: the
     * first with which it compiles. An empty one adds nothing, and the last is NULL.
     */
    const char *const *compile_options;

    const char *log_prefix;             /* starts each line of the log; may be empty */
    const struct sanitizer_sign *signs; /* the last has a NULL text */
    const char *proof;                  /* is in the log if the tool saw the run's end; or NULL */

    /* For a tool that runs kernels on the host, in place of the device. Otherwise zero. */
    const char *simulator;  /* part of the name under which the back end lists it */
    uint64_t sampled_above; /* bytes of buffers */
    unsigned memory_factor; /* bytes that it takes for each byte of a buffer */
};

/* Copies a list that ends in NULL, such as WORDS() gives. Its texts are not copied. */
const char *const *sanitizer_keep_list(struct arena *arena, const char *const *list);

/*
 * The first file that is one of `names` in one of `folders`, or NULL. The folders are parted by
 * colons or newlines, as in PATH, and may be NULL. The names end in NULL.
 */
const char *sanitizer_find_file(struct arena *arena, const char *folders, const char *const *names);
