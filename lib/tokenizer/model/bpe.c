/* BPE: spell the word as symbols, cut it wherever no merge could join two of them, and merge each part. */
#include "lib/base/size.h"
#include "lib/tokenizer/model/merge.h"
#include "lib/tokenizer/trie.h"
#include "lib/unicode/byte_alphabet.h"
#include "lib/vocab/table.h"

enum { BYTE_PAIRS = 1 << 16, DIRECT_CHARACTERS = 1 << 16, AFFIX_LIMIT = 32 };

struct bpe {
    struct model model;
    struct merge_table merges;
    struct string_table pieces;
    const bool *whole; /* By id: a word that spells this piece is this piece. */
    int32_t *symbols;  /* The id of each byte, or of each of the first DIRECT_CHARACTERS characters. */
    struct span prefix, suffix;
    size_t longest_piece;
    bool raw_bytes, was_alphabet, fuse_unknown;
    uint64_t joins[BYTE_PAIRS / 64]; /* Whether any merge has these two bytes on either side of its joint. */
};

static size_t byte_pair(char left, char right) {
    return (size_t)(uint8_t)left << 8 | (uint8_t)right;
}

static bool may_join(const struct bpe *self, char left, char right) {
    return self->joins[byte_pair(left, right) / 64] >> byte_pair(left, right) % 64 & 1;
}

static int32_t find_affixed(const struct bpe *self, struct span word, size_t start, size_t end) {
    char text[2 * AFFIX_LIMIT + UTF8_MAX + ARENA_PADDING] = {0};
    char *next = mempcpy(text, self->prefix.data, start > 0 ? self->prefix.size : 0);
    next = mempcpy(next, word.data + start, end - start);
    next = mempcpy(next, self->suffix.data, end == word.size ? self->suffix.size : 0);
    return string_table_find(&self->pieces, (struct span){text, (size_t)(next - text)});
}

/* The id of the byte or character at `*at`, which moves past it. */
static ALWAYS_INLINE int32_t next_symbol(const struct bpe *self, struct span word, size_t *at) {
    if (self->raw_bytes)
        return self->symbols[(uint8_t)word.data[(*at)++]];
    size_t start = *at;
    uint32_t code_point = utf8_next(word.data, at);
    if (likely(code_point < DIRECT_CHARACTERS && !self->prefix.size && !self->suffix.size))
        return self->symbols[code_point];
    return find_affixed(self, word, start, *at);
}

/* Hugging Face adds up its symbols' sizes to get offsets, so they slip after a character that is dropped. It also emits
 * an unknown only when the next known character comes, which is after any byte tokens between the two. */
static bool spell_rest(const struct bpe *self, struct model_work *work, struct span word, size_t at) {
    const struct model *model = &self->model;
    size_t offset = at;
    size_t unknown_size = 0;
    bool in_place = true;
    while (at < word.size) {
        size_t start = at;
        int32_t id = next_symbol(self, word, &at);
        bool known = is_usable(id, work->barred);
        size_t first_byte = work->tokens.count;
        if (!known && model_emit_bytes(model, work, word, start, at)) {
            for (size_t i = first_byte; model->dialect == DIALECT_HUGGING_FACE && i < work->tokens.count; i++) {
                work->tokens.data[i].start = (uint32_t)(offset + i - first_byte);
                work->tokens.data[i].end = work->tokens.data[i].start + 1;
            }
            offset += at - start;
            in_place &= !unknown_size;
            continue;
        }
        if (unknown_size && (known || !self->fuse_unknown)) {
            model_emit(work, model->unknown_id, offset, offset + unknown_size);
            offset += unknown_size;
            unknown_size = 0;
        }
        if (known) {
            model_emit(work, id, offset, offset + at - start);
            offset += at - start;
        } else if (model->unknown_id != NO_ID) {
            unknown_size += at - start;
        } else {
            in_place = false;
        }
    }
    if (unknown_size)
        model_emit(work, model->unknown_id, offset, offset + unknown_size);
    return in_place;
}

/* Emits the symbols, and tells whether each one's span is where it stands in the word. */
static bool spell(const struct bpe *self, struct model_work *work, struct span word) {
    struct word_token *symbol = work->tokens.data;
    size_t start = 0;
    for (size_t at = 0; at < word.size; start = at) {
        int32_t id = next_symbol(self, word, &at);
        if (unlikely(!is_usable(id, work->barred)))
            break;
        *symbol++ = (struct word_token){id, (uint32_t)start, (uint32_t)at};
    }
    work->tokens.count = (size_t)(symbol - work->tokens.data);
    return start == word.size || spell_rest(self, work, word, start);
}

static size_t alphabet_size(char byte) {
    return byte_to_alphabet((uint8_t)byte) < 0x80 ? 1 : 2;
}

/* The reference's slip is in bytes of the alphabet's spelling, where one of ours takes one or two. */
static void slip_in_alphabet(const struct bpe *self, struct model_work *work, struct span word) {
    size_t kept = 0;      /* Walks the bytes that were not dropped. */
    size_t offset = 0;    /* Their spelled size. */
    size_t at = 0;        /* The byte whose spelling holds `offset`. */
    size_t at_offset = 0; /* Where that spelling starts. */
    for (struct word_token *token = work->tokens.data; token < work->tokens.data + work->tokens.count; token++) {
        for (size_t left = token->end - token->start; left > 0; kept++) {
            if (is_usable(self->symbols[(uint8_t)word.data[kept]], work->barred)) {
                offset += alphabet_size(word.data[kept]);
                left--;
            }
        }
        token->start = (uint32_t)at;
        while (at < word.size && at_offset + alphabet_size(word.data[at]) <= offset)
            at_offset += alphabet_size(word.data[at++]);
        token->end = (uint32_t)(at + (at_offset < offset));
    }
}

static bool merge_word(const struct bpe *self, struct model_work *work, struct span word) {
    bool in_place = spell(self, work, word);
    const struct word_token *symbols = work->tokens.data;
    size_t count = work->tokens.count;
    work->tokens.count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = in_place ? first + 1 : count;
        while (end < count && symbols[end].start &&
               may_join(self, word.data[symbols[end].start - 1], word.data[symbols[end].start]))
            end++;
        if (end - first == 1)
            work->tokens.data[work->tokens.count++] = symbols[first];
        else if (!merge_symbols(&self->merges, work, symbols + first, end - first))
            return false;
    }
    if (unlikely(!in_place) && self->was_alphabet)
        slip_in_alphabet(self, work, word);
    return true;
}

static bool encode(const struct model *model, struct model_work *work, struct span word) {
    const struct bpe *self = (const struct bpe *)model;
    int32_t id = word.size <= self->longest_piece ? string_table_find(&self->pieces, word) : NO_ID;
    if (!is_usable(id, work->barred) || !self->whole[id])
        return merge_word(self, work, word);
    model_emit(work, id, 0, word.size);
    return true;
}

static bool index_symbols(struct bpe *self, const struct model_spec *spec, struct arena *arena, struct error *err) {
    size_t count = spec->raw_bytes ? 256 : DIRECT_CHARACTERS;
    self->symbols = arena_alloc(arena, count, sizeof *self->symbols, err);
    if (!self->symbols)
        return false;
    memset(self->symbols, 0xFF, count * sizeof *self->symbols);
    for (size_t i = 0; i < spec->pieces.count; i++) {
        struct span text = spec->pieces.data[i].text;
        if (spec->pieces.data[i].hidden || !text.size)
            continue;
        self->longest_piece = size_max(self->longest_piece, text.size);
        if (text.size == (spec->raw_bytes ? 1 : utf8_length(text.data[0])) && text.size < UTF8_MAX)
            self->symbols[spec->raw_bytes ? (uint8_t)text.data[0] : utf8_peek(text.data, 0)] = spec->pieces.data[i].id;
    }
    return true;
}

/* The text that each id always covers: none for those that stand in for other text. */
static struct span *covered_texts(const struct model_source *source, struct arena *temporary, struct error *err) {
    const struct model_spec *spec = source->spec;
    struct span *texts = arena_zalloc(temporary, source->id_count, sizeof *texts, err);
    if (!texts)
        return NULL;
    for (size_t i = 0; i < spec->pieces.count; i++)
        if (!spec->pieces.data[i].hidden && spec->pieces.data[i].id != spec->unknown_id)
            texts[spec->pieces.data[i].id] = spec->pieces.data[i].text;
    for (size_t i = 0; spec->byte_fallback && i < COUNT_OF(spec->byte_ids); i++)
        if (spec->byte_ids[i] != NO_ID)
            texts[spec->byte_ids[i]] = (struct span){0};
    return texts;
}

/* Finds where words can be cut. That takes merges that join plain text and nothing else. */
static void find_joints(struct bpe *self, const struct model_spec *spec, const struct span *texts) {
    const struct span markers[] = {SPAN(" "), SPACE_MARKER};
    bool entered[COUNT_OF(markers)] = {0};
    bool plain = !self->prefix.size && !self->suffix.size;
    for (size_t i = 0; plain && i < spec->merges.count; i++) {
        struct span left = texts[spec->merges.data[i].left];
        struct span right = texts[spec->merges.data[i].right];
        struct span result = texts[spec->merges.data[i].result];
        plain = left.size && right.size && result.size == left.size + right.size && span_starts_with(result, left) &&
                span_ends_with(result, right);
        if (!plain)
            break;
        size_t pair = byte_pair(left.data[left.size - 1], right.data[0]);
        self->joins[pair / 64] |= 1ULL << pair % 64;
        for (size_t m = 0; m < COUNT_OF(markers); m++)
            entered[m] |= span_starts_with(right, markers[m]) && !span_ends_with(left, markers[m]);
    }
    if (!plain)
        memset(self->joins, 0xFF, sizeof self->joins);
    if (!plain || spec->ignore_merges || spec->raw_bytes || spec->unknown_id == NO_ID)
        return;
    for (size_t m = 0; m < COUNT_OF(markers) && !self->model.barrier.size; m++) {
        int32_t id = self->symbols[utf8_peek(markers[m].data, 0)];
        if (!entered[m] && id != NO_ID && texts[id].size)
            self->model.barrier = markers[m];
    }
}

/* Some pieces are out of the merges' reach, so each is tried. */
static bool find_whole_pieces(struct bpe *self, const struct model_source *source, const struct span *texts,
                              struct arena *arena, struct workspace *workspace) {
    bool *whole = arena_alloc(arena, source->id_count, sizeof *whole, workspace->err);
    struct model_work work = {workspace};
    if (!whole || !vector_reserve(workspace->arena, &work.tokens,
                                  self->longest_piece * model_tokens_per_byte(&self->model), workspace->err))
        return false;
    self->whole = memset(whole, source->spec->ignore_merges, source->id_count);
    for (size_t id = 0; !source->spec->ignore_merges && id < source->id_count; id++) {
        if (!texts[id].size || string_table_find(&self->pieces, texts[id]) != (int32_t)id)
            continue;
        if (!merge_word(self, &work, texts[id]))
            return false;
        whole[id] = work.tokens.count == 1 && work.tokens.data[0].id == (int32_t)id;
    }
    return true;
}

static bool copy_affixes(struct bpe *self, const struct model_spec *spec, struct arena *arena, struct error *err) {
    if (spec->subword_prefix.size > AFFIX_LIMIT || spec->word_suffix.size > AFFIX_LIMIT)
        return fail(err, ERROR_UNSUPPORTED, "BPE's subword prefix and word suffix take at most %d bytes", AFFIX_LIMIT);
    if (spec->byte_fallback && (spec->subword_prefix.size || spec->word_suffix.size))
        return fail(err, ERROR_UNSUPPORTED,
                    "BPE with byte_fallback and a subword prefix or word suffix is not supported");
    self->prefix = (struct span){arena_copy(arena, spec->subword_prefix, err), spec->subword_prefix.size};
    self->suffix = (struct span){arena_copy(arena, spec->word_suffix, err), spec->word_suffix.size};
    return self->prefix.data && self->suffix.data;
}

const struct model *bpe_build(const struct model_source *source, struct arena *arena, struct error *err) {
    const struct model_spec *spec = source->spec;
    struct bpe *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (struct bpe){source->common, .raw_bytes = spec->raw_bytes, .was_alphabet = spec->was_alphabet,
                         .fuse_unknown = spec->fuse_unknown};
    self->model.encode = encode;
    if (!copy_affixes(self, spec, arena, err) ||
        !merge_table_build(&self->merges, spec, source->id_count, arena, err) ||
        !model_index_pieces(spec, &self->pieces, arena, err) || !index_symbols(self, spec, arena, err))
        return NULL;
    struct arena temporary = {.memory = arena->memory};
    const struct span *texts = covered_texts(source, &temporary, err);
    if (texts)
        find_joints(self, spec, texts);
    bool built = texts && find_whole_pieces(self, source, texts, arena, &(struct workspace){&temporary, .err = err});
    arena_release(&temporary);
    return built ? &self->model : NULL;
}
