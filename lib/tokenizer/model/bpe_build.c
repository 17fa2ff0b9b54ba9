/* Works out, once, the shortcuts that a BPE vocabulary allows without changing any result. */
#include "lib/tokenizer/model/bpe.h"

#include "lib/base/size.h"

enum { TRIAL_BATCH = 256 };

struct study {
    struct bpe *bpe;
    const struct model_spec *spec;
    size_t id_count;
    struct arena *arena, *temporary;
    struct error *err;
    struct span *texts;        /* By id, the text that it always covers: none for those that stand in for other text. */
    uint32_t *ranks;           /* By id, that of the merge that makes it, or NO_MERGE. */
    VECTOR(struct merge) live; /* The merges that can ever happen. */
    struct model_work work;
};

static bool index_symbols(struct bpe *self, const struct model_spec *spec, struct arena *arena, struct error *err) {
    size_t count = spec->raw_bytes ? 256 : DIRECT_CHARACTERS;
    self->symbols = arena_alloc(arena, count, sizeof *self->symbols, err);
    if (!self->symbols)
        return false;
    memset(self->symbols, 0xFF, count * sizeof *self->symbols);
    bool affixes = self->prefix.size || self->suffix.size;
    for (size_t index = 0; index < spec->pieces.count; index++) {
        const struct piece *piece = &spec->pieces.data[index];
        struct span text = piece->text;
        bool single = text.size && text.size == (spec->raw_bytes ? 1 : utf8_length(text.data[0]));
        if (piece->hidden || !(single || affixes))
            continue;
        if (!affixes && text.size < UTF8_MAX)
            self->symbols[spec->raw_bytes ? (uint8_t)text.data[0] : utf8_peek(text.data, 0)] = piece->id;
        else if (!model_index_piece(&self->other_symbols, piece, arena, err))
            return false;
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

static bool list_texts(struct study *study) {
    const struct model_spec *spec = study->spec;
    study->texts = arena_zalloc(study->temporary, study->id_count, sizeof *study->texts, study->err);
    if (!study->texts)
        return false;
    for (size_t i = 0; i < spec->pieces.count; i++)
        if (!spec->pieces.data[i].hidden && spec->pieces.data[i].id != spec->unknown_id)
            study->texts[spec->pieces.data[i].id] = spec->pieces.data[i].text;
    for (size_t i = 0; spec->byte_fallback && i < COUNT_OF(spec->byte_ids); i++)
        if (spec->byte_ids[i] != NO_ID)
            study->texts[spec->byte_ids[i]] = (struct span){0};
    return true;
}

/* Whether each merge just joins two texts. All the shortcuts rest on that. */
static bool merges_are_plain(const struct study *study) {
    for (size_t i = 0; i < study->spec->merges.count; i++) {
        const struct merge *merge = &study->spec->merges.data[i];
        struct span left = study->texts[merge->left];
        struct span right = study->texts[merge->right];
        struct span result = study->texts[merge->result];
        if (!left.size || !right.size || result.size != left.size + right.size || !span_starts_with(result, left) ||
            !span_ends_with(result, right))
            return false;
    }
    return !study->bpe->prefix.size && !study->bpe->suffix.size;
}

static bool try_words(struct study *study, struct word_job *jobs, size_t count) {
    return model_encode(&study->bpe->model, &study->work, jobs, count, NULL);
}

static const struct word_token *tokens_of(const struct study *study, const struct word_job *job) {
    return study->work.tokens.data + job->first;
}

static bool add_live_merge(struct study *study, struct merge merge) {
    struct merge_probe probe = merge_probe(&study->bpe->merges, merge.left, merge.right);
    if (merge_rank(probe) == NO_MERGE || probe.slot->result != merge.result)
        return true;
    study->ranks[merge.result] = merge.rank = merge_rank(probe);
    return vector_push(study->temporary, &study->live, study->err, merge);
}

/* A merge that no other rivals is live if its piece forms. */
static bool try_sole_merges(struct study *study, const struct merge *merges, size_t count, const uint32_t *makers) {
    struct word_job jobs[TRIAL_BATCH];
    struct merge sole[TRIAL_BATCH];
    size_t sole_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (makers[merges[i].result] != 1)
            continue;
        jobs[sole_count].word = study->texts[merges[i].result];
        sole[sole_count++] = merges[i];
    }
    if (!try_words(study, jobs, sole_count))
        return false;
    for (size_t i = 0; i < sole_count; i++)
        if (jobs[i].count == 1 && tokens_of(study, &jobs[i])->id == sole[i].result && !add_live_merge(study, sole[i]))
            return false;
    return true;
}

/* Of rivals, the live one is the one that is left to do when their piece is barred. */
static bool try_rival_merges(struct study *study, int32_t id, bool *barred) {
    struct word_job job = {study->texts[id]};
    barred[id] = true;
    study->work.barred = barred;
    bool tried = try_words(study, &job, 1);
    study->work.barred = NULL;
    barred[id] = false;
    if (!tried || job.count != 2)
        return tried;
    return add_live_merge(study, (struct merge){tokens_of(study, &job)[0].id, tokens_of(study, &job)[1].id, id});
}

/* Wherever a piece forms, it forms as it does alone, so one merge at most ever makes it. */
static bool find_live_merges(struct study *study) {
    const struct merge *merges = study->spec->merges.data;
    size_t count = study->spec->merges.count;
    bool *barred = arena_zalloc(study->temporary, study->id_count, sizeof *barred, study->err);
    uint32_t *makers = barred ? arena_zalloc(study->temporary, study->id_count, sizeof *makers, study->err) : NULL;
    study->ranks = makers ? arena_alloc(study->temporary, study->id_count, sizeof *study->ranks, study->err) : NULL;
    if (!study->ranks)
        return false;
    for (size_t i = 0; i < count; i++)
        makers[merges[i].result]++;
    for (int32_t id = 0; (size_t)id < study->id_count; id++) {
        study->ranks[id] = NO_MERGE;
        if (makers[id] > 1 && !try_rival_merges(study, id, barred))
            return false;
    }
    for (size_t done = 0; done < count; done += TRIAL_BATCH)
        if (!try_sole_merges(study, merges + done, size_min(count - done, TRIAL_BATCH), makers))
            return false;
    return true;
}

static size_t joint_of(const struct study *study, const struct merge *merge) {
    struct span left = study->texts[merge->left];
    return byte_pair(left.data[left.size - 1], study->texts[merge->right].data[0]);
}

static void find_joins(const struct study *study) {
    memset(study->bpe->joins, 0, sizeof study->bpe->joins);
    for (size_t i = 0; i < study->live.count; i++) {
        size_t joint = joint_of(study, &study->live.data[i]);
        study->bpe->joins[joint / 64] |= 1ULL << joint % 64;
    }
}

static bool is_barrier(const struct study *study, struct span marker) {
    const struct model_spec *spec = study->spec;
    if (spec->ignore_merges || spec->raw_bytes || spec->unknown_id == NO_ID)
        return false;
    for (size_t i = 0; i < study->live.count; i++)
        if (span_starts_with(study->texts[study->live.data[i].right], marker) &&
            !span_ends_with(study->texts[study->live.data[i].left], marker))
            return false;
    int32_t id = study->bpe->symbols[utf8_peek(marker.data, 0)];
    return id != NO_ID && study->texts[id].size;
}

static bool allows_head_starts(const struct study *study) {
    for (size_t byte = 0; byte < 0xF5; byte++)
        if (!study->spec->raw_bytes || (study->bpe->symbols[byte] == NO_ID && byte != 0xC0 && byte != 0xC1))
            return false;
    for (size_t i = 0; i < study->live.count; i++) {
        const struct merge *merge = &study->live.data[i];
        uint32_t left = study->ranks[merge->left];
        uint32_t right = study->ranks[merge->right];
        if ((left != NO_MERGE && left >= merge->rank) || (right != NO_MERGE && right >= merge->rank))
            return false;
    }
    return study->live.count > 0;
}

static void find_edges(const struct study *study, struct head_starts *starts) {
    for (size_t i = 0; i < BYTE_PAIRS; i++)
        starts->left_edges[i] = starts->right_edges[i] = NO_MERGE;
    for (size_t index = 0; index < study->live.count; index++) {
        const struct merge *merge = &study->live.data[index];
        struct span right = study->texts[merge->right];
        size_t joint = joint_of(study, merge);
        if (right.size < utf8_length(right.data[0]) && merge->rank < starts->left_edges[joint])
            starts->left_edges[joint] = merge->rank;
        if (utf8_count(study->texts[merge->left]) == 0 && merge->rank < starts->right_edges[joint])
            starts->right_edges[joint] = merge->rank;
    }
}

static struct head_start head_start_of(const struct study *study, const struct word_job *job) {
    struct head_start head = {NO_MERGE};
    for (const struct word_token *token = tokens_of(study, job); token < tokens_of(study, job) + job->count; token++)
        if (token->end - token->start > 1)
            head = (struct head_start){study->ranks[token->id], (uint32_t)token->id, token->start, token->end};
    return head;
}

static bool find_head_starts(struct study *study) {
    struct head_starts *starts = arena_alloc(study->arena, 1, sizeof *starts, study->err);
    if (!starts)
        return false;
    find_edges(study, starts);
    for (uint32_t first = 0; first < DIRECT_CHARACTERS; first += TRIAL_BATCH) {
        char bytes[TRIAL_BATCH][UTF8_MAX];
        struct word_job jobs[TRIAL_BATCH];
        for (uint32_t i = 0; i < TRIAL_BATCH; i++)
            jobs[i].word = (struct span){bytes[i], utf8_encode(first + i, bytes[i])};
        if (!try_words(study, jobs, TRIAL_BATCH))
            return false;
        for (size_t i = 0; i < TRIAL_BATCH; i++)
            starts->characters[first + i] = head_start_of(study, &jobs[i]);
    }
    study->bpe->head_starts = starts;
    return true;
}

static bool study_merges(struct study *study) {
    struct bpe *bpe = study->bpe;
    const struct model_spec *spec = study->spec;
    if (!list_texts(study))
        return false;
    memset(bpe->joins, 0xFF, sizeof bpe->joins);
    bool plain = merges_are_plain(study);
    if (!merge_table_build(&bpe->merges, spec->merges.data, spec->merges.count, study->arena, study->err))
        return false;
    if (!plain)
        return true;
    if (!find_live_merges(study))
        return false;
    if (study->live.count < spec->merges.count - spec->merges.count / 8) { /* Then a smaller table is worth the time. */
        merge_table_free(&bpe->merges, study->arena);
        if (!merge_table_build(&bpe->merges, study->live.data, study->live.count, study->arena, study->err))
            return false;
    }
    find_joins(study);
    if (is_barrier(study, SPAN(" ")))
        bpe->model.barrier = SPAN(" ");
    else if (is_barrier(study, SPACE_MARKER))
        bpe->model.barrier = SPACE_MARKER;
    return !allows_head_starts(study) || find_head_starts(study);
}

static bool index_whole_words(const struct study *study) {
    const struct model_spec *spec = study->spec;
    for (size_t i = 0; spec->ignore_merges && i < spec->pieces.count; i++) {
        const struct piece *piece = &spec->pieces.data[i];
        bool reached = study->ranks && (study->ranks[piece->id] != NO_MERGE || piece->text.size == 1);
        if (!reached && !model_index_piece(&study->bpe->whole_words, piece, study->arena, study->err))
            return false;
    }
    return true;
}

/* The lowest ids, which are the commonest. */
static bool list_sure_words(const struct study *study) {
    VECTOR(struct sure_word) words = {0};
    if (!vector_reserve(study->arena, &words, size_min(study->live.count, SURE_WORD_LIMIT), study->err))
        return false;
    for (int32_t id = 0; study->ranks && (size_t)id < study->id_count && words.count < SURE_WORD_LIMIT; id++) {
        struct span text = study->texts[id];
        if (study->ranks[id] == NO_MERGE || text.size > SURE_WORD_SIZE || utf8_valid_prefix(text) < text.size ||
            string_table_find(&study->bpe->whole_words, text) != NO_ID)
            continue;
        words.data[words.count] = (struct sure_word){.size = (uint8_t)text.size, .id = id};
        memcpy(words.data[words.count++].text, text.data, text.size);
    }
    study->bpe->model.sure_words = words.data;
    study->bpe->model.sure_word_count = words.count;
    return true;
}

const struct model *bpe_build(const struct model_source *source, struct arena *arena, struct error *err) {
    const struct model_spec *spec = source->spec;
    if (source->id_count > MERGE_NO_SYMBOL) {
        error_set(err, ERROR_UNSUPPORTED, "BPE takes at most %d ids", MERGE_NO_SYMBOL);
        return NULL;
    }
    struct bpe *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (struct bpe){source->common, .raw_bytes = spec->raw_bytes, .was_alphabet = spec->was_alphabet,
                         .fuse_unknown = spec->fuse_unknown};
    self->model.encode = bpe_encode;
    struct arena temporary = {.memory = arena->memory};
    struct workspace workspace = {&temporary, .err = err};
    struct study study = {self, spec, source->id_count, arena, &temporary, err, .work = {&workspace}};
    bool built = copy_affixes(self, spec, arena, err) && index_symbols(self, spec, arena, err) &&
                 study_merges(&study) && index_whole_words(&study) && list_sure_words(&study);
    self->model.spells_all |= self->head_starts != NULL;
    arena_release(&temporary);
    return built ? &self->model : NULL;
}
