/* The one device: the cores that this process may use. */
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/parallel.h"
#include "device/cpu/cpu.h"

enum { GUESSED_CACHE = 64 << 20, MOST_THREADS = 1024 };

/* The value of the first line of /proc/cpuinfo that starts with `key`. */
static bool read_cpuinfo(const char *key, char *value, size_t room)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL;
    bool found = false;
    for (size_t size = 0; file && !found && getline(&line, &size, file) > 0;) {
        const char *text = strstr(line, ": ");
        if ((found = text && strncmp(line, key, strlen(key)) == 0))
            snprintf(value, room, "%.*s", (int)strcspn(text + 2, "\n"), text + 2);
    }
    if (file)
        fclose(file);
    free(line);
    return found;
}

/* All of the text counts for a revision, so what does not fit is replaced by its hash. */
static void put_shortened(char *field, size_t room, const char *text)
{
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash_of_text(text), hex);
    if (strlen(text) < room)
        snprintf(field, room, "%s", text);
    else
        snprintf(field, room, "%.*s... %.8s", (int)(room - sizeof "... 12345678"), text, hex);
}

static void describe_compilers(struct device_info *info)
{
    const struct language *const languages[] = {&c_language, &cpp_language, &fortran_language};
    struct strbuf all = {0};
    for (size_t k = 0; k < COUNT_OF(languages); k++) {
        struct strbuf said = {0};
        struct error is_missing;
        if (host_compiler_run(cpu_compiler_for(languages[k]),
                              (struct words){(const char *[]){"--version"}, 1}, &said,
                              &is_missing)) {
            const char *line = strbuf_text(&said) + strspn(strbuf_text(&said), "\n");
            strbuf_printf(&all, "%s%.*s", all.length ? "; " : "", (int)strcspn(line, "\n"), line);
        }
        strbuf_release(&said);
    }
    put_shortened(info->compiler, sizeof info->compiler, strbuf_text(&all));
    strbuf_release(&all);
}

/* There is no driver. What else decides a function's speed stands in its place. */
static void describe_runtime(struct device_info *info)
{
    struct strbuf text = {0};
    strbuf_printf(&text, "glibc %s, %u cores", gnu_get_libc_version(), info->compute_units);
    for (const char *const *name = WORDS("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OMP_SCHEDULE",
                                         "OMP_PROC_BIND", "OMP_PLACES", "OMP_WAIT_POLICY",
                                         "OMP_DYNAMIC", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS");
         *name; name++) {
        const char *value = getenv(*name);
        if (value)
            strbuf_printf(&text, ", %s=%s", *name, value);
    }
    put_shortened(info->driver, sizeof info->driver, text.data);
    strbuf_release(&text);
}

bool cpu_list_devices(struct device_info **devices, size_t *count, struct error *error)
{
    long cache = MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct device_info *info = xcalloc(1, sizeof *info);
    *info = (struct device_info){
        .backend = BACKEND_CPU,
        .is_cpu = true,
        .features = backend_describe(BACKEND_CPU)->features,
        .compute_units = parallel_cores(),
        .subgroup_size = 1,
        .max_block = MOST_THREADS, /* the inspector alone has blocks */
        .max_block_extents = {MOST_THREADS, 1, 1},
        .max_grid = {INT32_MAX, 1, 1},
        .memory = memory,
        .max_buffer = memory,
        .cache_size = cache > 0 ? (uint64_t)cache : GUESSED_CACHE,
    };
    struct utsname system = {0};
    uname(&system);
    snprintf(info->arch, sizeof info->arch, "%.*s", (int)sizeof info->arch - 1, system.machine);
    char part[32] = "processor";
    if (!read_cpuinfo("vendor_id", info->vendor, sizeof info->vendor))
        read_cpuinfo("CPU implementer", info->vendor, sizeof info->vendor);
    if (!read_cpuinfo("model name", info->name, sizeof info->name)) {
        read_cpuinfo("CPU part", part, sizeof part);
        snprintf(info->name, sizeof info->name, "%s %s", system.machine, part);
    }
    describe_compilers(info);
    describe_runtime(info);
    device_info_derive_uuid(info, "cpu");
    if (!*info->compiler) {
        free(info);
        return error_set(error, ERROR_MACHINE, "there is no compiler; install gcc, or set CC");
    }
    *devices = info;
    *count = 1;
    return true;
}
