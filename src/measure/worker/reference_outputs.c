#include "measure/worker/reference_outputs.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/table.h"
#include "measure/worker/memory_limit.h"
#include "measure/worker/protocol.h"

bool reference_outputs_create(struct reference_outputs *outputs, struct contents *inputs,
                              const struct recipe *recipe, size_t first, const bool *wanted,
                              struct error *error)
{
    const struct binding *binding = inputs->binding;
    size_t count = binding->spec->argument_count;
    *outputs = (struct reference_outputs){.inputs = inputs};
    outputs->arrays = arena_alloc(&outputs->arena, count, sizeof *outputs->arrays);
    outputs->items = arena_alloc(&outputs->arena, count, sizeof *outputs->items);
    for (size_t k = first; k < recipe->check_count; k++) {
        const struct check *check = &recipe->checks[k];
        size_t argument = check->validator.argument;
        if ((wanted && !wanted[argument]) || !hash_equal(check->run, recipe->checks[first].run))
            continue;
        ARENA_PUSH(&outputs->arena, outputs->checks, outputs->check_count, check);
        outputs->items[argument] = MAX(outputs->items[argument], check->items);
        if (!outputs->arrays[argument].bytes &&
            !array_create(&outputs->arrays[argument], check->type,
                          binding->arguments[argument].elements, error))
            return false;
        outputs->arrays[argument].extents = binding->arguments[argument].extents;
        outputs->arrays[argument].rank = binding->arguments[argument].rank;
    }
    return true;
}

void reference_outputs_release(struct reference_outputs *outputs)
{
    for (size_t k = 0; k < outputs->inputs->binding->spec->argument_count; k++)
        array_release(&outputs->arrays[k]);
    arena_release(&outputs->arena);
}

/* Written after the bytes that follow it, so that a record is there whole or not at all. */
struct record {
    struct hash key;
    uint64_t size;
    double written_at; /* in the first record, it tells whether the file was emptied meanwhile */
};

/* The records that this process has seen. A dispatch leaves some for each of its many sizes. */
static struct {
    struct table offsets;
    off_t end;
    double first_written_at;
} seen;

/* A lock of this kind ends with its process. False if the worker was given /dev/null. */
static bool set_lock(short type)
{
    struct stat status;
    return fstat(WORKER_REFERENCE_CACHE, &status) == 0 && S_ISREG(status.st_mode) &&
           fcntl(WORKER_REFERENCE_CACHE, F_SETLKW, &(struct flock){.l_type = type}) == 0;
}

static bool read_record(off_t offset, struct record *record)
{
    return pread(WORKER_REFERENCE_CACHE, record, sizeof *record, offset) == sizeof *record &&
           record->size;
}

/* Sets the offset of the key's record or, if there is none, of the free space. */
static bool find(struct hash key, off_t *offset)
{
    struct record record = {0};
    if (!read_record(0, &record) || record.written_at != seen.first_written_at) {
        table_release(&seen.offsets);
        seen.end = 0;
        seen.first_written_at = record.written_at;
    }
    for (; read_record(seen.end, &record); seen.end += (off_t)(sizeof record + record.size))
        table_put(&seen.offsets, record.key, (size_t)seen.end);
    size_t found = (size_t)seen.end;
    bool is_there = table_get(&seen.offsets, key, &found);
    *offset = (off_t)found;
    return is_there;
}

bool reference_cache_get(struct reference_outputs *outputs)
{
    bool found = set_lock(F_RDLCK);
    for (size_t k = 0; found && k < outputs->check_count; k++) {
        const struct check *check = outputs->checks[k];
        unsigned char *bytes = outputs->arrays[check->validator.argument].bytes;
        off_t offset;
        found = find(check->expected, &offset);
        for (size_t done = 0; found && done < check->size;) {
            ssize_t got = pread(WORKER_REFERENCE_CACHE, bytes + done, check->size - done,
                                offset + (off_t)(sizeof(struct record) + done));
            found = got > 0;
            done += (size_t)got;
        }
    }
    set_lock(F_UNLCK);
    return found;
}

void reference_cache_put(const struct reference_outputs *outputs)
{
    const int file = WORKER_REFERENCE_CACHE;
    uint64_t limit = memory_total() / 8;
    bool is_locked = set_lock(F_WRLCK);
    for (size_t k = 0; is_locked && k < outputs->check_count; k++) {
        const struct check *check = outputs->checks[k];
        struct record record = {check->expected, check->size, clock_seconds()};
        off_t offset;
        if (record.size > limit || find(record.key, &offset))
            continue;
        if ((uint64_t)offset + record.size > limit)
            offset = 0;
        if (ftruncate(file, offset) == 0 &&
            lseek(file, offset + (off_t)sizeof record, SEEK_SET) >= 0 &&
            file_write_all(file, outputs->arrays[check->validator.argument].bytes, record.size) &&
            lseek(file, offset, SEEK_SET) >= 0)
            file_write_all(file, &record, sizeof record);
    }
    set_lock(F_UNLCK);
}
