/* What the steps of a decoder share. Each takes time in step with its text. */
#pragma once

#include "lib/tokenizer/decoder/decoder.h"
#include "lib/tokenizer/stage.h"

struct decoder_step {
    struct decoder_spec spec;
    const struct normalizer *normalizer;
};

struct decoding {
    struct arena *arena;
    struct error *err;
    const struct cpu *cpu;
    const struct tokenizer *tokenizer;
    const int32_t *ids; /* All of them, special or not. */
    size_t id_count;
    bool skips_special_tokens;
    struct span *tokens; /* Never more than there were, and there is room for one. */
    size_t count;
};

typedef bool decoder_function(const struct decoder_step *step, struct decoding *decoding);

/* spelling.c */
decoder_function decode_join, decode_wordpiece, decode_bpe, decode_ctc, decode_metaspace, decode_strip,
    decode_normalize, decode_clean_up;

/* bytes.c */
decoder_function decode_byte_level, decode_byte_fallback, decode_tiktoken, decode_byt5, decode_sentencepiece;

MUST_USE bool join_tokens(struct decoding *decoding, struct span separator);

/* Replaces each `from`, leftmost first. An empty one is found at both ends and between all characters. */
MUST_USE bool replace_all(struct decoding *decoding, struct span *text, struct span from, struct span to);
