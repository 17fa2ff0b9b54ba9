#include "lib/unicode/cpu_variants.h"

#ifdef __aarch64__
#include <arm_neon.h>

/* A block is loaded interleaved: vector k holds bytes k, k + 4, ... Shifts then put each lane's flags in order. */
static inline uint64_t top_bits(uint8x16_t first, uint8x16_t second, uint8x16_t third, uint8x16_t fourth) {
    uint8x16_t nibbles = vsriq_n_u8(vsriq_n_u8(fourth, third, 1), vsriq_n_u8(second, first, 1), 2);
    uint8x8_t bytes = vshrn_n_u16(vreinterpretq_u16_u8(vsriq_n_u8(nibbles, nibbles, 4)), 4);
    return vget_lane_u64(vreinterpret_u64_u8(bytes), 0);
}

static ALWAYS_INLINE uint8x16_t within(uint8x16_t bytes, uint8_t first, uint8_t last) {
    return vcleq_u8(vsubq_u8(bytes, vdupq_n_u8(first)), vdupq_n_u8((uint8_t)(last - first)));
}

static ALWAYS_INLINE uint64_t in_range(const char *block, uint8_t first, uint8_t last) {
    uint8x16x4_t bytes = vld4q_u8((const uint8_t *)block);
    return top_bits(within(bytes.val[0], first, last), within(bytes.val[1], first, last),
                    within(bytes.val[2], first, last), within(bytes.val[3], first, last));
}

static void classify(const char *block, struct byte_classes *classes) {
    classify_by_ranges(block, classes, in_range);
}

static inline uint8x16_t members_of(uint8x16_t bytes, const struct byte_set *set) {
    uint8x16x2_t rows = {{vld1q_u8(set->rows[0]), vld1q_u8(set->rows[1])}};
    uint8x16_t row = vqtbl2q_u8(rows, vsliq_n_u8(bytes, vshrq_n_u8(bytes, 7), 4));
    uint8x16_t bit_index = vandq_u8(vshrq_n_u8(bytes, 4), vdupq_n_u8(7));
    return vtstq_u8(row, vshlq_u8(vdupq_n_u8(1), vreinterpretq_s8_u8(bit_index)));
}

static inline uint64_t match(const char *block, const struct byte_set *set) {
    uint8x16x4_t bytes = vld4q_u8((const uint8_t *)block);
    return top_bits(members_of(bytes.val[0], set), members_of(bytes.val[1], set), members_of(bytes.val[2], set),
                    members_of(bytes.val[3], set));
}

static size_t find(struct span text, const struct byte_set *set) {
    return find_by_blocks(text, set, match);
}

static bool is_utf8(struct span text) {
    return is_utf8_by_ranges(text, in_range);
}

const struct cpu CPU_NEON = {"neon", always_available, find, match, classify, list_bits_unrolled, is_utf8};
#endif
