/* GPT-2's spelling of bytes as visible characters. A byte that is visible in Latin-1 stands for itself; the other 68
 * take U+0100 onwards, in order. */
#pragma once

#include <stdint.h>

static inline uint32_t byte_to_alphabet(uint8_t byte) {
    if (byte <= 0x20)
        return 0x100U + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121U + (byte - 0x7FU);
    return byte == 0xAD ? 0x143U : byte;
}

/* -1 for a character outside the alphabet. */
static inline int alphabet_to_byte(uint32_t code_point) {
    if (code_point < 0x100)
        return byte_to_alphabet((uint8_t)code_point) == code_point ? (int)code_point : -1;
    if (code_point <= 0x120)
        return (int)code_point - 0x100;
    if (code_point <= 0x142)
        return (int)code_point - 0x121 + 0x7F;
    return code_point == 0x143 ? 0xAD : -1;
}
