/* Who supplies each argument of an online launch: the application or the library. */
#pragma once

#include "measure/plan/binding.h"

struct role {
    enum {
        ROLE_FIXED,    /* as the spec has it: all but buffers and free scalars */
        ROLE_SCALAR,   /* the application may replace it, as nothing else depends on it */
        ROLE_REQUIRED, /* a buffer of the application's */
        ROLE_OPTIONAL, /* the same if it is bound; else scratch that configurations share */
        ROLE_PRIVATE,  /* a buffer that depends on parameters, so each configuration has its own */
    } kind;
    size_t swap_group; /* the same for buffers that `swap` steps can exchange */
};

/* One for each argument. It refuses a spec whose inputs or outputs depend on a parameter. */
struct role *roles_assign(struct arena *arena, const struct binding *baseline, struct error *error);
