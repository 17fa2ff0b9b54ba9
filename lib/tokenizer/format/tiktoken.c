/* tiktoken's rank files: on each line a token in base64, a space and its rank, which is its id. The pattern and the
 * special tokens are not in the file, so they come from its name or from the options. */
#include "lib/base/base64.h"
#include "lib/base/saved_text.h"
#include "lib/base/utf8.h"
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/merges.h"
#include "lib/tokenizer/format/stages.h"
#include "lib/tokenizer/pretokenizer/patterns.h"
#include "lib/unicode/byte_alphabet.h"

#include <ctype.h>
#include <stdlib.h>

#define END_OF_TEXT "<|endoftext|>"

static const struct encoding {
    const char *name, *pattern;
    size_t rank_count;
    struct {
        const char *text;
        int32_t id;
    } specials[6];
} ENCODINGS[] = {
    {"r50k_base", R50K_PATTERN, 50256, {{END_OF_TEXT, 50256}}},
    {"p50k_base", R50K_PATTERN, 50280, {{END_OF_TEXT, 50256}}},
    {"cl100k_base",
     CL100K_PATTERN,
     100256,
     {{END_OF_TEXT, 100257},
      {"<|fim_prefix|>", 100258},
      {"<|fim_middle|>", 100259},
      {"<|fim_suffix|>", 100260},
      {"<|endofprompt|>", 100276}}},
    {"o200k_base", O200K_PATTERN, 199998, {{END_OF_TEXT, 199999}, {"<|endofprompt|>", 200018}}},
};

static const struct encoding *find_encoding(struct span name) {
    for (size_t i = 0; i < COUNT_OF(ENCODINGS); i++)
        if (span_is(name, ENCODINGS[i].name))
            return &ENCODINGS[i];
    return NULL;
}

static bool show_in_alphabet(struct draft *draft, struct piece *piece) {
    char *shown = arena_alloc(draft->arena, piece->text.size, 2, draft->err);
    piece->shown.data = shown;
    for (size_t i = 0; shown && i < piece->text.size; i++)
        piece->shown.size += utf8_encode(byte_to_alphabet((uint8_t)piece->text.data[i]), shown + piece->shown.size);
    return shown;
}

/* `line` lies in a text that has a NUL behind it. */
static bool read_rank(struct draft *draft, struct span line) {
    const char *space = memchr(line.data, ' ', line.size);
    char *end = NULL;
    long rank = space && isdigit((unsigned char)space[1]) ? strtol(space + 1, &end, 10) : 0;
    if (end != line.data + line.size || space == line.data || rank >= ID_LIMIT)
        return fail(draft->err, ERROR_INVALID_FILE, "expected base64, a space and a rank below %d, got \"%.*s\"",
                    ID_LIMIT, SPAN_ARGS(line));
    struct piece piece = {.id = (int32_t)rank};
    size_t count = draft->piece_ids.count;
    return base64_decode(draft->arena, span_slice(line, 0, (size_t)(space - line.data)), &piece.text, draft->err) &&
           show_in_alphabet(draft, &piece) && draft_add_piece(draft, piece) &&
           (draft->piece_ids.count > count || fail(draft->err, ERROR_INVALID_FILE, "an earlier line has this token"));
}

static bool read_ranks(struct draft *draft, struct span text) {
    struct model_spec *model = &draft->spec.model;
    model->kind = MODEL_BPE;
    model->raw_bytes = model->ignore_merges = true;
    struct span line;
    for (size_t number = 1; next_line(&text, &line); number++)
        if (line.size && !read_rank(draft, line))
            return fail_in(draft->err, "line %zu", number);
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
        if (draft_find(draft, (struct span){&(char){(char)byte}, 1}) == NO_ID)
            return fail(draft->err, ERROR_INVALID_FILE, "the byte 0x%02X has no rank", byte);
    for (size_t i = 0; i < model->pieces.count; i++)
        if (!merges_derive(draft, &model->pieces.data[i], (uint32_t)model->pieces.data[i].id))
            return false;
    return true;
}

static bool add_special(struct draft *draft, struct span text, int32_t id) {
    if (span_is(text, END_OF_TEXT))
        draft->result.role_ids[ROLE_EOS] = id;
    return draft_add_token(draft, (struct added_token){text, id, .special = true});
}

static bool add_specials(struct draft *draft, const struct encoding *encoding) {
    json_t *given = (json_t *)draft->options->special_tokens, *value;
    const char *key;
    for (size_t i = 0; !given && encoding && encoding->specials[i].text; i++)
        if (!add_special(draft, span_of(encoding->specials[i].text), encoding->specials[i].id))
            return false;
    if (given && !json_expect(given, JSON_OBJECT, draft->err))
        return fail_in(draft->err, "special_tokens");
    json_object_foreach(given, key, value) {
        int64_t id;
        if (!json_as_integer(value, 0, ID_LIMIT - 1, &id, draft->err) || !add_special(draft, span_of(key), (int32_t)id))
            return fail_in(draft->err, "special_tokens: %s", key);
    }
    return true;
}

static bool check_ids_differ(struct draft *draft) {
    const struct tokenizer_spec *spec = &draft->spec;
    uint8_t *seen = arena_zalloc(draft->arena, ID_LIMIT / 8, 1, draft->err);
    size_t pieces = spec->model.pieces.count;
    for (size_t i = 0; seen && i < pieces + spec->added_tokens.count; i++) {
        int32_t id = i < pieces ? spec->model.pieces.data[i].id : spec->added_tokens.data[i - pieces].id;
        if (seen[id / 8] >> id % 8 & 1)
            return fail(draft->err, ERROR_INVALID_FILE, "two tokens have the id %d", id);
        seen[id / 8] |= 1 << id % 8;
    }
    return seen;
}

static bool add_pattern(struct draft *draft, const struct encoding *encoding) {
    const char *pattern = draft->options->pattern;
    if (pattern)
        encoding = find_encoding(span_of(pattern));
    if (encoding)
        pattern = encoding->pattern;
    if (!pattern)
        return fail(draft->err, ERROR_UNSUPPORTED,
                    "its name is not that of a known encoding, so the configuration must give its \"pattern\"");
    /* tiktoken drops what its pattern does not match, and a known one matches everything. */
    struct pretokenizer_spec split = {.kind = PRETOKENIZER_SPLIT,
                                      .pattern = {PATTERN_RUST, span_of(pattern)},
                                      .behavior = encoding ? SPLIT_ISOLATED : SPLIT_REMOVED,
                                      .invert = !encoding};
    return draft_push(draft, &draft->spec.pretokenizers, split);
}

bool read_tiktoken(struct draft *draft, const char *const *paths) {
    const char *slash = strrchr(paths[0], '/'), *name = slash ? slash + 1 : paths[0];
    const struct encoding *encoding = find_encoding((struct span){name, strcspn(name, ".")});
    struct span text;
    draft->result.split_special_tokens = true;
    if (!draft_read_lines(draft, paths[0], &text))
        return false;
    if (!add_pattern(draft, encoding) || !read_ranks(draft, text))
        return fail_in_file(draft, paths[0]);
    if (encoding && !draft->options->pattern && draft->piece_ids.count != encoding->rank_count)
        return fail(draft->err, ERROR_INVALID_FILE, "%s: it has %zu ranks, but %s has %zu", paths[0],
                    draft->piece_ids.count, encoding->name, encoding->rank_count);
    return add_specials(draft, encoding) && (check_ids_differ(draft) || fail_in_file(draft, paths[0])) &&
           stages_add_decoder(draft, DECODER_TIKTOKEN, SPAN(""));
}
