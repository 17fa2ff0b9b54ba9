#include "lib/base/utf8.h"

/* The length of the well-formed multi-byte sequence at `bytes` (Unicode's table 3-7), or 0. */
static size_t sequence_length(const uint8_t *bytes, size_t available) {
    uint8_t lead = bytes[0];
    size_t length = utf8_length((char)lead);
    if (lead < 0xC2 || lead > 0xF4 || length > available)
        return 0;
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if (!utf8_is_continuation((char)bytes[i]))
            return 0;
    return length;
}

size_t utf8_valid_prefix(struct span text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t at = 0;
    while (at < text.size) {
        size_t length = bytes[at] < 0x80 ? 1 : sequence_length(bytes + at, text.size - at);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}
