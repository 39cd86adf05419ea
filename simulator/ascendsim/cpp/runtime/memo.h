// The calls that core/memo.py has recorded, by the core's node and the call's record. A call that
// is found here gets its result at once, and Python hears of it later, with many others.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../include/ascendsim/record.h"

enum {
    kBuckets = 1 << 14,
    kKnownResultWords = 4,
    kGmAlignment = 512,
    kSlotBits = 39,  // as in addresses.py
};

// The first pointer into GM counts only by its tensor, and by its place within the alignment.
typedef struct {
    uint64_t node;
    const uint64_t* words;
    size_t count;
    size_t address_at;  // 0 without such a pointer
} Key;

typedef struct Known {
    struct Known* next;
    uint64_t hash, node, after, number;
    int64_t least_shift, most_shift;  // of the address, from that in `words`
    uint64_t result[kKnownResultWords];
    size_t count;
    uint64_t words[];
} Known;

typedef struct {
    Known* buckets[kBuckets];
} Memo;

static Key key_of(uint64_t node, const uint64_t* record, size_t count) {
    static const char kWordsOf[] = {
        [kNone] = 1,    [kSigned] = 2, [kUnsigned] = 2, [kDouble] = 2, [kBool] = 2,
        [kText] = 2,    [kHandle] = 2, [kBytes] = 3,    [kType] = 2,   [kLocal] = 5,
        [kPointer] = 4, [kEnum] = 3,   [kStruct] = 3,   [kTuple] = 2,
    };
    for (size_t i = 3 + record[2]; i < count; i += kWordsOf[record[i]]) {
        if (record[i] == kPointer && record[i + 2] >> 54 != 1)
            return (Key){node, record, count, i + 2};
    }
    return (Key){node, record, count, 0};
}

static uint64_t word_of(Key key, const uint64_t* words, size_t i) {
    return i && i == key.address_at ? words[i] & (UINT64_MAX << kSlotBits | (kGmAlignment - 1))
                                    : words[i];
}

static uint64_t mixed(uint64_t hash, uint64_t word) {
    return (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15;
}

static uint64_t hash_of(Key key) {
    uint64_t hash = key.node;
    for (size_t i = 0; i < key.count; ++i) {
        hash = mixed(hash, word_of(key, key.words, i));
    }
    return hash ^ hash >> 32;
}

static int64_t shift_of(const Known* known, Key key) {
    return key.words[key.address_at] - known->words[key.address_at];
}

static const Known* find(const Memo* memo, Key key) {
    uint64_t hash = hash_of(key);
    for (const Known* known = memo->buckets[hash % kBuckets]; known; known = known->next) {
        if (known->hash != hash || known->node != key.node || known->count != key.count) continue;
        size_t i = 0;
        while (i < key.count && word_of(key, known->words, i) == word_of(key, key.words, i)) ++i;
        if (i < key.count) continue;
        int64_t shift = shift_of(known, key);
        if (shift >= known->least_shift && shift <= known->most_shift) return known;
    }
    return NULL;
}

// Without memory for it, the call is simply not found again.
static void insert(Memo* memo, Key key, Known fields) {
    Known* known = malloc(sizeof *known + key.count * sizeof *key.words);
    if (!known) return;
    *known = fields;
    known->hash = hash_of(key);
    known->node = key.node;
    known->count = key.count;
    memcpy(known->words, key.words, key.count * sizeof *key.words);
    known->next = memo->buckets[known->hash % kBuckets];
    memo->buckets[known->hash % kBuckets] = known;
}

static void clear(Memo* memo) {
    for (Known** bucket = memo->buckets; bucket < memo->buckets + kBuckets; ++bucket) {
        for (Known* known; (known = *bucket);) {
            *bucket = known->next;
            free(known);
        }
    }
}
