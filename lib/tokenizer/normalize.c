/* Runs the normalizers, skipping those that one survey of the text shows to have nothing to do. */
#include "lib/tokenizer/engine.h"
#include "lib/unicode/unicode.h"

static uint32_t survey(const struct tokenizer *tokenizer, struct span text) {
    const struct cpu *cpu = tokenizer->cpu;
    uint32_t traits = tokenizer->plain_traits;
    for (size_t block = cpu->find(text, &tokenizer->surveyed); block < text.size;) {
        uint64_t rest = cpu->match(text.data + block, &tokenizer->surveyed) & first_bits(text.size - block);
        size_t at = 0;
        for (; rest; rest &= ~first_bits(at)) {
            at = (size_t)__builtin_ctzll(rest);
            traits |= unicode_traits(utf8_next(text.data + block, &at));
        }
        block += size_max(at, BLOCK_SIZE);
    }
    return traits;
}

bool normalize(const struct tokenizer *tokenizer, struct workspace *workspace, struct text *text) {
    text->traits = tokenizer->surveys ? survey(tokenizer, text_span(text)) : UINT32_MAX;
    for (size_t i = 0; i < tokenizer->normalizers.count && text->size; i++) {
        const struct normalizer *stage = tokenizer->normalizers.data[i];
        if ((!stage->acts_on || stage->acts_on & text->traits) && !stage->apply(stage, workspace, text))
            return false;
    }
    return true;
}
