// absl::btree_map, for the rivals of src/rivals/maps.rs. Rust holds the map's bytes and may move
// them, which is sound because no node points back at the map.
#include <absl/container/btree_map.h>

#include <new>

#include "common.hpp"

struct Tagged {
    u64 payload, tag;
};

struct Row {
    u128 key;
    Tagged value;
};

using Map = absl::btree_map<u128, Tagged>;
static_assert(sizeof(Map) <= 24 && alignof(Map) <= 8);

static void take(Map *map, Map::iterator row, Row *out) {
    *out = {row->first, row->second};
    map->erase(row);
}

extern "C" {
void map_init(Map *map) { new (map) Map; }
void map_destroy(Map *map) { map->~Map(); }

[[gnu::flatten]] void map_insert(Map *map, u128 key, Tagged value) { map->emplace(key, value); }
[[gnu::flatten]] void map_remove(Map *map, u128 key, Row *out) { take(map, map->find(key), out); }
[[gnu::flatten]] void map_pop_first(Map *map, Row *out) { take(map, map->begin(), out); }
[[gnu::flatten]] void map_pop_last(Map *map, Row *out) { take(map, std::prev(map->end()), out); }

u128 map_first(const Map *map) { return map->empty() ? ~u128(0) : map->begin()->first; }
u128 map_last(const Map *map) { return map->empty() ? 0 : map->rbegin()->first; }
}
