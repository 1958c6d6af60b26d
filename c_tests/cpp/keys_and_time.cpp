// Keys of any hashable type, expiry, and pops of what is due.
#include <cmath>

#include "check.hpp"

using namespace std::chrono;
using namespace std::chrono_literals;

template <class Queue, class MakeKey> void keys_name_entries(MakeKey key) {
    ints replaced;
    typename Queue::options_type options;
    options.on_drop = [&](auto entry, drop_reason reason) {
        if (reason == drop_reason::replaced) replaced.push_back(entry.value);
    };
    Queue queue(100, options);
    for (int n = 0; n < 100; ++n) CHECK(queue.push_keyed(key(n), 10 + n, n));
    for (int n = 0; n < 100; ++n) CHECK(queue.find(key(n))->value == n);
    CHECK(!queue.find(key(100)) && !queue.cancel_key(key(100)));

    CHECK(queue.push_keyed(key(7), 1, -1).status == status::duplicate);
    CHECK(queue.push_keyed(key(7), 17, -1, push_options().if_better()).status == status::duplicate);
    const auto better = queue.push_keyed(key(7), 1, 70, push_options().if_better());
    CHECK(better && queue.find_view(key(7))->id == better.id && queue.pop()->value == 70 &&
          !queue.find(key(7)));
    CHECK(queue.push_keyed_wait(key(8), 500, 80, 0s, push_options().replace()) && replaced == ints{7, 8});

    queue.set_max_weight(100);
    CHECK(queue.push_keyed(key(9), 600, -1, push_options().replace().weight(50)).status == status::full);
    CHECK(queue.cancel_key(key(9))->value == 9 && queue.push(0, 1000) && queue.size() == 99);
}

struct one_bucket {
    template <class Key> size_t operator()(const Key &) const { return 0; }
};
struct same_last_digits {
    bool operator()(int a, int b) const { return a % 1000 == b % 1000; }
};

static void a_key_lives_as_long_as_its_entry() {
    const auto key = std::make_shared<int>();
    sbpq::keyed_queue<std::shared_ptr<int>, tracked> queue(1);
    const auto leaves_by = [&](auto leave) {
        CHECK(queue.push_keyed(key, 5, tracked(1)) && key.use_count() == 2);
        leave();
        CHECK(key.use_count() == 1);
        queue.clear();
    };
    leaves_by([&] { queue.pop(); });
    leaves_by([&] { queue.push(1, tracked(2)); });
    leaves_by([&] { queue.cancel_key(key); });
    leaves_by([&] {
        const auto moved = std::move(queue);
        CHECK(moved.find(key) && complains_of("moved from", [&] { queue.find(key); }));
        queue = decltype(queue)(0);
    });
    CHECK(!queue.push_keyed(key, 5, tracked(1)) && key.use_count() == 1);
    CHECK(complains_of("NaN", [] { sbpq::keyed_queue<double, int>().push_keyed(NAN, 1, 1); }));
}

static void expiry_on_a_manual_clock() {
    strings expired;
    sbpq::options<std::string> options;
    options.manual_clock = true;
    options.on_drop = [&](auto entry, drop_reason reason) {
        if (reason == drop_reason::expired) expired.push_back(entry.value);
    };
    sbpq::queue<std::string> queue(9, options);
    const auto short_lived = push_options().expires_after(10ns);
    queue.push(1, "first", short_lived);
    queue.set_time(5);
    queue.push(1, "second", short_lived);
    queue.push(1, "third", push_options().expires_at(20));
    queue.push(1, "fourth", push_options().expires_at(sbpq::clock::time_point(1s)));
    queue.push(30, "lasting", push_options().expires_after(hours::max()));
    CHECK(queue.push(1, "late", push_options().expires_at(5)).status == status::expired);
    CHECK(queue.push(1, "late", push_options().expires_at(0)).status == status::expired);
    CHECK(queue.push(1, "late", push_options().expires_after(-1s)).status == status::expired);
    CHECK(complains_of("manual", [&] { queue.push(1, "", push_options().expires_at(steady_clock::now())); }));

    queue.set_time(14);
    CHECK(queue.now() == 14 && expired == strings{"first"} && queue.expire().next == 15u);
    queue.set_time(sbpq::clock::time_point(1s));
    CHECK(expired == strings{"first", "second", "third", "fourth"} && !queue.expire().next);
    CHECK(complains_of("negative", [&] { queue.set_time(-1); }) && queue.pop_due()->value == "lasting");
}

static void expiry_on_the_real_clock() {
    sbpq::queue<int> queue;
    const auto until = [&](auto time) { return queue.push(1, 1, push_options().expires_at(time)).status; };
    CHECK(until(system_clock::now() - 1ms) == status::expired &&
          until(sbpq::clock::now()) == status::expired);
    CHECK(until(steady_clock::time_point::min()) == status::expired);
    CHECK(until(time_point<system_clock, hours>::max()) == status::ok && !queue.expire().next);
    CHECK(until(system_clock::now() + 1h) == status::ok);
    const nanoseconds left(*queue.expire().next - queue.now());
    CHECK(left > 59min && left < 61min);
    const bool admitted = until(steady_clock::now() + 5ms) == status::ok;
    std::this_thread::sleep_for(10ms);
    CHECK(!admitted || queue.expire().count == 1);
    CHECK(queue.size() == 2 && complains_of("manual_clock", [&] { queue.set_time(1); }));
}

static void only_what_is_due_is_popped() {
    using time = sbpq::clock::time_point;
    sbpq::options<int, time> options;
    options.manual_clock = true;
    sbpq::queue<int, time> timers(9, options);
    for (int n : {-1, 1, 2, 3, 4}) timers.push(time(seconds(n)), n);
    CHECK(timers.pop_due()->value == -1 && !timers.pop_due());
    timers.set_time(time(3s));
    CHECK(timers.pop_due()->priority == time(1s) && timers.pop_many(pop_options().due()).entries.size() == 2);
    CHECK(timers.pop_many(pop_options().due()).status == status::empty && timers.size() == 1);
    CHECK(complains_of("due()", [] { sbpq::queue<int, float>().pop_many(pop_options().due()); }));
}

int main() {
    keys_name_entries<sbpq::keyed_queue<int, int>>([](int n) { return -n; });
    keys_name_entries<sbpq::keyed_queue<std::string, int, int, sbpq::lowest_first, one_bucket>>(
        [](int n) { return std::to_string(n); });
    keys_name_entries<sbpq::keyed_queue<int, int, int, sbpq::lowest_first, one_bucket, same_last_digits>>(
        [calls = 0](int n) mutable { return n + 1000 * ++calls; });
    a_key_lives_as_long_as_its_entry();
    expiry_on_a_manual_clock();
    expiry_on_the_real_clock();
    only_what_is_due_is_popped();
    CHECK(tracked::live == 0);
}
