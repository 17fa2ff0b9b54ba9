/* Viterbi over the pieces' scores. Only a strictly better score replaces a path, so the arithmetic decides ties and
 * must be the reference's: doubles for Hugging Face, floats for SentencePiece. */
#include "lib/base/size.h"
#include "lib/tokenizer/model/model.h"
#include "lib/tokenizer/trie.h"

#include <math.h>

/* SentencePiece counts from zero again once a score passes this, to keep its floats precise. */
static const double RESTART_SCORE = 100000;

struct unigram {
    struct model model;
    struct trie trie;
    const double *scores; /* By id. */
    double unknown_score;
    size_t longest_piece;
};

/* The best path that ends at a byte, by its last token. */
struct path {
    double score;
    union {
        struct {
            int32_t id;
            uint32_t start;
        };
        uint64_t token; /* Both at once. */
    };
};

/* Without a branch, which nothing could predict. */
static ALWAYS_INLINE void keep_better(struct path *best, struct path candidate) {
    uint64_t is_better = -(uint64_t)(candidate.score > best->score);
    best->token ^= (best->token ^ candidate.token) & is_better;
    best->score = candidate.score > best->score ? candidate.score : best->score;
}

static ALWAYS_INLINE double add_scores(double a, double b, bool floats) {
    return floats ? (float)(a + b) : a + b;
}

static void restart_scores(struct path *paths, size_t count) {
    double offset = paths[0].score;
    for (size_t i = 0; i < count; i++)
        paths[i].score = add_scores(paths[i].score, -offset, true);
}

static ALWAYS_INLINE bool find_paths(const struct unigram *self, struct model_work *work, struct span word,
                                     struct path *paths, bool floats) {
    const struct trie trie = self->trie;
    for (size_t start = 0, next; start < word.size; start = next) {
        if (floats && unlikely(fabs(paths[start].score) > RESTART_SCORE))
            restart_scores(paths + start, size_min(self->longest_piece, word.size - start) + 1);
        double score = paths[start].score;
        next = start + utf8_length(word.data[start]);
        bool known = false;
        struct trie_node node = trie.root;
        for (size_t end = start; end < word.size && trie_step(&trie, &node, word.data[end++]);) {
            if (!is_usable(node.id, work->barred))
                continue;
            known |= end == next;
            double candidate = add_scores(score, self->scores[node.id], floats);
            keep_better(&paths[end], (struct path){candidate, .id = node.id, .start = (uint32_t)start});
        }
        if (likely(known))
            continue;
        double candidate = add_scores(score, self->unknown_score, floats);
        if (candidate > paths[next].score) {
            if (!model_has_unknown(&self->model, work))
                return false;
            paths[next] = (struct path){candidate, .id = self->model.unknown_id, .start = (uint32_t)start};
        }
    }
    return true;
}

/* Hugging Face looks a run of unknowns up once more, since it may be the unknown token as typed. */
static void emit_unknown(const struct unigram *self, struct model_work *work, struct span word, size_t start,
                         size_t end) {
    const struct model *model = &self->model;
    int32_t id =
        model->dialect == DIALECT_HUGGING_FACE ? trie_walk(&self->trie, span_slice(word, start, end)).id : NO_ID;
    if (is_usable(id, work->barred))
        model_emit(work, id, start, end);
    else if (!model_emit_bytes(model, work, word, start, end))
        model_emit(work, model->unknown_id, start, end);
}

static void emit_best_path(const struct unigram *self, struct model_work *work, struct span word, struct path *paths) {
    /* Turn the links around: from here on `start` is where the token that starts at a byte ends. */
    struct path later = {.id = NO_ID};
    for (size_t end = word.size; end > 0;) {
        struct path path = paths[end];
        paths[end] = later;
        later = (struct path){.id = path.id, .start = (uint32_t)end};
        end = path.start;
    }
    paths[0] = later;

    const struct model *model = &self->model;
    bool fuses = !(model->dialect == DIALECT_SENTENCEPIECE && model->byte_ids);
    for (size_t start = 0, end; start < word.size; start = end) {
        end = paths[start].start;
        if (likely(paths[start].id != model->unknown_id)) {
            model_emit(work, paths[start].id, start, end);
            continue;
        }
        while (fuses && paths[end].id == model->unknown_id)
            end = paths[end].start;
        emit_unknown(self, work, word, start, end);
    }
}

static bool encode_word(const struct model *model, struct model_work *work, struct span word) {
    const struct unigram *self = (const struct unigram *)model;
    struct path *paths = workspace_scratch(work->workspace, word.size + 1, sizeof *paths);
    if (!paths)
        return false;
    paths[0].score = 0;
    for (size_t i = 1; i <= word.size; i++)
        paths[i] = (struct path){-INFINITY};
    if (!(model->dialect == DIALECT_SENTENCEPIECE ? find_paths(self, work, word, paths, true)
                                                  : find_paths(self, work, word, paths, false)))
        return false;
    emit_best_path(self, work, word, paths);
    return true;
}

static bool encode(const struct model *self, struct model_work *work, struct word_job *jobs, size_t count) {
    return encode_each(self, work, jobs, count, encode_word);
}

/* With scores this small no sum overflows, so every byte has a path. */
static bool check_score(double score, struct error *err) {
    return fabs(score) < 1e20 || fail(err, ERROR_INVALID_FILE, "the Unigram score %g is out of range", score);
}

const struct model *unigram_build(const struct model_source *source, struct arena *arena, struct error *err) {
    const struct model_spec *spec = source->spec;
    struct unigram *self = arena_alloc(arena, 1, sizeof *self, err);
    double *scores = self ? arena_zalloc(arena, source->id_count, sizeof *scores, err) : NULL;
    if (!scores || !check_score(spec->unknown_score, err))
        return NULL;
    *self = (struct unigram){source->common, .scores = scores, .unknown_score = spec->unknown_score};
    bool crosses_spaces = false;
    for (size_t i = 0; i < spec->pieces.count; i++) {
        const struct piece *piece = &spec->pieces.data[i];
        if (piece->hidden)
            continue;
        if (!check_score(piece->score, err))
            return NULL;
        scores[piece->id] = piece->score;
        self->longest_piece = size_max(self->longest_piece, piece->text.size);
        crosses_spaces |= has_inner_space(piece->text);
    }
    if (!trie_build(&self->trie, spec->pieces.data, spec->pieces.count, arena, err))
        return NULL;
    int32_t space = trie_walk(&self->trie, SPAN(" ")).id;
    if (!crosses_spaces && space != NO_ID && space != spec->unknown_id)
        self->model.barrier = SPAN(" ");
    self->model.encode = encode;
    self->model.depends_on_prefix = true;
    self->model.shows_unknown_text = true;
    return &self->model;
}
