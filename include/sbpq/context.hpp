// What a queue's calls share with its callbacks. Include sbpq.hpp, not this.
// It is on the heap, so that callbacks find it after a move. A queue that needs none of it has none.
#ifndef SBPQ_CONTEXT_HPP
#define SBPQ_CONTEXT_HPP

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "errors.hpp"

namespace sbpq::detail {

/// Carries a handler's exception past the C frames, to the call that ran the handler.
class error_relay {
public:
    /// While it lives, the first exception of this thread's handlers goes to `error`.
    class scope {
    public:
        explicit scope(const error_relay &relay) noexcept
            : innermost_(relay.innermost_()), outer_(std::exchange(innermost_, &error)) {}
        scope(const scope &) = delete;
        ~scope() { innermost_ = outer_; }
        std::exception_ptr error;

    private:
        std::exception_ptr *&innermost_, *outer_;
    };

    template <class F> void run(F &&handler) noexcept {
        std::exception_ptr unclaimed, *claimed = innermost_();  // a call by the native handle has no scope
        capture(claimed ? *claimed : unclaimed, handler);
        hold(unclaimed);
    }
    /// Whether a handler has thrown in this thread's innermost scope.
    bool failed() const noexcept { return innermost_() && *innermost_(); }

    /// Keeps an exception for later, where throwing it now would lose popped entries.
    void hold(const std::exception_ptr &error) noexcept {
        if (!error) return;
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!holding_.exchange(true)) held_ = error;
    }
    void throw_held() {
        if (!holding_) return;
        const std::lock_guard<std::mutex> lock(mutex_);
        holding_ = false;
        rethrow(std::exchange(held_, nullptr));
    }

private:
    // Each shared library may have its own copy of this variable, so all go through the queue's pointer.
    static std::exception_ptr *&this_thread_scope() noexcept {
        static thread_local std::exception_ptr *innermost = nullptr;
        return innermost;
    }
    std::exception_ptr *&(*innermost_)() noexcept = this_thread_scope;

    std::mutex mutex_;
    std::atomic<bool> holding_{false};
    std::exception_ptr held_;
};

/// Keeps a boxed value whole while one thread copies it and another takes its entry out.
///
/// A copier announces itself before it looks the entry up. So whoever takes that entry out afterwards
/// sees the announcement, by way of the queue's lock, and waits for that one copy to end.
class copy_guard {
public:
    class copying {
    public:
        copying(copy_guard &guard, const sbpq_queue *queue)
            : turn_(guard.mutex_, std::try_to_lock), steps_(guard.steps_) {
            if (!turn_) {
                sbpq_entry unused;
                check(sbpq_peek(queue, &unused));  // a predicate gets its error, and not a deadlock
                turn_.lock();
            }
            ++steps_;
        }
        ~copying() { ++steps_; }

    private:
        std::unique_lock<std::mutex> turn_;
        std::atomic<size_t> &steps_;
    };

    void wait() const noexcept {
        const size_t seen = steps_;
        while (seen % 2 == 1 && steps_ == seen) std::this_thread::yield();
    }

private:
    std::mutex mutex_;
    std::atomic<size_t> steps_{0};  // odd during a copy
};

struct context {
    virtual ~context() = default;
    error_relay errors;
    copy_guard copies;
};

}  // namespace sbpq::detail

#endif
