// Times contenders in turns, and checks that they give the same answer.
#ifndef SBPQ_BENCH_RACE_HPP
#define SBPQ_BENCH_RACE_HPP

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <functional>
#include <optional>
#include <stdexcept>
#include <vector>

struct measurement {
    double ns;
    uint64_t checksum;
};

/// Times a job that returns a checksum, and divides by the steps that it takes.
template <class Job> measurement timed(size_t steps, Job job) {
    const std::clock_t start = std::clock();  // processor time, which leaves out other programs' turns
    const uint64_t checksum = job();
    return {double(std::clock() - start) * (1e9 / CLOCKS_PER_SEC) / double(steps), checksum};
}

/// Each contender's best time.
inline std::vector<double> race(int rounds, const std::vector<std::function<measurement()>> &contenders) {
    std::vector<double> best(contenders.size(), 1e18);
    std::optional<uint64_t> expected;
    for (int round = 0; round < rounds; ++round) {
        for (size_t i = 0; i < contenders.size(); ++i) {
            const measurement result = contenders[i]();
            if (expected.value_or(result.checksum) != result.checksum)
                throw std::runtime_error("the contenders' answers differ");
            expected = result.checksum;
            best[i] = std::min(best[i], result.ns);
        }
    }
    return best;
}

inline void print_target(const char *measure, double result, const char *target, bool met) {
    std::printf("- %s: %.2fx (target %s: %s)\n", measure, result, target, met ? "met" : "MISSED");
}

// Each prints a Markdown table. `quick` only checks the answers, on small inputs.
void print_calls(bool quick);
void print_search(bool quick);

#endif
