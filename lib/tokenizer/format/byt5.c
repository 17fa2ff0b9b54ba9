/* The built-in byt5, after transformers' ByT5Tokenizer: three special tokens, the 256 bytes, and 125 sentinels. */
#include "lib/base/utf8.h"
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/stages.h"

enum { PAD_ID, END_ID, UNKNOWN_ID, FIRST_BYTE_ID, FIRST_SENTINEL_ID = FIRST_BYTE_ID + 256, SENTINEL_COUNT = 125 };

/* A byte is shown as the Latin-1 character of its value. */
static bool add_byte(struct draft *draft, uint8_t byte) {
    char *spellings = arena_alloc(draft->arena, 1 + UTF8_MAX, 1, draft->err);
    if (!spellings)
        return false;
    spellings[0] = (char)byte;
    struct span shown = {spellings + 1, utf8_encode(byte, spellings + 1)};
    return draft_add_piece(draft, (struct piece){.text = {spellings, 1}, .shown = shown, .id = FIRST_BYTE_ID + byte});
}

static bool add_role(struct draft *draft, enum token_role role, struct span text, int32_t id) {
    draft->result.role_ids[role] = id;
    return draft_add_token(
        draft, (struct added_token){text, id, .special = true, .lstrip = true, .rstrip = true, .python_strips = true});
}

bool read_byt5(struct draft *draft, const char *const *paths) {
    (void)paths;
    draft->spec.model.kind = MODEL_BPE;
    draft->spec.model.raw_bytes = true;
    draft->result.ends_once = true;
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        if (!add_byte(draft, (uint8_t)byte))
            return false;
    for (int i = 0; i < SENTINEL_COUNT; i++) {
        const char *text = arena_printf(draft->arena, draft->err, "<extra_id_%d>", i);
        if (!text ||
            !draft_add_token(draft, (struct added_token){span_of(text), FIRST_SENTINEL_ID + i, .special = true}))
            return false;
    }
    struct template_item end = {.source = TEMPLATE_TOKEN, .id = END_ID};
    return add_role(draft, ROLE_PAD, SPAN("<pad>"), PAD_ID) && add_role(draft, ROLE_EOS, SPAN("</s>"), END_ID) &&
           add_role(draft, ROLE_UNK, SPAN("<unk>"), UNKNOWN_ID) && stages_set_templates(draft, T5_LAYOUTS, end, end) &&
           stages_add_decoder(draft, DECODER_BYT5, SPAN(""));
}
