/* The parameters that can only matter as macros, and what the sources say of each. */
#pragma once

#include "measure/plan/mentions.h"
#include "tune/task.h"

struct suspect {
    size_t parameter;
    struct spec_texts *macros; /* for each kernel, those that its value goes into */
    const char *macro;         /* the one whose use comes nearest to mattering; NULL for none */
    struct macro_use use;      /* of that one; it is certain if that of every macro is */
    bool reaches_launch;       /* it is in use, but its macro is overridden all the same */
    bool has_text_values;
};

struct suspects {
    struct arena arena;
    const struct task *task;
    enum backend_kind backend;
    struct mentions **mentions; /* for each kernel; NULL if the steps never launch it */
    struct suspect *items;
    size_t count;
};

/* The task's spaces are built. They do not move until the arena is released. */
void suspects_find(struct suspects *all, const struct task *task, const struct sources *sources,
                   enum backend_kind backend);

/* For each parameter, whether it may decide if the suspect's macros are ever expanded. */
bool *suspects_find_deciding(struct suspects *suspects, const struct suspect *suspect);

/* Moves a point to the next valid value of one axis, around its end. False if it has no other. */
bool suspects_next_value(const struct space *space, uint32_t *point, size_t axis);
