// CANN's own log, on which some projects build their log macros. Only errors are kept.
#pragma once

#include <cstdint>

namespace ascendsim::operators {

void Log(const char* file, int line, const char* format, ...);

}  // namespace ascendsim::operators

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 16
#ifndef OP
enum { OP = 63 };
#endif
constexpr int32_t OP_MODULE_ID = OP;

inline int32_t CheckLogLevel(int32_t /* module */, int32_t level) { return level == DLOG_ERROR; }
#define AlogCheckDebugLevel CheckLogLevel

#define DlogRecord(module, level, ...) \
    ((level) == DLOG_ERROR ? ::ascendsim::operators::Log(__FILE__, __LINE__, __VA_ARGS__) : void())
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define DlogSub(module, part, level, ...) DlogRecord(module, level, __VA_ARGS__)

// These repeat a logged error for CANN's error manager.
#define REPORT_INNER_ERR_MSG(...) static_cast<void>(0)
#define REPORT_PREDEFINED_ERR_MSG(...) static_cast<void>(0)

// The vendor's CMake files define these, for the prefix of each message.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif
