/* A mutex and its condition, for two threads that take turns. */
#pragma once

#include <pthread.h>

struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

void monitor_init(struct monitor *monitor);
void monitor_release(struct monitor *monitor);

void monitor_enter(struct monitor *monitor);
void monitor_leave(struct monitor *monitor);

/* Both are called inside. A wait may end early, and `seconds` may be infinite. */
void monitor_wake(struct monitor *monitor);
void monitor_wait(struct monitor *monitor, double seconds);
