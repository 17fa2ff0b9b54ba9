/* A double-array trie from byte strings to ids: a step is one load.
 *
 * The child of a node by byte b lies at the node's base XOR b. No two nodes share a base, so a child need only record
 * its byte for a step to be checked. Leaves have base 0, which owns no slot. */
#pragma once

#include "lib/tokenizer/spec.h"

enum { TRIE_LABEL_BITS = 9, TRIE_NO_LABEL = 0x100 };

struct trie_node {
    uint32_t link; /* The base, above the label. */
    int32_t id;    /* Or NO_ID. */
};

struct trie {
    const struct trie_node *nodes;
    struct trie_node root;
};

/* Holds the pieces that are neither hidden nor empty. Of two with one text the later wins. */
MUST_USE bool trie_build(struct trie *trie, const struct piece *pieces, size_t count, struct arena *arena,
                         struct error *err);

/* Moves to the child by `byte`. If there is none, `node` is left meaningless. */
static inline bool trie_step(const struct trie *trie, struct trie_node *node, char byte) {
    *node = trie->nodes[node->link >> TRIE_LABEL_BITS ^ (uint8_t)byte];
    return (node->link & ((1U << TRIE_LABEL_BITS) - 1)) == (uint8_t)byte;
}

/* The node that all of `key` leads to: a leaf without an id if there is none. */
static inline struct trie_node trie_walk(const struct trie *trie, struct span key) {
    struct trie_node node = trie->root;
    for (size_t i = 0; i < key.size; i++)
        if (!trie_step(trie, &node, key.data[i]))
            return (struct trie_node){0, NO_ID};
    return node;
}

struct trie_match {
    int32_t id;
    uint32_t size; /* 0 for no match. */
};

/* The longest usable piece that continues from `node` with the start of `text`. */
static inline struct trie_match trie_longest(const struct trie *trie, struct trie_node node, struct span text,
                                             const bool *barred) {
    struct trie_match match = {NO_ID, 0};
    for (uint32_t size = 0; size < text.size && trie_step(trie, &node, text.data[size++]);)
        match = is_usable(node.id, barred) ? (struct trie_match){node.id, size} : match;
    return match;
}
