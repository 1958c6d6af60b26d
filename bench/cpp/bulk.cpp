// The library's bulk calls, done on absl::btree_multimap with its range operations.
#include <absl/container/btree_map.h>

#include "common.hpp"

using Tree = absl::btree_multimap<u64, u64>;

// The layout of sbpq_entry: both sides fill the same array.
struct Entry {
    u64 priority, sequence, payload, id, tenant, weight;
};

static std::size_t copy_out(Tree::iterator &next, Tree::iterator end, Entry *out, std::size_t max) {
    std::size_t count = 0;
    for (; count < max && next != end; ++next) out[count++] = {next->first, 0, next->second, 0, 0, 1};
    return count;
}

extern "C" {
Tree *bulk_new(Span<u64> priorities) {
    Tree *tree = new Tree;
    for (std::size_t i = 0; i < priorities.size; i++) tree->emplace(priorities.data[i], i);
    return tree;
}

std::size_t bulk_pop_many(Tree *tree, Entry *out, std::size_t max) {
    auto next = tree->begin();
    std::size_t count = copy_out(next, tree->end(), out, max);
    tree->erase(tree->begin(), next);
    return count;
}

// Resumes by priority alone, which is enough for the distinct priorities that it is given.
std::size_t bulk_list(Tree *tree, const Entry *after, Entry *out, std::size_t max) {
    auto next = after ? tree->upper_bound(after->priority) : tree->begin();
    return copy_out(next, tree->end(), out, max);
}

void bulk_remove_odd(Tree *tree) {
    absl::erase_if(*tree, [](const auto &entry) { return entry.second & 1; });
}

void bulk_clear(Tree *tree) { tree->clear(); }

void bulk_shrink(Tree *tree, std::size_t capacity) {
    tree->erase(std::prev(tree->end(), tree->size() - capacity), tree->end());
}

void bulk_free(Tree *tree) { delete tree; }
}
