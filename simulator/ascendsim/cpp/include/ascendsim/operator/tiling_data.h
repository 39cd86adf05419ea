// BEGIN_TILING_DATA_DEF and its kin. The kernel's struct is generated from the fields noted here.
//
// A number is aligned to its size. A nested struct, and the size of the whole, are aligned to 8.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace optiling {

class TilingDef {
public:
    struct Field {
        const char *type, *name;
        size_t offset, count;  // the count of what is no array is 0
        // For a nested struct: its place in the object that holds it, and how to save it.
        ptrdiff_t member = 0;
        void (*save)(void* nested, void* to, size_t capacity) = nullptr;
        bool is_definition = false;
    };

    size_t GetDataSize() const { return (size_ + 7) / 8 * 8; }
    const char* GetTilingClassName() const { return class_name_; }
    const std::vector<Field>& GetFieldInfo() const { return fields_; }

    void SaveToBuffer(void* buffer, size_t capacity) {
        if (capacity < GetDataSize()) return;
        auto* to = static_cast<char*>(buffer);
        std::memmove(to, Bytes(), GetDataSize());
        for (const Field& field : fields_) {
            if (field.save) field.save(Member(field), to + field.offset, capacity - field.offset);
        }
    }

    // From now on the fields live in `buffer`.
    void SetDataPtr(void* buffer) {
        outside_ = static_cast<char*>(buffer);
        for (const Field& field : fields_) {
            if (TilingDef* nested = Nested(field)) nested->SetDataPtr(outside_ + field.offset);
        }
    }

    // The nested struct, if it was defined by these macros.
    TilingDef* Nested(const Field& field) {
        return field.is_definition ? static_cast<TilingDef*>(Member(field)) : nullptr;
    }

    const char* file_ = "";

protected:
    TilingDef(const char* name, const char* file) : file_(file), class_name_(name) {}

    char* Bytes() const { return outside_ ? outside_ : const_cast<char*>(own_.data()); }

    template <typename T>
    size_t AddNumbers(const char* name, size_t count) {
        return Add({TypeName<T>(), name, 0, count}, sizeof(T), sizeof(T) * (count ? count : 1));
    }

    template <typename T>
    size_t AddStruct(const char* type, const char* name, T& nested) {
        const auto save = [](void* from, void* to, size_t capacity) {
            static_cast<T*>(from)->SaveToBuffer(to, capacity);
        };
        const ptrdiff_t member = reinterpret_cast<char*>(&nested) - reinterpret_cast<char*>(this);
        return Add({type, name, 0, 0, member, save, std::is_base_of_v<TilingDef, T>}, 8,
                   nested.GetDataSize());
    }

private:
    template <typename T>
    static const char* TypeName() {
        constexpr const char* kIntegers[2][4] = {{"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                                                 {"int8_t", "int16_t", "int32_t", "int64_t"}};
        if (std::is_same_v<T, bool>) return "bool";
        if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
        return kIntegers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
    }

    size_t Add(Field field, size_t alignment, size_t size) {
        field.offset = (size_ + alignment - 1) / alignment * alignment;
        size_ = field.offset + size;
        own_.resize(GetDataSize());
        fields_.push_back(field);
        return field.offset;
    }

    void* Member(const Field& field) { return reinterpret_cast<char*>(this) + field.member; }

    const char* class_name_;
    std::vector<Field> fields_;
    std::vector<char> own_;
    char* outside_ = nullptr;
    size_t size_ = 0;
};

}  // namespace optiling

namespace ascendsim::operators {

// The registered classes form a list, from `last` back to the first.
struct TilingClass {
    template <typename T>
    static optiling::TilingDef& Instance() {
        static T instance;
        return instance;
    }
    TilingClass(const char* key, optiling::TilingDef& (*instance)())
        : key(key), instance(instance) {
        last = this;
    }

    static inline const TilingClass* last = nullptr;
    const TilingClass* previous = last;
    const char* key;
    optiling::TilingDef& (*instance)();
};

}  // namespace ascendsim::operators

#define BEGIN_TILING_DATA_DEF(Name)             \
    class Name : public ::optiling::TilingDef { \
    public:                                     \
        Name() : TilingDef(#Name, __FILE__) {}  \
        explicit Name(void* buffer) : Name() { SetDataPtr(buffer); }

#define TILING_DATA_FIELD_DEF(Type, name)                                                    \
    void set_##name(Type value) { std::memcpy(Bytes() + name##_at_, &value, sizeof(Type)); } \
    Type get_##name() const { return *reinterpret_cast<const Type*>(Bytes() + name##_at_); } \
    size_t name##_at_ = AddNumbers<Type>(#name, 0);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                   \
    void set_##name(const Type* values) {                                              \
        std::memmove(get_##name(), values, sizeof(Type) * (count));                    \
    }                                                                                  \
    Type* get_##name() const { return reinterpret_cast<Type*>(Bytes() + name##_at_); } \
    size_t name##_at_ = AddNumbers<Type>(#name, count);

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    Type name;                                   \
    size_t name##_at_ = AddStruct(#Type, #name, name);

#define END_TILING_DATA_DEF \
    }                       \
    ;

// `key` is the operator's name, or that and a tiling key, as in Add_1.
#define REGISTER_TILING_DATA_CLASS(key, Name)                                      \
    static const ::ascendsim::operators::TilingClass ascendsim_tiling_class_##key( \
        #key, ::ascendsim::operators::TilingClass::Instance<Name>);
