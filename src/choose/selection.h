/* The devices and problems that a command is about. */
#pragma once

#include "choose/standing.h"

struct selection {
    struct standings all;    /* of the name and back end, since a failure at any of them counts */
    struct standing **items; /* those that the filter and the shipping's --set leave */
    size_t count;
};

/* What only another spec of the same name has measured is left out. Always release it. */
bool selection_read(struct selection *selection, struct shipping *shipping,
                    const struct target_filter *filter, struct error *error);
void selection_release(struct selection *selection);
