/* A driver's binary together with what only its compiler could tell, as one run of bytes. */
#pragma once

#include "device/backend.h"

struct package_entry {
    struct kernel kernel;  /* of which the name, registers, spills and signature are kept */
    const char *link_name; /* what the driver knows it by */
};

struct package_symbol {
    const char *name, *link_name;
};

struct package {
    struct package_entry *entries;
    size_t entry_count;
    struct package_symbol *symbols;
    size_t symbol_count;
    const char *options; /* for a driver that finishes the build as it loads; may be NULL */
    const void *code;
    size_t code_size;
    /* What a driver has already made of the code. It only saves time, and may differ each time. */
    const void *prebuilt;
    size_t prebuilt_size;
};

void package_write(const struct package *package, struct strbuf *binary);

/* All of it, the code too, is copied into `arena`. Damaged bytes are ERROR_REFUSED. */
bool package_read(struct arena *arena, const void *binary, size_t size, struct package *package,
                  struct error *error);

bool package_find_entry(const struct package *package, const char *name, size_t *index,
                        struct error *error);
