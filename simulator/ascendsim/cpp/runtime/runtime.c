// The native half of the bridge: a stack for each core, and the hooks that compiled code calls.
//
// Python resumes a coroutine, which runs until it needs something, leaves a record and switches
// back. So Python never runs on top of the user's frames, and after an error the stack is dropped.
// Faults and exits are records too, after which the coroutine is not resumed.

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE  // its longjmp refuses to change stacks

#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../include/ascendsim/record.h"
#include "memo.h"
#include "recording.h"

#define EXPORT __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define WORDS(...) (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

enum {
    kStackBytes = 8 << 20,
    kGuardBytes = 1 << 20,
    kMostSites = 24,
    kTurnsPerReport = 1 << 20,
    kBounceBytes = 1 << 16,
    kMostDestructors = 4096,
    kMostHits = 1024,
    kMostHitsInStretch = 64,
    kTrailIsFull = 1,  // in place of a record's size
};

typedef struct Frame {  // of an instrumented function
    struct Frame* caller;
    uint64_t site;
} Frame;

typedef struct {
    char *begin, *end;
} Range;

typedef struct {
    // What native.py reads and writes.
    uint64_t result[ASCENDSIM_RESULT_WORDS];
    uint64_t operations;
    uint64_t record[3 + kMostSites + ASCENDSIM_RECORD_WORDS];
    Memo* memo;
    uint64_t node;  // 0 while it is not known
    uint64_t hit_count, stretch_count;
    struct {
        uint32_t number, operations;
    } hits[kMostHits];
    struct {
        uint32_t first, end;  // among the bytes of the hits
        int64_t shift;
    } stretches[kMostHits];
    uint64_t turn_operations, divide_operations, stack_operations;  // prices, from the profile

    int is_stretch_open;
    size_t record_bytes;
    int64_t place[4];
    int is_core, is_started;
    int (*entry)(uint64_t, uint64_t);
    uint64_t arguments[2];
    char* stack;
    size_t stack_bytes;
    const char* stack_in_use;  // from here up, when it last left
    Range image, block_local;
    char* own_block_local;
    Frame* top;
    uint64_t turns;
    Recording recording;
    char* store_to;
    uint64_t store_bytes;
    size_t bounce_used;
    _Alignas(64) char bounce[kBounceBytes];  // where the device's bytes wait for a load or a store
    jmp_buf inside, outside;
} Coroutine;

static PER_THREAD Coroutine* running;
EXPORT PER_THREAD Frame* ascendsim_top;
EXPORT PER_THREAD int64_t ascendsim_block_idx, ascendsim_block_num;
EXPORT PER_THREAD int64_t ascendsim_sub_block_idx, ascendsim_sub_block_num;

__attribute__((noinline)) static void leave(Coroutine* self) {
    self->stack_in_use = __builtin_frame_address(0);
    if (!_setjmp(self->inside)) _longjmp(self->outside, 1);
}

// The memo.

static Key key_in(const Coroutine* self, uint64_t node) {
    return key_of(node, self->record, self->record_bytes / sizeof *self->record);
}

// Answers the call in the record, and adds it to the trail, if the memo has it.
EXPORT int ascendsim_recall(Coroutine* self) {
    if (!self->node || self->operations > UINT32_MAX) return 0;
    Key key = key_in(self, self->node);
    const Known* known = find(self->memo, key);
    if (!known) return 0;
    if (!self->stretch_count || !self->is_stretch_open) {
        self->stretches[self->stretch_count++].first = self->hit_count * sizeof *self->hits;
    }
    __auto_type stretch = &self->stretches[self->stretch_count - 1];
    self->hits[self->hit_count].number = known->number;
    self->hits[self->hit_count++].operations = self->operations;
    stretch->end = self->hit_count * sizeof *self->hits;
    stretch->shift = shift_of(known, key);
    self->is_stretch_open =
        !key.address_at && stretch->end - stretch->first < kMostHitsInStretch * sizeof *self->hits;
    memcpy(self->result, known->result, sizeof known->result);
    self->node = known->after;
    self->operations = 0;
    return 1;
}

// The call in the record has been recorded under this number, and has its result.
EXPORT void ascendsim_remember(Coroutine* self, uint64_t node, uint64_t after, uint64_t number,
                               int64_t least_shift, int64_t most_shift) {
    Known known = {
        .after = after, .number = number, .least_shift = least_shift, .most_shift = most_shift};
    memcpy(known.result, self->result, sizeof known.result);
    insert(self->memo, key_in(self, node), known);
}

EXPORT void ascendsim_forget(Memo* memo) { clear(memo); }

EXPORT const uint64_t* ascendsim_call(const char* target, int wants_number, const uint64_t* words,
                                      size_t count) {
    Coroutine* self = running;
    if (!self) {
        fprintf(stderr, "error: unsupported: ascendsim takes calls from one thread of a program\n");
        _Exit(1);
    }
    if (self->recording.depth && *target != '.' && strncmp(target, "debug.", 6)) {
        return ascendsim_call(".registers:refuse_call", 0, NULL, 0);
    }
    // A trail ends between two stretches, so that they stay the same from turn to turn.
    if (self->hit_count >= kMostHits - kMostHitsInStretch && !self->is_stretch_open) {
        self->record_bytes = kTrailIsFull;
        leave(self);
    }
    uint64_t* next = self->record + 3;
    for (Frame* frame = ascendsim_top; frame && next < self->record + 3 + kMostSites;
         frame = frame->caller) {
        *next++ = frame->site;
    }
    self->record[0] = (uint64_t)target;
    self->record[1] = wants_number;
    self->record[2] = next - (self->record + 3);
    if (count) memcpy(next, words, count * sizeof *words);
    self->record_bytes = (next + count - self->record) * sizeof *words;
    self->turns = 0;
    if (ascendsim_recall(self)) return self->result;
    if (!self->is_core) fflush(NULL);  // so that the program's output and ours stay in order
    leave(self);
    return self->result;
}

// Time, and the end of endless loops.

EXPORT void ascendsim_count(uint32_t operations) {
    if (running && !running->recording.depth) running->operations += operations;
}

EXPORT void ascendsim_float_division(void) {
    if (running) ascendsim_count(running->divide_operations);
}

EXPORT void ascendsim_stack_access(void) {
    if (running) ascendsim_count(running->stack_operations);
}

EXPORT void ascendsim_turn(void) {
    if (running) ascendsim_count(running->turn_operations);
    if (running && ++running->turns == kTurnsPerReport) {
        ascendsim_call(".failures:looped", 0, WORDS(kUnsigned, kTurnsPerReport));
    }
}

typedef struct {
    Range image;
    uint64_t hash;
} Digest;

static void digest_bytes(Digest* digest, const void* bytes, size_t size) {
    for (const unsigned char* byte = bytes; size--; ++byte)
        digest->hash = mixed(digest->hash, *byte);
}

static int digest_statics(struct dl_phdr_info* object, size_t size, void* argument) {
    Digest* digest = argument;
    for (const ElfW(Phdr)* part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         ++part) {
        const char* begin = (const char*)object->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W && begin >= digest->image.begin &&
            begin < digest->image.end) {
            digest_bytes(digest, begin, part->p_memsz);
        }
    }
    return 0;
}

// Of all variables of a core that has left: in its registers, on its stack and in the library.
EXPORT uint64_t ascendsim_digest(const Coroutine* self) {
    Digest digest = {self->image, 0};
    digest_bytes(&digest, self->inside, sizeof self->inside);
    digest_bytes(&digest, self->stack_in_use, self->stack + kStackBytes - self->stack_in_use);
    digest_bytes(&digest, self->own_block_local, self->block_local.end - self->block_local.begin);
    dl_iterate_phdr(digest_statics, &digest);
    return digest.hash;
}

// Vector functions. Their own scalar unit is not timed.

static int is_in_ub(uint64_t pointer) {  // see LocalAddress in tensor.h; positions 8 to 11
    return pointer >> 34 == (1 << 20 | 2);
}

static void send_recording(const char* target) {
    const Recording* all = &running->recording;
    ascendsim_call(
        target, 0,
        WORDS(kBytes, (uint64_t)all->entries, all->count * sizeof(Entry), kBytes,
              (uint64_t)all->scalars, all->count * sizeof(uint64_t), kUnsigned, all->base));
}

EXPORT void ascendsim_enter_scope(void) {
    if (!running->recording.depth) ascendsim_call(".registers:begin", 0, NULL, 0);
    ++running->recording.depth;
}

EXPORT void ascendsim_leave_scope(void) {
    Recording* all = &running->recording;
    if (--all->depth) return;
    send_recording(".registers:end");
    all->base += 2 * all->count + 2;
    all->count = 0;
}

EXPORT int ascendsim_is_in_scope(void) { return running && running->recording.depth; }

// An address on the stack names a variable. Without a form, it is an access of the scalar unit.
EXPORT uint32_t ascendsim_record(const void* form, uint32_t a, uint32_t b, uint32_t c,
                                 uint32_t mask, uint32_t old, uint32_t second_old, uint64_t pointer,
                                 int32_t count, uint64_t scalar) {
    if (!ascendsim_is_in_scope()) ascendsim_call(".registers:refuse_outside", 0, NULL, 0);
    if (pointer - (uint64_t)running->stack < kStackBytes && scalar == UINT64_MAX) {
        pointer -= (uint64_t)running->stack;
    } else if (pointer >> 32 && !is_in_ub(pointer)) {
        ascendsim_call(".registers:refuse_pointer", 0, NULL, 0);
    }
    const Frame* frame = ascendsim_top;
    while (frame && !frame->site) frame = frame->caller;
    Entry entry = {form, frame ? frame->site : 0, {a, b, c, mask, old, second_old}, pointer, count};
    uint32_t value = append(&running->recording, entry, scalar);
    if (!value) ascendsim_call(".registers:refuse_length", 0, WORDS(kUnsigned, kMostEntries));
    return value;
}

// Lets Python work out the UB and the registers as they are at this point of the function.
EXPORT void ascendsim_rehearse(void) { send_recording(".registers:rehearse"); }

static int record_scalar_access(const char* address, char* bytes, uint64_t size, int is_store) {
    if (!ascendsim_is_in_scope() || !is_in_ub((uint64_t)address)) return 0;
    for (uint64_t done = 0; done < size; done += 8) {
        uint64_t bits = 0, piece = size - done < 8 ? size - done : 8;
        if (is_store) memcpy(&bits, bytes + done, piece);
        ascendsim_record(NULL, kAbsent, kAbsent, kAbsent, kAbsent, 0, 0, (uint64_t)address + done,
                         is_store ? -piece : piece, bits);
    }
    if (!is_store) {
        ascendsim_rehearse();
        ascendsim_call(
            ".registers:load", 0,
            WORDS(kUnsigned, (uint32_t)(uint64_t)address, kBytes, (uint64_t)bytes, size));
    }
    return 1;
}

// Loads and stores. What is neither the core's stack nor the library's own data is the device's.

static int is_foreign(const char* address) {
    const Coroutine* self = running;
    return self && self->is_core &&
           !(address >= self->stack && address < self->stack + kStackBytes) &&
           !(address >= self->image.begin && address < self->image.end);
}

static char* bounce(uint64_t size) {
    Coroutine* self = running;
    if (size > kBounceBytes / 4) ascendsim_call(".failures:too_large", 0, WORDS(kUnsigned, size));
    if (self->bounce_used + size > kBounceBytes) self->bounce_used = 0;
    char* place = self->bounce + self->bounce_used;
    self->bounce_used += (size + 63) & ~63;
    return place;
}

static void transfer(const char* target, const char* address, const char* bytes, uint64_t size) {
    ascendsim_call(target, 0, WORDS(kUnsigned, (uint64_t)address, kBytes, (uint64_t)bytes, size));
}

EXPORT const char* ascendsim_load(const char* address, uint64_t size) {
    if (!is_foreign(address)) {
        ascendsim_stack_access();
        return address;
    }
    char* bytes = bounce(size);
    if (!record_scalar_access(address, bytes, size, 0))
        transfer(".memory:load", address, bytes, size);
    return bytes;
}

EXPORT char* ascendsim_store(char* address, uint64_t size) {
    if (!is_foreign(address)) {
        ascendsim_stack_access();
        return address;
    }
    running->store_to = address;
    running->store_bytes = size;
    running->bounce_used = 0;
    return bounce(size);
}

EXPORT void ascendsim_stored(void) {
    Coroutine* self = running;
    if (!self || !self->store_bytes) return;
    uint64_t size = self->store_bytes;
    self->store_bytes = 0;
    if (record_scalar_access(self->store_to, self->bounce, size, 1)) return;
    transfer(".memory:store", self->store_to, self->bounce, size);
}

EXPORT void ascendsim_copy(char* to, const char* from, uint64_t size, _Bool is_volatile) {
    if (!is_foreign(to) && !is_foreign(from)) {
        memmove(to, from, size);
        return;
    }
    for (uint64_t done = 0, piece; done < size; done += piece) {
        char bytes[512];
        piece = size - done < sizeof bytes ? size - done : sizeof bytes;
        memcpy(bytes, ascendsim_load(from + done, piece), piece);
        memcpy(ascendsim_store(to + done, piece), bytes, piece);
        ascendsim_stored();
    }
}

EXPORT void ascendsim_fill(char* to, char value, uint64_t size, _Bool is_volatile) {
    for (uint64_t done = 0, piece; done < size; done += piece) {
        piece = size - done < 512 ? size - done : 512;
        memset(ascendsim_store(to + done, piece), value, piece);
        ascendsim_stored();
    }
}

// Failures.

EXPORT void ascendsim_unreachable(void) { ascendsim_call(".failures:went_astray", 0, NULL, 0); }

EXPORT void ascendsim_divides(_Bool by_zero) {
    if (by_zero && running) ascendsim_call(".failures:divided_by_zero", 0, NULL, 0);
}

static struct {
    void (*destroy)(void*);
    void* object;
} destructors[kMostDestructors];
static int destructor_count;

// Statics are destroyed when their program ends, not when Python does.
EXPORT int ascendsim_atexit(void (*destroy)(void*), void* object, void* library) {
    if (destructor_count == kMostDestructors) return -1;
    destructors[destructor_count].destroy = destroy;
    destructors[destructor_count++].object = object;
    return 0;
}

EXPORT void ascendsim_forget_destructors(void) { destructor_count = 0; }

EXPORT void ascendsim_quit(int status) {
    if (!running) _Exit(status);
    ascendsim_call(".failures:exited", 0, WORDS(kSigned, (uint64_t)(int64_t)status));
}

EXPORT void ascendsim_exit(int status) {
    while (running && !running->is_core && destructor_count) {
        --destructor_count;
        destructors[destructor_count].destroy(destructors[destructor_count].object);
    }
    ascendsim_quit(status);
}

static const int kFaults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
static struct sigaction earlier[NSIG];

static void on_fault(int number, siginfo_t* info, void* context) {
    Coroutine* self = running;
    if (!self) {  // it is not the user's code
        sigaction(number, &earlier[number], NULL);
        raise(number);
        return;
    }
    const char* address = info->si_addr;
    int overflowed =
        number == SIGSEGV && address < self->stack && address >= self->stack - kGuardBytes;
    ascendsim_call(".failures:crashed", 0, WORDS(kSigned, number, kBool, overflowed));
}

static void catch_faults(void) {
    stack_t stack;
    if (!sigaltstack(NULL, &stack) && (stack.ss_flags & SS_DISABLE)) {
        stack = (stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18};
        sigaltstack(&stack, NULL);
    }
    struct sigaction ours = {.sa_sigaction = on_fault,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < sizeof kFaults / sizeof *kFaults; ++i) {
        struct sigaction theirs;
        sigaction(kFaults[i], &ours, &theirs);
        if (theirs.sa_sigaction != on_fault) earlier[kFaults[i]] = theirs;
    }
}

// Coroutines.

EXPORT Coroutine* ascendsim_create(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    size_t size = kGuardBytes + kStackBytes + sizeof(Coroutine);
    char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    mprotect(memory, kGuardBytes, PROT_NONE);
    Coroutine* self = (Coroutine*)(memory + kGuardBytes + kStackBytes);
    self->stack = memory + kGuardBytes;
    catch_faults();
    return self;
}

EXPORT void ascendsim_destroy(Coroutine* self) {
    free(self->own_block_local);
    free(self->recording.entries);
    free(self->recording.scalars);
    munmap(self->stack - kGuardBytes, kGuardBytes + kStackBytes + sizeof(Coroutine));
}

// `place` is null for the host. `ranges` are those of the library, and of its __BLOCK_LOCAL__ data.
EXPORT void ascendsim_prepare(Coroutine* self, void* entry, uint64_t first, uint64_t second,
                              const int64_t* place, const Range* ranges) {
    self->entry = entry;
    self->arguments[0] = first;
    self->arguments[1] = second;
    self->is_started = 0;
    self->top = NULL;
    self->is_core = place != NULL;
    self->stack_bytes = kStackBytes;
    if (!place) return;
    self->stack_bytes -= (second + 63) & ~63;  // a core's arguments are bytes, on its own stack
    self->arguments[0] = (uint64_t)memcpy(self->stack + self->stack_bytes, (void*)first, second);
    memcpy(self->place, place, sizeof self->place);
    self->image = ranges[0];
    self->block_local = ranges[1];
    size_t size = ranges[1].end - ranges[1].begin;
    if (size)
        self->own_block_local = memcpy(realloc(self->own_block_local, size), ranges[1].begin, size);
}

static void swap_block_local(Coroutine* self) {
    char* own = self->own_block_local;
    for (char* shared = self->block_local.begin; shared < self->block_local.end; ++shared, ++own) {
        char byte = *shared;
        *shared = *own;
        *own = byte;
    }
}

static void begin(void) {
    Coroutine* self = running;
    self->result[0] = self->entry(self->arguments[0], self->arguments[1]);
    self->record_bytes = 0;
    fflush(NULL);
    leave(self);
}

// Returns the size of the next record, or 0 at the end.
EXPORT size_t ascendsim_resume(Coroutine* self) {
    running = self;
    ascendsim_top = self->top;
    ascendsim_block_idx = self->place[0];
    ascendsim_block_num = self->place[1];
    ascendsim_sub_block_idx = self->place[2];
    ascendsim_sub_block_num = self->place[3];
    self->operations = 0;
    swap_block_local(self);
    if (!_setjmp(self->outside)) {
        if (self->is_started) _longjmp(self->inside, 1);
        self->is_started = 1;
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = self->stack, .ss_size = self->stack_bytes};
        context.uc_link = NULL;
        makecontext(&context, begin, 0);
        setcontext(&context);
    }
    swap_block_local(self);
    self->top = ascendsim_top;
    running = NULL;
    return self->record_bytes;
}

// Not every compiler's support library has the conversions to bfloat16.

EXPORT __bf16 __truncsfbf2(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t high = value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    __bf16 result;
    memcpy(&result, &high, sizeof result);
    return result;
}

EXPORT __bf16 __truncdfbf2(double value) { return __truncsfbf2((float)value); }
