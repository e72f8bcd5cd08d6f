#include "device/cuda/precompiled_heap.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * CuTe needs 300 MB, which is more than NVRTC's default. Only what is used takes memory. The odd
 * size tells the heap's mapping from any other.
 */
enum { HEAP_SIZE = (1 << 30) + (7 << 16) };

static char *heap;

void cuda_prepare_precompiled_heap(const struct cuda_toolkit *toolkit)
{
    heap = NULL;
    if (toolkit->nvrtcSetPCHHeapSize)
        toolkit->nvrtcSetPCHHeapSize(HEAP_SIZE);
}

/*
 * False if a real mapping must do. NVRTC drops all pieces by mapping the whole heap anew. That can
 * be skipped, since it maps each piece from a file before it uses it.
 */
static bool fill_heap(char *start, size_t size, int flags, int file, off_t offset)
{
    if (flags & MAP_ANONYMOUS)
        return start == heap && size == HEAP_SIZE;
    return pread(file, start, size, offset) == (ssize_t)size;
}

/* The build's own calls go to mmap64(), and NVRTC's to this name. */
void *cuda_map_memory(void *address, size_t size, int protection, int flags, int file,
                      off_t offset) __asm__("mmap");

void *cuda_map_memory(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    bool is_in_heap =
        heap && size <= HEAP_SIZE && (uintptr_t)address - (uintptr_t)heap <= HEAP_SIZE - size;
    if (is_in_heap && protection == (PROT_READ | PROT_WRITE) &&
        (flags & ~MAP_ANONYMOUS) == (MAP_PRIVATE | MAP_FIXED) &&
        fill_heap(address, size, flags, file, offset))
        return address;
    void *mapped = mmap64(address, size, protection, flags, file, offset);
    if (size == HEAP_SIZE && flags & MAP_ANONYMOUS && mapped != MAP_FAILED) {
        heap = mapped;
        madvise(heap, size, MADV_HUGEPAGE);
    }
    return mapped;
}
