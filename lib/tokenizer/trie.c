#include "lib/tokenizer/trie.h"

#include "lib/base/size.h"

enum {
    PAGE = 256,               /* XOR with a byte stays inside one. */
    SEARCH_WINDOW = 8 * PAGE, /* Older gaps are given up, which keeps building linear. */
    SMALL_GROUP = 24,         /* Up to here insertion beats a counting sort. */
    NODE_LIMIT = 1 << (32 - TRIE_LABEL_BITS),
};

struct key {
    const uint8_t *bytes;
    uint32_t size;
    int32_t id;
};

/* The keys that share their first `depth` bytes, and the node that those lead to. */
struct group {
    uint32_t first, end, depth, node;
};

struct builder {
    struct arena *arena, *temporary;
    struct error *err;
    struct key *keys, *spare_keys;
    VECTOR(struct trie_node) nodes;
    VECTOR(uint64_t) free_slots, free_bases; /* Bitmaps. */
    VECTOR(struct group) pending;
    size_t first_gap; /* An index into `free_slots`. */
};

/* 0 for a key that ends here, so that it sorts first. */
static unsigned rank_at(struct key key, size_t depth) {
    return depth < key.size ? key.bytes[depth] + 1U : 0;
}

/* Stable, so that the later of two equal keys stays later. */
static void sort_group(struct builder *builder, struct group group) {
    struct key *keys = builder->keys + group.first;
    size_t count = group.end - group.first;
    if (count <= SMALL_GROUP) {
        for (size_t i = 1; i < count; i++) {
            struct key key = keys[i];
            size_t at = i;
            for (; at > 0 && rank_at(keys[at - 1], group.depth) > rank_at(key, group.depth); at--)
                keys[at] = keys[at - 1];
            keys[at] = key;
        }
        return;
    }
    uint32_t starts[PAGE + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[rank_at(keys[i], group.depth) + 1]++;
    for (size_t rank = 1; rank <= PAGE; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < count; i++)
        builder->spare_keys[starts[rank_at(keys[i], group.depth)]++] = keys[i];
    memcpy(keys, builder->spare_keys, count * sizeof *keys);
}

static bool has_bit(const uint64_t *bits, size_t index) {
    return bits[index / 64] >> index % 64 & 1;
}

static void clear_bit(uint64_t *bits, size_t index) {
    bits[index / 64] &= ~(1ULL << index % 64);
}

static bool add_page(struct builder *builder) {
    if (builder->nodes.count == NODE_LIMIT)
        return fail(builder->err, ERROR_UNSUPPORTED, "the vocabulary has more than %d distinct prefixes", NODE_LIMIT);
    if (!vector_reserve(builder->arena, &builder->nodes, PAGE, builder->err))
        return false;
    for (size_t i = 0; i < PAGE; i++)
        builder->nodes.data[builder->nodes.count++] = (struct trie_node){TRIE_NO_LABEL, NO_ID};
    for (size_t i = 0; i < PAGE / 64; i++)
        if (!vector_push(builder->temporary, &builder->free_slots, builder->err, ~0ULL) ||
            !vector_push(builder->temporary, &builder->free_bases, builder->err, ~0ULL))
            return false;
    return true;
}

static bool fits(const struct builder *builder, size_t base, const uint8_t *labels, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (!has_bit(builder->free_slots.data, base ^ labels[i]))
            return false;
    return has_bit(builder->free_bases.data, base);
}

static bool find_base(struct builder *builder, const uint8_t *labels, size_t count, size_t *base) {
    size_t end = builder->free_slots.count;
    builder->first_gap = size_max(builder->first_gap, end - size_min(end, SEARCH_WINDOW / 64));
    while (builder->first_gap < end && !builder->free_slots.data[builder->first_gap])
        builder->first_gap++;
    for (size_t word = builder->first_gap; word < end; word++) {
        for (uint64_t gaps = builder->free_slots.data[word]; gaps; gaps &= gaps - 1) {
            *base = (word * 64 + (size_t)__builtin_ctzll(gaps)) ^ labels[0];
            if (fits(builder, *base, labels, count))
                return true;
        }
    }
    *base = builder->nodes.count;
    return add_page(builder);
}

/* Gives the group's node its id and children, and queues a group for each child. */
static bool place_group(struct builder *builder, struct group group) {
    sort_group(builder, group);
    uint8_t labels[PAGE];
    uint32_t starts[PAGE + 1];
    size_t count = 0;
    for (uint32_t i = group.first; i < group.end; i++) {
        unsigned rank = rank_at(builder->keys[i], group.depth);
        if (rank == 0) {
            builder->nodes.data[group.node].id = builder->keys[i].id;
        } else if (count == 0 || labels[count - 1] != rank - 1) {
            labels[count] = (uint8_t)(rank - 1);
            starts[count++] = i;
        }
    }
    if (count == 0)
        return true;
    starts[count] = group.end;

    size_t base;
    if (!find_base(builder, labels, count, &base) ||
        !vector_reserve(builder->temporary, &builder->pending, count, builder->err))
        return false;
    clear_bit(builder->free_bases.data, base);
    builder->nodes.data[group.node].link |= (uint32_t)base << TRIE_LABEL_BITS;
    for (size_t i = 0; i < count; i++) {
        uint32_t child = (uint32_t)base ^ labels[i];
        clear_bit(builder->free_slots.data, child);
        builder->nodes.data[child].link = labels[i];
        builder->pending.data[builder->pending.count++] =
            (struct group){starts[i], starts[i + 1], group.depth + 1, child};
    }
    return true;
}

static bool place_all(struct builder *builder, const struct piece *pieces, size_t count) {
    builder->keys = arena_alloc(builder->temporary, count, 2 * sizeof *builder->keys, builder->err);
    if (!builder->keys || !add_page(builder))
        return false;
    builder->spare_keys = builder->keys + count;
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct span text = pieces[i].text;
        if (!pieces[i].hidden && text.size)
            builder->keys[kept++] = (struct key){(const uint8_t *)text.data, (uint32_t)text.size, pieces[i].id};
    }

    clear_bit(builder->free_slots.data, 0); /* The root. */
    clear_bit(builder->free_bases.data, 0); /* The leaves. */
    bool ok = place_group(builder, (struct group){.end = kept});
    while (ok && builder->pending.count)
        ok = place_group(builder, builder->pending.data[--builder->pending.count]);
    return ok;
}

bool trie_build(struct trie *trie, const struct piece *pieces, size_t count, struct arena *arena, struct error *err) {
    struct arena temporary = {.memory = arena->memory};
    struct builder builder = {.arena = arena, .temporary = &temporary, .err = err};
    bool placed = place_all(&builder, pieces, count);
    arena_release(&temporary);
    if (!placed)
        return false;
    trie->root = builder.nodes.data[0];
    trie->nodes = arena_resize(arena, builder.nodes.data, builder.nodes.capacity * sizeof *trie->nodes,
                               builder.nodes.count * sizeof *trie->nodes, err);
    return trie->nodes != NULL;
}
