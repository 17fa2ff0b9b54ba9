#include "lib/tokenizer/added.h"

#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/unicode/unicode.h"

bool added_set_build(struct added_set *set, const struct added_token *tokens, size_t count, bool normalized,
                     struct arena *arena, struct error *err) {
    *set = (struct added_set){0};
    struct piece *pieces = arena_alloc(arena, count, sizeof *pieces, err);
    if (!pieces)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (tokens[i].normalized != normalized || !tokens[i].text.size)
            continue;
        pieces[kept++] = (struct piece){tokens[i].text, .id = (int32_t)i};
        byte_set_add(&set->leads, (uint8_t)tokens[i].text.data[0], (uint8_t)tokens[i].text.data[0]);
        set->tokens = tokens;
    }
    bool built = !kept || trie_build(&set->trie, pieces, kept, arena, err);
    arena_free(arena, pieces, count * sizeof *pieces);
    return built;
}

static bool has_trait_at(struct span text, size_t at, uint32_t trait) {
    return at < text.size && unicode_traits(utf8_peek(text.data, at)) & trait;
}

static bool has_trait_before(struct span text, size_t at, uint32_t trait) {
    return at > 0 && has_trait_at(text, utf8_start(text.data, at - 1), trait);
}

static bool is_stripped(const struct added_token *token, struct span text, size_t at) {
    return has_trait_at(text, at, TRAIT_WHITE) ||
           (token->python_strips && at < text.size && text.data[at] >= 0x1C && text.data[at] <= 0x1F);
}

/* A match that is then turned down still hides any that overlap it, except that tokenizers 1.0 looks inside words. */
static const struct added_token *find_token(struct added_scan *scan, size_t *start) {
    const struct added_set *set = scan->set;
    struct span text = scan->text;
    while (set->tokens && scan->search < text.size) {
        *start = scan->search + scan->cpu->find(span_slice(text, scan->search, text.size), &set->leads);
        struct trie_match match = trie_longest(&set->trie, set->trie.root, span_slice(text, *start, text.size), NULL);
        scan->search = *start + size_max(match.size, 1);
        if (!match.size)
            continue;
        const struct added_token *token = &set->tokens[match.id];
        uint32_t word = token->newer_rules ? TRAIT_NEWER_WORD : TRAIT_WORD;
        bool inside_word =
            token->single_word && (has_trait_before(text, *start, word) || has_trait_at(text, scan->search, word));
        if (token->special && scan->skips_special)
            continue;
        if (!inside_word)
            return token;
        if (token->newer_rules)
            scan->search = *start + 1;
    }
    return NULL;
}

bool added_scan_next(struct added_scan *scan, struct added_step *step) {
    struct span text = scan->text;
    size_t start;
    const struct added_token *token = find_token(scan, &start);
    if (!token) {
        *step = (struct added_step){scan->done, text.size};
        return false;
    }
    size_t end = scan->search;
    if (token->lstrip) {
        while (start > scan->done && is_stripped(token, text, utf8_start(text.data, start - 1)))
            start = utf8_start(text.data, start - 1);
        start = size_max(start, scan->done);
    }
    if (token->rstrip) {
        end = size_max(end, scan->white_end);
        while (is_stripped(token, text, end))
            end += utf8_length(text.data[end]);
        scan->white_end = end;
        scan->search = token->newer_rules ? end : scan->search;
    }
    *step = (struct added_step){scan->done, size_max(start, scan->done), size_min(start, end), end, token->id};
    scan->done = end;
    return true;
}
