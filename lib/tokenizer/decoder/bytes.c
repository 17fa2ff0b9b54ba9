/* The steps that turn tokens into bytes. Each library has its own way with bytes that are not UTF-8. */
#include "lib/tokenizer/decoder/step.h"

#include "lib/tokenizer/decoder/piece.h"
#include "lib/unicode/byte_alphabet.h"

enum repair {
    REPAIR_EACH_SEQUENCE, /* One U+FFFD for as much as could have started a character, as in Rust and Python. */
    REPAIR_EACH_BYTE,
    REPAIR_DROP,
};

/* Padded, since later steps search it by blocks. */
static const char REPLACEMENT_BYTES[3 + ARENA_PADDING] = "\xEF\xBF\xBD";
static const struct span REPLACEMENT = {REPLACEMENT_BYTES, 3};

/* The length of the broken sequence that `bytes` starts with. Its second byte decides whether it can be completed. */
static size_t broken_length(struct span bytes) {
    if (bytes.size < 2)
        return 1;
    const char completed[UTF8_MAX] = {bytes.data[0], bytes.data[1], '\x80', '\x80'};
    if (utf8_valid_prefix((struct span){completed, UTF8_MAX}) == 0)
        return 1;
    return bytes.size > 2 && utf8_is_continuation(bytes.data[2]) ? 3 : 2;
}

static bool append_repaired(struct decoding *decoding, byte_vector *text, struct span bytes, enum repair repair) {
    for (;;) {
        size_t valid = utf8_valid_prefix(bytes);
        if (!bytes_append(decoding->arena, text, span_slice(bytes, 0, valid), decoding->err))
            return false;
        if (valid == bytes.size)
            return true;
        bytes = span_slice(bytes, valid, bytes.size);
        bytes = span_slice(bytes, repair == REPAIR_EACH_BYTE ? 1 : broken_length(bytes), bytes.size);
        if (repair != REPAIR_DROP && !bytes_append(decoding->arena, text, REPLACEMENT, decoding->err))
            return false;
    }
}

static bool join_repaired(struct decoding *decoding, enum repair repair) {
    byte_vector text = {0};
    if (!join_tokens(decoding, SPAN("")) || !append_repaired(decoding, &text, decoding->tokens[0], repair))
        return false;
    decoding->tokens[0] = bytes_span(&text);
    return true;
}

/* Turns each character into a byte. A token with a character that spells none stays as it is. */
static bool unspell(struct decoding *decoding, struct span *token, int (*byte_of)(uint32_t code_point)) {
    char *bytes = arena_alloc(decoding->arena, token->size, 1, decoding->err);
    if (!bytes)
        return false;
    size_t size = 0;
    int byte = 0;
    for (size_t at = 0; at < token->size && (byte = byte_of(utf8_next(token->data, &at))) >= 0;)
        bytes[size++] = (char)byte;
    if (byte >= 0)
        *token = (struct span){bytes, size};
    return true;
}

static bool unspell_all(struct decoding *decoding, int (*byte_of)(uint32_t code_point)) {
    for (size_t i = 0; i < decoding->count; i++)
        if (!unspell(decoding, &decoding->tokens[i], byte_of))
            return false;
    return true;
}

static int latin1_to_byte(uint32_t code_point) {
    return code_point <= UINT8_MAX ? (int)code_point : -1;
}

bool decode_byte_level(const struct decoder_step *step, struct decoding *decoding) {
    (void)step;
    return unspell_all(decoding, alphabet_to_byte) && join_repaired(decoding, REPAIR_EACH_SEQUENCE);
}

bool decode_byt5(const struct decoder_step *step, struct decoding *decoding) {
    (void)step;
    return unspell_all(decoding, latin1_to_byte) && join_repaired(decoding, REPAIR_DROP);
}

/* Its pieces are shown in the byte alphabet, but its special tokens are plain text. */
bool decode_tiktoken(const struct decoder_step *step, struct decoding *decoding) {
    (void)step;
    struct span *token = decoding->tokens;
    for (size_t i = 0; i < decoding->id_count; i++) {
        if (tokenizer_is_special(decoding->tokenizer, decoding->ids[i]))
            token += !decoding->skips_special_tokens;
        else if (!unspell(decoding, token++, alphabet_to_byte))
            return false;
    }
    return join_repaired(decoding, REPAIR_EACH_SEQUENCE);
}

/* A run of byte pieces becomes one token or, if any of it is not UTF-8, one U+FFFD for each piece. */
bool decode_byte_fallback(const struct decoder_step *step, struct decoding *decoding) {
    (void)step;
    size_t kept = 0;
    for (size_t i = 0; i < decoding->count;) {
        byte_vector run = {0};
        for (int byte; i < decoding->count && (byte = byte_piece_value(decoding->tokens[i])) >= 0; i++)
            if (!vector_push(decoding->arena, &run, decoding->err, (char)byte))
                return false;
        if (run.count == 0)
            decoding->tokens[kept++] = decoding->tokens[i++];
        else if (utf8_valid_prefix(bytes_span(&run)) == run.count)
            decoding->tokens[kept++] = bytes_span(&run);
        else
            for (size_t n = 0; n < run.count; n++)
                decoding->tokens[kept++] = REPLACEMENT;
    }
    decoding->count = kept;
    return true;
}

static bool append_piece(struct decoding *decoding, byte_vector *text, struct span piece, size_t *spaces_to_drop) {
    if (text->count == 0 && *spaces_to_drop && span_starts_with(piece, SPACE_MARKER)) {
        piece = span_slice(piece, SPACE_MARKER.size, piece.size);
        --*spaces_to_drop;
    }
    return replace_all(decoding, &piece, SPACE_MARKER, SPAN(" ")) &&
           bytes_append(decoding->arena, text, piece, decoding->err);
}

/* Control pieces never show, but they do end a run of byte pieces. */
bool decode_sentencepiece(const struct decoder_step *step, struct decoding *decoding) {
    byte_vector text = {0}, run = {0};
    size_t spaces_to_drop = step->spec.start;
    if (!vector_reserve(decoding->arena, &run, decoding->id_count, decoding->err))
        return false;
    for (size_t i = 0; i < decoding->id_count; i++) {
        int32_t id = decoding->ids[i];
        struct span piece = tokenizer_token(decoding->tokenizer, id);
        int byte = step->spec.byte_fallback ? byte_piece_value(piece) : -1;
        if (byte >= 0) {
            run.data[run.count++] = (char)byte;
            continue;
        }
        if (!append_repaired(decoding, &text, bytes_span(&run), REPAIR_EACH_BYTE))
            return false;
        run.count = 0;
        if (tokenizer_is_special(decoding->tokenizer, id))
            continue;
        if (id == step->spec.unknown_id ? !bytes_append(decoding->arena, &text, step->spec.text, decoding->err)
                                        : !append_piece(decoding, &text, piece, &spaces_to_drop))
            return false;
    }
    if (!append_repaired(decoding, &text, bytes_span(&run), REPAIR_EACH_BYTE))
        return false;
    decoding->tokens[0] = bytes_span(&text);
    decoding->count = 1;
    return true;
}
