// How a call travels to Python: a run of 64-bit words, each value a tag and its words.
// cpp/records.py reads them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ASCENDSIM_RECORD_WORDS 1024
#define ASCENDSIM_RESULT_WORDS 64

#ifdef __cplusplus
namespace ascendsim {
#endif

enum Tag {
    kNone,
    kSigned,    // value
    kUnsigned,  // value
    kDouble,    // bits
    kBool,      // value
    kText,      // pointer
    kHandle,    // number
    kBytes,     // pointer, size
    kType,      // name
    kLocal,     // name of the type, position, address, end of the tensor
    kPointer,   // name of the type, address, whether it bypasses L2
    kEnum,      // name, value
    kStruct,    // name, number of fields; then the fields
    kTuple,     // number of items; then the items
};

#ifdef __cplusplus
}  // namespace ascendsim

extern "C" int ascendsim_is_in_scope() noexcept;  // of a vector function
extern "C" void ascendsim_rehearse() noexcept;
extern "C" const uint64_t* ascendsim_call(const char* target, int wants_number,
                                          const uint64_t* words, size_t count) noexcept;
#endif
