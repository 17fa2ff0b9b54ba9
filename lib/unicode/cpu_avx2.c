#include "lib/unicode/cpu_variants.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

static bool available(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
}

AVX2 static inline __m256i load(const char *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

AVX2 static inline __m256i splat(unsigned byte) {
    return _mm256_set1_epi8((char)byte);
}

AVX2 static inline uint64_t top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

/* Sets each byte's top bit if it is in the range. */
AVX2 static ALWAYS_INLINE __m256i within(__m256i bytes, uint8_t first, uint8_t last) {
    if (first == last)
        return _mm256_cmpeq_epi8(bytes, splat(first));
    if (first == 0x80 && last == 0xFF)
        return bytes;
    return _mm256_cmpgt_epi8(splat(0x80U + last - first + 1), _mm256_add_epi8(bytes, splat(0x80U - first)));
}

AVX2 static ALWAYS_INLINE uint64_t in_range(const char *block, uint8_t first, uint8_t last) {
    return top_bits(within(load(block), first, last), within(load(block + 32), first, last));
}

AVX2 static void classify(const char *block, struct byte_classes *classes) {
    classify_by_ranges(block, classes, in_range);
}

/* 0 for a byte with its top bit set. */
AVX2 static inline __m256i row_of(__m256i bytes, const uint8_t rows[16]) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)rows)), bytes);
}

AVX2 static inline __m256i members_of(__m256i bytes, const struct byte_set *set) {
    __m256i row =
        _mm256_or_si256(row_of(bytes, set->rows[0]), row_of(_mm256_xor_si256(bytes, splat(0x80)), set->rows[1]));
    __m256i high_nibbles = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), splat(15));
    __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x((long long)0x8040201008040201U), high_nibbles);
    return _mm256_cmpeq_epi8(_mm256_and_si256(row, bit), bit);
}

AVX2 static inline uint64_t match(const char *block, const struct byte_set *set) {
    return top_bits(members_of(load(block), set), members_of(load(block + 32), set));
}

AVX2 static size_t find(struct span text, const struct byte_set *set) {
    return find_by_blocks(text, set, match);
}

AVX2 static inline unsigned lowest_bit(uint64_t bits) {
    return (unsigned)_tzcnt_u64(bits);
}

AVX2 static size_t list_bits(uint64_t bits, uint32_t base, uint32_t *out) {
    return list_bits_unrolled(bits, base, out, lowest_bit);
}

AVX2 static bool is_utf8(struct span text) {
    return is_utf8_by_ranges(text, in_range);
}

const struct cpu CPU_AVX2 = {"avx2", available, find, match, classify, list_bits, is_utf8};
#endif
