// The part of sbpq::queue that does not depend on its types: the handle, limits, time and counters.
// Include sbpq.hpp, not this.
#ifndef SBPQ_BASE_HPP
#define SBPQ_BASE_HPP

#include <memory>
#include <vector>

#include "context.hpp"
#include "types.hpp"

#if defined(__GNUC__)
#define SBPQ_NOINLINE [[gnu::noinline]]
#else
#define SBPQ_NOINLINE
#endif

namespace sbpq::detail {

class queue_base {
public:
    sbpq_queue *native_handle() const noexcept { return handle_; }

    // Dropping entries.

    /// Cancels, and gives the value to on_drop.
    bool drop(entry_id id) { return call(sbpq_cancel, raw_id(id), nullptr); }
    /// Drops a tenant's entries, and returns how many.
    size_t remove_tenant(uint64_t tenant) {
        size_t count = 0;
        call(sbpq_remove_tenant, tenant, &count);
        return count;
    }
    void clear() { call(sbpq_clear); }
    void close() { call(sbpq_close); }

    // Time.

    uint64_t now() const noexcept { return sbpq_now(handle_); }
    void set_time(ticks time) {
        require(manual_clock_, "set_time needs a queue made with manual_clock");
        call(sbpq_set_time, time.count);
    }
    /// Drops what has expired, as every push and pop does.
    expire_result expire() {
        size_t count = 0;
        uint64_t next = 0;
        call(sbpq_expire, &count, &next);
        return {count, next ? std::optional<uint64_t>(next) : std::nullopt};
    }

    // Limits and memory.

    void set_capacity(size_t capacity) { call(sbpq_set_capacity, capacity); }
    void set_max_weight(uint64_t max_weight) { call(sbpq_set_max_weight, max_weight); }
    void set_default_quota(size_t quota) { call(sbpq_set_default_quota, quota); }
    void set_quota(uint64_t tenant, size_t quota) { call(sbpq_set_quota, tenant, quota); }
    void unset_quota(uint64_t tenant) { call(sbpq_unset_quota, tenant); }
    void set_default_weight_quota(uint64_t weight) { call(sbpq_set_default_weight_quota, weight); }
    void set_weight_quota(uint64_t tenant, uint64_t weight) { call(sbpq_set_weight_quota, tenant, weight); }
    void unset_weight_quota(uint64_t tenant) { call(sbpq_unset_weight_quota, tenant); }
    void set_share(uint64_t tenant, uint32_t share) { call(sbpq_set_share, tenant, share); }
    void reserve(size_t entries) { call(sbpq_reserve, entries); }
    void trim() { call(sbpq_trim); }

    // Counters.

    size_t size() const noexcept { return sbpq_len(handle_); }
    size_t capacity() const noexcept { return sbpq_capacity(handle_); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    bool closed() const { return stats().closed != 0; }
    sbpq_stats stats() const { return read<sbpq_stats>(sbpq_get_stats); }
    sbpq_tenant_stats tenant_stats(uint64_t tenant) const {
        return read<sbpq_tenant_stats>(sbpq_get_tenant_stats, tenant);
    }
    std::vector<uint64_t> tenants() const {
        std::vector<uint64_t> known;
        for (size_t total = 0;; known.resize(2 * total)) {  // other threads may add some meanwhile
            check(sbpq_list_tenants(handle_, known.data(), known.size(), &total));
            if (total <= known.size()) return known.resize(total), known;
        }
    }

protected:
    queue_base() noexcept = default;
    ~queue_base() = default;

    /// Makes the C queue. `raw` holds the callbacks.
    template <class Options> void open(size_t capacity, const Options &settings, sbpq_options raw) {
        raw.struct_size = sizeof raw;
        if (settings.thread_safe) raw.flags |= SBPQ_THREAD_SAFE;
        if (settings.quota_evicts) raw.flags |= SBPQ_QUOTA_EVICTS;
        if (settings.fair_pops) raw.flags |= SBPQ_FAIR_POPS;
        if (settings.fair_evicts) raw.flags |= SBPQ_FAIR_EVICTS;
        if (settings.manual_clock) raw.flags |= SBPQ_MANUAL_CLOCK;
        if (settings.memory) raw.allocate = allocate, raw.deallocate = deallocate;
        raw.allocator = settings.memory;
        manual_clock_ = settings.manual_clock;
        check(sbpq_new_with(capacity, &raw, &handle_));
    }
    void swap(queue_base &other) noexcept {
        std::swap(handle_, other.handle_);
        std::swap(context_, other.context_);
        std::swap(manual_clock_, other.manual_clock_);
    }
    void release() noexcept {
        if (context_) {
            const error_relay::scope discarded(context_->errors);  // a destructor has nowhere to throw to
            sbpq_free(handle_);                                    // its handlers may still call this object
        } else {
            sbpq_free(handle_);
        }
        handle_ = nullptr;
    }

    /// Runs something that may reach a handler, and then throws what the handler threw.
    template <class F> sbpq_status guarded(F function) {
        return check(context_ ? with_handlers(function, false) : function());
    }
    /// The same for a pop. If that has entries to give, the exception is left for the next pop.
    template <class F> sbpq_status guarded_pop(F pop) {
        return check(context_ ? with_handlers(pop, true) : pop());
    }
    template <class F, class... Args> bool call(F function, Args... args) {
        return guarded([&] { return function(handle_, args...); }) == SBPQ_OK;
    }

    sbpq_push_options raw_options(const push_options &how) const {
        sbpq_push_options raw = how.raw_;
        if (how.origin_ == push_options::origin::push) raw.expires = expiry(now(), raw.expires);
        require(how.origin_ != push_options::origin::real_clock || !manual_clock_,
                "a manual clock has no real times: give expires_at a count or an sbpq::clock::time_point");
        return raw;
    }
    static bool wants_id(const push_options &how) noexcept { return how.wants_id_; }

    sbpq_queue *handle_ = nullptr;
    std::unique_ptr<context> context_;

private:
    // Out of line, so that a push or pop without handlers stays small enough to be inlined.
    template <class F> SBPQ_NOINLINE sbpq_status with_handlers(F function, bool pops) {
        if (pops) context_->errors.throw_held();
        error_relay::scope call_scope(context_->errors);
        const sbpq_status code = function();
        if (pops && code == SBPQ_OK)
            context_->errors.hold(call_scope.error);
        else
            rethrow(call_scope.error);
        return code;
    }
    template <class Stats, class F, class... Args> Stats read(F function, Args... args) const {
        Stats counters{};
        counters.struct_size = sizeof counters;
        check(function(handle_, args..., &counters));
        return counters;
    }
    static void *allocate(void *resource, size_t size) noexcept {
        std::exception_ptr discarded;  // the queue reports the failure itself, if it matters
        void *memory = nullptr;
        capture(discarded,
                [&] { memory = static_cast<std::pmr::memory_resource *>(resource)->allocate(size); });
        return memory;
    }
    static void deallocate(void *resource, void *memory, size_t size) noexcept {
        static_cast<std::pmr::memory_resource *>(resource)->deallocate(memory, size);
    }

    bool manual_clock_ = false;
};

}  // namespace sbpq::detail

#undef SBPQ_NOINLINE

#endif
