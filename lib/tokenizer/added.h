/* Finds added tokens in text: the leftmost, and of those the longest. */
#pragma once

#include "lib/tokenizer/trie.h"
#include "lib/unicode/cpu.h"

struct added_set {
    const struct added_token *tokens; /* The trie's ids are indexes into these. NULL if the set is empty. */
    struct trie trie;
    struct byte_set leads;
};

/* Takes those of `tokens` whose `normalized` is as given, and keeps the pointer. */
MUST_USE bool added_set_build(struct added_set *set, const struct added_token *tokens, size_t count, bool normalized,
                              struct arena *arena, struct error *err);

struct added_scan {
    const struct added_set *set;
    const struct cpu *cpu;
    struct span text;
    bool skips_special;
    size_t search;    /* Where the next search starts. */
    size_t done;      /* Where the last token ends, with the white space that it took. */
    size_t white_end; /* The end of the white space that was last taken. */
};

/* The text before a token, and then the token. Either may be empty; at the text's end the token is. */
struct added_step {
    size_t text_start, text_end;
    size_t start, end;
    int32_t id;
};

/* Returns whether a token was found, so that there is more to scan. */
bool added_scan_next(struct added_scan *scan, struct added_step *step);
