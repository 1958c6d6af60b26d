// What the wrapper allocates, and what it does when it cannot. This program replaces operator new.
#include "check.hpp"

static size_t allocations = 0, largest_allowed = SIZE_MAX;

// Not inlined, so that a tool which puts its own in their place replaces all three.
[[gnu::noinline]] void *operator new(size_t size) {
    ++allocations;
    if (void *memory = size <= largest_allowed ? std::malloc(size) : nullptr) return memory;
    throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void *memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void *memory, size_t) noexcept { std::free(memory); }

template <class F> size_t allocations_of(F function) {
    const size_t before = allocations;
    function();
    return allocations - before;
}

static void small_values_are_not_boxed() {
    CHECK(0 == allocations_of([] {
              sbpq::queue<std::pair<float, unsigned>, float> pairs;
              CHECK(pairs.emplace(0.5f, 0.25f, 7u) && pairs.peek()->value == std::pair(0.25f, 7u));
              CHECK(pairs.pop()->value.second == 7);
              sbpq::keyed_queue<int, int> keyed;
              CHECK(keyed.push_keyed(-1, 1, 2) && keyed.find(-1)->value == 2);
          }));
}

static void a_refused_push_allocates_nothing(bool thread_safe) {
    sbpq::options<std::string> options;
    options.thread_safe = thread_safe;
    sbpq::queue<std::string> queue(1, options);
    std::string text(100, 'x');
    const strings texts(3, text);
    const uint64_t priorities[] = {7, 8, 9};
    CHECK(allocations_of([&] { queue.push(5, text); }) > 0);
    queue.set_quota(3, 0);
    CHECK(0 == allocations_of([&] {
              CHECK(!queue.push(5, text) && !queue.push(5, std::move(text)) && !queue.emplace(5, 100, 'x'));
              CHECK(!queue.push_displace(5, text) && queue.push_many(priorities, texts));
              CHECK(queue.push(1, text, push_options().tenant(3)).status == status::over_quota);
          }));
    CHECK(queue.stats().rejected_full == 7 && queue.stats().rejected_quota == 1 && text.size() == 100);
}

static void a_refused_key_is_not_stored() {
    sbpq::keyed_queue<std::string, int> queue(1);
    const std::string queued(100, 'q'), other(100, 'o');
    queue.push_keyed(queued, 5, 1);
    CHECK(0 ==
          allocations_of([&] { CHECK(!queue.push_keyed(queued, 1, 2) && !queue.push_keyed(other, 9, 3)); }));
}

static void a_failed_push_changes_nothing() {
    sbpq::keyed_queue<std::string, tracked> queue(1);
    queue.push_keyed("old", 5, tracked(1));
    tracked value(2);
    largest_allowed = 0;
    CHECK(throws<std::bad_alloc>([&] { queue.push(1, std::move(value)); }));
    CHECK(throws<std::bad_alloc>([&] { queue.push_keyed("new", 1, std::move(value)); }));
    CHECK(throws<std::bad_alloc>(
        [&] { queue.push_keyed("old", 1, std::move(value), push_options().replace()); }));
    largest_allowed = SIZE_MAX;
    CHECK(value.number == 2 && queue.find_view("old")->value.number == 1);
}

template <class Pop> void a_batch_pop_loses_nothing(Pop pop) {
    constexpr int total = 100'000;
    sbpq::queue<int> queue;
    for (int n = 0; n < total; ++n) queue.push(n, n);
    std::vector<sbpq::entry<int>> popped;
    largest_allowed = 1 << 20;
    throws<std::bad_alloc>([&] { pop(queue, popped); });
    largest_allowed = SIZE_MAX;
    CHECK(!queue.empty());
    queue.pop_many(popped);
    CHECK(popped.size() == total);
    for (int n = 0; n < total; ++n) CHECK(popped[n].value == n);
}

int main() {
    small_values_are_not_boxed();
    a_refused_push_allocates_nothing(false);
    a_refused_push_allocates_nothing(true);
    a_refused_key_is_not_stored();
    a_failed_push_changes_nothing();
    a_batch_pop_loses_nothing([](auto &queue, auto &out) { out = queue.pop_many(); });
    a_batch_pop_loses_nothing([](auto &queue, auto &out) { out = queue.pop_up_to(UINT64_MAX); });
    a_batch_pop_loses_nothing([](auto &queue, auto &out) { out = queue.pop_many(pop_options()).entries; });
    a_batch_pop_loses_nothing([](auto &queue, auto &out) { queue.pop_many(out); });
}
