/* BPE: spell the word as symbols, cut it wherever no merge could join two of them, and merge each part. */
#include "lib/tokenizer/model/bpe.h"

#include "lib/unicode/byte_alphabet.h"

enum { SHORT_WORD = 16 };

/* SentencePiece's byte tokens cover nothing, so a joint can lie at 0. */
static bool may_join(const struct bpe *self, const char *word, size_t joint) {
    size_t pair = byte_pair(word[joint - (joint > 0)], word[joint]);
    return self->joins[pair / 64] >> pair % 64 & 1;
}

static int32_t find_affixed(const struct bpe *self, struct span word, size_t start, size_t end) {
    char text[2 * AFFIX_LIMIT + UTF8_MAX + ARENA_PADDING] = {0};
    char *next = mempcpy(text, self->prefix.data, start > 0 ? self->prefix.size : 0);
    next = mempcpy(next, word.data + start, end - start);
    next = mempcpy(next, self->suffix.data, end == word.size ? self->suffix.size : 0);
    return string_table_find(&self->other_symbols, (struct span){text, (size_t)(next - text)});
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

/* Whether no neighbour can take a byte of the character from `start` to `end` before its head start forms. */
static bool is_safe(const struct head_starts *starts, uint32_t rank, struct span word, size_t start, size_t end) {
    return (start == 0 || rank < starts->left_edges[byte_pair(word.data[start - 1], word.data[start])]) &&
           (end == word.size || rank < starts->right_edges[byte_pair(word.data[end - 1], word.data[end])]);
}

/* Every byte has a symbol here. */
static void spell_with_head_starts(const struct bpe *self, struct model_work *work, struct span word) {
    const struct head_starts *starts = self->head_starts;
    const int32_t *bytes = self->symbols;
    struct word_token *symbol = work->tokens.data + work->tokens.count;
    for (uint32_t at = 0; at < word.size;) {
        uint8_t byte = (uint8_t)word.data[at];
        *symbol++ = (struct word_token){bytes[byte], at, at + 1};
        size_t end = at;
        struct head_start head = {NO_MERGE};
        if (byte >= 0xC0 && byte < 0xF0)
            head = starts->characters[utf8_next(word.data, &end)];
        if (head.rank == NO_MERGE || !is_safe(starts, head.rank, word, at, end)) {
            at++;
            continue;
        }
        symbol += head.start; /* Its first byte may stay a symbol of its own. */
        symbol[-1] = (struct word_token){(int32_t)head.id, at + head.start, at + head.end};
        at += head.end;
    }
    work->tokens.count = (size_t)(symbol - work->tokens.data);
}

/* Emits the symbols, and tells whether each one's span is where it stands in the word. */
static bool spell(const struct bpe *self, struct model_work *work, struct span word) {
    if (self->head_starts && !work->barred) {
        spell_with_head_starts(self, work, word);
        return true;
    }
    struct word_token *symbol = work->tokens.data + work->tokens.count;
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
static void slip_in_alphabet(const struct bpe *self, struct model_work *work, const struct word_job *job) {
    struct span word = job->word;
    struct word_token *tokens = work->tokens.data + job->first;
    size_t kept = 0;      /* Walks the bytes that were not dropped. */
    size_t offset = 0;    /* Their spelled size. */
    size_t at = 0;        /* The byte whose spelling holds `offset`. */
    size_t at_offset = 0; /* Where that spelling starts. */
    for (struct word_token *token = tokens; token < tokens + job->count; token++) {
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

/* Queues each run of symbols that merges could join. */
static bool queue_parts(const struct bpe *self, struct merge_queue *queue, const char *word, struct word_token *symbols,
                        size_t count) {
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && may_join(self, word, symbols[end].start);)
            end++;
        if (end - first > 1 && !merge_later(queue, symbols + first, end - first))
            return false;
    }
    return true;
}

static bool start_word(const struct bpe *self, struct merge_queue *queue, struct span word) {
    struct model_work *work = queue->work;
    int32_t whole = self->whole_words.count ? string_table_find(&self->whole_words, word) : NO_ID;
    if (is_usable(whole, work->barred)) {
        model_emit(work, whole, 0, word.size);
        return true;
    }
    struct word_token *symbols = work->tokens.data + work->tokens.count;
    bool in_place = spell(self, work, word);
    size_t count = (size_t)(work->tokens.data + work->tokens.count - symbols);
    /* A short ASCII word has hardly any place to cut at. */
    if (in_place && (word.size > SHORT_WORD || (uint8_t)word.data[word.size - 1] >= 0x80))
        return queue_parts(self, queue, word.data, symbols, count);
    return count < 2 || merge_later(queue, symbols, count);
}

static void finish_word(const struct bpe *self, struct model_work *work, struct word_job *job) {
    struct word_token *tokens = work->tokens.data + job->first;
    uint32_t count = 0;
    for (size_t i = 0; i < job->count; i++) {
        struct word_token token = tokens[i];
        tokens[count] = token;
        count += token.id != NO_ID;
    }
    job->count = count;
    if (self->was_alphabet && count && unlikely(tokens[count - 1].end < job->word.size))
        slip_in_alphabet(self, work, job);
}

bool bpe_encode(const struct model *model, struct model_work *work, struct word_job *jobs, size_t count) {
    const struct bpe *self = (const struct bpe *)model;
    struct merge_queue queue;
    merge_start(&queue, &self->merges, work);
    for (struct word_job *job = jobs; job < jobs + count; job++) {
        job->first = (uint32_t)work->tokens.count;
        if (!start_word(self, &queue, job->word))
            return false;
        job->count = (uint32_t)work->tokens.count - job->first;
    }
    merge_flush(&queue);
    for (size_t i = 0; i < count; i++)
        finish_word(self, work, &jobs[i]);
    return true;
}
