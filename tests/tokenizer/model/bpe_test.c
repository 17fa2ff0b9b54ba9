/* BPE against its definition, on random vocabularies over bytes: pruned merges, cuts, head starts, the scan and the
 * queue must all agree with merging the best pair, one at a time. */
#include "lib/tokenizer/model/model.h"
#include "tests/support/stages.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MERGES = 60, PIECES = 256 + MERGES, CHARACTERS = 150, WORDS = 12 };

struct vocabulary {
    struct piece pieces[PIECES];
    struct merge merges[MERGES];
    size_t piece_count, merge_count;
};

static struct stage_rig rig;
static unsigned short state[3] = {3, 1, 4};

static size_t below(size_t limit) {
    return (size_t)nrand48(state) % limit;
}

static struct span random_word(size_t characters) {
    static const char *const ALPHABET[] = {"a", "b", " ", "é", "я", "中", "丰", "🦩"};
    byte_vector word = {0};
    for (size_t i = 0; i < characters; i++)
        cr_assert(bytes_append(&rig.arena, &word, span_of(ALPHABET[below(COUNT_OF(ALPHABET))]), &rig.err));
    return bytes_span(&word);
}

static size_t merge_plainly(const struct vocabulary *vocabulary, struct span word, int32_t *ids) {
    for (size_t i = 0; i < word.size; i++)
        ids[i] = (uint8_t)word.data[i];
    for (size_t count = word.size;; count--) {
        const struct merge *best = NULL;
        size_t at = 0;
        for (size_t i = 0; i + 1 < count; i++)
            for (const struct merge *merge = vocabulary->merges; merge < vocabulary->merges + vocabulary->merge_count;
                 merge++)
                if (merge->left == ids[i] && merge->right == ids[i + 1] && (!best || merge->rank < best->rank))
                    best = merge, at = i;
        if (!best)
            return count;
        ids[at] = best->result;
        memmove(ids + at + 1, ids + at + 2, (count - at - 2) * sizeof *ids);
    }
}

/* Joins two neighbours of a random word, as training would. */
static void add_merge(struct vocabulary *vocabulary, uint32_t rank) {
    int32_t ids[6 * UTF8_MAX];
    size_t count = merge_plainly(vocabulary, random_word(6), ids);
    if (count < 2)
        return;
    size_t at = below(count - 1);
    byte_vector text = {0};
    cr_assert(bytes_append(&rig.arena, &text, vocabulary->pieces[ids[at]].text, &rig.err));
    cr_assert(bytes_append(&rig.arena, &text, vocabulary->pieces[ids[at + 1]].text, &rig.err));
    size_t id = 0;
    while (id < vocabulary->piece_count && !span_equal(vocabulary->pieces[id].text, bytes_span(&text)))
        id++;
    vocabulary->pieces[id] = (struct piece){bytes_span(&text), .id = (int32_t)id};
    vocabulary->piece_count += id == vocabulary->piece_count;
    vocabulary->merges[vocabulary->merge_count++] = (struct merge){ids[at], ids[at + 1], (int32_t)id, rank};
}

static void check_words(const struct vocabulary *vocabulary, const struct model *model) {
    struct word_job jobs[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        jobs[i].word = random_word(1 + below(i ? 12 : CHARACTERS));
    struct model_work work = {&rig.workspace};
    cr_assert(model_encode(model, &work, jobs, WORDS, NULL));
    for (const struct word_job *job = jobs; job < jobs + WORDS; job++) {
        int32_t expected[CHARACTERS * UTF8_MAX];
        bool same = job->count == merge_plainly(vocabulary, job->word, expected);
        for (size_t i = 0, at = 0; same && i < job->count; i++) {
            struct word_token token = work.tokens.data[job->first + i];
            same = token.id == expected[i] && token.start == at &&
                   token.end == (at += vocabulary->pieces[token.id].text.size);
        }
        cr_assert(same, "%.*s", SPAN_ARGS(job->word));
    }
}

static void check_vocabularies(bool ranks_rise) {
    for (size_t round = 0; round < 12; round++) {
        stage_rig_open(&rig, cpu_at(0));
        struct vocabulary vocabulary = {.piece_count = 256};
        for (int32_t byte = 0; byte < 256; byte++)
            vocabulary.pieces[byte] = (struct piece){
                {arena_copy(&rig.arena, (struct span){&(char){(char)byte}, 1}, &rig.err), 1}, .id = byte};
        for (uint32_t i = 0; i < MERGES; i++)
            add_merge(&vocabulary, ranks_rise ? i : (uint32_t)below(MERGES / 2));
        struct model_spec spec = {MODEL_BPE,
                                  {vocabulary.pieces, vocabulary.piece_count},
                                  {vocabulary.merges, vocabulary.merge_count},
                                  NO_ID,
                                  .raw_bytes = true};
        const struct model *model =
            model_build(&spec, DIALECT_HUGGING_FACE, vocabulary.piece_count, &rig.arena, &rig.err);
        cr_assert_not_null(model, "%s", rig.err.message);
        for (size_t batch = 0; batch < 8; batch++)
            check_words(&vocabulary, model);
        stage_rig_close(&rig);
    }
}

Test(bpe, with_ranks_that_rise) {
    check_vocabularies(true);
}

Test(bpe, with_ranks_that_tie_or_fall) {
    check_vocabularies(false);
}
