#include "lib/tokenizer/normalizer/charsmap.h"

#include <endian.h>

/* A node is known by its base. Its child for a byte is the unit at base ^ byte, if that unit has the byte as its label.
 * If a key ends at the node, the unit at the base itself holds the offset of the replacement. */
enum { NODE_WIDTH = 256 };

/* In characters. It bounds the walk from each place in a text, and so rules out a cycle too. */
enum { KEY_LENGTH_MAX = 100 };

static bool has_label(uint32_t unit, uint8_t byte) {
    return (unit & 0x800000FFU) == byte;
}

static bool ends_key(uint32_t unit) {
    return unit >> 8 & 1;
}

static uint32_t base_of(uint32_t index, uint32_t unit) {
    return index ^ (unit >> 10) << (unit >> 9 & 1 ? 8 : 0);
}

static uint32_t value_of(uint32_t unit) {
    return unit & 0x7FFFFFFFU;
}

struct rule charsmap_rule(const struct charsmap *charsmap, struct span text, enum rule_choice choice) {
    const uint32_t *units = charsmap->units;
    struct rule rule = {0};
    uint32_t base = base_of(0, units[0]);
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        uint32_t unit = units[base ^ byte];
        if (byte == 0 || !has_label(unit, byte))
            break;
        base = base_of(base ^ byte, unit);
        if (!ends_key(unit))
            continue;
        rule = (struct rule){at + 1, {charsmap->replacements + value_of(units[base])}};
        if (choice == RULE_SHORTEST)
            break;
    }
    while (rule.consumed && rule.replacement.data[rule.replacement.size])
        rule.replacement.size++;
    return rule;
}

void triggers_add(struct triggers *triggers, uint32_t code_point) {
    if (code_point < PLANE_SIZE)
        triggers->first_plane[code_point / 64] |= 1ULL << code_point % 64;
    byte_set_add_start(&triggers->bytes, code_point);
}

/* A node, and the bytes that lead to it from the last whole character. */
struct visit {
    uint32_t base;
    uint8_t characters; /* The whole ones before these bytes. */
    uint8_t size;
    char bytes[UTF8_MAX];
};

struct survey {
    struct charsmap *charsmap;
    size_t unit_count, replacements_size;
    struct arena *arena;
    VECTOR(struct visit) pending;
    uint8_t *depths; /* By base, the most characters known to lead there: keys share their tails. */
    struct error *err;
};

static bool corrupt(struct error *err, const char *cause) {
    return fail(err, ERROR_INVALID_FILE, "precompiled_charsmap is corrupt: %s", cause);
}

/* Checks the child whose unit is at `index`, notes its character, and queues it. */
static bool survey_child(struct survey *survey, struct visit child, uint32_t index) {
    struct charsmap *charsmap = survey->charsmap;
    uint32_t unit = charsmap->units[index];
    child.base = base_of(index, unit);
    if (child.base >= survey->unit_count)
        return corrupt(survey->err, "a node lies outside the trie");
    if (child.size < utf8_length(child.bytes[0]))
        return ends_key(unit) ? corrupt(survey->err, "a rule ends inside a character")
                              : vector_push(survey->arena, &survey->pending, survey->err, child);
    if (utf8_valid_prefix((struct span){child.bytes, child.size}) < child.size)
        return true; /* No text gets here. */

    uint32_t offset = value_of(charsmap->units[child.base]);
    if (ends_key(unit) && (offset >= survey->replacements_size || utf8_is_continuation(charsmap->replacements[offset])))
        return corrupt(survey->err, "a rule points at no replacement");
    if (ends_key(unit) || child.characters > 0)
        triggers_add(&charsmap->triggers, utf8_peek(child.bytes, 0));
    if (++child.characters > KEY_LENGTH_MAX)
        return fail(survey->err, ERROR_INVALID_FILE,
                    "precompiled_charsmap has a cycle, or a rule for more than %d characters", KEY_LENGTH_MAX);
    if (survey->depths[child.base] >= child.characters)
        return true;
    survey->depths[child.base] = child.characters;
    return vector_push(survey->arena, &survey->pending, survey->err, (struct visit){child.base, child.characters});
}

static bool survey_trie(struct survey *survey) {
    enum { VISIT_LIMIT = 1 << 22 }; /* Nodes inside a character can be shared too, and are visited once for each way. */
    const uint32_t *units = survey->charsmap->units;
    struct visit root = {base_of(0, units[0])};
    if (root.base >= survey->unit_count)
        return corrupt(survey->err, "a node lies outside the trie");
    survey->depths = arena_zalloc(survey->arena, survey->unit_count, 1, survey->err);
    if (!survey->depths || !vector_push(survey->arena, &survey->pending, survey->err, root))
        return false;
    for (size_t visits = 0; survey->pending.count; visits++) {
        if (visits == VISIT_LIMIT)
            return corrupt(survey->err, "it has millions of rules");
        struct visit node = survey->pending.data[--survey->pending.count];
        node.size++;
        for (unsigned byte = node.size > 1 ? 0x80 : 1; byte < (node.size > 1 ? 0xC0 : NODE_WIDTH); byte++) {
            if (!has_label(units[node.base ^ byte], (uint8_t)byte))
                continue;
            node.bytes[node.size - 1] = (char)byte;
            if (!survey_child(survey, node, node.base ^ byte))
                return false;
        }
    }
    return true;
}

static bool split_blob(struct span blob, struct span *trie, struct span *replacements, struct error *err) {
    uint32_t size = 0;
    if (blob.size >= sizeof size)
        memcpy(&size, blob.data, sizeof size);
    size = le32toh(size) & ~3U;
    if (size == 0 || size > blob.size - sizeof size)
        return corrupt(err, "the trie's size does not fit");
    *trie = span_slice(blob, sizeof size, sizeof size + size);
    *replacements = span_slice(blob, sizeof size + size, blob.size);
    return utf8_valid_prefix(*replacements) == replacements->size || corrupt(err, "a replacement is not UTF-8");
}

static bool spares_seams(const struct triggers *triggers) {
    for (uint32_t letter = 'A'; letter <= 'Z'; letter++)
        if (triggers_have(triggers, letter) || triggers_have(triggers, letter + 'a' - 'A'))
            return false;
    return !triggers_have(triggers, ' ');
}

bool charsmap_load(struct charsmap *charsmap, struct span blob, struct arena *arena, struct error *err) {
    struct span trie = SPAN(""), replacements = SPAN("");
    if (blob.size && !split_blob(blob, &trie, &replacements, err))
        return false;
    /* Rounded up, so that every child of a node that is inside is inside too. */
    size_t unit_count = (trie.size / sizeof(uint32_t) | (NODE_WIDTH - 1)) + 1;
    uint32_t *units = arena_zalloc(arena, unit_count, sizeof *units, err);
    *charsmap = (struct charsmap){units, units ? arena_copy(arena, replacements, err) : NULL};
    if (!units || !charsmap->replacements)
        return false;
    memcpy(units, trie.data, trie.size);
    for (size_t i = 0; i < unit_count; i++)
        units[i] = le32toh(units[i]);

    struct arena temporary = {.memory = arena->memory};
    bool ok = survey_trie(&(struct survey){charsmap, unit_count, replacements.size, &temporary, .err = err});
    arena_release(&temporary);
    charsmap->spares_seams = spares_seams(&charsmap->triggers);
    return ok;
}
