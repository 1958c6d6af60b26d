// Each part of the C API, reached through its C++ form. Also built without exceptions.
#include <map>
#include <random>

#include "check.hpp"

static void ids_and_sequences() {
    sbpq::queue<std::string> queue(9);
    CHECK(queue.push(5, "plain").id == sbpq::entry_id::none);
    const auto moved = queue.push(7, "moved", push_options().with_id().tenant(3).weight(4)).id;
    const auto gone = queue.push(6, "gone", push_options().with_id()).id;
    const auto seen = queue.get(moved);
    CHECK(seen->value == "moved" && seen->id == moved && seen->tenant == 3 && seen->weight == 4);
    CHECK(queue.peek()->value == "plain" && queue.peek_worst()->value == "moved");
    CHECK(queue.reprioritize(moved, 5) && queue.cancel(gone)->value == "gone");
    CHECK(!queue.get(gone) && !queue.cancel(gone) && !queue.drop(gone) && !queue.reprioritize(gone, 1));

    auto retry = *queue.pop();
    const auto in_place = push_options().sequence(retry.sequence);
    CHECK(queue.push(retry.priority, std::move(retry.value), in_place));
    CHECK(queue.push(5, "twin", in_place).status == status::duplicate);
    CHECK(drain(queue) == strings{"plain", "moved"} && !queue.peek() && !queue.peek_worst());
}

static void tenants_and_weights() {
    sbpq::queue<int> queue(sbpq::unbounded);
    queue.set_default_quota(1);
    queue.set_quota(8, 2);
    for (int n : {1, 2, 3}) {
        CHECK(queue.push(9 - n, n, push_options().tenant(7)).status ==
              (n <= 1 ? status::ok : status::over_quota));
        CHECK(bool(queue.push(9 - n, 10 * n, push_options().tenant(8).weight(10))) == (n <= 2));
    }
    CHECK(queue.tenant_stats(7).rejected_quota == 2 && queue.tenant_stats(8).weight == 20);
    auto tenants = queue.tenants();
    std::sort(tenants.begin(), tenants.end());
    CHECK(tenants == std::vector<uint64_t>{0, 7, 8});
    queue.unset_quota(8);
    CHECK(queue.tenant_stats(8).quota == 1);
    queue.set_max_weight(11);
    CHECK(queue.stats().evicted == 1 && drain(queue) == ints{20, 1});

    sbpq::options<int> options;
    options.quota_evicts = true;
    sbpq::queue<int> replacing(9, options);
    replacing.set_default_quota(1);
    CHECK(replacing.push(5, 1) && replacing.push(4, 2) && drain(replacing) == ints{2});
}

static void weight_quotas() {
    sbpq::queue<int> queue;
    const auto offer = [&](uint64_t tenant) {
        return queue.push(1, int(tenant), push_options().tenant(tenant).weight(60)).status;
    };
    queue.set_default_weight_quota(100);
    queue.set_weight_quota(2, 180);
    CHECK(offer(1) == status::ok && offer(1) == status::over_quota);
    CHECK(offer(2) == status::ok && offer(2) == status::ok);
    queue.unset_weight_quota(2);
    CHECK(offer(2) == status::over_quota && queue.tenant_stats(2).weight_quota == 100);
    CHECK(queue.remove_tenant(2) == 2 && drain(queue) == ints{1});
}

static void fairness() {
    sbpq::options<int> options;
    options.fair_pops = options.fair_evicts = true;
    sbpq::queue<int> queue(600, options);
    queue.set_share(2, 2);
    for (int tenant : {1, 2})
        for (int n = 0; n < 600; ++n) queue.push(tenant, tenant, push_options().tenant(tenant));
    CHECK(queue.tenant_stats(1).len == 200 && queue.tenant_stats(2).len == 400);
    int second = 0;
    for (auto &entry : queue.pop_many(300)) second += entry.value == 2;
    CHECK(second == 200);
}

static void replacing_by_id_and_moving() {
    sbpq::queue<std::string> queue(3);
    const auto old = queue.push(5, "old", push_options().with_id()).id;
    const auto early = queue.push(7, "early", push_options().with_id()).id;
    queue.push(1, "late");
    CHECK(queue.push(6, "no", push_options().replace(old).if_better()).status == status::duplicate);
    CHECK(queue.push(1, "new", push_options().replace(old).keep_sequence()));
    CHECK(queue.push(1, "no", push_options().replace(old)).status == status::not_found);

    using how = sbpq::reprioritize_options;
    CHECK(queue.reprioritize(early, 9, how().if_better()) && queue.get(early)->priority == 7);
    CHECK(queue.reprioritize(early, 1, how().keep_sequence()));
    CHECK(queue.reprioritize(old, 1, how()).status == status::not_found);
    CHECK(drain(queue) == strings{"new", "early", "late"});
}

static void weight_budgets() {
    sbpq::queue<int> queue;
    for (int n = 0; n < 1000; ++n) queue.push(n, n, push_options().weight(2));
    // The first budget runs out just at the end of one of the wrapper's pages.
    CHECK(queue.pop_many(pop_options().max_weight(256)).entries.size() == 128);
    auto batch = queue.pop_many(pop_options().max_weight(601));
    CHECK(batch && batch.entries.size() == 300 && batch.entries.back().value == 427);
    CHECK(queue.pop_many(batch.entries, pop_options().max_weight(1)).status == status::too_heavy);
    CHECK(queue.pop_many(batch.entries, pop_options().max_entries(2)) && batch.entries.size() == 302);
    CHECK(queue.pop_many(pop_options()).entries.size() == 570);
    CHECK(queue.pop_many(pop_options()).status == status::empty);
    queue.close();
    CHECK(queue.pop_many(pop_options()).status == status::closed);
}

static void handlers() {
    std::vector<std::pair<int, drop_reason>> dropped;
    std::vector<std::unique_ptr<int>> kept;
    int wakeups = 0;
    {
        sbpq::options<std::unique_ptr<int>> options;
        options.on_ready = [&] { ++wakeups; };
        options.on_drop = [&](auto entry, drop_reason reason) {
            dropped.emplace_back(*entry.value, reason);
            kept.push_back(std::move(entry.value));
        };
        sbpq::queue<std::unique_ptr<int>> queue(9, options);
        const auto first = queue.push(1, std::make_unique<int>(1), push_options().with_id()).id;
        for (int n : {2, 3, 4}) queue.push(n, std::make_unique<int>(n));
        CHECK(wakeups >= 1);
        queue.set_capacity(3);
        CHECK(queue.drop(first));
        CHECK(queue.remove_if([](auto &entry) { return *entry.value == 3; }) == 1);
        queue.clear();
        queue.push(5, std::make_unique<int>(5));
        queue.close();
        CHECK(queue.closed() &&
              std::string(queue.push(6, nullptr).message()) == sbpq_status_message(SBPQ_CLOSED));
    }
    CHECK(dropped == decltype(dropped){{4, drop_reason::evicted},
                                       {1, drop_reason::cancelled},
                                       {3, drop_reason::removed},
                                       {2, drop_reason::cleared},
                                       {5, drop_reason::cleared}});
    CHECK(*kept.at(4) == 5);
}

static void handler_calls_the_queue_to_the_end() {
    std::vector<status> retries;
    sbpq::queue<tracked> *self = nullptr;
    sbpq::options<tracked> options;
    options.on_drop = [&](auto entry, drop_reason) {
        retries.push_back(self->push(9, std::move(entry.value)).status);
    };
    {
        sbpq::queue<tracked> queue(1, options);
        self = &queue;
        CHECK(queue.push(2, tracked(2)) && queue.push(1, tracked(1)));
    }
    CHECK(retries == std::vector{status::full, status::closed});
}

// Long enough to cross the wrapper's own pages and batches.
template <class Make> void batches_and_iteration(Make make) {
    using T = decltype(make(0));
    constexpr size_t capacity = 300, length = 2500;
    std::mt19937 random(1);
    std::vector<uint64_t> priorities;
    std::vector<T> values;
    std::vector<uint8_t> admitted(length, 2), expected;
    std::multimap<uint64_t, T> model;
    for (size_t i = 0; i < length; ++i) {
        priorities.push_back(random() % 50);
        values.push_back(make(i));
        const auto added = model.emplace(priorities[i], values[i]);
        expected.push_back(model.size() <= capacity || std::next(added) != model.end());
        if (model.size() > capacity) model.erase(std::prev(model.end()));
    }
    sbpq::queue<T> queue(capacity);
    CHECK(queue.begin() == queue.end() && queue.pop_many().empty());
    CHECK(queue.push_many(priorities, values, admitted.data()) && admitted == expected);
    for (size_t i = 0; i < length; ++i) CHECK(admitted[i] || values[i] == make(i));

    const auto same = [](const auto &entry, const auto &pair) {
        return entry.priority == pair.first && entry.value == pair.second;
    };
    CHECK(std::equal(queue.begin(), queue.end(), model.begin(), model.end(), same));
    CHECK(std::equal(queue.after(*queue.peek()), queue.end(), std::next(model.begin()), model.end(), same));
    auto walker = queue.begin();
    CHECK(walker++ == queue.begin() && walker != queue.begin() &&
          walker->value == std::next(model.begin())->second);
    size_t visited = 0;
    queue.for_each([&](auto &) { ++visited; });
    for (auto &entry : queue) visited += entry.weight;
    CHECK(visited == 2 * capacity);

    auto popped = queue.pop_up_to(1);
    CHECK(popped.size() == model.count(0) + model.count(1));
    CHECK(queue.pop_many(popped, 0) == 0 && queue.pop_many(popped, 200) == 200);
    queue.pop_many(popped);
    CHECK(std::equal(popped.begin(), popped.end(), model.begin(), model.end(), same));

    queue.close();
    CHECK(queue.push_many(priorities, values, admitted.data()).status == status::closed);
    CHECK(admitted == std::vector<uint8_t>(length, 0));
}

static void memory_resource() {
    struct counting : std::pmr::memory_resource {
        size_t held = 0;
        void *do_allocate(size_t size, size_t) override { return held += size, std::malloc(size); }
        void do_deallocate(void *memory, size_t size, size_t) override { held -= size, std::free(memory); }
        bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
    } resource;
    {
        sbpq::options<int> options;
        options.memory = &resource;
        sbpq::queue<int> queue(sbpq::unbounded, options);
        queue.reserve(10000);
        const size_t reserved = resource.held;
        CHECK(reserved > 10000 && reserved == queue.stats().memory_bytes);
        queue.trim();
        CHECK(resource.held < reserved);
    }
    CHECK(resource.held == 0);
}

static void priorities() {
    enum class level { high, low };
    sbpq::queue<int> queue(9);
    CHECK(queue.push(UINT64_MAX, 3) && queue.push(level::low, 2) && queue.push(level::high, 1));
    CHECK(drain(queue) == ints{1, 2, 3});
    CHECK(sbpq::priority_to_i64(sbpq::priority_from_i64(-7)) == -7);
    CHECK(sbpq::priority_to_f64(sbpq::priority_from_f64(-0.5)) == -0.5);
    CHECK(std::string(sbpq::version()) == sbpq_version() && std::string(sbpq::simd()) == sbpq_simd());
}

int main() {
    ids_and_sequences();
    tenants_and_weights();
    weight_quotas();
    fairness();
    replacing_by_id_and_moving();
    weight_budgets();
    handlers();
    handler_calls_the_queue_to_the_end();
    batches_and_iteration([](size_t i) { return uint64_t(i); });
    batches_and_iteration([](size_t i) { return short(i); });
    batches_and_iteration([](size_t i) { return std::string(30, 'x') + std::to_string(i); });
    memory_resource();
    priorities();
    CHECK(tracked::live == 0);
}
