// The record of a vector function, which grows natively and goes to Python once, at its end.
// include/ascendsim/reg/record.h writes to it, and cpp/registers.py reads it.
#pragma once

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    const void* form;
    uint64_t site;
    uint32_t values[6];  // three sources, the mask, and what two destinations held
    int32_t address;
    int32_t count;
} Entry;

typedef struct {
    int depth;      // of vector functions and scopes, of which the outermost counts
    uint32_t base;  // values below it are those of earlier functions
    size_t count, capacity;
    Entry* entries;
    uint64_t* scalars;  // apart, so that calls which differ only in these have equal records
} Recording;

enum { kMostEntries = 1 << 22 };
static const uint32_t kAbsent = UINT32_MAX;

// Returns the entry's first value, or 0 if there is no room.
static inline uint32_t append(Recording* self, Entry entry, uint64_t scalar) {
    if (self->count == self->capacity) {
        if (self->capacity == kMostEntries) return 0;
        self->capacity = self->capacity ? 2 * self->capacity : 1024;
        self->entries = realloc(self->entries, self->capacity * sizeof(Entry));
        self->scalars = realloc(self->scalars, self->capacity * sizeof(uint64_t));
    }
    for (int i = 0; i < 6; ++i) {
        uint32_t value = entry.values[i];
        if (value != kAbsent) entry.values[i] = value < self->base + 2 ? 0 : value - self->base;
    }
    self->entries[self->count] = entry;
    self->scalars[self->count] = scalar;
    return self->base + 2 * ++self->count;
}
