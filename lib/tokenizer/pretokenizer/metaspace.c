/* Metaspace: one character becomes the marker, a word that lacks the marker gets it in front, and each starts a word.
 */
#include "lib/tokenizer/pretokenizer/scanners.h"

struct metaspace {
    struct pretokenizer stage;
    struct span marker, replaced;
    struct byte_set marker_leads;
    enum prepend_scheme prepend;
    bool split, whole_runs;
};

static bool has_at(const struct text *text, size_t at, struct span character) {
    return text->data[at] == character.data[0] &&
           (character.size == 1 || memcmp(text->data + at, character.data, character.size) == 0);
}

/* Bit i tells whether the marker starts at byte `at + i`. */
static uint64_t find_markers(const struct metaspace *self, const struct cpu *cpu, const struct text *text, size_t at,
                             size_t end) {
    uint64_t markers = cpu->match(text->data + at, &self->marker_leads) & first_bits(end - at);
    for (uint64_t rest = self->marker.size > 1 ? markers : 0; rest; rest &= rest - 1)
        if (!has_at(text, at + (size_t)__builtin_ctzll(rest), self->marker))
            markers ^= rest & -rest;
    return markers;
}

static bool split_word(const struct metaspace *self, struct workspace *workspace, const struct text *text, size_t start,
                       size_t end, struct words *parts) {
    if (!self->split)
        return words_add(workspace, parts, start, end);
    size_t first = parts->starts.count;
    uint64_t before = 0;
    for (size_t at = start; at < end; at += BLOCK_SIZE) {
        if (!vector_reserve(workspace->arena, &parts->starts, BLOCK_SIZE, workspace->err))
            return false;
        uint64_t markers = find_markers(self, workspace->cpu, text, at, end);
        uint64_t followers = markers << self->marker.size | before >> (BLOCK_SIZE - self->marker.size);
        uint64_t starts = (self->whole_runs ? markers & ~followers : markers) | (at == start);
        parts->starts.count +=
            workspace->cpu->list_bits(starts, (uint32_t)at, parts->starts.data + parts->starts.count);
        before = markers;
    }
    size_t count = parts->starts.count - first;
    if (!vector_reserve(workspace->arena, &parts->ends, count, workspace->err))
        return false;
    memcpy(parts->ends.data + first, parts->starts.data + first + 1, (count - 1) * sizeof *parts->ends.data);
    parts->ends.count += count;
    parts->ends.data[parts->ends.count - 1] = (uint32_t)end;
    return true;
}

static bool lacks_marker(const struct metaspace *self, const struct workspace *workspace, const struct text *text,
                         size_t start) {
    if (self->prepend == PREPEND_NEVER || has_at(text, start, self->marker) || has_at(text, start, self->replaced))
        return false;
    return self->prepend == PREPEND_ALWAYS ||
           (text_origin(text, start) & ~ORIGIN_EMPTY) <= workspace->first_character_last;
}

static size_t find_replaced(const struct metaspace *self, const struct text *text, size_t at) {
    if (span_equal(self->replaced, self->marker))
        return text->size;
    const char *end = text->data + text->size;
    for (const char *lead = text->data + at; (lead = memchr(lead, self->replaced.data[0], (size_t)(end - lead)));
         lead++)
        if (has_at(text, (size_t)(lead - text->data), self->replaced))
            return (size_t)(lead - text->data);
    return text->size;
}

/* If the words after word `first` each follow a lone marker that was cut out, that byte can serve as the prefix, and
 * they are copied in one go. Returns the last word that it wrote. */
static ALWAYS_INLINE size_t keep_with_followers(const struct metaspace *self, struct rewriter *rewriter,
                                                const struct words *words, size_t first, size_t limit, uint32_t *ends) {
    const uint32_t *old_starts = words->starts.data, *old_ends = words->ends.data;
    const char *source = rewriter->source.data;
    char marker = self->marker.data[0];
    size_t count = self->marker.size == 1 && self->prepend == PREPEND_ALWAYS ? words->starts.count : 0,
           next = first + 1;
    uint32_t shift = (uint32_t)(rewriter->size - rewriter->at);
    ends[first] = old_ends[first] + shift;
    for (; next < count && old_starts[next] == old_ends[next - 1] + 1 && old_ends[next] <= limit &&
           source[old_ends[next - 1]] == marker && source[old_starts[next]] != marker;
         next++)
        ends[next] = old_ends[next] + shift;
    rewrite_keep(rewriter, old_ends[next - 1]);
    for (size_t i = first; rewriter->origins && !rewriter->failed && i < next - 1; i++)
        rewriter->origins[ends[i]] = rewriter->origins[ends[i] + 1];
    return next - 1;
}

/* Writes the words one after another, and their new ends to `ends`. */
static bool rewrite_words(const struct metaspace *self, struct workspace *workspace, struct text *text,
                          const struct words *words, size_t replaced, uint32_t *ends) {
    struct rewriter rewriter = rewrite_start(workspace, text);
    for (size_t i = 0; i < words->starts.count; i++) {
        rewriter.at = words->starts.data[i];
        if (lacks_marker(self, workspace, text, rewriter.at))
            rewrite_bytes(&rewriter, self->marker, text_origin(text, rewriter.at));
        if (replaced < rewriter.at)
            replaced = find_replaced(self, text, rewriter.at);
        for (; replaced < words->ends.data[i]; replaced = find_replaced(self, text, rewriter.at)) {
            rewrite_keep(&rewriter, replaced);
            rewrite_bytes(&rewriter, self->marker, text_origin(text, replaced));
            rewriter.at += self->replaced.size;
        }
        i = keep_with_followers(self, &rewriter, words, i, replaced, ends);
    }
    return rewrite_finish(&rewriter, text);
}

static bool apply(const struct pretokenizer *stage, struct workspace *workspace, struct text *text,
                  const struct words *words, struct words *parts) {
    const struct metaspace *self = (const struct metaspace *)stage;
    size_t count = words->starts.count;
    size_t replaced = find_replaced(self, text, 0);
    bool changes = replaced < text->size;
    for (size_t i = 0; i < count && !changes; i++)
        changes = lacks_marker(self, workspace, text, words->starts.data[i]);

    uint32_t *ends = changes ? workspace_scratch(workspace, count, sizeof *ends) : words->ends.data;
    if (changes && !(ends && rewrite_words(self, workspace, text, words, replaced, ends)))
        return false;
    if (changes && self->split && self->prepend == PREPEND_ALWAYS) /* Every word starts with the marker now. */
        return !text->size || split_word(self, workspace, text, 0, text->size, parts);
    for (size_t i = 0; i < count; i++) {
        size_t start = !changes ? words->starts.data[i] : i ? ends[i - 1] : 0;
        if (!split_word(self, workspace, text, start, ends[i], parts))
            return false;
    }
    return true;
}

static struct metaspace *make(uint32_t marker, uint32_t replaced, struct arena *arena, struct error *err) {
    struct metaspace *self = arena_zalloc(arena, 1, sizeof *self + 2 * UTF8_MAX, err);
    if (!self)
        return NULL;
    char *bytes = (char *)(self + 1);
    self->stage.apply = apply;
    self->marker = (struct span){bytes, utf8_encode(marker, bytes)};
    self->replaced = (struct span){bytes + UTF8_MAX, utf8_encode(replaced, bytes + UTF8_MAX)};
    byte_set_add(&self->marker_leads, (uint8_t)bytes[0], (uint8_t)bytes[0]);
    return self;
}

const struct pretokenizer *metaspace_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                           struct error *err) {
    struct metaspace *self = make(spec->replacement, spec->replaced, arena, err);
    if (!self)
        return NULL;
    self->prepend = spec->prepend;
    self->split = spec->split;
    self->stage.cuts_at_seams = spec->split;
    self->stage.local = spec->split || spec->replacement == ' ';
    return &self->stage;
}

const struct pretokenizer *marker_runs_build(struct span marker, struct arena *arena, struct error *err) {
    struct metaspace *self = make(utf8_peek(marker.data, 0), utf8_peek(marker.data, 0), arena, err);
    if (!self)
        return NULL;
    self->split = self->whole_runs = true;
    return &self->stage;
}
