#include "measure/worker/reference_cache.h"

#include <unistd.h>

#include "base/file.h"

/* Written after the bytes that follow it, so that a record is there whole or not at all. */
struct record {
    struct hash key;
    uint64_t size;
};

/* The offset of the key's record or, if `*found` is false, of the free space. */
static off_t find(int reference_cache, struct hash key, bool *found)
{
    off_t offset = 0;
    struct record record;
    while ((*found = pread(reference_cache, &record, sizeof record, offset) == sizeof record &&
                     record.size) &&
           !hash_equal(record.key, key))
        offset += (off_t)(sizeof record + record.size);
    return offset;
}

bool reference_cache_get(int reference_cache, struct hash key, void *bytes, size_t size)
{
    bool found;
    off_t offset = find(reference_cache, key, &found) + (off_t)sizeof(struct record);
    for (size_t done = 0; found && done < size;) {
        ssize_t got =
            pread(reference_cache, (char *)bytes + done, size - done, offset + (off_t)done);
        found = got > 0;
        done += (size_t)got;
    }
    return found;
}

void reference_cache_put(int reference_cache, struct hash key, const void *bytes, size_t size)
{
    bool found;
    struct record record = {key, size};
    off_t offset = find(reference_cache, key, &found);
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 8;
    if (found || (double)offset + (double)size > limit || ftruncate(reference_cache, offset) != 0)
        return;
    if (lseek(reference_cache, offset + (off_t)sizeof record, SEEK_SET) >= 0 &&
        file_write_all(reference_cache, bytes, size) &&
        lseek(reference_cache, offset, SEEK_SET) >= 0)
        file_write_all(reference_cache, &record, sizeof record);
}
