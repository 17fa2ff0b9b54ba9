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

/* For each byte, the indices of its set bits, one a byte. */
#define INDEX(byte, bit)                                                                                               \
    ((uint64_t)((byte) >> (bit)&1 ? (bit) : 0) << 8 * __builtin_popcount((byte) & ((1 << (bit)) - 1)))
#define INDICES_1(b) (INDEX(b, 1) | INDEX(b, 2) | INDEX(b, 3) | INDEX(b, 4) | INDEX(b, 5) | INDEX(b, 6) | INDEX(b, 7))
#define INDICES_4(b) INDICES_1(b), INDICES_1((b) + 1), INDICES_1((b) + 2), INDICES_1((b) + 3)
#define INDICES_16(b) INDICES_4(b), INDICES_4((b) + 4), INDICES_4((b) + 8), INDICES_4((b) + 12)
#define INDICES_64(b) INDICES_16(b), INDICES_16((b) + 16), INDICES_16((b) + 32), INDICES_16((b) + 48)
static const uint64_t BIT_INDICES[256] = {INDICES_64(0), INDICES_64(64), INDICES_64(128), INDICES_64(192)};

/* Eight bits a step, so that no branch depends on the text. */
AVX2 static size_t list_bits(uint64_t bits, uint32_t base, uint32_t *out) {
    __m256i bases = _mm256_set1_epi32((int)base);
    size_t count = 0;
#pragma GCC unroll 8
    for (unsigned shift = 0; shift < BLOCK_SIZE; shift += 8) {
        uint8_t byte = (uint8_t)(bits >> shift);
        __m256i indices = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&BIT_INDICES[byte]));
        _mm256_storeu_si256((__m256i *)(out + count), _mm256_add_epi32(indices, bases));
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32(8));
        count += (size_t)__builtin_popcount(byte);
    }
    return count;
}

AVX2 static bool is_utf8(struct span text) {
    return is_utf8_by_ranges(text, in_range);
}

const struct cpu CPU_AVX2 = {"avx2", available, find, match, classify, list_bits, is_utf8};
#endif
