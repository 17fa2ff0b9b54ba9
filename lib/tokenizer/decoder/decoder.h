/* Ids to text. A decoder is a chain of steps, each of which rewrites a list of tokens; the last list is joined.
 * Unless a comment says otherwise, a step and its fields mean what their namesakes do in tokenizer.json. */
#pragma once

#include "lib/tokenizer/tokenizer.h"

enum decoder_kind {
    DECODER_JOIN, /* Makes one token of all, with `text` between them. Fuse too. */
    DECODER_WORDPIECE,
    DECODER_BPE,
    DECODER_CTC,
    DECODER_METASPACE,
    DECODER_STRIP,
    DECODER_NORMALIZE, /* Replace, and SentencePiece's denormalizer. */
    DECODER_CLEAN_UP,  /* transformers' clean_up_tokenization_spaces. */
    DECODER_BYTE_LEVEL,
    DECODER_BYTE_FALLBACK,
    DECODER_BYT5,
    DECODER_TIKTOKEN, /* These two read the ids, so they come first. */
    DECODER_SENTENCEPIECE,
};

struct decoder_spec {
    enum decoder_kind kind;
    /* WORDPIECE: the prefix. BPE: the suffix. CTC: the pad token. METASPACE: the replacement. STRIP: the content.
     * SENTENCEPIECE: what stands for the unknown piece. */
    struct span text;
    struct span delimiter; /* CTC */
    bool cleanup;          /* WORDPIECE, CTC */
    bool byte_fallback;    /* SENTENCEPIECE */
    int32_t unknown_id;    /* SENTENCEPIECE */
    /* STRIP. METASPACE: `start` is not 0 if a prefix was added. SENTENCEPIECE: how many leading pieces lose a space. */
    size_t start, stop;
    struct normalizer_spec normalizer; /* NORMALIZE */
};

/* The decoder lives in `arena`, and copies what it keeps. */
MUST_USE const struct decoder *decoder_build(const struct decoder_spec *specs, size_t count,
                                             const struct tokenizer_spec *vocabulary, const struct cpu *cpu,
                                             struct arena *arena, struct error *err);

/* A hash of the specs. */
struct digest decoder_digest(const struct decoder *decoder);

MUST_USE bool decoder_run(const struct decoder *decoder, const struct tokenizer *tokenizer, const int32_t *ids,
                          size_t count, bool skip_special_tokens, struct arena *arena, struct span *text,
                          struct error *err);
