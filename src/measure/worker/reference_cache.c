#include "measure/worker/reference_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "measure/worker/memory_limit.h"

/* Written after the bytes that follow it, so that a record is there whole or not at all. */
struct record {
    struct hash key;
    uint64_t size;
};

/* A lock of this kind ends with its process. False if the worker was given /dev/null. */
static bool set_lock(int file, short type)
{
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
           fcntl(file, F_SETLKW, &(struct flock){.l_type = type}) == 0;
}

/* Sets the offset of the key's record or, if there is none, of the free space. */
static bool find(int file, struct hash key, off_t *offset)
{
    struct record record;
    for (*offset = 0; pread(file, &record, sizeof record, *offset) == sizeof record && record.size;
         *offset += (off_t)(sizeof record + record.size))
        if (hash_equal(record.key, key))
            return true;
    return false;
}

bool reference_cache_get(int file, struct hash key, void *bytes, size_t size)
{
    off_t offset;
    bool found = set_lock(file, F_RDLCK) && find(file, key, &offset);
    for (size_t done = 0; found && done < size;) {
        ssize_t got = pread(file, (char *)bytes + done, size - done,
                            offset + (off_t)(sizeof(struct record) + done));
        found = got > 0;
        done += (size_t)got;
    }
    set_lock(file, F_UNLCK);
    return found;
}

void reference_cache_put(int file, struct hash key, const void *bytes, size_t size)
{
    struct record record = {key, size};
    uint64_t limit = memory_total() / 8;
    off_t offset;
    if (size <= limit && set_lock(file, F_WRLCK) && !find(file, key, &offset)) {
        if ((uint64_t)offset + size > limit)
            offset = 0;
        if (ftruncate(file, offset) == 0 &&
            lseek(file, offset + (off_t)sizeof record, SEEK_SET) >= 0 &&
            file_write_all(file, bytes, size) && lseek(file, offset, SEEK_SET) >= 0)
            file_write_all(file, &record, sizeof record);
    }
    set_lock(file, F_UNLCK);
}
