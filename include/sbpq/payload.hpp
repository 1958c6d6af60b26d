// How a T travels as a payload. Include sbpq.hpp, not this.
// `pack` takes the caller's value and its key's claim, `give_back` undoes that after a refusal,
// `lend` looks at it, and `take` and `destroy` each end the payload.
#ifndef SBPQ_PAYLOAD_HPP
#define SBPQ_PAYLOAD_HPP

#include <cstring>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "keys.hpp"

namespace sbpq::detail {

template <class T> struct in_payload {
    using loan = T;
    static constexpr bool is_boxed = false;
    static constexpr sbpq_destructor destroy = nullptr;
    static void *pack(const T &value, no_claim = {}) noexcept {
        void *payload = nullptr;
        if constexpr (std::is_integral_v<T>)  // as sbpq_push_batch numbers its items, and a batch vectorizes
            payload = reinterpret_cast<void *>(uintptr_t(value));
        else
            std::memcpy(&payload, static_cast<const void *>(std::addressof(value)), sizeof(T));
        return payload;
    }
    static void give_back(void *, const T &) noexcept {}
    static T take(void *payload) noexcept {
        if constexpr (std::is_integral_v<T>) return T(reinterpret_cast<uintptr_t>(payload));
        alignas(T) unsigned char bytes[sizeof(T)];  // T need not be default-constructible
        std::memcpy(bytes, &payload, sizeof(T));
        return std::move(*std::launder(reinterpret_cast<T *>(bytes)));
    }
    static loan lend(void *payload) noexcept { return take(payload); }
};

template <class T> struct as_pointer {
    using loan = typename T::pointer;
    static constexpr bool is_boxed = false;
    static void *pack(T &value, no_claim = {}) noexcept { return in_payload<loan>::pack(value.release()); }
    static void give_back(void *payload, T &value) noexcept { value.reset(lend(payload)); }
    static loan lend(void *payload) noexcept { return in_payload<loan>::take(payload); }
    static T take(void *payload) noexcept { return T(lend(payload)); }
    static void destroy(void *payload) noexcept { take(payload); }
};

template <class T, class Claim> struct boxed {
    struct box : Claim {
        template <class Value>
        box(Value &&from, Claim &&key) : Claim(std::move(key)), value(std::forward<Value>(from)) {}
        T value;
    };
    using loan = const T &;
    static constexpr bool is_boxed = true;
    // Where moving back could throw, a copy keeps the caller's value safe.
    static constexpr bool copies = !std::is_nothrow_move_assignable_v<T> &&
                                   !std::is_nothrow_move_constructible_v<T> &&
                                   std::is_copy_constructible_v<T>;
    static void *pack(T &value, Claim key) {
        return new box(static_cast<std::conditional_t<copies, const T &, T &&>>(value), std::move(key));
    }
    static void give_back(void *payload, [[maybe_unused]] T &value) {
        const std::unique_ptr<box> refused(static_cast<box *>(payload));
        if constexpr (!copies && std::is_move_assignable_v<T>)
            value = std::move(refused->value);
        else if constexpr (!copies)
            rebuild(value, refused->value);
    }
    static void rebuild(T &value, T &from) noexcept {  // for closures, which cannot be assigned
        value.~T();
        ::new (static_cast<void *>(std::addressof(value))) T(std::move(from));
    }
    static loan lend(void *payload) noexcept { return static_cast<const box *>(payload)->value; }
    static T take(void *payload) {
        return std::move(std::unique_ptr<box>(static_cast<box *>(payload))->value);
    }
    static void destroy(void *payload) noexcept { delete static_cast<box *>(payload); }
};

// Not is_trivially_copyable, which std::pair fails for its assignment. No payload is ever assigned to.
template <class T>
inline constexpr bool fits_payload = sizeof(T) <= sizeof(void *) && std::is_trivially_destructible_v<T> &&
                                     (std::is_trivially_copy_constructible_v<T> ||
                                      std::is_trivially_move_constructible_v<T>);
template <class T> inline constexpr bool is_bare_owner = false;
template <class U, class D>
inline constexpr bool is_bare_owner<std::unique_ptr<U, D>> = std::is_empty_v<D>
    &&std::is_default_constructible_v<D> &&fits_payload<typename std::unique_ptr<U, D>::pointer>;

template <class T, class Claim>
using storage =
    std::conditional_t<!std::is_empty_v<Claim> || !(fits_payload<T> || is_bare_owner<T>), boxed<T, Claim>,
                       std::conditional_t<fits_payload<T>, in_payload<T>, as_pointer<T>>>;

}  // namespace sbpq::detail

#endif
