/* The longest piece first, with no backtracking; one failure makes the whole word unknown. */
#include "lib/tokenizer/model/model.h"
#include "lib/tokenizer/trie.h"

struct wordpiece {
    struct model model;
    struct trie trie;
    struct trie_node continuation; /* Where the subword prefix leads. */
    size_t max_characters;
};

static bool emit_pieces(const struct wordpiece *self, struct model_work *work, struct span word) {
    if (word.size > self->max_characters && utf8_count(word) > self->max_characters)
        return false;
    struct trie_node root = self->trie.root;
    for (size_t at = 0; at < word.size; root = self->continuation) {
        struct trie_match match = trie_longest(&self->trie, root, span_slice(word, at, word.size), work->barred);
        if (!match.size)
            return false;
        model_emit(work, match.id, at, at + match.size);
        at += match.size;
    }
    return true;
}

static bool encode_word(const struct model *self, struct model_work *work, struct span word) {
    size_t first = work->tokens.count;
    if (emit_pieces((const struct wordpiece *)self, work, word))
        return true;
    work->tokens.count = first;
    model_emit(work, self->unknown_id, 0, word.size);
    return model_has_unknown(self, work);
}

static bool encode(const struct model *self, struct model_work *work, struct word_job *jobs, size_t count) {
    return encode_each(self, work, jobs, count, encode_word);
}

const struct model *wordpiece_build(const struct model_source *source, struct arena *arena, struct error *err) {
    const struct model_spec *spec = source->spec;
    struct wordpiece *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (struct wordpiece){source->common, .max_characters = spec->max_word_characters};
    self->model.encode = encode;
    if (!trie_build(&self->trie, spec->pieces.data, spec->pieces.count, arena, err))
        return NULL;
    self->continuation = trie_walk(&self->trie, spec->subword_prefix);
    return &self->model;
}
