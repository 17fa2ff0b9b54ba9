/* The expected values are those of big_vision's ops on TensorFlow, and of the sentencepiece library. */
#include "tests/support/steps.h"

TestSuite(big_vision, .fini = steps_release);

#define TEXT "{'text': 'string'}"
#define IDS "{'a': 'int32[]'}"
#define TWO "{'a': 'int32[]', 'b': 'int64[]'}"

/* In the unigram fixture "the of and" is 9, 44, 56, 17, 13, padding 0, the end 1 and the beginning 3. */
Test(big_vision, tok_adds_markers_and_then_fits) {
    const char *text = "['the of and']";
    EXPECT_EXAMPLES({TEXT, "tok('unigram', key='text')", text, "{'text': [[9, 44, 56, 17, 13]]}"},
                    {TEXT, "tok('unigram', bos='yes', eos='yes')", text, "{'text': [[3, 9, 44, 56, 17, 13, 1]]}"},
                    {TEXT, "tok('unigram', 3, bos='yes', eos='yes')", text, "{'text': [[3, 9, 44]]}"},
                    {TEXT, "tok('unigram', 3, bos='yes', eos='sticky')", text, "{'text': [[3, 9, 1]]}"},
                    {TEXT, "tok('unigram', 1, bos='yes', eos='sticky')", text, "{'text': [[1]]}"},
                    {TEXT, "tok('unigram', 0)", text, "{'text': [[9, 44, 56, 17, 13]]}"},
                    {TEXT, "tok('unigram', 3, eos='yes')", "['']", "{'text': [[1, 0, 0]], 'lengths': [1]}"},
                    {TEXT, "tok('bpe', 2)", "['']", "{'text': [[-1, -1]]}"},
                    {TEXT, "tok('bytes', key='no', inkey='text', outkey='ids')", "['a']", "{'ids': [[100]]}"},
                    {TEXT, "tok('bytes', bos=True)", NULL, "bos: expected \"no\" or \"yes\""},
                    {TEXT, "tok('bytes', bos='yes')", NULL, "has no bos_token"},
                    {"{'text': 'string[]'}", "tok('bytes')", NULL, "takes one value a row"});
}

Test(big_vision, tok_encodes_a_constant_for_every_row) {
    EXPECT_EXAMPLES({TEXT, "tok('bytes', key='sep', text='\\n')", "['a', 'b']", "{'sep': [[13], [13]]}"},
                    {TEXT, "tok('bytes', 0, key='sep', text='ab')", "['a']", "{'sep': [[]]}"},
                    {TEXT, "tok('bytes', inkey='text', text='a')", NULL, "text or inkey, not both"});
}

Test(big_vision, tolen_cuts_or_pads) {
    const char *row = "[[5, 6, 7, 8]]";
    EXPECT_EXAMPLES(
        {IDS, "tolen(3, pad_value=0, key='a')", row, "{'a': [[5, 6, 7]]}"},
        {IDS, "tolen(3, sticky_end=True, pad_value=0, key='a')", row, "{'a': [[5, 6, 8]]}"},
        {IDS, "tolen(6, sticky_end=True, pad_value=0, key='a')", row, "{'a': [[5, 6, 7, 8, 0, 0]], 'lengths': [4]}"},
        {IDS, "tolen(6, key='a')|tolen(5, key='a')|add_token(1, key='a')", row,
         "{'a': [[1, 5, 6, 7, 8, 0]], 'lengths': [5]}"},
        {IDS, "tolen(None, key='a')|tolen(0, key='a')", row, "{'a': [[5, 6, 7, 8]]}"},
        {IDS, "tolen(1, key='a', outkey='ignored')", row, "{'a': [[5]]}"},
        {IDS, "tolen(-1, key='a')", NULL, "length: must be at least 0"},
        {IDS, "tolen(2, pad_value='', key='a')", NULL, "pad_value: expected an integer"},
        {IDS, "tolen(2000000000, key='a')", row, "output limit"},
        {TWO, "tolen(3, pad_value=0, pad_key='a', key='b')", "{'a': [[9, 8], [7]], 'b': [[1], []]}",
         "{'b': [[1, 9, 9], [7, 7, 7]]}"},
        {TWO, "tolen(1, pad_key='a', key='b')", "{'a': [[], []], 'b': [[1], []]}", "row 1: tolen"},
        {TEXT, "split|tolen(2, pad_value='-', key='text')", "['a']", "{'text': [['a', '-']]}"});
}

Test(big_vision, concatenation_measures_the_original_inputs) {
    const char *rows = "{'a': [[5, 6], []], 'b': [[7], [5000000000]]}";
    EXPECT_EXAMPLES(
        {TWO, "masked_concat(['a', 'b'], m=[0, 1])", rows,
         "{'text': [[5, 6, 7], [5000000000]], 'm': [[0, 0, 1], [1]]}"},
        {TWO, "masked_concat(['a', 'b'], outkey='a', m=[0, 1])", rows, "{'m': [[0, 0, 1], [1]]}"},
        {TWO, "masked_concat(['a', 'b'], f=[0.5, 1.5], t=[True, False])", rows,
         "{'f': [[0.5, 0.5, 1.5], [1.5]], 't': [[true, true, false], [false]]}"},
        {TWO, "masked_concat(['a', 'b'], m=[0])", NULL, "a value for each of the 2 keys"},
        {TWO, "masked_concat(['a', 'b'], m=[0, True])", NULL, "expected an integer"},
        {TWO, "concat(['b', 'a'])", rows, "{'b': [[7, 5, 6], [5000000000]]}"},
        {TEXT, "concat(['text', 'text'])", NULL, "takes a list in each row"},
        {"{'a': 'int32[]', 'b': 'string[]'}", "concat(['a', 'b'])", NULL, "cannot join int32[] with \"b\""});
}

Test(big_vision, strfmt_fills_fields) {
    const char *lists = "{'v': 'string[]', 'w': 'string[]'}";
    EXPECT_EXAMPLES({"{'a/b.c': 'string'}", "strfmt('{{{a/b.c}}}{}!')", "['x']", "{'text': ['{x}!']}"},
                    {lists, "strfmt('x{v}{w}')", "{'v': [['a', 'b'], []], 'w': [['1', '2'], []]}",
                     "{'text': [['xa1', 'xb2'], []]}"},
                    {lists, "strfmt('{v}{w}')", "{'v': [['a', 'b']], 'w': [['1']]}", "equally long"},
                    {TEXT, "strfmt('')", "['a']", "{'text': ['']}"},
                    {TEXT, "strfmt('{text:>4}')", NULL, "no format or conversion"},
                    {TEXT, "strfmt('{text!r}')", NULL, "no format or conversion"},
                    {TEXT, "strfmt('a}')", NULL, "lone '}'"}, {TEXT, "strfmt('{text')", NULL, "lone '{'"});
}

Test(big_vision, strfmt_prints_numbers_as_tensorflow_does) {
    EXPECT_EXAMPLES({"{'x': 'float32'}", "strfmt('{x}')",
                     "[1.0, 3.14, 0.3333333333333333, 1e6, 1234567, 1e-5, -0.0, 1e-40]",
                     "{'text': ['1', '3.14', '0.333333343', '1e+06', '1234567', '1e-05', '-0', '0']}"},
                    {"{'x': 'bool'}", "strfmt('{x}')", "[true, false]", "{'text': ['1', '0']}"},
                    {"{'x': 'int64[]'}", "strfmt('{x}')", "[[1, 2, -9223372036854775808], [7], []]",
                     "{'text': ['[1 2 -9223372036854775808]', '[7]', '[]']}"},
                    {"{'x': 'float32[]'}", "strfmt('{x}')", "[[1.5, 2]]", "{'text': ['[1.5 2]']}"});
}

Test(big_vision, lists_reduce_to_one_value) {
    const char *strings = "{'v': 'string[]'}";
    const char *indexed = "{'v': 'string[]', 'i': 'int64'}";
    EXPECT_EXAMPLES({strings, "strjoin(' \\t ', key='v')", "[['a', 'a string of more than sixteen bytes', ''], []]",
                     "{'v': ['a \\t a string of more than sixteen bytes \\t ', '']}"},
                    {IDS, "strjoin('', key='a')", NULL, "takes strings"},
                    {strings, "majority(key='v')", "[['b', 'a', 'a', 'b'], ['x', 'yy', 'yy']]", "{'v': ['b', 'yy']}"},
                    {IDS, "majority(key='a')", "[[3, 1, 2]]", "{'a': [3]}"},
                    {IDS, "majority(key='a')", "[[1], []]", "row 1: majority(key='a'): the list is empty"},
                    {indexed, "getidx('v', 'i')", "{'v': [['a', 'b'], ['c', 'd']], 'i': [0, -1]}", "{'v': ['a', 'd']}"},
                    {indexed, "getidx('v', 'i')", "{'v': [['a', 'b']], 'i': [2]}", "index 2 is outside a list of 2"},
                    {indexed, "getidx('v', 'i')", "{'v': [['a', 'b']], 'i': [-3]}", "index -3 is outside"});
}

Test(big_vision, keys_are_copied_kept_and_dropped) {
    EXPECT_EXAMPLES({TEXT, "copy('text', 'b')|lower|keep('b', 'text', 'image')|drop('absent')", "['ÉA']",
                     "{'b': ['ÉA'], 'text': ['Éa']}"},
                    {"{'q': 'string'}", "lower(inkey='q')", "['A']", "{'q': ['A'], 'text': ['a']}"},
                    {TEXT, "copy('text', 'b')|drop('text')|lower", NULL, "unknown key"},
                    {TEXT, "keep(['text'])", NULL, "a key is a string, not an array"});
}

Test(big_vision, setdefault_fills_what_is_missing_or_empty) {
    const char *types = "{'text': 'string', 's': 'string?', 'v': 'int64[]?'}";
    EXPECT_EXAMPLES({types, "setdefault('s', 'x')|setdefault('v', [1, 2])", "['a']", "{'s': ['x'], 'v': [[1, 2]]}"},
                    {types, "setdefault('s', 'x')|setdefault('v', 1)", "{'text': 'a', 's': ['', null], 'v': [[], [5]]}",
                     "{'s': ['', 'x'], 'v': [[1], [5]]}"},
                    {TEXT, "setdefault('suffix', '')", "['a', 'b']", "{'suffix': ['', '']}"},
                    {TEXT, "setdefault('text', 1)", NULL, "expected a string"},
                    {TEXT, "setdefault('text', ['a'])", NULL, "expected one value, got a list"},
                    {types, "lower(key='s')", NULL, "\"s\" is optional; give it a value with setdefault"});
}

Test(big_vision, paligemma_training_steps_paste_in) {
    EXPECT_EXAMPLES(
        {"{'prefix': 'int32[]', 'septok': 'int32[]', 'suffix': 'int32[]'}",
         "masked_concat([\"prefix\", \"septok\", \"suffix\"], outkey=\"text\", mask_ar=[0, 0, 1], mask_loss=[0, 0, 1])"
         "|tolen(8, pad_value=0, key=\"text\")|tolen(8, pad_value=1, key=\"mask_ar\")"
         "|tolen(8, pad_value=0, key=\"mask_loss\")|keep(\"image\", \"text\", \"mask_ar\", \"mask_loss\")",
         "{'prefix': [[2, 10, 11]], 'septok': [[108]], 'suffix': [[20, 1]]}",
         "{'text': [[2,10,11,108,20,1,0,0]], 'mask_ar': [[0,0,0,0,1,1,1,1]], 'mask_loss': [[0,0,0,0,1,1,0,0]]}"},
        {TEXT, "choice_no_replacement(inkey='text')", NULL, "choice_no_replacement picks at random"});
}
