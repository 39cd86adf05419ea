// The bounds-checked C functions that CANN ships.
#pragma once

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memset_s(void* to, size_t capacity, int byte, size_t size) {
    if (!to) return EINVAL;
    std::memset(to, byte, size < capacity ? size : capacity);
    return size <= capacity ? EOK : ERANGE;
}

inline errno_t memmove_s(void* to, size_t capacity, const void* from, size_t size) {
    if (!to || !from) return EINVAL;
    if (size > capacity) return ERANGE;
    std::memmove(to, from, size);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t size) {
    return memmove_s(to, capacity, from, size);
}

inline errno_t strcpy_s(char* to, size_t capacity, const char* from) {
    return from ? memcpy_s(to, capacity, from, std::strlen(from) + 1) : EINVAL;
}

inline errno_t strcat_s(char* to, size_t capacity, const char* from) {
    if (!to) return EINVAL;
    const size_t used = strnlen(to, capacity);
    return strcpy_s(to + used, capacity - used, from);
}

template <typename... Values>
int sprintf_s(char* to, size_t capacity, const char* format, Values... values) {
    const int length = std::snprintf(to, capacity, format, values...);
    return size_t(length) < capacity ? length : -1;
}

template <typename... Values>
int snprintf_s(char* to, size_t capacity, size_t most, const char* format, Values... values) {
    return sprintf_s(to, most < capacity ? most + 1 : capacity, format, values...);
}

inline int vsnprintf_s(char* to, size_t capacity, size_t most, const char* format, va_list values) {
    const size_t room = most < capacity ? most + 1 : capacity;
    const int length = std::vsnprintf(to, room, format, values);
    return size_t(length) < room ? length : -1;
}
