/* SentencePiece's rewrite rules. The blob is a 32-bit size, a double-array trie of that many bytes whose keys are the
 * rules' left sides, and their right sides, each ending in NUL. Loading checks all that a walk can reach. */
#pragma once

#include "lib/tokenizer/skim.h"
#include "lib/tokenizer/text.h"

/* The characters that call for a closer look; other text is only skimmed. Past the first plane, all that
 * start with one of the bytes count. */
struct triggers {
    struct byte_set bytes;
    uint64_t first_plane[PLANE_SIZE / 64];
};

void triggers_add(struct triggers *triggers, uint32_t code_point);

static inline bool triggers_have(const struct triggers *triggers, uint32_t code_point) {
    return code_point >= PLANE_SIZE || triggers->first_plane[code_point / 64] >> code_point % 64 & 1;
}

/* The next trigger at or after `at`, or the text's size. The skimmer's set is `triggers->bytes`. */
static ALWAYS_INLINE size_t skim_triggers(struct skimmer *skimmer, const struct triggers *triggers, size_t at) {
    skim_past(skimmer, at);
    while (skim(skimmer, &at))
        if (triggers_have(triggers, utf8_peek(skimmer->text.data, at)))
            return at;
    return skimmer->text.size;
}

struct charsmap {
    const uint32_t *units;
    const char *replacements;
    struct triggers triggers; /* Those that are a whole key, or stand in one past its first character. */
    bool spares_seams;        /* No rule changes an ASCII letter or a space, or reaches back to another before one. */
};

/* An empty blob has no rules. */
MUST_USE bool charsmap_load(struct charsmap *charsmap, struct span blob, struct arena *arena, struct error *err);

struct rule {
    size_t consumed; /* 0 if no rule applies. */
    struct span replacement;
};

enum rule_choice { RULE_SHORTEST, RULE_LONGEST };

/* A rule whose key `text` starts with. */
struct rule charsmap_rule(const struct charsmap *charsmap, struct span text, enum rule_choice choice);
