// CANN brings the JSON library with it, so host code includes it. The only text that such code is
// given here is the empty compile information, and this stand-in can hold nothing else.
#pragma once

#if __has_include_next(<nlohmann/json.hpp>)
#include_next <nlohmann/json.hpp>
#else
#include <string>

#include "ascendsim/bridge.h"

namespace nlohmann {

class json {
public:
    json() = default;
    template <typename T>
    json(const T&) {
        Refuse();
    }
    static json parse(const std::string& text) {
        if (text != "{}") Refuse();
        return {};
    }

    bool empty() const { return true; }
    size_t size() const { return 0; }
    size_t count(const std::string&) const { return 0; }
    bool contains(const std::string&) const { return false; }
    const json* end() const { return this; }
    const json* cend() const { return end(); }
    const json* find(const std::string&) const { return end(); }
    json& operator[](const std::string&) { return *this; }
    const json& operator[](const std::string&) const { return *this; }

    const json& at(const std::string&) const { Refuse(); }
    std::string dump(int /* indent */ = -1) const { Refuse(); }
    template <typename T>
    T get() const {
        Refuse();
    }
    template <typename T>
    void get_to(T&) const {
        Refuse();
    }

private:
    [[noreturn]] ASCENDSIM_INLINE static void Refuse() {
        ascendsim::Refuse("without the headers of nlohmann/json (pass their folder with -I), JSON");
    }
};

}  // namespace nlohmann

#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#endif
