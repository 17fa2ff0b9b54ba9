/* A SentencePiece model in a transformers folder without tokenizer.json. That library turns it into a Hugging Face
 * Unigram tokenizer, and numbers the pieces in a way of its own for each class. */
#include "lib/base/utf8.h"
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/sentencepiece_file.h"
#include "lib/tokenizer/format/side_files.h"
#include "lib/tokenizer/format/stages.h"

#include <math.h>

enum { T5_UNKNOWN_ID = 2, T5_SENTINEL_COUNT = 100, SENTINEL_COUNT_MAX = 100000, XLM_ROBERTA_UNKNOWN_ID = 3 };

static bool append_piece(struct draft *draft, struct span text, double score, bool special) {
    struct model_spec *model = &draft->spec.model;
    int32_t id = (int32_t)model->pieces.count;
    model->unknown_score = fmin(model->unknown_score, score - UNKNOWN_PENALTY);
    return draft_add_piece(draft, (struct piece){text, .score = score, .id = id}) &&
           (!special || draft_add_token(draft, (struct added_token){text, id, .special = true}));
}

static bool append_file_pieces(struct draft *draft, const Spm__Model *file, size_t first) {
    for (size_t i = first; i < file->n_pieces; i++) {
        const Spm__Piece *piece = file->pieces[i];
        if (!append_piece(draft, span_of_bytes(piece->text), piece->score, piece->type == SPM__PIECE_TYPE__CONTROL))
            return false;
    }
    return true;
}

/* The sentinels follow the pieces, counting down. */
static bool number_as_t5(struct draft *draft, const Spm__Model *file) {
    const struct side_files *side = draft->side;
    int64_t count = T5_SENTINEL_COUNT;
    if (!json_get_integer(side->documents[SIDE_TOKENIZER_CONFIG], "extra_ids", 0, SENTINEL_COUNT_MAX, &count,
                          draft->err))
        return fail_in_file(draft, side->paths[SIDE_TOKENIZER_CONFIG]);
    draft->spec.model.unknown_id = T5_UNKNOWN_ID;
    bool ok = append_file_pieces(draft, file, 0);
    while (ok && count-- > 0) {
        const char *text = arena_printf(draft->arena, draft->err, "<extra_id_%d>", (int)count);
        ok = text && append_piece(draft, span_of(text), 0, true);
    }
    return ok;
}

/* fairseq's four tokens take the place of the file's first three. */
static bool number_as_xlm_roberta(struct draft *draft, const Spm__Model *file) {
    static const enum token_role FIRST[] = {ROLE_BOS, ROLE_PAD, ROLE_EOS, ROLE_UNK};
    const char *const *tokens = draft->side->family->tokens;
    draft->spec.model.unknown_id = XLM_ROBERTA_UNKNOWN_ID;
    for (size_t i = 0; i < COUNT_OF(FIRST); i++)
        if (!append_piece(draft, span_of(tokens[FIRST[i]]), 0, false))
            return false;
    return append_file_pieces(draft, file, 3) && append_piece(draft, span_of(tokens[ROLE_MASK]), 0, false);
}

static bool add_stages(struct draft *draft, const Spm__Model *file, bool is_t5) {
    bool prepends = true;
    if (!is_t5 && !side_files_get_bool(draft, "add_prefix_space", &prepends))
        return false;
    prepends = is_t5 || draft_override(draft, OVERRIDE_PREFIX_SPACE, prepends);
    struct normalizer_spec map = {NORMALIZER_PRECOMPILED, .charsmap = span_of_bytes(file->normalizer->charsmap)};
    struct pretokenizer_spec metaspace = {PRETOKENIZER_METASPACE, .replacement = utf8_peek(SPACE_MARKER.data, 0),
                                          .prepend = prepends ? PREPEND_ALWAYS : PREPEND_NEVER, .split = true};
    return (map.charsmap.size == 0 || draft_push(draft, &draft->spec.normalizers, map)) &&
           draft_push(draft, &draft->spec.pretokenizers, (struct pretokenizer_spec){PRETOKENIZER_WHITESPACE_SPLIT}) &&
           draft_push(draft, &draft->spec.pretokenizers, metaspace) &&
           draft_push(draft, &draft->decoders,
                      (struct decoder_spec){DECODER_METASPACE, SPACE_MARKER, .start = prepends});
}

bool read_converted_sentencepiece(struct draft *draft, const char *const *paths) {
    struct string_table ids = {0};
    struct template_item bos, eos;
    Spm__Model *file;
    if (!side_files_follow_class(draft, paths[0], RECIPE_T5, RECIPE_XLM_ROBERTA) ||
        !sentencepiece_file_read(draft, paths[0], &file, &ids))
        return false;
    bool is_t5 = draft->side->family->recipe == RECIPE_T5;
    draft->spec.model.kind = MODEL_UNIGRAM;
    if (!(is_t5 ? number_as_t5 : number_as_xlm_roberta)(draft, file) || !add_stages(draft, file, is_t5) ||
        !side_files_add_tokens(draft) || !side_files_need_role(draft, paths[0], ROLE_EOS, &eos))
        return false;
    if (is_t5)
        return stages_set_templates(draft, T5_LAYOUTS, eos, eos);
    return side_files_need_role(draft, paths[0], ROLE_BOS, &bos) &&
           stages_set_templates(draft, XLM_ROBERTA_LAYOUTS, bos, eos);
}
