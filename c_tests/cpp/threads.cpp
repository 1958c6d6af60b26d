// Waits with std::chrono, and values that cross threads.
#include <thread>

#include "check.hpp"

using namespace std::chrono;
using namespace std::chrono_literals;

template <class T> sbpq::options<T> shared() {
    sbpq::options<T> options;
    options.thread_safe = true;
    return options;
}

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
    each_value_leaves_once();
    CHECK(tracked::live == 0);
}
