/* Text to ids. A tokenizer is immutable and shared by all threads; an encoder holds one thread's work on one batch. */
#pragma once

#include "lib/base/hash.h"
#include "lib/tokenizer/spec.h"
#include "lib/unicode/cpu.h"

struct tokenizer;
struct encoder;

/* The tokenizer lives in `arena`. Checks every id of the spec. */
MUST_USE const struct tokenizer *tokenizer_build(const struct tokenizer_spec *spec, const struct cpu *cpu,
                                                 struct arena *arena, struct error *err);

/* A hash of the spec. */
struct digest tokenizer_digest(const struct tokenizer *tokenizer);

/* One more than the highest id, added tokens included. */
size_t tokenizer_id_count(const struct tokenizer *tokenizer);

/* A token as its file spells it; NULL data for an id that has none. Raw-byte pieces without `shown` are not UTF-8. */
struct span tokenizer_token(const struct tokenizer *tokenizer, int64_t id);

/* Whether the id is that of an added token marked special. */
bool tokenizer_is_special(const struct tokenizer *tokenizer, int64_t id);

/* One thread's word caches, made on first use. Start with `{.budget = account}`; threads share the account, whose limit
 * bounds them all. Without room in it, tokenizing is only slower. */
struct word_caches {
    struct memory *budget;
    struct word_cache *first; /* The most recently used. */
    uint64_t clock, generation;
};

void word_caches_release(struct word_caches *caches);

/* Releases them when `generation` first grows, since their tokenizers may be gone. No encoder may be using them. */
void word_caches_renew(struct word_caches *caches, uint64_t generation);

enum offset_unit { OFFSET_CHAR, OFFSET_BYTE, OFFSET_UTF16 };

struct encode_options {
    bool split_special_tokens;
    bool spans, words, texts; /* Which of `struct tokens` to fill besides the ids. */
    bool openings;            /* With `spans`: a window may open at any token. */
    enum offset_unit unit;
    size_t enough;             /* If not 0, a text's tokens past this many may be left out. Those given are exact. */
    struct arena *token_arena; /* Where `struct tokens` grows, if it must outlast the encoder's arena. */
};

struct token_span {
    int32_t start, end;
};

/* Parallel arrays. */
struct tokens {
    VECTOR(int32_t) ids;
    VECTOR(struct token_span) spans;
    VECTOR(int32_t) words;
    VECTOR(struct span) texts;
    /* The span that a token has when it opens a window. Stays empty if that is always the one in `spans`. */
    VECTOR(struct token_span) openings;
};

/* The encoder lives in `arena`. `caches` is the calling thread's, or NULL. After any call on it fails, drop it: words
 * of the failed text may still be waiting. */
MUST_USE struct encoder *encoder_open(const struct tokenizer *tokenizer, const struct encode_options *options,
                                      struct word_caches *caches, struct arena *arena, struct error *err);

/* Appends the tokens of `text`, which is valid UTF-8 in an arena, with no template. Spans and words count from 0. */
MUST_USE bool encoder_run(struct encoder *encoder, struct span text, struct tokens *tokens, struct error *err);

/* The same for one of several rows that share `tokens`, and faster, since words that the cache lacks may wait for
 * those of later rows. `start` points at this row's entry in the caller's array of where each row's tokens start. A
 * later call inserts the tokens that waited and corrects that array, so use neither, and give the encoder nothing but
 * such rows, until `encoder_catch_up`. If `start` is NULL, nothing waits. */
MUST_USE bool encoder_run_row(struct encoder *encoder, struct span text, struct tokens *tokens, size_t *start,
                              struct error *err);

/* Inserts all tokens that still wait. `start` points at the entry after the last row's, which holds the count of tokens
 * and is corrected too. */
MUST_USE bool encoder_catch_up(struct encoder *encoder, size_t *start, struct error *err);

/* Like `encoder_run`, for a text that the caller has split. Each word is encoded alone: spans count from its start, and
 * its tokens get its index as their word. */
MUST_USE bool encoder_run_words(struct encoder *encoder, const struct span *words, size_t count, struct tokens *tokens,
                                struct error *err);
