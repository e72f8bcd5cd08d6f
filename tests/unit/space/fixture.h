/* A space from the `parameters`, `constraints` and so on of a spec. */
#pragma once

#include "search/space/space.h"

enum { MAX_AXES = 32 };

#define USUAL_WORK UINT64_MAX

struct fixture {
    struct snapshot snapshot;
    struct arena arena;
    struct spec *spec;
    const struct problem *problem;
    struct space *space; /* NULL if building it failed */
    struct error error;
};

/* The text starts at line 1 of "space.yaml". Only the `try` form lets the space fail. */
struct fixture *fixture_try(const char *text, uint64_t work) NEVER_NULL;
struct fixture *fixture_open(const char *text, uint64_t work) NEVER_NULL;
void fixture_close(struct fixture *fixture);

/* P0, P1 and so on, each from 1 to 10, under one constraint. */
struct fixture *fixture_digits(int count, const char *constraint, uint64_t work) NEVER_NULL;
