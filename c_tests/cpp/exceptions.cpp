// What is thrown reaches the caller without crossing C, and no value leaks.
#include "check.hpp"

struct boom {
    int number;
};

template <class F> int thrown_by(F function) {
    try {
        function();
    } catch (const boom &error) {
        return error.number;
    }
    return 0;
}

static void throwing_handlers() {
    ints dropped;
    sbpq::queue<tracked> *self = nullptr;
    sbpq::options<tracked> options;
    options.on_drop = [&](auto entry, sbpq::drop_reason) {
        self->trim();  // a nested call must not throw an earlier drop's exception
        dropped.push_back(entry.value.number);
        throw boom{entry.value.number};
    };
    {
        sbpq::queue<tracked> queue(3, options);
        self = &queue;
        for (int n : {2, 3, 4}) queue.push(n, tracked(n));
        CHECK(thrown_by([&] { queue.push(1, tracked(1)); }) == 4 && queue.peek_view()->value.number == 1);
        CHECK(thrown_by([&] { queue.clear(); }) == 1 && queue.empty());
        CHECK(queue.push(5, tracked(5)));
    }
    CHECK(dropped == ints{4, 1, 2, 3, 5});

    options = {};
    options.on_ready = [] { throw boom{7}; };
    sbpq::queue<tracked> queue(1, options);
    CHECK(thrown_by([&] { queue.push(2, tracked(2)); }) == 7);
    CHECK(thrown_by([&] { queue.push_displace(1, tracked(1)); }) == 7);
    CHECK(thrown_by([&] { queue.close(); }) == 7 && queue.pop()->value.number == 1);
}

static void a_throwing_handler_loses_no_entry() {
    ints dropped;
    sbpq::options<int> options;
    options.manual_clock = true;
    options.on_drop = [&](auto entry, drop_reason) { dropped.push_back(entry.value); };
    options.on_ready = [] { throw boom{1}; };
    sbpq::queue<int> displacing(1, options);
    CHECK(thrown_by([&] { displacing.push(5, 50); }) && thrown_by([&] { displacing.push_displace(4, 40); }));
    CHECK(dropped == ints{50} && displacing.pop()->value == 40);

    // Only a real clock lets an entry expire inside a pop.
    options = {};
    options.on_drop = [](auto entry, drop_reason) { throw boom{entry.value}; };
    sbpq::queue<int> queue(sbpq::unbounded, options);
    const auto let_one_expire = [&](int value) {
        auto life = std::chrono::milliseconds(1);
        while (!queue.push(0, value, push_options().expires_after(life))) life *= 2;
        std::this_thread::sleep_for(life);
    };
    for (int n = 0; n < 300; ++n) queue.push(1, n);
    let_one_expire(-1);
    CHECK(queue.pop()->value == 0 && thrown_by([&] { queue.pop(); }) == -1 && queue.size() == 299);
    let_one_expire(-2);
    const auto popped = queue.pop_many();
    CHECK(!popped.empty() && popped.size() + queue.size() == 299 && thrown_by([&] { queue.pop(); }) == -2);
    queue.pop_many();
    let_one_expire(-3);
    CHECK(thrown_by([&] { queue.pop(); }) == -3 && !queue.pop());
}

static void throwing_predicate() {
    sbpq::queue<tracked> queue(9);
    for (int n = 0; n < 5; ++n) queue.push(n, tracked(n));
    int asked = 0;
    CHECK(thrown_by([&] { queue.remove_if([&](auto &) { return ++asked < 3 ? true : throw boom{3}; }); }) ==
          3);
    CHECK(asked == 3 && queue.size() == 3);

    tracked value(9);
    CHECK(
        throws<std::logic_error>([&] { queue.for_each([&](auto &) { queue.push(1, std::move(value)); }); }));
    CHECK(value.number == 9 && queue.size() == 3);
}

/// Its nth move throws.
struct fragile {
    static inline int moves_left = -1;
    static void count_move() {
        if (moves_left-- == 0) throw boom{1};
    }
    tracked inner;
    explicit fragile(int n) : inner(n) {}
    fragile(fragile &&other) : inner((count_move(), std::move(other.inner))) {}
    fragile &operator=(fragile &&other) {
        count_move();
        inner = std::move(other.inner);
        return *this;
    }
};

static void each_move_throws_in_turn() {
    for (int move = 0, thrown = 1; thrown; ++move) {
        {
            sbpq::options<fragile> options;
            options.on_drop = [](auto, sbpq::drop_reason) {};
            sbpq::queue<fragile> queue(4, options);
            fragile values[] = {fragile(1), fragile(2), fragile(3), fragile(4), fragile(5), fragile(6)};
            const uint64_t priorities[] = {5, 5, 5, 5, 9, 4};
            fragile::moves_left = move;
            thrown = thrown_by([&] {
                queue.push_many(priorities, values);
                queue.push(9, fragile(7));
                queue.push_displace(1, fragile(8));
                queue.pop();
                queue.pop_many();
                queue.pop();  // throws what pop_many held back
            });
            CHECK(bool(thrown) == (fragile::moves_left < 0) && (thrown || move > 15));
            fragile::moves_left = -1;
        }
        CHECK(tracked::live == 0);
    }
}

static void a_throwing_move_loses_only_its_own_value() {
    sbpq::queue<fragile> queue;
    for (int n = 0; n < 300; ++n) queue.emplace(n, n);
    fragile::moves_left = 50;
    const auto popped = queue.pop_many();
    CHECK(popped.size() + queue.size() == 299 && thrown_by([&] { queue.pop(); }) == 1);
}

static void a_missing_id_is_an_error() {
    sbpq::queue<int> queue;
    const auto id = queue.push(1, 1).id;
    CHECK(complains_of("with_id", [&] { queue.cancel(id); }));
    CHECK(complains_of("with_id", [&] { queue.drop(id); }));
    CHECK(complains_of("with_id", [&] { queue.get(id); }));
    CHECK(complains_of("with_id", [&] { queue.get_view(id); }));
    CHECK(complains_of("with_id", [&] { queue.reprioritize(id, 2); }));
    CHECK(complains_of("with_id", [&] { queue.reprioritize(id, 2, {}); }));
    CHECK(complains_of("with_id", [&] { queue.push(2, 2, push_options().replace(id)); }));
    CHECK(queue.size() == 1);
}

static void out_of_memory() {
    static char arena[1 << 16];
    std::pmr::monotonic_buffer_resource resource(arena, sizeof arena, std::pmr::null_memory_resource());
    sbpq::options<tracked> options;
    options.memory = &resource;
    sbpq::queue<tracked> queue(sbpq::unbounded, options);
    tracked value(0);
    int pushed = 0;
    CHECK(throws<std::bad_alloc>([&] {
        for (;; value.number = ++pushed) queue.push(pushed, std::move(value));
    }));
    CHECK(pushed > 0 && value.number == pushed && queue.size() == size_t(pushed));

    const uint64_t priority = uint64_t(pushed);
    uint8_t admitted = 2;
    CHECK(throws<std::bad_alloc>([&] { queue.push_many(&priority, &value, 1, &admitted); }));
    CHECK(admitted == 0 && value.number == pushed);

    options.memory = std::pmr::null_memory_resource();
    CHECK(throws<std::bad_alloc>([&] { sbpq::queue<tracked> none(1, options); }));
}

static void bad_arguments() {
    using invalid = std::invalid_argument;
    enum offset { early = -1 };
    sbpq::queue<tracked> queue(9);
    tracked value(1);
    CHECK(throws<invalid>([&] { queue.push(-1, std::move(value)); }));
    CHECK(throws<invalid>([&] { queue.push(early, std::move(value)); }));
    CHECK(
        throws<invalid>([&] { queue.push(1, std::move(value), sbpq::push_options().sequence(UINT64_MAX)); }));
    CHECK(throws<invalid>([&] { queue.push_wait(1, std::move(value)); }));  // not thread-safe
    CHECK(throws<invalid>([&] { queue.push_many(static_cast<uint64_t *>(nullptr), &value, 1); }));
    CHECK(throws<invalid>([&] { queue.push_many(std::vector<uint64_t>{1}, std::vector<tracked>()); }));
    CHECK(complains_of("max_weight", [] { pop_options().max_weight(0); }));
    CHECK(complains_of("max_entries", [] { pop_options().max_entries(0); }));
    CHECK(throws<invalid>([&] { queue.push(1, std::move(value), push_options().replace()); }));  // no key
    const auto moved = std::move(queue);
    CHECK(throws<invalid>([&] { queue.push(1, std::move(value)); }));
    CHECK(value.number == 1 && moved.empty());
}

int main() {
    throwing_handlers();
    a_throwing_handler_loses_no_entry();
    throwing_predicate();
    a_throwing_move_loses_only_its_own_value();
    a_missing_id_is_an_error();
    each_move_throws_in_turn();
    out_of_memory();
    bad_arguments();
    CHECK(tracked::live == 0);
}
