/* The pipelines of one process, as members of a fleet. A zeroed crew is empty. */
#pragma once

#include "measure/worker/link.h"
#include "tune/member.h"
#include "tune/observer.h"

struct crew {
    struct hand **hands;
    size_t count;
    bool hushed;   /* a kernel has the CPU, so all compilers wait */
    bool restless; /* some pipeline has work to take up, and must not be left to sleep */
};

/* The member leaves the crew when it is closed. The crew does not move until then. */
struct member *crew_add(struct crew *crew, const struct device_info *device, size_t compilers,
                        struct observer *observer);

/* As link_poll(), for all its workers and, unless it is NULL, `other`. */
void crew_idle(struct crew *crew, struct link *other, double seconds);
