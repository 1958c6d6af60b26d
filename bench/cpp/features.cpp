// Ids, tenants and weights on Abseil's B-trees and on std::multimap: the C++ twin of
// src/jobs/features.rs and src/rivals/features.rs.
#include <absl/container/btree_map.h>

#include <map>
#include <unordered_map>
#include <vector>

#include "common.hpp"

enum class Verb : std::uint32_t { Push, Pop, Cancel, Move };

struct Call {
    u64 priority;
    std::uint32_t operand;
    Verb verb;
};

enum class Feature : std::uint32_t { Ids, QuotaRefuses, QuotaEvicts, Weights };

struct Limits {
    Feature feature;
    std::size_t size;
    u64 limit;
};

struct Replayer {
    virtual ~Replayer() = default;
    virtual Checksum replay(Span<Call> calls) = 0;
};

namespace {

enum Outcome : u64 { Admitted = 0, Full = 1, OverQuota = 3 };

struct Tagged {
    u64 payload, tag;
};

template <class Map> class ById final : public Replayer {
    Tracked<Map> order;
    std::vector<typename Tracked<Map>::Handle> ids;

  public:
    explicit ById(Limits limits) : ids(limits.size) {}

    [[gnu::flatten]] Checksum replay(Span<Call> calls) override {
        Checksum sum;
        for (auto [priority, slot, verb] : calls) {
            if (verb == Verb::Push) {
                ids[slot] = order.insert(priority, slot);
            } else if (verb == Verb::Move) {
                ids[slot] = order.move(ids[slot], priority);
            } else if (verb == Verb::Cancel) {
                sum.add({0, order.remove(ids[slot])});
            } else {
                auto [best, payload] = order.pop_best();
                sum.add({best, payload});
            }
        }
        return sum;
    }
};

template <class Rules> class ByOffer final : public Replayer {
    Rules rules;

  public:
    explicit ByOffer(Limits limits) : rules{limits} {}

    [[gnu::flatten]] Checksum replay(Span<Call> calls) override {
        Checksum sum;
        for (std::size_t i = 0; i < calls.size; i++) {
            const Call &call = calls.data[i];
            if (call.verb == Verb::Push) {
                sum.outcomes += rules.offer(call.priority, {i, call.operand});
            } else if (!rules.all.map.empty()) {
                auto [priority, entry] = rules.all.pop_best();
                rules.popped(entry.tag);
                sum.add({priority, entry.payload});
            }
        }
        return sum;
    }
};

template <class Map> struct QuotaRefuses {
    Limits limits;
    Tracked<Map> all{};
    std::unordered_map<u64, u64> counts{};

    Outcome offer(u64 priority, Tagged entry) {
        u64 &count = counts[entry.tag];
        if (count == limits.limit) return OverQuota;
        if (all.map.size() == limits.size) {
            if (priority >= all.worst) return Full;
            popped(all.pop_worst().tag);
        }
        count++;
        all.insert(priority, entry);
        return Admitted;
    }

    void popped(u64 tenant) { counts[tenant]--; }
};

template <class Map, template <class> class OwnMap> struct QuotaEvicts {
    Limits limits;
    Tracked<Map> all{};
    std::unordered_map<u64, Tracked<OwnMap<typename Tracked<Map>::Handle>>> tenants{};

    Outcome offer(u64 priority, Tagged entry) {
        auto &own = tenants[entry.tag];
        if (own.map.size() == limits.limit) {
            if (priority >= own.worst) return OverQuota;
            all.remove(own.pop_worst());
            all.reread_worst();
        } else if (all.map.size() == limits.size) {
            if (priority >= all.worst) return Full;
            tenants[all.pop_worst().tag].pop_worst();
        }
        own.insert(priority, all.insert(priority, entry));
        return Admitted;
    }

    void popped(u64 tenant) { tenants[tenant].pop_best(); }
};

template <class Map> struct Weights {
    Limits limits;
    Tracked<Map> all{};
    u64 held = 0;

    Outcome offer(u64 priority, Tagged entry) {
        if (held + entry.tag > limits.limit) {
            if (priority >= all.worst) return Full;
            u64 kept = held;
            for (auto victim = all.map.rbegin(); kept + entry.tag > limits.limit; ++victim) {
                if (victim == all.map.rend() || victim->first <= priority) return Full;
                kept -= victim->second.tag;
            }
            while (held > kept) held -= all.pop_worst().tag;
        }
        held += entry.tag;
        all.insert(priority, entry);
        return Admitted;
    }

    void popped(u64 weight) { held -= weight; }
};

// `Multi` serves where entries leave only at the ends, `Keyed` where they also leave the middle.
template <template <class> class Multi, template <class> class Keyed> Replayer *make(Limits limits) {
    switch (limits.feature) {
    case Feature::Ids:
        return new ById<Keyed<u64>>(limits);
    case Feature::QuotaRefuses:
        return new ByOffer<QuotaRefuses<Multi<Tagged>>>(limits);
    case Feature::QuotaEvicts:
        return new ByOffer<QuotaEvicts<Keyed<Tagged>, Multi>>(limits);
    default:
        return new ByOffer<Weights<Multi<Tagged>>>(limits);
    }
}

template <class V> using AbslMulti = absl::btree_multimap<u64, V>;
template <class V> using AbslKeyed = absl::btree_map<u128, V>;
template <class V> using StdMulti = std::multimap<u64, V>;

} // namespace

extern "C" {
Replayer *features_absl(Limits limits) { return make<AbslMulti, AbslKeyed>(limits); }
Replayer *features_std(Limits limits) { return make<StdMulti, StdMulti>(limits); }
void features_replay(Replayer *queue, Span<Call> calls, Checksum *sum) {
    *sum = queue->replay(calls);
}
void features_free(Replayer *queue) { delete queue; }
}
