/* Many allocations that are freed together. A zeroed `struct arena` is empty. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/strbuf.h"

struct arena {
    struct arena_block *newest;
    size_t held; /* bytes taken from the system, for callers that enforce a limit */
};

/* Zeroed, and aligned for any type. The `try` form gives NULL where the other aborts. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) NEVER_NULL;
void *arena_try_alloc(struct arena *arena, size_t count, size_t size);

void *arena_copy(struct arena *arena, const void *bytes, size_t size) NEVER_NULL;
char *arena_strdup(struct arena *arena, const char *text) NEVER_NULL;
char *arena_strndup(struct arena *arena, const char *text, size_t length) NEVER_NULL;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), nonnull(2))) NEVER_NULL;

/* Moves the buffer's text into the arena, and releases the buffer. */
char *arena_take_text(struct arena *arena, struct strbuf *buffer) NEVER_NULL;

/* As array_grow() and ARRAY_PUSH(), in an arena. */
void *arena_grow(struct arena *arena, void *array, size_t count, size_t item_size) NEVER_NULL;
#define ARENA_PUSH(arena, array, count, item)                                                      \
    ((array) = arena_grow(arena, array, count, sizeof *(array)), (array)[count] = (item), (count)++)

/* Both free all allocations. A reset keeps one block for reuse, and so is cheap in a loop. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);
