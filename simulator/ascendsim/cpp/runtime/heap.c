// The heap of the user's code, linked into each library in place of the C library's.
//
// It lies apart from Python's, so a program that writes past a buffer or frees it twice cannot take
// the simulator down with it. A large block ends at a guard page, where such a write faults.

#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kAlignment = 64, kLargeBytes = 1 << 14, kClasses = kLargeBytes / kAlignment + 1 };
enum { kInUse = 0x5a5a0001, kFreed = 0x5a5a0002 };
static const size_t kReservedBytes = (size_t)1 << 38, kSmallBytes = (size_t)1 << 34;

typedef struct Block {  // just before the bytes that it describes
    struct Block* next_free;
    size_t size;
    uint32_t state;
} Block;

// Small blocks are used again. Large ones give back their pages, but keep their addresses.
static char *start, *small_end, *small_ready, *large_end;
static Block* free_blocks[kClasses];
static atomic_flag busy = ATOMIC_FLAG_INIT;

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
static Block* block_of(void* bytes) { return (Block*)((char*)bytes - kAlignment); }
static int is_ours(void* bytes) {
    return start && (uintptr_t)bytes - (uintptr_t)start < kReservedBytes;
}
static int open_pages(char* first, size_t size) {
    return !mprotect(first, size, PROT_READ | PROT_WRITE);
}

static char* take(size_t size, size_t alignment) {
    size_t page = getpagesize();
    if (!start) {
        void* reserved = mmap(NULL, kReservedBytes, PROT_NONE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (reserved == MAP_FAILED) return NULL;
        small_end = small_ready = start = reserved;
        large_end = start + kSmallBytes;
    }
    if (size >= kLargeBytes || alignment > kAlignment) {
        size_t padded = round_up(size, alignment), pages = round_up(padded + kAlignment, page);
        if (pages + page > start + kReservedBytes - large_end || !open_pages(large_end, pages))
            return NULL;
        large_end += pages + page;
        return large_end - page - padded;
    }
    Block** list = &free_blocks[round_up(size, kAlignment) / kAlignment];
    if (*list && is_ours(*list) && (*list)->state == kFreed) {
        Block* block = *list;
        *list = block->next_free;
        return (char*)block + kAlignment;
    }
    if (small_end + 2 * kLargeBytes > small_ready) {
        if (small_ready == start + kSmallBytes || !open_pages(small_ready, 1 << 20)) return NULL;
        small_ready += 1 << 20;
    }
    char* bytes = small_end + kAlignment;
    small_end = bytes + round_up(size, kAlignment);
    return bytes;
}

void* aligned_alloc(size_t alignment, size_t size) {
    if (size > kReservedBytes) return NULL;
    while (atomic_flag_test_and_set(&busy)) continue;
    char* bytes = take(size, alignment < 16 ? 16 : alignment);
    atomic_flag_clear(&busy);
    if (bytes) *block_of(bytes) = (Block){NULL, size, kInUse};
    return bytes;
}

void* malloc(size_t size) { return aligned_alloc(16, size); }

int posix_memalign(void** bytes, size_t alignment, size_t size) {
    return (*bytes = aligned_alloc(alignment, size)) ? 0 : ENOMEM;
}

void* calloc(size_t count, size_t each) {
    size_t size;
    void* bytes = __builtin_mul_overflow(count, each, &size) ? NULL : malloc(size);
    return bytes && size < kLargeBytes ? memset(bytes, 0, size) : bytes;
}

void free(void* bytes) {
    // Others come from strdup or its like, or are mistakes on which the C library would abort with
    // its heap locked.
    if (!is_ours(bytes)) return;
    Block* block = block_of(bytes);
    if (block->state != kInUse) abort();
    block->state = kFreed;
    if ((char*)bytes >= start + kSmallBytes) {
        size_t page = getpagesize();
        char* first = (char*)((uintptr_t)block / page * page);
        size_t size = round_up((char*)bytes + block->size - first, page);
        mmap(first, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
             0);
        return;
    }
    while (atomic_flag_test_and_set(&busy)) continue;
    Block** list = &free_blocks[round_up(block->size, kAlignment) / kAlignment % kClasses];
    block->next_free = *list;
    *list = block;
    atomic_flag_clear(&busy);
}

void* realloc(void* old, size_t size) {
    if (old && !is_ours(old))
        return ((void* (*)(void*, size_t))dlsym(RTLD_DEFAULT, "realloc"))(old, size);
    void* bytes = malloc(size);
    if (bytes && old) {
        memcpy(bytes, old, size < block_of(old)->size ? size : block_of(old)->size);
        free(old);
    }
    return bytes;
}
