#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 16384 };

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    max_align_t bytes[];
};

void *arena_try_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    bytes += -bytes % _Alignof(max_align_t);
    struct arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < bytes) {
        size_t capacity = bytes > BLOCK_SIZE ? bytes : BLOCK_SIZE;
        block = malloc(sizeof *block + capacity);
        if (!block)
            return NULL;
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
        arena->held += capacity;
    }
    char *memory = (char *)block->bytes + block->used;
    block->used += bytes;
    return memset(memory, 0, bytes);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    void *memory = arena_try_alloc(arena, count, size);
    if (!memory)
        abort();
    return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, 1, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, 1, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list trial;
    va_copy(trial, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, trial) + 1;
    va_end(trial);
    char *text = arena_alloc(arena, 1, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_take_text(struct arena *arena, struct strbuf *buffer)
{
    char *text = arena_strdup(arena, strbuf_text(buffer));
    strbuf_release(buffer);
    return text;
}

void *arena_grow(struct arena *arena, void *array, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return array;
    void *larger = arena_alloc(arena, count ? 2 * count : 1, item_size);
    return count ? memcpy(larger, array, count * item_size) : larger;
}

static void drop_newest(struct arena *arena)
{
    struct arena_block *block = arena->newest;
    arena->newest = block->older;
    arena->held -= block->capacity;
    free(block);
}

void arena_reset(struct arena *arena)
{
    while (arena->newest && (arena->newest->older || arena->newest->capacity > BLOCK_SIZE))
        drop_newest(arena);
    if (arena->newest)
        arena->newest->used = 0;
}

void arena_release(struct arena *arena)
{
    while (arena->newest)
        drop_newest(arena);
}
