// Priorities of each type keep their order and their value, singly and in batches.
#include <cmath>
#include <numeric>
#include <random>

#include "check.hpp"

using namespace std::chrono;

template <class P> bool is_nan(P priority) { return priority != priority; }

/// A stable sort is the model.
template <sbpq::order Order, class P> void keeps_the_best(const std::vector<P> &priorities) {
    std::vector<unsigned> expected(priorities.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(), [&](unsigned a, unsigned b) {
        const P x = priorities[a], y = priorities[b];
        return !is_nan(x) && (is_nan(y) || (Order == sbpq::lowest_first ? x < y : y < x));
    });
    expected.resize(expected.size() - 2);

    // Mixed in one queue, so that the wrapper's conversion must match the library's.
    sbpq::queue<unsigned, P, Order> queue(expected.size());
    const size_t half = priorities.size() / 2;
    for (unsigned i = 0; i < half; ++i) queue.push(priorities[i], i);
    CHECK(queue.push_indexed(priorities.data() + half, priorities.size() - half, half));
    CHECK(queue.after(*queue.peek())->value == expected[1]);
    for (const unsigned i : expected) {
        const auto best = queue.pop();
        CHECK(best->value == i &&
              (is_nan(priorities[i]) ? is_nan(best->priority) : best->priority == priorities[i]));
    }
}

template <class P, class Number> void both_orders() {
    using limits = std::numeric_limits<Number>;
    std::vector<Number> numbers{limits::lowest(), limits::max(), limits::min(), 0, 1, Number(-1), 100};
    if constexpr (std::is_floating_point_v<Number>)
        numbers.insert(numbers.end(), {Number(-0.0), Number(0.3), limits::denorm_min(), limits::infinity(),
                                       -limits::infinity(), limits::quiet_NaN(), -limits::quiet_NaN()});
    std::mt19937 random(1);
    std::vector<P> priorities;
    for (int i = 0; i < 300; ++i) {
        const Number number = numbers[random() % numbers.size()];
        if constexpr (std::is_constructible_v<P, Number> || std::is_enum_v<P>)
            priorities.push_back(P(number));
        else
            priorities.push_back(P(typename P::duration(number)));
    }
    keeps_the_best<sbpq::lowest_first>(priorities);
    keeps_the_best<sbpq::highest_first>(priorities);
}

static void zero_and_limits_highest_first() {
    sbpq::queue<int, float, sbpq::highest_first> queue;
    for (int n : {0, 1, 2, 3}) queue.push(n, n);
    CHECK(queue.pop_up_to(1.5).size() == 2 && !std::signbit(queue.peek_worst()->priority));
}

template <class T> void batches_of(bool with_handler) {
    constexpr int length = 3000;
    std::vector<float> scores;
    std::vector<T> values;
    for (int n = 0; n < length; ++n) scores.push_back(float(n % 1000) - 0.5f), values.push_back(T(n));
    sbpq::options<T, double> options;
    if (with_handler) options.on_drop = [](auto, drop_reason) {};
    sbpq::queue<T, double, sbpq::highest_first> queue(2, options);
    std::vector<uint8_t> admitted(length, 2);
    CHECK(queue.push_many(scores, values) && queue.peek()->priority == 998.5);
    CHECK(drain(queue) == std::vector<T>{999, 1999});
    CHECK(queue.push_indexed(scores, 10, admitted.data()) && drain(queue) == std::vector<T>{1009, 2009});
    CHECK(admitted[999] == 1 && admitted[1000] == 0 && admitted[1999] == 1 && admitted[2999] == 0);
}

struct levels {
    static const int urgent = 1;  // never defined, so taking it by reference would not link
};

static void nothing_wraps() {
    int minus_one = -1;
    const int five = 5;
    sbpq::queue<int> queue;
    CHECK(queue.push(std::cref(five), 1) && queue.pop()->priority == 5);
    CHECK(queue.push(levels::urgent, 1) && queue.pop()->priority == 1);
    CHECK(complains_of("negative", [&] { queue.push(std::cref(minus_one), 1); }));
    CHECK(complains_of("negative", [&] { queue.push_indexed(&minus_one, 1); }));
    CHECK(complains_of("too large", [] { sbpq::priority_from_i64(UINT64_MAX); }));
    CHECK(complains_of("too large", [] { sbpq::queue<int, int>().push(int64_t{1} << 32, 1); }));
    CHECK(complains_of("too large", [] { sbpq::queue<int, int>().push(UINT32_MAX, 1); }));
    const std::vector<uint64_t> priorities(257);
    CHECK(complains_of("does not fit", [&] { sbpq::queue<uint8_t>().push_indexed(priorities); }));
    CHECK(sbpq::queue<uint8_t>().push_indexed(priorities.data(), 256) && queue.empty());
}

int main() {
    enum class level : int {};
    both_orders<float, float>();
    both_orders<double, double>();
    both_orders<int64_t, int64_t>();
    both_orders<int16_t, int16_t>();
    both_orders<uint32_t, uint32_t>();
    both_orders<level, int>();
    both_orders<steady_clock::time_point, int64_t>();
    zero_and_limits_highest_first();
    for (const bool with_handler : {false, true}) {
        batches_of<int>(with_handler);
        batches_of<size_t>(with_handler);
    }
    nothing_wraps();
}
