/* Runs the normalizers, skipping those that one survey of the text shows to have nothing to do. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/skim.h"

static uint32_t survey(const struct tokenizer *tokenizer, struct span text) {
    uint32_t traits = tokenizer->plain_traits;
    struct skimmer skimmer = skim_start(tokenizer->cpu, &tokenizer->surveyed, text);
    for (size_t at; skim(&skimmer, &at);)
        traits |= unicode_traits(utf8_peek(text.data, at));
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
