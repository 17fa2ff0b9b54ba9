#include "lib/tokenizer/skim.h"

void byte_set_add_start(struct byte_set *set, uint32_t code_point) {
    char bytes[UTF8_MAX];
    utf8_encode(code_point, bytes);
    byte_set_add(set, (uint8_t)bytes[0], (uint8_t)bytes[0]);
}

static struct byte_set starts_where(uint32_t traits, bool with) {
    struct byte_set set = {0};
    for (uint32_t code_point = 0; code_point < PLANE_SIZE;) {
        bool found = ((unicode_traits(code_point) & traits) != 0) == with;
        if (found)
            byte_set_add_start(&set, code_point);
        code_point = found ? next_start(code_point) : code_point + 1;
    }
    byte_set_add(&set, 0xF0, 0xF4);
    return set;
}

struct byte_set bytes_with_traits(uint32_t traits) {
    return starts_where(traits, true);
}

struct byte_set bytes_without_traits(uint32_t traits) {
    return starts_where(traits, false);
}
