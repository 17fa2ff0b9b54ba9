/* Builds the engine from a spec. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/pretokenizer/scanners.h"
#include "lib/tokenizer/simplify.h"
#include "lib/tokenizer/skim.h"

#include <stdlib.h>

struct build {
    struct tokenizer *tokenizer;
    struct arena *arena, *temporary;
    struct error *err;
};

static bool joins_characters(enum normalizer_kind kind) {
    return kind == NORMALIZER_NFC || kind == NORMALIZER_NFKC || kind == NORMALIZER_PRECOMPILED ||
           kind == NORMALIZER_SENTENCEPIECE;
}

static bool build_normalizers(struct build build, const struct tokenizer_spec *spec) {
    struct tokenizer *tokenizer = build.tokenizer;
    byte_set_add(&tokenizer->non_ascii, 0x80, 0xFF);
    for (uint8_t byte = 0x20; byte < 0x7F; byte++)
        tokenizer->plain_traits |= ascii_traits(byte);
    uint32_t sought = 0;
    size_t joiners = 0;
    for (size_t i = 0; i < spec->normalizers.count; i++) {
        const struct normalizer *stage = normalizer_build(&spec->normalizers.data[i], build.arena, build.err);
        if (!stage || !vector_push(build.arena, &tokenizer->normalizers, build.err, stage))
            return false;
        /* One stage alone finds out as quickly by itself. */
        tokenizer->surveys |= sought && stage->acts_on & ~tokenizer->plain_traits;
        sought |= stage->acts_on & ~tokenizer->plain_traits;
        tokenizer->stops_at_seams &= stage->local;
        joiners += joins_characters(spec->normalizers.data[i].kind);
    }
    tokenizer->stops_at_seams &= joiners <= 1; /* Each can use up one of the letters that shield a seam. */
    tokenizer->surveyed = bytes_with_traits(sought);
    return true;
}

static bool build_pretokenizers(struct build build, const struct tokenizer_spec *spec) {
    struct tokenizer *tokenizer = build.tokenizer;
    bool cut = false;
    for (size_t i = 0; i < spec->pretokenizers.count; i++) {
        const struct pretokenizer_spec *source = &spec->pretokenizers.data[i];
        const struct pretokenizer *stage = pretokenizer_build(source, build.arena, build.err);
        if (!stage || !vector_push(build.arena, &tokenizer->pretokenizers, build.err, stage))
            return false;
        tokenizer->stops_at_seams &= cut || stage->local;
        cut |= stage->cuts_at_seams;
        tokenizer->has_short_words |= cut || source->kind == PRETOKENIZER_SPLIT;
        tokenizer->needs_origins |= source->kind == PRETOKENIZER_METASPACE && source->prepend == PREPEND_FIRST &&
                                    (i || spec->normalizers.count);
    }
    const struct model *model = tokenizer->model;
    tokenizer->stops_at_seams &= cut || span_equal(model->barrier, SPAN(" "));
    if (cut || !model->barrier.size || model->depends_on_prefix)
        return true;
    tokenizer->has_short_words = true;
    return (tokenizer->barriers = marker_runs_build(model->barrier, build.arena, build.err));
}

static bool build_added_tokens(struct build build, const struct tokenizer_spec *spec) {
    struct tokenizer *tokenizer = build.tokenizer;
    size_t count = spec->added_tokens.count;
    bool *special = arena_zalloc(build.arena, tokenizer->id_count, sizeof *special, build.err);
    if (!special || !vector_reserve(build.arena, &tokenizer->added_tokens, count, build.err))
        return false;
    struct workspace workspace = {build.temporary, tokenizer->cpu, build.err};
    for (size_t i = 0; i < count; i++) {
        struct added_token token = spec->added_tokens.data[i];
        struct text text = {arena_copy(build.temporary, token.text, build.err), token.text.size};
        if (!text.data || (token.normalized && !token.verbatim && !normalize(tokenizer, &workspace, &text)))
            return false;
        token.text = (struct span){arena_copy(build.arena, text_span(&text), build.err), text.size};
        if (!token.text.data)
            return false;
        if (!token.text.size && spec->added_tokens.data[i].text.size)
            return fail(build.err, ERROR_UNSUPPORTED, "the normalizer leaves nothing of added token %d", token.id);
        tokenizer->added_tokens.data[tokenizer->added_tokens.count++] = token;
        special[token.id] |= token.special;
        /* A special space can be barred, and is then unknown and fuses across a seam. */
        tokenizer->stops_at_seams &= !has_inner_space(token.text) && !(token.special && span_is(token.text, " "));
    }
    tokenizer->special = special;
    for (size_t i = 0; i < spec->model.pieces.count; i++)
        tokenizer->has_special_pieces |= special[spec->model.pieces.data[i].id] && !spec->model.pieces.data[i].hidden;
    struct added_token *tokens = tokenizer->added_tokens.data;
    qsort(tokens, count, sizeof *tokens, compare_added_ids);
    return added_set_build(&tokenizer->raw_tokens, tokens, count, false, build.arena, build.err) &&
           added_set_build(&tokenizer->normalized_tokens, tokens, count, true, build.arena, build.err);
}

static bool build_texts(struct build build, const struct model_spec *model) {
    struct tokenizer *tokenizer = build.tokenizer;
    struct span *shown = arena_zalloc(build.temporary, tokenizer->id_count, sizeof *shown, build.err);
    uint32_t *starts = shown ? arena_alloc(build.arena, tokenizer->id_count + 1, sizeof *starts, build.err) : NULL;
    if (!starts)
        return false;
    size_t size = 0;
    for (size_t i = 0; i < model->pieces.count; i++) {
        const struct piece *piece = &model->pieces.data[i];
        shown[piece->id] = piece->shown.data ? piece->shown : piece->text;
        size += shown[piece->id].size;
    }
    byte_vector texts = {0};
    if (size > UINT32_MAX)
        return fail(build.err, ERROR_UNSUPPORTED, "the vocabulary is larger than 4 GiB");
    if (!vector_reserve(build.arena, &texts, size, build.err))
        return false;
    starts[0] = 0;
    for (size_t id = 0; id < tokenizer->id_count; id++) {
        if (!bytes_append(build.arena, &texts, shown[id], build.err))
            return false;
        starts[id + 1] = (uint32_t)texts.count;
    }
    tokenizer->texts = texts.data;
    tokenizer->text_starts = starts;
    return true;
}

static bool build_trims(struct build build, const struct tokenizer_spec *spec) {
    struct tokenizer *tokenizer = build.tokenizer;
    if (!spec->trims.count)
        return true;
    for (size_t i = 0; i < spec->trims.count; i++)
        if (!vector_push(build.arena, &tokenizer->trims, build.err, spec->trims.data[i]))
            return false;
    struct blanks *blanks = arena_alloc(build.arena, tokenizer->id_count, sizeof *blanks, build.err);
    for (size_t id = 0; blanks && id < tokenizer->id_count; id++)
        blanks[id] = count_blanks(tokenizer_piece(tokenizer, (int32_t)id));
    return (tokenizer->blanks = blanks);
}

static bool build_all(struct build build, const struct tokenizer_spec *spec) {
    struct tokenizer *tokenizer = build.tokenizer;
    struct tokenizer_spec simple;
    if (!spec_check(spec, &tokenizer->id_count, build.err) || !spec_simplify(spec, &simple, build.temporary, build.err))
        return false;
    tokenizer->digest = spec_digest(spec);
    tokenizer->dialect = spec->dialect;
    tokenizer->fuses_unknown_words = spec->dialect == DIALECT_SENTENCEPIECE && spec->model.kind == MODEL_WORDLEVEL;
    tokenizer->may_fail = spec->model.kind == MODEL_UNIGRAM && spec->model.unknown_id == NO_ID;
    tokenizer->stops_at_seams = !tokenizer->fuses_unknown_words;
    tokenizer->model = model_build(&simple.model, spec->dialect, tokenizer->id_count, build.arena, build.err);
    return tokenizer->model && build_normalizers(build, &simple) && build_pretokenizers(build, &simple) &&
           build_added_tokens(build, &simple) && build_texts(build, &spec->model) && build_trims(build, spec);
}

const struct tokenizer *tokenizer_build(const struct tokenizer_spec *spec, const struct cpu *cpu, struct arena *arena,
                                        struct error *err) {
    struct tokenizer *tokenizer = arena_zalloc(arena, 1, sizeof *tokenizer, err);
    if (!tokenizer)
        return NULL;
    tokenizer->cpu = cpu;
    struct arena temporary = {.memory = arena->memory};
    bool built = build_all((struct build){tokenizer, arena, &temporary, err}, spec);
    arena_release(&temporary);
    return built ? tokenizer : NULL;
}

struct digest tokenizer_digest(const struct tokenizer *tokenizer) {
    return tokenizer->digest;
}

size_t tokenizer_id_count(const struct tokenizer *tokenizer) {
    return tokenizer->id_count;
}

struct span tokenizer_token(const struct tokenizer *tokenizer, int64_t id) {
    if ((uint64_t)id >= tokenizer->id_count)
        return (struct span){0};
    const struct added_token *added = bsearch(&(struct added_token){.id = (int32_t)id}, tokenizer->added_tokens.data,
                                              tokenizer->added_tokens.count, sizeof *added, compare_added_ids);
    struct span piece = tokenizer_piece(tokenizer, (int32_t)id);
    if (added && !(added->verbatim && piece.size))
        return added->text;
    return piece.size ? piece : (struct span){0};
}

bool tokenizer_is_special(const struct tokenizer *tokenizer, int64_t id) {
    return (uint64_t)id < tokenizer->id_count && tokenizer->special[id];
}
