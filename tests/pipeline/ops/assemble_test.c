/* The expected values are those of transformers' PreTrainedTokenizerFast on the same fixtures. */
#include "tests/support/exchange.h"

TestSuite(assemble, .init = rig_open, .fini = rig_close);

/* Rows of tokens run together, with [CLS] as C, [SEP] as S and [PAD] as _, and a bar after each. */
static void expect_rows(const char *inputs, const char *parameters, const char *expected) {
    const char *body = arena_printf(&rig.arena, &rig.err, "{'inputs': %s, 'parameters': {%s}, 'outputs': ['tokens']}",
                                    inputs, parameters);
    json_t *outputs =
        json_object_get(wire_json(wire_post(wire_pipeline("bert", NULL), PROTOCOL_JSON, body)), "outputs");
    const char *actual = "";
    size_t i, j;
    json_t *row, *token;
    json_array_foreach(json_object_get(outputs, "tokens"), i, row) {
        json_array_foreach(row, j, token) {
            const char *text = json_string_value(token);
            actual = arena_printf(&rig.arena, &rig.err, "%s%c", actual,
                                  text[0] != '['   ? text[0]
                                  : text[1] == 'P' ? '_'
                                                   : text[1]);
        }
        actual = arena_printf(&rig.arena, &rig.err, "%s|", actual);
    }
    cr_expect_str_eq(actual, expected);
}

#define CUT "'padding': false, 'truncation': true, "
#define WINDOWS "'return_overflowing_tokens': true, "

Test(assemble, gives_the_model_its_inputs) {
    expect_outputs(wire_pipeline("bert", NULL), "{'inputs': {'text': ['the cat', ''], 'text_pair': ['x y', 'a']}}",
                   "{'input_ids': [[2, 108, 189, 3, 58, 59, 3], [2, 3, 35, 3, 0, 0, 0]],"
                   " 'token_type_ids': [[0, 0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 0, 0, 0]],"
                   " 'attention_mask': [[1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0, 0]], 'lengths': [7, 4]}");
    expect_outputs(wire_pipeline("roberta", NULL), "{'inputs': []}",
                   "{'input_ids': [], 'attention_mask': [], 'lengths': []}");
}

Test(assemble, says_where_each_token_came_from) {
    expect_outputs(
        wire_pipeline("bert", NULL),
        "{'inputs': {'text': 'the cat', 'text_pair': ['x', '']},"
        " 'outputs': ['offset_mapping', 'word_ids', 'sequence_ids', 'special_tokens_mask']}",
        "{'offset_mapping': [[[0,0], [0,3], [4,7], [0,0], [0,1], [0,0]], [[0,0], [0,3], [4,7], [0,0], [0,0], [0,0]]],"
        " 'word_ids': [[-1, 0, 1, -1, 0, -1], [-1, 0, 1, -1, -1, -1]],"
        " 'sequence_ids': [[-1, 0, 0, -1, 1, -1], [-1, 0, 0, -1, -1, -1]],"
        " 'special_tokens_mask': [[1, 0, 0, 1, 0, 1], [1, 0, 0, 1, 1, 1]]}");
}

Test(assemble, words_keep_their_numbers_and_their_own_offsets) {
    expect_outputs(wire_pipeline("bert", NULL),
                   "{'inputs': [['a b', '\\u200b', 'cat']], 'outputs': ['offset_mapping', 'word_ids'],"
                   " 'parameters': {'is_split_into_words': true, 'add_special_tokens': false}}",
                   "{'offset_mapping': [[[0,1], [2,3], [0,3]]], 'word_ids': [[0, 0, 2]]}");
}

Test(assemble, the_longer_text_gets_the_odd_place) {
    expect_rows("{'text': ['a b c d e', 'a b c d e f', 'a'], 'text_pair': ['1 2 3 4 5', '1 2 3 4 5', '1 2 3 4 5 6']}",
                CUT "'max_length': 8", "CabS123S|CabcS12S|CaS1234S|");
    /* Both run far past where reading could otherwise stop. */
    const char *many = "a";
    for (size_t i = 0; i < 12; i++)
        many = arena_printf(&rig.arena, &rig.err, "%s %s", many, many);
    expect_rows(arena_printf(&rig.arena, &rig.err, "{'text': '%s a', 'text_pair': ['%s', '%s a a', '%s']}", many, many,
                             many, many),
                CUT "'max_length': 6", "CaaSaS|CaSaaS|CaaSaS|");
}

Test(assemble, cuts_the_text_and_the_side_that_it_is_told_to) {
    const char *pair = "{'text': 'a b c', 'text_pair': '1 2 3'}";
    expect_rows(pair, "'truncation': 'only_first', 'max_length': 7", "CaS123S|");
    expect_rows(pair, "'truncation': 'only_second', 'max_length': 7, 'truncation_side': 'left'", "CabcS3S|");
    expect_rows("['a b c d e f g h', 'a']", CUT "'max_length': 4, 'truncation_side': 'left'", "CghS|CaS|");
}

Test(assemble, windows_come_in_the_order_of_the_reference) {
    expect_rows("'a b c d e f'", CUT WINDOWS "'max_length': 5, 'stride': 1", "CabcS|CcdeS|CefS|");
    expect_rows("'a b c d e f'", CUT WINDOWS "'max_length': 5, 'stride': 1, 'truncation_side': 'left'",
                "CdefS|CbcdS|CabS|");
    expect_rows("{'text': 'a b c d e', 'text_pair': '1 2 3 4 5'}", CUT WINDOWS "'max_length': 7",
                "CabS12S|CcdS12S|CcdS34S|CcdS5S|CeS12S|CeS34S|CeS5S|CabS34S|CabS5S|");
}

Test(assemble, flags_cut_rows_and_maps_windows_to_rows) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    expect_outputs(bert, "{'inputs': ['a b c', 'a b'], 'outputs': ['lengths'], 'parameters': {" CUT "'max_length': 4}}",
                   "{'lengths': [4, 4], 'truncated': [true, false]}");
    expect_outputs(bert,
                   "{'inputs': ['a b c', 'a'], 'outputs': ['offset_mapping'], 'parameters': {" CUT WINDOWS
                   "'max_length': 4}}",
                   "{'offset_mapping': [[[0,0], [0,1], [2,3], [0,0]], [[0,0], [4,5], [0,0]], [[0,0], [0,1], [0,0]]],"
                   " 'truncated': [false, false, false], 'overflow_to_sample_mapping': [0, 0, 1]}");
}

Test(assemble, pads_in_every_way) {
    const char *rows = "['a b c', 'a']";
    expect_rows(rows, "'padding_side': 'left'", "CabcS|__CaS|");
    expect_rows(rows, "'padding': 'max_length', 'max_length': 6", "CabcS_|CaS___|");
    expect_rows(rows, "'pad_to_multiple_of': 4", "CabcS___|CaS_____|");
    expect_rows(rows, "'pad_to_lengths': [9, 4, 7]", "CabcS__|CaS____|");
    expect_rows(rows, "'pad_id': 3", "CabcS|CaSSS|");
}

Test(assemble, never_drops_text_unasked_nor_passes_max_length) {
    static const struct {
        const char *parameters, *words;
        enum error_code code;
    } CASES[] = {
        {"'max_length': 6", "row 1: has 8 tokens", ERROR_ROW_TOO_LONG},
        {"'max_length': 5, 'truncation': 'only_first'", "row 1: text_pair alone fills", ERROR_ROW_TOO_LONG},
        {"'max_length': 9, 'pad_to_multiple_of': 5", "row 1: input_ids would be padded from 8 to 10",
         ERROR_ROW_TOO_LONG},
        {"'pad_to_lengths': [6]", "row 1: input_ids has 8 items", ERROR_ROW_TOO_LONG},
        {CUT "'max_length': 2", "less than the 3 special tokens", ERROR_INVALID_PARAMETER},
        {CUT WINDOWS "'max_length': 7, 'stride': 2", "row 1: a window has room for 2", ERROR_INVALID_PARAMETER},
        {CUT WINDOWS "'max_length': 20, 'stride': 19", "more than the 18 tokens", ERROR_INVALID_PARAMETER},
        {CUT "'stride': 2", "return_overflowing_tokens", ERROR_INVALID_PARAMETER},
        {"'max_length': null, 'padding': 'max_length'", "needs a max_length", ERROR_INVALID_PARAMETER},
    };
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_request_error(
            bert,
            arena_printf(&rig.arena, &rig.err,
                         "{'inputs': {'text': ['a', 'a b c'], 'text_pair': ['1', '1 2']}, 'parameters': {%s}}",
                         CASES[i].parameters),
            CASES[i].code, CASES[i].words);
}
