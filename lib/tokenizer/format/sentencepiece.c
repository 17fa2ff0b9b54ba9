/* SentencePiece's .model files, with big_vision's tokensets. Pieces are matched with U+0020 for their U+2581, so that
 * spaces need no rewriting. */
#include "lib/base/utf8.h"
#include "lib/tokenizer/decoder/piece.h"
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/merges.h"
#include "lib/tokenizer/format/sentencepiece_file.h"
#include "lib/tokenizer/format/side_files.h"

#include <float.h>
#include <math.h>

/* Makes `text` a user-defined piece. The file's list has room for it. */
static bool define_piece(struct draft *draft, Spm__Model *file, const struct string_table *ids, char *text) {
    Spm__Piece *piece = text ? arena_alloc(draft->arena, 1, sizeof *piece, draft->err) : NULL;
    if (!piece)
        return false;
    *piece = (Spm__Piece){.text = {strlen(text), (uint8_t *)text}, .type = SPM__PIECE_TYPE__USER_DEFINED};
    int32_t id = string_table_find(ids, span_of(text));
    file->pieces[id == NO_ID ? file->n_pieces++ : (size_t)id] = piece;
    return true;
}

/* The sets are added in the order of their names, whichever the user lists first. */
static bool add_tokensets(struct draft *draft, Spm__Model *file, const struct string_table *ids) {
    static const char *const NAMES[] = {"loc", "seg", NULL};
    static const struct { int count, digits; } SETS[] = {{1024, 4}, {128, 3}};
    const json_t *chosen = draft->options->tokensets;
    bool wanted[COUNT_OF(SETS)] = {0};
    if (chosen && !json_expect(chosen, JSON_ARRAY, draft->err))
        return false;
    for (size_t i = 0; i < json_array_size(chosen); i++) {
        int set;
        if (!json_as_choice(json_array_get(chosen, i), NAMES, &set, draft->err))
            return false;
        wanted[set] = true;
    }
    for (size_t set = 0; set < COUNT_OF(SETS); set++) {
        if (!wanted[set])
            continue;
        size_t size = file->n_pieces * sizeof *file->pieces, extra = (size_t)SETS[set].count * sizeof *file->pieces;
        if (!(file->pieces = arena_resize(draft->arena, file->pieces, size, size + extra, draft->err)))
            return false;
        for (int i = 0; i < SETS[set].count; i++)
            if (!define_piece(draft, file, ids,
                              arena_printf(draft->arena, draft->err, "<%s%0*d>", NAMES[set], SETS[set].digits, i)))
                return false;
    }
    return true;
}

static bool respell_spaces(struct draft *draft, struct piece *piece) {
    struct span marked = piece->text;
    if (!memmem(marked.data, marked.size, SPACE_MARKER.data, SPACE_MARKER.size))
        return true;
    char *text = arena_alloc(draft->arena, marked.size, 1, draft->err);
    size_t size = 0;
    for (size_t at = 0; text && at < marked.size; size++) {
        bool is_mark = span_starts_with(span_slice(marked, at, marked.size), SPACE_MARKER);
        text[size] = (char)(is_mark ? ' ' : marked.data[at]);
        at += is_mark ? SPACE_MARKER.size : 1;
    }
    piece->shown = marked;
    piece->text = (struct span){text, size};
    return text;
}

/* Unigram gives a user-defined piece a score that no path of others can reach. BPE and the character model find it
 * before anything else, and never merge it. */
static bool treat_user_defined(struct draft *draft, Spm__Algorithm algorithm, struct span spelling,
                               struct piece *piece) {
    piece->score = (float)(0.1 * (double)(spelling.size - 1));
    if (!draft_push(draft, &draft->spec.normalizers.data[0].protected_pieces, spelling))
        return false;
    if (piece->hidden || algorithm == SPM__ALGORITHM__UNIGRAM || algorithm == SPM__ALGORITHM__WORD)
        return true;
    piece->hidden = true;
    return draft_add_token(draft, (struct added_token){piece->text, piece->id, .normalized = true, .verbatim = true});
}

static bool treat_reserved(struct draft *draft, Spm__PieceType type, struct span spelling, int32_t id) {
    struct model_spec *model = &draft->spec.model;
    if (type == SPM__PIECE_TYPE__CONTROL)
        return draft_add_token(draft, (struct added_token){spelling, id, .special = true});
    if (type == SPM__PIECE_TYPE__UNKNOWN && model->unknown_id == NO_ID) {
        model->unknown_id = id;
        return true;
    }
    if (type == SPM__PIECE_TYPE__BYTE && model->byte_fallback && byte_piece_value(spelling) >= 0) {
        model->byte_ids[byte_piece_value(spelling)] = id;
        return true;
    }
    return type == SPM__PIECE_TYPE__UNUSED ||
           fail(draft->err, ERROR_INVALID_FILE, "piece %d, \"%.*s\", cannot have the type %d in this model", id,
                SPAN_ARGS(spelling), (int)type);
}

static bool add_piece(struct draft *draft, const Spm__Model *file, int32_t id) {
    const Spm__Piece *source = file->pieces[id];
    struct span spelling = span_of_bytes(source->text);
    /* The library's text holds no U+0020 by the time that it is matched. */
    struct piece piece = {spelling, .score = source->score, .id = id,
                          .hidden = memchr(spelling.data, ' ', spelling.size)};
    if (!respell_spaces(draft, &piece))
        return false;
    if (source->type == SPM__PIECE_TYPE__USER_DEFINED) {
        if (!treat_user_defined(draft, file->trainer->algorithm, spelling, &piece))
            return false;
    } else if (source->type != SPM__PIECE_TYPE__NORMAL) {
        piece.hidden = true;
        if (!treat_reserved(draft, source->type, spelling, id))
            return false;
    }
    return draft_add_piece(draft, piece);
}

static bool add_pieces(struct draft *draft, const Spm__Model *file) {
    struct model_spec *model = &draft->spec.model;
    model->byte_fallback = file->trainer->byte_fallback;
    float lowest = FLT_MAX;
    for (size_t i = 0; i < file->n_pieces; i++) {
        if (!add_piece(draft, file, (int32_t)i))
            return false;
        if (file->pieces[i]->type == SPM__PIECE_TYPE__NORMAL)
            lowest = fminf(lowest, file->pieces[i]->score);
    }
    model->unknown_score = lowest - (float)UNKNOWN_PENALTY;
    for (unsigned byte = 0; model->byte_fallback && byte <= UINT8_MAX; byte++)
        if (model->byte_ids[byte] == NO_ID)
            return fail(draft->err, ERROR_INVALID_FILE, "byte_fallback is set, but <0x%02X> is missing", byte);
    return model->unknown_id != NO_ID || model->byte_fallback ||
           fail(draft->err, ERROR_INVALID_FILE, "it has no unknown piece");
}

/* Best first. The library compares bits, so 0 beats -0. */
static int compare_scores(const void *a, const void *b) {
    double left = (*(const struct piece *const *)a)->score, right = (*(const struct piece *const *)b)->score;
    return left == right ? !signbit(right) - !signbit(left) : left < right ? 1 : -1;
}

static bool derive_merges(struct draft *draft, const Spm__Model *file) {
    const struct piece **order = arena_alloc(draft->arena, file->n_pieces, sizeof *order, draft->err);
    if (!order)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < file->n_pieces; i++)
        if (!draft->spec.model.pieces.data[i].hidden || file->pieces[i]->type == SPM__PIECE_TYPE__UNUSED)
            order[count++] = &draft->spec.model.pieces.data[i];
    qsort(order, count, sizeof *order, compare_scores);
    for (uint32_t i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && compare_scores(&order[i - 1], &order[i]) != 0;
        if (!merges_derive(draft, order[i], rank))
            return false;
    }
    return true;
}

static bool set_algorithm(struct draft *draft, const Spm__Model *file) {
    const struct pretokenizer_spec words = {.kind = PRETOKENIZER_METASPACE, .replacement = ' ', .split = true};
    Spm__Algorithm algorithm = file->trainer->algorithm;
    if (algorithm == SPM__ALGORITHM__WORD) {
        draft->spec.model.kind = MODEL_WORDLEVEL;
        return draft_push(draft, &draft->spec.pretokenizers, words);
    }
    draft->spec.model.kind = algorithm == SPM__ALGORITHM__UNIGRAM ? MODEL_UNIGRAM : MODEL_BPE;
    draft->spec.model.fuse_unknown = draft->spec.model.kind == MODEL_BPE;
    return algorithm != SPM__ALGORITHM__BPE || derive_merges(draft, file);
}

static struct normalizer_spec normalizer_of(const Spm__Normalizer *normalizer, bool whitespace_as_suffix) {
    return (struct normalizer_spec){.kind = NORMALIZER_SENTENCEPIECE,
                                    .charsmap = span_of_bytes(normalizer->charsmap),
                                    .add_dummy_prefix = normalizer->add_dummy_prefix,
                                    .remove_extra_whitespaces = normalizer->remove_extra_whitespaces,
                                    .whitespace_as_suffix = whitespace_as_suffix};
}

static bool add_decoders(struct draft *draft, const Spm__Model *file) {
    const Spm__Trainer *trainer = file->trainer;
    struct decoder_spec pieces = {
        .kind = DECODER_SENTENCEPIECE,
        .text = trainer->has_unknown_surface ? span_of_bytes(trainer->unknown_surface) : SPAN(" \xE2\x81\x87 "),
        .byte_fallback = trainer->byte_fallback,
        .unknown_id = draft->spec.model.unknown_id,
        .start = file->normalizer->remove_extra_whitespaces ? INT32_MAX : file->normalizer->add_dummy_prefix != 0,
    };
    if (utf8_valid_prefix(pieces.text) < pieces.text.size)
        return fail(draft->err, ERROR_INVALID_FILE, "unk_surface is not UTF-8");
    if (!draft_push(draft, &draft->decoders, pieces))
        return false;
    return !file->denormalizer || file->denormalizer->charsmap.len == 0 ||
           draft_push(draft, &draft->decoders,
                      (struct decoder_spec){DECODER_NORMALIZE, .normalizer = normalizer_of(file->denormalizer, false)});
}

static int32_t control_id(const Spm__Model *file, const struct string_table *ids, ProtobufCBinaryData name,
                          struct span usual) {
    int32_t id = string_table_find(ids, name.len ? span_of_bytes(name) : usual);
    return id != NO_ID && file->pieces[id]->type == SPM__PIECE_TYPE__CONTROL ? id : NO_ID;
}

static void assign_roles(struct draft *draft, const Spm__Model *file, const struct string_table *ids) {
    int32_t *role_ids = draft->result.role_ids;
    role_ids[ROLE_BOS] = control_id(file, ids, file->trainer->bos_piece, SPAN("<s>"));
    role_ids[ROLE_EOS] = control_id(file, ids, file->trainer->eos_piece, SPAN("</s>"));
    role_ids[ROLE_PAD] = control_id(file, ids, file->trainer->pad_piece, SPAN("<pad>"));
    role_ids[ROLE_UNK] = draft->spec.model.unknown_id;
}

bool read_sentencepiece(struct draft *draft, const char *const *paths) {
    if (draft->side && draft->side->kind.data)
        return read_converted_sentencepiece(draft, paths);
    struct string_table ids = {0};
    Spm__Model *file;
    if (!sentencepiece_file_read(draft, paths[0], &file, &ids))
        return false;
    if (!add_tokensets(draft, file, &ids))
        return fail_in(draft->err, "tokensets");
    struct normalizer_spec normalizer = normalizer_of(file->normalizer, file->trainer->whitespace_as_suffix);
    normalizer.add_dummy_prefix = draft_override(draft, OVERRIDE_PREFIX_SPACE, normalizer.add_dummy_prefix);
    file->normalizer->add_dummy_prefix = normalizer.add_dummy_prefix;
    draft->spec.dialect = DIALECT_SENTENCEPIECE;
    draft->result.split_special_tokens = true;
    if (!draft_push(draft, &draft->spec.normalizers, normalizer) || !add_pieces(draft, file) ||
        !set_algorithm(draft, file) || !add_decoders(draft, file))
        return fail_in_file(draft, paths[0]);
    assign_roles(draft, file, &ids);
    return true;
}
