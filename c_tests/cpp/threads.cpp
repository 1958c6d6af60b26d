// Waits with std::chrono, and values that cross threads.
#include <thread>

#include "check.hpp"

using namespace std::chrono;
using namespace std::chrono_literals;

static void timeouts_do_not_wrap() {
    using sbpq::timeout;
    CHECK(timeout(3ms).count() == 3'000'000 && timeout(0.25ns).count() == 1);
    CHECK(timeout(-1s).count() == 0 && timeout(hours::min()).count() == 0);
    CHECK(timeout(hours::max()).count() == SBPQ_FOREVER && sbpq::forever.count() == SBPQ_FOREVER);
    CHECK(timeout(steady_clock::time_point::min()).count() == 0);
    CHECK(timeout(time_point<system_clock, hours>::max()).count() == SBPQ_FOREVER);
}

static void waits_end() {
    sbpq::queue<tracked> queue(1, shared<tracked>());
    const auto start = steady_clock::now();
    CHECK(!queue.pop_wait(start + 20ms) && steady_clock::now() - start >= 20ms);

    tracked value(2);
    CHECK(queue.get(queue.push_wait(5, tracked(1), sbpq::forever, sbpq::push_options().with_id()).id));
    CHECK(queue.push_wait(1, std::move(value), 1ms).status == sbpq::status::timeout && value.number == 2);
    std::thread closer([&] { queue.close(); });
    CHECK(queue.push_wait(1, std::move(value), hours::max()).status == sbpq::status::closed);
    closer.join();
    CHECK(value.number == 2 && queue.pop_wait()->value.number == 1 && !queue.pop_wait());
}

static void a_heavy_waiter_is_not_overtaken() {
    sbpq::queue<std::string> queue(sbpq::unbounded, shared<std::string>());
    queue.set_max_weight(100);
    queue.push(1, "first", push_options().weight(30));
    std::thread heavy([&] { CHECK(queue.push_wait(1, "heavy", 1min, push_options().weight(90))); });
    // A light push fits until the heavy one is in line.
    while (const auto light = queue.push_wait(1, "light", 0s, push_options().with_id())) {
        queue.cancel(light.id);
        std::this_thread::yield();
    }
    CHECK(queue.pop()->value == "first" && queue.pop_wait(1min)->value == "heavy");
    heavy.join();
}

static void an_expiry_lets_a_waiter_in() {
    sbpq::queue<int> queue(1, shared<int>());
    queue.push(1, 1, push_options().expires_after(10ms));
    CHECK(queue.push_wait(5, 2, 1min) && drain(queue) == ints{2});
    queue.push(1, 3);
    CHECK(queue.push_wait(5, 4, 1min, push_options().expires_after(5ms)).status == status::expired);
}

static void an_earlier_timer_wakes_the_sleeper() {
    using time = sbpq::clock::time_point;
    sbpq::queue<int, time> timers(sbpq::unbounded, shared<int, time>());
    const time soon = sbpq::clock::now() + 30ms;
    timers.push(soon + 1h, 2);
    std::thread adder([&] {
        std::this_thread::sleep_for(5ms);
        timers.push(soon, 1);
    });
    const auto fired = timers.pop_due(1min);
    CHECK(fired->value == 1 && fired->priority == soon && sbpq::clock::now() >= soon);
    adder.join();
    CHECK(!timers.pop_due(1ms) && timers.pop_many(pop_options().due().wait(1ms)).status == status::timeout);
    timers.close();
    CHECK(!timers.pop_due(sbpq::forever) && timers.size() == 1);
}

/// Its copy gives other threads the time to free the original.
struct slow_to_copy {
    std::string text = std::string(100, 'x');
    slow_to_copy() = default;
    slow_to_copy(slow_to_copy &&) = default;
    slow_to_copy(const slow_to_copy &other) : text((std::this_thread::sleep_for(50us), other.text)) {}
};

static void copies_are_safe_while_others_take() {
    sbpq::queue<slow_to_copy> queue(1, shared<slow_to_copy>());
    std::atomic<int> copies{0};
    const auto copy = [&] {
        while (copies < 100)
            if (const auto best = queue.peek()) CHECK(best->value.text == slow_to_copy().text), ++copies;
    };
    std::thread first(copy), second(copy);
    for (uint64_t priority = UINT64_MAX; copies < 100; --priority) {
        queue.emplace(priority);  // evicts every other time
        std::this_thread::sleep_for(10us);
        if (priority % 2) queue.pop();
    }
    first.join();
    second.join();
}

static void threads_agree_on_keys() {
    sbpq::keyed_queue<std::string, int> queue(sbpq::unbounded, shared<int>());
    const auto churn = [&] {
        for (int n = 0; n < 3000; ++n) {
            CHECK(queue.push_keyed(std::to_string(n % 5), n, n % 5, push_options().replace()));
            CHECK(queue.size() <= 5);
            if (const auto found = queue.find(std::to_string(n % 3))) CHECK(found->value == n % 3);
            if (const auto gone = queue.cancel_key(std::to_string(n % 7))) CHECK(gone->value == n % 7);
        }
    };
    std::thread other(churn);
    churn();
    other.join();
}

static void const_calls_may_overlap_without_the_lock() {
    sbpq::keyed_queue<std::string, int> queue;
    queue.push_keyed("key", 1, 7);
    const auto look = [&reader = std::as_const(queue)] {
        for (int n = 0; n < 20000; ++n) CHECK(reader.find("key")->value == 7);
    };
    std::thread other(look);
    look();
    other.join();
}

static void each_value_leaves_once() {
    constexpr int pairs = 3, each = 2000;
    std::vector<std::atomic<int>> exits(pairs * each);
    auto options = shared<tracked>();
    options.on_drop = [&](auto entry, sbpq::drop_reason) {
        ++exits.at(entry.value.number);
        throw std::this_thread::get_id();
    };
    sbpq::queue<tracked> queue(8, options);

    const auto produce = [&](int first) {
        for (int n = first; n < first + each; ++n) {
            try {
                tracked value(n);
                if (!queue.push(n % 7, std::move(value))) CHECK(queue.push_wait(n % 7, std::move(value)));
            } catch (std::thread::id thrower) {
                CHECK(thrower == std::this_thread::get_id());
            }
            queue.for_each([](auto &entry) { CHECK(entry.value.number >= 0); });
        }
    };
    const auto consume = [&] {
        while (auto entry = queue.pop_wait()) ++exits.at(entry->value.number);
    };
    std::vector<std::thread> producers, consumers;
    for (int i = 0; i < pairs; ++i) {
        producers.emplace_back(produce, i * each);
        consumers.emplace_back(consume);
    }
    for (auto &thread : producers) thread.join();
    queue.close();
    for (auto &thread : consumers) thread.join();
    for (const auto &count : exits) CHECK(count == 1);
}

int main() {
    timeouts_do_not_wrap();
    waits_end();
    a_heavy_waiter_is_not_overtaken();
    an_expiry_lets_a_waiter_in();
    an_earlier_timer_wakes_the_sleeper();
    copies_are_safe_while_others_take();
    threads_agree_on_keys();
    const_calls_may_overlap_without_the_lock();
    each_value_leaves_once();
    CHECK(tracked::live == 0);
}
