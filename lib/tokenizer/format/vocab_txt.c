/* BERT's vocab.txt: one WordPiece token a line. */
#include "lib/base/saved_text.h"
#include "lib/base/utf8.h"
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/side_files.h"
#include "lib/tokenizer/format/stages.h"
#include "lib/unicode/unicode.h"

enum { WORD_CHARACTERS_MAX = 100 };

static struct span without_trailing_space(struct span line) {
    while (line.size) {
        size_t last = utf8_start(line.data, line.size - 1);
        if (!(unicode_traits(utf8_peek(line.data, last)) & TRAIT_WHITE))
            break;
        line.size = last;
    }
    return line;
}

static bool read_pieces(struct draft *draft, const char *path) {
    struct span text, line;
    if (!draft_read_lines(draft, path, &text))
        return false;
    for (int32_t id = 0; next_line(&text, &line); id++)
        if (!draft_add_piece(draft, (struct piece){.text = without_trailing_space(line), .id = id}))
            return fail_in_file(draft, path);
    return true;
}

/* The wrong casing gives wrong ids without any sign of it, so something must state it or name a class. */
static bool choose_family(struct draft *draft, const char *path) {
    struct side_files *side = draft->side;
    if (side->kind.data)
        return side_files_follow_class(draft, path, RECIPE_BERT, RECIPE_MPNET);
    side->family = family_of_model_type(SPAN("bert"));
    return json_is_boolean(json_object_get(side->documents[SIDE_TOKENIZER_CONFIG], "do_lower_case")) ||
           json_is_boolean(json_object_get(draft->options->options, "do_lower_case")) ||
           fail(draft->err, ERROR_INVALID_PARAMETER,
                "%s: nothing says whether this vocabulary is cased; set the option do_lower_case to true or false, as "
                "in --option do_lower_case=true",
                path);
}

static bool add_stages(struct draft *draft) {
    const json_t *config = draft->side->documents[SIDE_TOKENIZER_CONFIG];
    struct bert_settings settings = {true, true, true, json_object_get(config, "strip_accents")};
    struct decoder_spec decoder = {.kind = DECODER_WORDPIECE, .text = SPAN("##"), .cleanup = true};
    return side_files_get_bool(draft, "do_lower_case", &settings.lowercase) &&
           side_files_get_bool(draft, "tokenize_chinese_chars", &settings.pads_ideographs) &&
           stages_add_bert_normalizer(draft, settings) &&
           draft_push(draft, &draft->spec.pretokenizers, (struct pretokenizer_spec){.kind = PRETOKENIZER_BERT}) &&
           draft_push(draft, &draft->decoders, decoder);
}

bool read_vocab_txt(struct draft *draft, const char *const *paths) {
    struct model_spec *model = &draft->spec.model;
    struct template_item unknown, cls, sep;
    model->kind = MODEL_WORDPIECE;
    model->subword_prefix = SPAN("##");
    model->max_word_characters = WORD_CHARACTERS_MAX;
    if (!read_pieces(draft, paths[0]) || !choose_family(draft, paths[0]) || !add_stages(draft) ||
        !side_files_add_tokens(draft) || !side_files_need_role(draft, paths[0], ROLE_UNK, &unknown) ||
        !side_files_need_role(draft, paths[0], ROLE_CLS, &cls) ||
        !side_files_need_role(draft, paths[0], ROLE_SEP, &sep))
        return false;
    if ((size_t)unknown.id >= draft->piece_ids.count && unknown.id < draft->next_added_id)
        return fail(draft->err, ERROR_INVALID_FILE, "%s: the unk_token is not in the vocabulary", paths[0]);
    model->unknown_id = unknown.id;
    if (draft->side->family->recipe == RECIPE_BERT)
        return stages_set_templates(draft, BERT_LAYOUTS, cls, sep);
    return stages_set_templates(draft, ROBERTA_LAYOUTS, cls, sep) &&
           draft_push(draft, &draft->spec.trims, (struct trim_spec){0});
}
