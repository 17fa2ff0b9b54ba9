#include "lib/tokenizer/decoder/step.h"

#include "lib/vocab/table.h"

struct decoder {
    const struct cpu *cpu;
    struct digest digest;
    int32_t empty_id; /* A vocabulary may hold the empty string, which `tokenizer_token` does not tell from none. */
    /* tokenizers skips special tokens by their text, so it keeps one that the normalizer has changed, and drops a piece
     * that is spelled like one. Vocabularies of raw bytes go by the id, and have no texts here. */
    struct string_table special_texts;
    size_t count;
    struct decoder_step steps[];
};

static decoder_function *const STEPS[] = {
    [DECODER_JOIN] = decode_join,
    [DECODER_WORDPIECE] = decode_wordpiece,
    [DECODER_BPE] = decode_bpe,
    [DECODER_CTC] = decode_ctc,
    [DECODER_METASPACE] = decode_metaspace,
    [DECODER_STRIP] = decode_strip,
    [DECODER_NORMALIZE] = decode_normalize,
    [DECODER_CLEAN_UP] = decode_clean_up,
    [DECODER_BYTE_LEVEL] = decode_byte_level,
    [DECODER_BYTE_FALLBACK] = decode_byte_fallback,
    [DECODER_TIKTOKEN] = decode_tiktoken,
    [DECODER_BYT5] = decode_byt5,
    [DECODER_SENTENCEPIECE] = decode_sentencepiece,
};

static void digest_spec(struct digest *digest, const struct decoder_spec *spec) {
    const struct normalizer_spec *normalizer = &spec->normalizer;
    const struct span texts[] = {spec->text, spec->delimiter, normalizer->pattern.text, normalizer->content,
                                 normalizer->charsmap};
    const uint64_t numbers[] = {spec->kind,  spec->cleanup, spec->byte_fallback,       (uint32_t)spec->unknown_id,
                                spec->start, spec->stop,    normalizer->pattern.syntax};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        digest_add(digest, texts[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        digest_add_number(digest, numbers[i]);
}

static bool build_step(struct decoder_step *step, const struct decoder_spec *spec, struct arena *arena,
                       struct error *err) {
    *step = (struct decoder_step){.spec = *spec};
    step->spec.normalizer = (struct normalizer_spec){0};
    return (step->spec.text.data = arena_copy(arena, spec->text, err)) &&
           (step->spec.delimiter.data = arena_copy(arena, spec->delimiter, err)) &&
           (spec->kind != DECODER_NORMALIZE || (step->normalizer = normalizer_build(&spec->normalizer, arena, err)));
}

static bool note_vocabulary(struct decoder *decoder, const struct tokenizer_spec *vocabulary, struct arena *arena,
                            struct error *err) {
    for (size_t i = 0; i < vocabulary->model.pieces.count; i++)
        if (vocabulary->model.pieces.data[i].text.size == 0)
            decoder->empty_id = vocabulary->model.pieces.data[i].id;
    for (size_t i = 0; i < vocabulary->added_tokens.count; i++) {
        const struct added_token *token = &vocabulary->added_tokens.data[i];
        if (!token->special || vocabulary->model.raw_bytes)
            continue;
        struct span text = {arena_copy(arena, token->text, err), token->text.size};
        int32_t *id = text.data ? string_table_place(&decoder->special_texts, text, arena, err) : NULL;
        if (!id)
            return false;
        *id = token->id;
    }
    return true;
}

const struct decoder *decoder_build(const struct decoder_spec *specs, size_t count,
                                    const struct tokenizer_spec *vocabulary, const struct cpu *cpu, struct arena *arena,
                                    struct error *err) {
    struct decoder *decoder = arena_alloc(arena, 1, sizeof *decoder + count * sizeof *decoder->steps, err);
    if (!decoder)
        return NULL;
    *decoder = (struct decoder){.cpu = cpu, .empty_id = NO_ID, .count = count};
    if (!note_vocabulary(decoder, vocabulary, arena, err))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!build_step(&decoder->steps[i], &specs[i], arena, err)) {
            error_prefix(err, "decoder");
            return NULL;
        }
        digest_spec(&decoder->digest, &specs[i]);
    }
    return decoder;
}

struct digest decoder_digest(const struct decoder *decoder) {
    return decoder->digest;
}

static bool look_up_tokens(const struct decoder *decoder, struct decoding *decoding) {
    decoding->tokens = arena_alloc(decoding->arena, decoding->id_count + 1, sizeof *decoding->tokens, decoding->err);
    if (!decoding->tokens)
        return false;
    for (size_t i = 0; i < decoding->id_count; i++) {
        int32_t id = decoding->ids[i];
        struct span token = id >= 0 && id == decoder->empty_id ? SPAN("") : tokenizer_token(decoding->tokenizer, id);
        if (!token.data)
            return fail(decoding->err, ERROR_INVALID_INPUT, "position %zu: no token has the id %d", i, id);
        bool special = decoder->special_texts.count ? string_table_find(&decoder->special_texts, token) != NO_ID
                                                    : tokenizer_is_special(decoding->tokenizer, id);
        if (!special || !decoding->skips_special_tokens)
            decoding->tokens[decoding->count++] = token;
    }
    return true;
}

bool decoder_run(const struct decoder *decoder, const struct tokenizer *tokenizer, const int32_t *ids, size_t count,
                 bool skip_special_tokens, struct arena *arena, struct span *text, struct error *err) {
    struct arena scratch = {.memory = arena->memory};
    struct decoding decoding = {&scratch, err, decoder->cpu, tokenizer, ids, count, skip_special_tokens};
    bool ok = look_up_tokens(decoder, &decoding);
    for (size_t i = 0; ok && i < decoder->count; i++)
        ok = STEPS[decoder->steps[i].spec.kind](&decoder->steps[i], &decoding);
    ok = ok && join_tokens(&decoding, SPAN(""));
    if (ok) {
        *text = (struct span){arena_copy(arena, decoding.tokens[0], err), decoding.tokens[0].size};
        ok = text->data != NULL;
    }
    arena_release(&scratch);
    return ok;
}
