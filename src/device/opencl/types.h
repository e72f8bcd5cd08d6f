/*
 * What a parameter's type is. A driver gives only its name, which for a typedef or a struct tells
 * nothing. So the compiler is asked, with text that goes at the end of a source:
 *
 * - Probes are empty kernels whose required blocks spell out a type. They take a build of their
 *   own, since they would add to the binary.
 * - Assumptions fail to compile unless the types are what earlier probes found. They cost next to
 *   nothing, and so spare most configurations that build.
 */
#pragma once

#include "base/data/element.h"

enum { OPENCL_PROBE_PARTS = 6 }; /* kernels for each type; enough for 128 MiB */

struct opencl_type {
    const char *name;
    struct element element; /* zeroed if the compiler would not tell */
};

/* Whether the name alone tells all that there is to know. */
bool opencl_type_is_built_in(const char *name, struct element *element);

void opencl_write_probes(struct strbuf *source, const struct opencl_type *types, size_t count);
const char *opencl_probe_name(struct arena *arena, size_t type, unsigned part);
struct element opencl_read_probes(size_t blocks[OPENCL_PROBE_PARTS][3]);

void opencl_write_assumptions(struct strbuf *source, const struct opencl_type *types, size_t count);
bool opencl_log_blames_assumption(const char *log);
