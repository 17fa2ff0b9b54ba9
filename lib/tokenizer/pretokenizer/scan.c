#include "lib/tokenizer/pretokenizer/scan.h"

#include "lib/tokenizer/skim.h"

const struct pretokenizer *scanner_build(const struct scanner_kind *kind, struct arena *arena, struct error *err) {
    struct scanner_stage *self = arena_zalloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    const struct scanner *scanner = &kind->scanner;
    self->stage = kind->stage;
    struct byte_set others = bytes_with_traits(scanner->awkward | scanner->sought[1] | scanner->sought[2]);
    struct byte_set some = bytes_with_traits(scanner->sought[0]), lacking = bytes_without_traits(scanner->sought[0]);
    for (unsigned byte = 0xC0; byte <= UINT8_MAX; byte++) {
        if (others.members[byte] || (some.members[byte] && lacking.members[byte]))
            byte_set_add(&self->mixed, (uint8_t)byte, (uint8_t)byte);
        else if (some.members[byte])
            byte_set_add(&self->sure, (uint8_t)byte, (uint8_t)byte);
    }
    byte_set_add(&self->continuations, 0x80, 0xBF);
    return &self->stage;
}
