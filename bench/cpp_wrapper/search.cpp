// The search loop of an HNSW layer, on a nearest-neighbour graph. Each query makes two small queues and
// frees them: the candidates to expand, and the best `ef` points found.
#include <array>
#include <cmath>
#include <cstdio>
#include <queue>
#include <random>
#include <sbpq.hpp>

#include "race.hpp"

namespace {

constexpr size_t dimensions = 16, degree = 16;
using point = std::array<float, dimensions>;
using scored = std::pair<float, unsigned>;

float distance(const point &a, const point &b) {
    float lanes[4] = {};  // separate sums, which the compiler may put in one vector
    for (size_t i = 0; i < dimensions; i += 4)
        for (size_t lane = 0; lane < 4; ++lane)
            lanes[lane] += (a[i + lane] - b[i + lane]) * (a[i + lane] - b[i + lane]);
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

struct dataset {
    std::vector<point> points, queries;
    std::vector<std::array<unsigned, degree>> links;
    std::vector<std::vector<float>> distances;  // by query, then point

    dataset(size_t point_count, size_t query_count) : points(point_count), links(point_count) {
        std::mt19937 random(1);
        const auto random_point = [&] {
            point made;
            for (float &coordinate : made) coordinate = float(random() >> 8) * 0x1p-24f;
            return made;
        };
        std::generate(points.begin(), points.end(), random_point);
        for (size_t i = 0; i < point_count; ++i) {
            const auto nearest = nearest_to(points[i], degree + 1);  // the first is the point itself
            for (size_t j = 0; j < degree; ++j) links[i][j] = nearest[j + 1].second;
        }
        // The heaps order ties their own way, so a query with a tie among its near points is left out.
        while (queries.size() < query_count) {
            const point query = random_point();
            const auto nearest = nearest_to(query, 600);
            const auto tie = [](scored a, scored b) { return a.first == b.first; };
            if (std::adjacent_find(nearest.begin(), nearest.end(), tie) != nearest.end()) continue;
            queries.push_back(query);
            distances.emplace_back();
            for (const point &other : points) distances.back().push_back(distance(query, other));
        }
    }
    std::vector<scored> nearest_to(const point &target, std::ptrdiff_t count) const {
        std::vector<scored> all;
        for (unsigned i = 0; i < points.size(); ++i) all.emplace_back(distance(target, points[i]), i);
        std::partial_sort(all.begin(), all.begin() + count, all.end());
        all.resize(size_t(count));
        return all;
    }
};

/// Two heaps that compare distances alone, behind a cached bound, as is usual in HNSW. Their storage is
/// reserved, which spares them its regrowth.
class standard_heaps {
public:
    explicit standard_heaps(size_t ef)
        : ef_(ef), candidates_({}, reserved(4 * ef)), best_({}, reserved(ef + 1)) {}
    void offer(float length, unsigned node) {
        if (best_.size() == ef_ && length >= bound_) return;
        candidates_.emplace(-length, node);
        best_.emplace(length, node);
        if (best_.size() > ef_) best_.pop();
        bound_ = best_.top().first;
    }
    bool next(unsigned &node) {
        if (candidates_.empty() || -candidates_.top().first > bound_) return false;
        node = candidates_.top().second;
        candidates_.pop();
        return true;
    }
    template <class F> void worst_first(F visit) {
        for (; !best_.empty(); best_.pop()) visit(best_.top().second);
    }

private:
    struct nearer {
        bool operator()(const scored &a, const scored &b) const { return a.first < b.first; }
    };
    static std::vector<scored> reserved(size_t count) {
        std::vector<scored> storage;
        storage.reserve(count);
        return storage;
    }
    size_t ef_;
    float bound_ = INFINITY;
    std::priority_queue<scored, std::vector<scored>, nearer> candidates_, best_;
};

/// The same loop. A candidate beyond the best `ef` would never be expanded, so that queue is bounded too.
class sbpq_queues {
public:
    explicit sbpq_queues(size_t ef) : room_(ef), candidates_(ef), best_(ef) {}
    void offer(float length, unsigned node) {
        if (length >= bound_) return;
        candidates_.push(length, node);
        best_.push(length, node);
        if (room_ == 0 || --room_ == 0) bound_ = best_.peek_worst()->priority;
    }
    bool next(unsigned &node) {
        auto nearest = candidates_.pop();
        if (!nearest || nearest->priority > bound_) return false;
        node = nearest->value;
        return true;
    }
    template <class F> void worst_first(F visit) {
        while (auto found = best_.pop_worst()) visit(found->value);
    }

private:
    size_t room_;
    float bound_ = INFINITY;
    sbpq::queue<unsigned, float> candidates_, best_;
};

template <class Queues, bool Computes> [[gnu::noinline]] measurement run(const dataset &data, size_t ef) {
    std::vector<size_t> visited_by(data.points.size(), SIZE_MAX);
    return timed(data.queries.size(), [&] {
        uint64_t checksum = 0;
        for (size_t query = 0; query < data.queries.size(); ++query) {
            Queues queues(ef);
            const float *known = data.distances[query].data();
            const auto visit = [&](unsigned node) {
                if (std::exchange(visited_by[node], query) == query) return;
                queues.offer(Computes ? distance(data.queries[query], data.points[node]) : known[node], node);
            };
            visit(0);
            for (unsigned node; queues.next(node);)
                for (const unsigned neighbour : data.links[node]) visit(neighbour);
            queues.worst_first([&](unsigned node) { checksum = checksum * 31 + node; });
        }
        return checksum;
    });
}

/// Gives the geometric mean of the speed-ups.
template <bool Computes> double print_rows(const dataset &data, int rounds) {
    const auto sizes = {10u, 32u, 64u, 128u, 256u};
    double product = 1;
    for (const size_t ef : sizes) {
        const auto best = race(rounds, {[&] { return run<sbpq_queues, Computes>(data, ef); },
                                        [&] { return run<standard_heaps, Computes>(data, ef); }});
        std::printf("| %s | %zu | %.2f | %.2f | %.2fx |\n", Computes ? "computed" : "looked up", ef,
                    best[0] / 1000, best[1] / 1000, best[1] / best[0]);
        product *= best[1] / best[0];
    }
    return std::pow(product, 1 / double(sizes.size()));
}

}  // namespace

void print_search(bool quick) {
    const dataset data(quick ? 1000 : 4000, quick ? 20 : 500);
    std::printf("\nHNSW-style search of %zu points in %zu dimensions, in µs a query.\n\n", data.points.size(),
                dimensions);
    std::puts("| Distances | ef | sbpq | `std::priority_queue` | Speed-up |");
    std::puts("|---|--:|--:|--:|--:|");
    const double computed = print_rows<true>(data, quick ? 1 : 9);
    const double looked_up = print_rows<false>(data, quick ? 1 : 9);
    std::puts("");
    print_target("HNSW-style search, distances computed, geometric mean", computed, "1.3x", computed >= 1.3);
    print_target("HNSW-style search, distances looked up, geometric mean", looked_up, "1.3x",
                 looked_up >= 1.3);
}
