// Every kind of value gets in and out whole, and stays with the caller when refused.
#include <array>
#include <deque>

#include "check.hpp"

template <class Make, class Read> void round_trip(Make make, Read read) {
    using T = decltype(make(0));
    sbpq::queue<T> queue(2);
    CHECK(queue.push(5, make(1)) && queue.push(5, make(2)));

    T refused = make(3);
    CHECK(queue.push(5, std::move(refused)).status == sbpq::status::full && read(refused) == 3);
    CHECK(!queue.push_displace(6, std::move(refused)) && read(refused) == 3);
    const uint64_t worse = 9;
    CHECK(queue.push_many(&worse, &refused, 1) && read(refused) == 3);

    const auto displaced = queue.push_displace(4, std::move(refused));
    CHECK(displaced && displaced.evicted->priority == 5 && read(displaced.evicted->value) == 2);
    CHECK(queue.push(3, make(4)));  // evicts 1
    CHECK(read(queue.pop_worst()->value) == 3 && read(queue.pop_many().at(0).value) == 4);
    CHECK(!queue.pop());
    CHECK(queue.push(1, make(5)));  // left for the destructor
}

struct small {
    explicit small(int n) : number(short(n)) {}
    short number;
};
struct alignas(64) over_aligned {
    int number;
};
struct copy_only {
    explicit copy_only(int n) : text(size_t(n), 'x') {}
    copy_only(const copy_only &other) : text(other.text) {}
    std::string text;
};
struct move_without_noexcept {
    explicit move_without_noexcept(int n) : inner(n) {}
    move_without_noexcept(move_without_noexcept &&other) : inner(std::move(other.inner)) {}
    move_without_noexcept &operator=(move_without_noexcept &&other) {
        inner = std::move(other.inner);
        return *this;
    }
    tracked inner;
};

static void kinds() {
    const auto itself = [](auto value) { return int(value); };
    const auto field = [](const auto &value) { return int(value.number); };
    const auto pointee = [](const auto &value) { return value->number; };
    round_trip([](int n) { return char(n); }, itself);
    round_trip([](int n) { return double(n); }, itself);
    round_trip([](int n) { return uint64_t(n); }, itself);
    round_trip([](int n) { return small(n); }, field);
    round_trip([](int n) { return std::pair(0.5f, n); }, [](auto &pair) { return pair.second; });
    round_trip([](int n) { return over_aligned{n}; }, field);
    round_trip([](int n) { return tracked(n); }, field);
    round_trip([](int n) { return std::make_unique<tracked>(n); }, pointee);
    round_trip([](int n) { return std::make_unique<const tracked>(n); }, pointee);
    round_trip([](int n) { return std::make_shared<tracked>(n); }, pointee);
    using with_deleter = std::unique_ptr<tracked, void (*)(tracked *)>;
    round_trip([](int n) { return with_deleter(new tracked(n), [](tracked *p) { delete p; }); }, pointee);
    round_trip([](int n) { return std::unique_ptr<int[]>(new int[2]{0, n}); }, [](auto &p) { return p[1]; });
    round_trip([](int n) { return std::string(size_t(n) * 100, 'x'); },
               [](auto &s) { return s.size() / 100; });
    round_trip([](int n) { return copy_only(n); }, [](auto &value) { return value.text.size(); });
    round_trip([](int n) { return move_without_noexcept(n); },
               [](auto &value) { return value.inner.number; });
    round_trip([](int n) { return [held = tracked(n)] { return held.number; }; },
               [](auto &job) { return job(); });
}

// Such a type claims to be copyable and is not.
static void container_of_move_only() {
    sbpq::queue<std::deque<tracked>> queue(0);
    std::deque<tracked> value;
    value.emplace_back(7);
    CHECK(!queue.push(1, std::move(value)) && value.at(0).number == 7);
}

template <class T> void *payload_of(T value) {
    sbpq::queue<T> queue(1);
    sbpq_entry raw;
    CHECK(queue.push(0, std::move(value)) && sbpq_peek(queue.native_handle(), &raw) == SBPQ_OK);
    return raw.payload;
}

static void small_values_are_the_payload() {
    CHECK(uintptr_t(payload_of(uintptr_t{1234})) == 1234);
    CHECK(payload_of(0) == nullptr && payload_of(std::unique_ptr<int>()) == nullptr);
    auto owner = std::make_unique<int>(1);
    const auto address = uintptr_t(owner.get());
    CHECK(uintptr_t(payload_of(std::move(owner))) == address);
}

static void lvalues_are_copied() {
    sbpq::queue<std::string> queue(9);
    std::string text(100, 'x');
    CHECK(queue.push(1, text) && queue.push(1, text, {}) && queue.push_displace(1, text));
    CHECK(queue.push_wait(1, text, std::chrono::seconds(0)));
    CHECK(drain(queue) == strings(4, std::string(100, 'x')) && text.size() == 100);
}

static void copies_outlive_their_entries() {
    const std::string text(100, 'x');
    sbpq::queue<std::string> queue;
    const auto id = queue.push(1, text, push_options().with_id()).id;
    CHECK(&queue.peek_view()->value == &queue.get_view(id)->value);
    CHECK(&queue.peek_view()->value == &queue.peek_worst_view()->value);
    const auto best = queue.peek(), worst = queue.peek_worst(), named = queue.get(id);
    queue.pop();
    CHECK(best->value == text && worst->value == text && named->value == text);

    sbpq::queue<std::unique_ptr<int>> owners;
    owners.push(3, std::make_unique<int>(7));
    static_assert(std::is_same_v<decltype(owners.peek()->value), sbpq::not_copyable_use_a_view>);
    CHECK(owners.peek()->priority == 3 && *owners.peek_view()->value == 7);
}

static void values_are_made_in_the_call() {
    struct aggregate {
        std::string name;
        int number;
    };
    sbpq::queue<aggregate> aggregates;
    CHECK(aggregates.capacity() == sbpq::unbounded && aggregates.emplace(1, "name", 7));
    CHECK(aggregates.pop()->value.number == 7);

    sbpq::queue<std::pair<tracked, int>> pairs(1);
    tracked refused(2);
    CHECK(pairs.emplace(1, tracked(1), 1) && !pairs.emplace(2, std::move(refused), 2) && refused.number == 2);
}

static void queues_move() {
    static_assert(!std::is_copy_constructible_v<sbpq::queue<int>>);
    static_assert(std::is_nothrow_move_constructible_v<sbpq::queue<int>>);
    ints dropped;
    sbpq::options<tracked> options;
    options.on_drop = [&](sbpq::entry<tracked> entry, sbpq::drop_reason) {
        dropped.push_back(entry.value.number);
    };
    sbpq::queue<tracked> first(1, options);
    first.push(5, tracked(1));
    sbpq::queue<tracked> second(std::move(first));
    CHECK(first.empty() && second.push(4, tracked(2)) && dropped == ints{1});

    auto &same = second;
    second = std::move(same);
    CHECK(second.size() == 1);
    second = sbpq::queue<tracked>(3);
    CHECK(dropped == ints{1, 2} && second.capacity() == 3);
    first = std::move(second);
    CHECK(first.push(1, tracked(3)));
}

int main() {
    kinds();
    container_of_move_only();
    small_values_are_the_payload();
    lvalues_are_copied();
    copies_outlive_their_entries();
    values_are_made_in_the_call();
    queues_move();
    CHECK(tracked::live == 0);
}
