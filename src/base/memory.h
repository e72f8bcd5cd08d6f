/*
 * Allocation that aborts when memory runs out. It is for sizes that ktune bounds; where the user
 * picks the size, call malloc and report the failure.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *old, size_t count, size_t size) NEVER_NULL;
void *xmemdup(const void *bytes, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

/*
 * Makes room for one more item in an array that has only ever grown through this function, and
 * returns it. The capacity is the next power of two, and so need not be stored.
 */
void *array_grow(void *array, size_t count, size_t item_size) NEVER_NULL;

#define ARRAY_PUSH(array, count, item)                                                             \
    ((array) = array_grow(array, count, sizeof *(array)), (array)[count] = (item), (count)++)
