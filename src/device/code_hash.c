#include "device/code_hash.h"

#include <string.h>

#include "device/package.h"

/*
 * PoCL's binary starts with a hash of the source and with bitcode that names a temporary file. The
 * kernels follow, as machine code. Gives where they start, or 0 for any other binary.
 */
static size_t skip_pocl_bitcode(const char *code, size_t size)
{
    static const char MAGIC[] = "poclbin", BITCODE[] = "/program.bc", ELF[] = "\177ELF";
    uint32_t length;
    const char *name = size >= sizeof MAGIC && memcmp(code, MAGIC, sizeof MAGIC) == 0
                           ? memmem(code, size, BITCODE, strlen(BITCODE))
                           : NULL;
    size_t start = name ? (size_t)(name - code) + strlen(BITCODE) + sizeof length : size;
    if (start >= size)
        return 0;
    memcpy(&length, code + start - sizeof length, sizeof length);
    start += length;
    return start < size && memmem(code + start, size - start, ELF, strlen(ELF)) ? start : 0;
}

struct hash code_hash(const void *binary, size_t size)
{
    struct arena arena = {0};
    struct package package;
    struct error is_bare_code;
    /* The rest of a package comes from the compiler's log, which a driver's cache may cut short. */
    if (!package_read(&arena, binary, size, &package, &is_bare_code))
        package = (struct package){.code = binary, .code_size = size};
    size_t start = skip_pocl_bitcode(package.code, package.code_size);
    struct hash hash = hash_of((const char *)package.code + start, package.code_size - start);
    arena_release(&arena);
    return hash;
}
