// The lowest k of some floats, in order, with ties by position. Each function answers one query for
// each `length` numbers, and digests the positions.
#include <faiss/utils/Heap.h>

#include <cstring>
#include <vector>

#include "common.hpp"

namespace {

// One integer that sorts as the value, then the position, does.
u64 packed(float value, std::size_t position) {
    std::uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    bits ^= std::uint32_t(std::int32_t(bits) >> 31) | 0x80000000;
    return u64(bits) << 32 | position;
}

void digest_lowest(u64 *first, u64 *last, std::size_t k, Checksum &sum) {
    std::nth_element(first, first + k, last);
    std::sort(first, first + k);
    for (std::size_t i = 0; i < k; i++) sum.add({0, std::uint32_t(first[i])});
}

}  // namespace

extern "C" {
void top_k_faiss(Span<float> numbers, std::size_t length, std::size_t k, Checksum *out) {
    Checksum sum;
    std::vector<float> values(k);
    std::vector<std::int64_t> positions(k);
    for (const float *query = numbers.begin(); query != numbers.end(); query += length) {
        faiss::maxheap_heapify(k, values.data(), positions.data());
        float threshold = values[0];
        for (std::size_t i = 0; i < length; i++) {
            if (__builtin_expect(query[i] >= threshold, 1)) continue;
            faiss::maxheap_replace_top(k, values.data(), positions.data(), query[i], i);
            threshold = values[0];
        }
        faiss::maxheap_reorder(k, values.data(), positions.data());
        for (u64 position : positions) sum.add({0, position});
    }
    *out = sum;
}

void top_k_nth_element(Span<float> numbers, std::size_t length, std::size_t k, Checksum *out) {
    Checksum sum;
    std::vector<u64> all(length);
    for (const float *query = numbers.begin(); query != numbers.end(); query += length) {
        for (std::size_t i = 0; i < length; i++) all[i] = packed(query[i], i);
        digest_lowest(all.data(), all.data() + length, k, sum);
    }
    *out = sum;
}

// Collects what beats a threshold, and cuts 2k back to k. It tests 16 numbers at a time.
void top_k_reservoir(Span<float> numbers, std::size_t length, std::size_t k, Checksum *out) {
    constexpr std::size_t block = 16;
    Checksum sum;
    std::vector<u64> reservoir(2 * k + block);
    for (const float *query = numbers.begin(); query != numbers.end(); query += length) {
        u64 *first = reservoir.data(), *last = first;
        float threshold = std::numeric_limits<float>::infinity();
        for (std::size_t start = 0; start < length; start += block) {
            if (start + block <= length) {
                unsigned hopeful = 0;
#pragma GCC unroll 1  // or GCC unrolls it before it thinks of vectors
                for (std::size_t i = 0; i < block; i++) hopeful |= query[start + i] < threshold;
                if (!hopeful) continue;
            }
            for (std::size_t i = start; i < std::min(start + block, length); i++) {
                *last = packed(query[i], i);
                last += query[i] < threshold;
            }
            if (last < first + 2 * k) continue;
            std::nth_element(first, first + k - 1, last);
            last = first + k;
            threshold = query[std::uint32_t(last[-1])];
        }
        digest_lowest(first, last, k, sum);
    }
    *out = sum;
}
}
