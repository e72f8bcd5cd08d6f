/*
 * Kills a worker that uses too much memory, before the machine runs out. What counts is the
 * resident memory of the worker and of all its descendants, less the files that they map. A limit
 * on address space would not do, since CUDA and the sanitizers reserve terabytes of it.
 *
 * There is one list of watched workers in a process, and any thread may use it.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"

struct memory_limit {
    uint64_t bytes;
    /*
     * If set, it is for all the workers together. When they pass it, the one that has grown the
     * most since its last request is killed.
     */
    bool is_shared;
};

/* The machine's memory, or the limit of this process's cgroup if that is less. */
uint64_t memory_total(void);

/* The least limit on the cgroups in `membership` (as /proc/self/cgroup), or UINT64_MAX. */
uint64_t memory_cgroup_limit(const char *membership, const char *mount);

/* KTUNE_WORKER_MEMORY for each worker; without it, three quarters of memory_total(), shared. */
bool memory_limit_get(struct memory_limit *limit, struct error *error);

/* Appends "was killed for exceeding ...", with the limit and the variable that sets it. */
void memory_limit_describe(struct memory_limit limit, struct strbuf *out);

/* Of one process, in bytes and with its mapped files. */
uint64_t memory_resident(pid_t pid);

/* The worker leads a process group. Remove it before it is reaped and its pid can be reused. */
void memory_watch_add(pid_t pid, struct memory_limit limit);
void memory_watch_remove(pid_t pid);

void memory_watch_note_request(pid_t pid);
bool memory_watch_has_killed(pid_t pid);

/* Enforces the limits if that is due, and gives the seconds until it next is. */
double memory_watch_check(void);
