/* The devices and problems that a command is about. */
#pragma once

#include "choose/dispatched.h"

struct selection {
    struct standings all;    /* of the name and back end, since a failure at any of them counts */
    struct standing **items; /* those that the filter and the shipping's --set leave */
    size_t count;
    struct dispatches dispatches; /* by name; of all devices, as `all` is */
};

/* Whether the filter's `device`, which is part of a name, lets a device through. */
bool selection_has_device(const struct target_filter *filter, const char *device);

/*
 * What only another spec of the same name has measured is left out. Where a dispatch ships, each
 * problem's winner is the row of the variant that it picks. Where the spec asks for one and none
 * ships, no problem has a winner. Always release it.
 */
bool selection_read(struct selection *selection, struct shipping *shipping,
                    const struct target_filter *filter, struct error *error);
void selection_release(struct selection *selection);
