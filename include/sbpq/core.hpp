// Moves values into and out of the C queue, so that each has one owner whatever throws.
// Include sbpq.hpp, not this.
#ifndef SBPQ_CORE_HPP
#define SBPQ_CORE_HPP

#include <algorithm>
#include <optional>
#include <vector>

#include "base.hpp"
#include "entries.hpp"

namespace sbpq::detail {

template <class T, class P, order Order, class Keys> class queue_core : public queue_base {
protected:
    using claim = typename Keys::claim;
    using convert = entries<T, P, Order, claim>;
    using storage = typename convert::storage;
    using codec = typename convert::codec;
    using entry_type = entry<T, P>;
    static constexpr bool has_key_table = !std::is_empty_v<claim>;
    static constexpr size_t page_size = 128;  // entries popped by one call of the library

    queue_core() noexcept = default;
    queue_core(size_t capacity, options<T, P> &&settings) {
        sbpq_options raw{};
        const bool guards_copies = storage::is_boxed && convert::can_copy && settings.thread_safe;
        if (settings.on_drop || guards_copies)
            raw.on_drop = forward_drop;
        else
            raw.destructor = storage::destroy;
        if (settings.on_ready) raw.on_ready = forward_ready;
        if (raw.on_drop || raw.on_ready || has_key_table || !std::is_nothrow_move_constructible_v<T>) {
            context_ = std::make_unique<typed_context>(std::move(settings));
            raw.context = &state();
        }
        open(capacity, context_ ? state().settings : settings, raw);
    }

    // In.

    /// A boxed value is not made until the library has said that it would get in. Only another thread, or
    /// the clock, can then still have it refused.
    sbpq_status screen(uint64_t priority, const sbpq_push_options *raw) {
        return storage::is_boxed ? sbpq_screen(handle_, priority, raw) : SBPQ_OK;
    }
    /// Pushes the T that `make` gives, as a plain entry.
    template <class Make, class Push> sbpq_status offer(uint64_t priority, Make make, Push push) {
        return guarded([this, priority, make, push] {
            const sbpq_status refusal = screen(priority, nullptr);
            return refusal != SBPQ_OK ? refusal : hand_over(make(), {}, push);
        });
    }
    template <class Push> static sbpq_status hand_over(T &&value, claim key, Push push) {
        void *payload = storage::pack(value, std::move(key));
        const sbpq_status code = push(payload);
        if (code != SBPQ_OK) storage::give_back(payload, value);
        return code;
    }
    /// `admitted` is set before a handler's exception can be thrown.
    template <class Make> result offer_plain(P priority, Make make, uint8_t *admitted = nullptr) {
        const uint64_t raw = codec::encode(priority);
        const auto push = [this, raw, admitted](void *payload) {
            const sbpq_status code = sbpq_push(handle_, raw, payload);
            if (admitted) *admitted = code == SBPQ_OK;
            return code;
        };
        return {status(offer(raw, make, push)), {}};
    }
    /// `key` may be null. With a `limit`, the push waits.
    template <class Make>
    result offer_with(const typename Keys::key_type *key, P priority, Make make, const push_options &how,
                      const timeout *limit = nullptr) {
        const uint64_t raw_priority = codec::encode(priority);
        sbpq_push_options raw = raw_options(how);
        sbpq_id id = 0, *id_out = key || wants_id(how) ? &id : nullptr;
        const sbpq_status code = guarded([&] {
            claim claimed = key ? set_key(*key, raw) : claim();
            const sbpq_status refusal = limit ? SBPQ_OK : screen(raw_priority, &raw);
            if (refusal != SBPQ_OK) return refusal;
            if constexpr (has_key_table)
                if (key && !claimed) claimed = keys().add(*key), raw.key = claimed.number();
            return hand_over(make(), std::move(claimed), [&](void *payload) {
                return limit ? sbpq_push_wait(handle_, raw_priority, payload, &raw, id_out, limit->count())
                             : sbpq_push_with(handle_, raw_priority, payload, &raw, id_out);
            });
        });
        return {status(code), entry_id(id)};
    }
    template <class Make> displace_result<T, P> offer_displacing(P priority, Make make) {
        const uint64_t raw = codec::encode(priority);
        sbpq_entry victim;
        size_t count = 0;
        const sbpq_status code = offer(raw, make, [&](void *payload) {
            const sbpq_status pushed = sbpq_push_displace(handle_, raw, payload, &victim, &count);
            // A call that throws returns nothing, so the victim goes the way of other evicted entries.
            if (count && context_ && context_->errors.failed())
                forward_drop(&state(), &victim, SBPQ_DROP_EVICTED);
            return pushed;
        });
        return {{status(code), {}}, owned(count ? SBPQ_OK : SBPQ_EMPTY, victim)};
    }
    static auto moving(T &value) noexcept {
        return [&value]() -> T && { return std::move(value); };
    }
    static auto copying(const T &value) noexcept {
        return [&value] { return T(value); };
    }

    /// Pushes a batch of unboxed values, which `pack(i)` gives and `give_back(i, payload)` returns if
    /// refused.
    template <class N, class Pack, class GiveBack>
    result offer_packed(const N *priorities, size_t length, uint8_t *admitted, Pack pack,
                        GiveBack give_back) {
        constexpr size_t chunk = 1024;
        if (admitted) std::fill_n(admitted, length, uint8_t{0});
        sbpq_status code = SBPQ_OK;
        for (size_t done = 0; done < length && code == SBPQ_OK; done += chunk) {
            void *payloads[chunk];
            uint8_t own_flags[chunk], *taken = admitted ? admitted + done : own_flags;
            sbpq_batch batch = codec::batch_of(priorities + done, (std::min)(chunk, length - done));
            const size_t count = batch.length;
            if (count == chunk)  // a constant bound lets the compiler use vectors
                for (size_t i = 0; i < chunk; ++i) payloads[i] = pack(done + i);
            else
                for (size_t i = 0; i < count; ++i) payloads[i] = pack(done + i);
            batch.payloads = payloads;
            batch.admitted = admitted || !drops_nothing() ? taken : nullptr;
            code = guarded([&] {
                const sbpq_status pushed = sbpq_push_batch(handle_, &batch);
                if constexpr (!fits_payload<T>)
                    for (size_t i = 0; i < count; ++i)
                        if (pushed == SBPQ_INVALID_ARGUMENT || !taken[i]) give_back(done + i, payloads[i]);
                return pushed;
            });
        }
        return {status(code), {}};
    }
    /// Whether the queue is without any callback, so that a batch may go to it whole.
    bool drops_nothing() const noexcept { return fits_payload<T> && !storage::is_boxed && !context_; }

    // Out.

    entry_type owned(const sbpq_entry &raw) {
        if (storage::is_boxed && context_) context_->copies.wait();
        return convert::owned(raw);
    }
    std::optional<entry_type> owned(sbpq_status code, const sbpq_entry &raw) {
        if (code == SBPQ_OK) return owned(raw);
        return std::nullopt;
    }
    template <class Pop> std::optional<entry_type> take_one(Pop pop) {
        sbpq_entry raw;
        return owned(guarded_pop([pop, &raw] { return pop(&raw); }), raw);
    }

    /// Appends what `pop(raw, max, &count)` gives, a page at a time, until a page comes short. Room for a
    /// page is made before it is popped. With `keep`, nobody else holds `out`, so once it has entries no
    /// exception may leave: the call ends early instead.
    template <class Pop> sbpq_status take_many(std::vector<entry_type> &out, size_t max, bool keep, Pop pop) {
        std::exception_ptr error;
        const size_t before = out.size();
        sbpq_status code = SBPQ_OK;
        for (size_t count = page_size; max > 0 && count == page_size && !error; max -= count) {
            sbpq_entry raw[page_size];
            const size_t wanted = (std::min)(page_size, max);
            count = 0;
            capture(error, [&] {
                if (out.capacity() - out.size() < wanted) out.reserve(2 * out.size() + wanted);
                code = guarded_pop([&] { return pop(raw, wanted, &count); });
            });
            for (size_t i = 0; i < count; ++i) capture(error, [&] { out.push_back(owned(raw[i])); });
        }
        if (!keep || out.empty())
            rethrow(error);
        else if (context_)
            context_->errors.hold(error);  // without a context, it can only be a lack of memory, which recurs
        return out.size() > before ? SBPQ_OK : code;
    }

    // Looking.

    template <class Look> std::optional<typename convert::view> view_of(Look look) const {
        sbpq_entry raw;
        if (check(look(&raw)) == SBPQ_OK) return convert::lent(raw);
        return std::nullopt;
    }
    template <class Look> std::optional<typename convert::copy> copy_of(Look look) const {
        std::optional<copy_guard::copying> guard;
        if (storage::is_boxed && convert::can_copy && context_ && state().settings.thread_safe)
            guard.emplace(context_->copies, handle_);
        sbpq_entry raw;
        if (check(look(&raw)) == SBPQ_OK) return convert::copied(raw);
        return std::nullopt;
    }
    sbpq_status find_raw(const typename Keys::key_type &key, sbpq_entry *out) const {
        if constexpr (has_key_table) {
            return keys().with_number(key, [&](uint64_t number) { return sbpq_find(handle_, number, out); });
        } else {
            return sbpq_find(handle_, Keys::number(key), out);
        }
    }

private:
    struct typed_context : context {
        explicit typed_context(options<T, P> &&given)
            : settings(std::move(given)), keys(settings.thread_safe) {}
        options<T, P> settings;
        Keys keys;
    };
    typed_context &state() const noexcept { return static_cast<typed_context &>(*context_); }
    Keys &keys() const {
        require(context_ != nullptr, "the queue has been moved from");
        return state().keys;
    }
    claim set_key([[maybe_unused]] const typename Keys::key_type &key, sbpq_push_options &raw) {
        raw.flags |= SBPQ_KEYED;
        if constexpr (has_key_table) {
            // A new key is stored only once its push is screened, unless another thread could push it first.
            Keys &table = keys();
            claim claimed = state().settings.thread_safe ? table.add(key) : table.find(key);
            raw.key = claimed.number();
            return claimed;
        } else {
            if constexpr (!std::is_same_v<Keys, no_keys>) raw.key = Keys::number(key);
            return {};
        }
    }

    static void forward_drop(void *shared, const sbpq_entry *raw, sbpq_drop_reason reason) noexcept {
        typed_context &self = *static_cast<typed_context *>(shared);
        self.copies.wait();
        if (self.settings.on_drop)
            self.errors.run([&] { self.settings.on_drop(convert::owned(*raw), drop_reason(reason)); });
        else if constexpr (storage::is_boxed || !fits_payload<T>)
            storage::destroy(raw->payload);
    }
    static void forward_ready(void *shared) noexcept {
        typed_context &self = *static_cast<typed_context *>(shared);
        self.errors.run(self.settings.on_ready);
    }
};

}  // namespace sbpq::detail

#endif
