/* The expected values are those of Keras 3's StringLookup, IntegerLookup and TextVectorization. */
#include "tests/support/steps.h"

TestSuite(keras, .fini = steps_release);

#define TEXT "{'text': 'string'}"
#define TOKENS "{'text': 'string[]'}"
#define NUMBERS "{'text': 'int64[]'}"
#define PROBES "[['', 'a', 'c', 'z', '[UNK]', 'hello']]"

Test(keras, ids_follow_the_mask_and_the_buckets) {
    steps_vocabulary("plain", "{}", "a\nb\nc\n");
    steps_vocabulary("masked", "{'mask_token': ''}", "a\nb\nc\n");
    steps_vocabulary("hashed", "{'num_oov_indices': 3}", "a\nb\nc\n");
    steps_vocabulary("both", "{'mask_token': '', 'num_oov_indices': 3}", "a\nb\nc\n");
    steps_vocabulary("strict", "{'mask_token': '', 'num_oov_indices': 0}", "a\nb\nc\n");
    EXPECT_EXAMPLES({TOKENS, "lookup('plain')", PROBES, "{'text': [[0, 1, 3, 0, 0, 0]]}"},
                    {TOKENS, "lookup('masked')", PROBES, "{'text': [[0, 2, 4, 1, 1, 1]]}"},
                    {TOKENS, "lookup('hashed')", PROBES, "{'text': [[2, 3, 5, 1, 0, 1]]}"},
                    {TOKENS, "lookup('both')", PROBES, "{'text': [[0, 4, 6, 2, 1, 2]]}"},
                    {TEXT, "lookup('masked')", "['c', 'z']", "{'text': [4, 1]}"},
                    {TOKENS, "lookup('strict')", "[['', 'c']]", "{'text': [[0, 3]]}"},
                    {TOKENS, "lookup('strict')", "[['a'], [], ['b', 'z']]",
                     "row 2: lookup('strict'): \"z\" is not in the vocabulary"});
}

Test(keras, buckets_come_from_farmhash) {
    static const struct {
        const char *unit;
        size_t count;
        uint64_t fingerprint;
    } VECTORS[] = {{"", 1, 0x9ae16a3b2f90404f},   {"z", 1, 0xd8933e94895bdf99},  {"hello", 1, 0xb48be5a931380ce8},
                   {"中", 1, 0xac065168c34af7fe}, {"a", 20, 0xd1128f7d2cdb832e}, {"a", 40, 0x1e17b601e177e8ef},
                   {"a", 100, 0xb68c63a9774614ea}};
    steps_vocabulary("wide", "{'num_oov_indices': 1000000007}", "b\n");
    for (size_t i = 0; i < COUNT_OF(VECTORS); i++) {
        const char *token = "";
        for (size_t j = 0; j < VECTORS[i].count; j++)
            token = formatted("%s%s", token, VECTORS[i].unit);
        EXPECT_EXAMPLES({TEXT, "lookup('wide')", formatted("['%s']", token),
                         formatted("{'text': [%d]}", (int)(VECTORS[i].fingerprint % 1000000007))});
    }
}

Test(keras, integers_fall_into_buckets_by_value) {
    steps_vocabulary("numbers", "{'mask_token': 0, 'num_oov_indices': 3}", " +012 \n36\n");
    EXPECT_EXAMPLES({NUMBERS, "lookup('numbers')", "[[0, 12, 36, 7, -1, -5]]", "{'text': [[0, 4, 5, 2, 3, 2]]}"},
                    {"{'text': 'int32[]'}", "lookup('numbers')", "[[36, -5]]", "{'text': [[5, 2]]}"},
                    {NUMBERS, "lookup('numbers', invert=True)", "[[0, 1, 4, 5, 6]]", "{'text': [[0, -1, 12, 36, -1]]}"},
                    {TOKENS, "lookup('numbers')", NULL, "takes integers, and \"text\" is string[]"});
}

Test(keras, invert_gives_the_oov_token_for_every_other_id) {
    steps_vocabulary("v", "{'mask_token': '', 'num_oov_indices': 2}", "a\nb\nc\n");
    EXPECT_EXAMPLES({NUMBERS, "lookup('v', invert=True)", "[[0, 1, 2, 3, 5, 6, -1]]",
                     "{'text': [['', '[UNK]', '[UNK]', 'a', 'c', '[UNK]', '[UNK]']]}"},
                    {NUMBERS, "lookup('v', invert=True, output_mode='count')", NULL, "invert takes neither"});
}

Test(keras, vector_modes_have_no_column_for_the_mask) {
    steps_vocabulary("v", "{'mask_token': '', 'idf_weights': [0.25, 0.5, 0.75]}", "a\nb\nc\n");
    steps_vocabulary("unweighted", "{}", "a\n");
    const char *row = "[['a', '', 'z', 'a']]";
    EXPECT_EXAMPLES(
        {TOKENS, "lookup('v', output_mode='one_hot')", row, "{'text': [[[0,1,0,0], [0,0,0,0], [1,0,0,0], [0,1,0,0]]]}"},
        {TEXT, "lookup('v', output_mode='one_hot')", "['c', 'z']", "{'text': [[0, 0, 0, 1], [1, 0, 0, 0]]}"},
        {TOKENS, "lookup('v', output_mode='multi_hot')", row, "{'text': [[1, 1, 0, 0]]}"},
        {TOKENS, "lookup('v', output_mode='count')", row, "{'text': [[1, 2, 0, 0]]}"},
        {TOKENS, "lookup('v', output_mode='tf_idf')", row, "{'text': [[0.5, 0.5, 0.0, 0.0]]}"},
        {TOKENS, "lookup('v', output_mode='count', max_tokens=6, pad_to_max_tokens=True)", row,
         "{'text': [[1, 2, 0, 0, 0, 0]]}"},
        {TOKENS, "lookup('v', max_tokens=6, pad_to_max_tokens=True)", row, "{'text': [[2, 0, 1, 2]]}"},
        {TOKENS, "lookup('v', max_tokens=4)", NULL, "max_tokens is 4, and the vocabulary has 5 ids"},
        {TOKENS, "lookup('v', output_mode='count', pad_to_max_tokens=True)", NULL, "needs max_tokens"},
        {TOKENS, "lookup('unweighted', output_mode='tf_idf')", NULL, "tf_idf needs weights"},
        {TOKENS, "lookup('v', output_mode='count', output_sequence_length=3)", NULL, "only for output_mode 'int'"});
}

Test(keras, one_hot_is_refused_before_it_is_allocated) {
    steps_vocabulary("v", "{'num_oov_indices': 100000000}", "a\n");
    struct memory memory = {.limit = 1 << 20};
    const struct pipeline *pipeline = steps_build("{}", "split|lookup('v', output_mode='one_hot')");
    assert_contains(steps_print(steps_request(pipeline, steps_json("{'inputs': ['a b c']}"), &memory)), "output limit");
}

Test(keras, standardizing_touches_only_ascii) {
    const char *text = "['Don\\u0027t STOP-me, ÉCOLE！ a_b [UNK]']";
    EXPECT_EXAMPLES({TEXT, "standardize|split", text, "{'text': [['dont', 'stopme', 'École！', 'ab', 'unk']]}"},
                    {TEXT, "standardize('lower')", "['A-É']", "{'text': ['a-É']}"},
                    {TEXT, "standardize('strip_punctuation')", "['A-É']", "{'text': ['AÉ']}"},
                    {TEXT, "standardize(None)", "['A-É']", "{'text': ['A-É']}"});
}

Test(keras, splitting_cuts_at_ascii_white_space_or_everywhere) {
    EXPECT_EXAMPLES({TEXT, "split('whitespace')", "[' a\\t\\u000bb\\u00a0c\\u3000d\\u0085\\r\\n', '', '  ']",
                     "{'text': [['a', 'b\\u00a0c\\u3000d\\u0085'], [], []]}"},
                    {TEXT, "split('character')", "['a 中😀']", "{'text': [['a', ' ', '中', '😀']]}"},
                    {TEXT, "split(None)", "['a b', '']", "{'text': [['a b'], ['']]}"},
                    {TEXT, "split('whitespce')", NULL, "expected \"whitespace\" or \"character\""});
}

Test(keras, words_survive_at_every_position_of_a_long_text) {
    for (int indent = 250; indent < 260; indent++)
        EXPECT_EXAMPLES({TEXT, "split", formatted("['%*sab c %0600d']", indent, "", 0),
                         formatted("{'text': [['ab', 'c', '%0600d']]}", 0)});
}

Test(keras, ngrams_are_grouped_by_width) {
    EXPECT_EXAMPLES(
        {TEXT, "split|ngrams(2)", "['a b c', '']", "{'text': [['a', 'b', 'c', 'a b', 'b c'], []]}"},
        {TEXT, "split|ngrams((3, 1))", "['a  b c', 'd e']", "{'text': [['a b c', 'a', 'b', 'c'], ['d', 'e']]}"},
        {TEXT, "split|ngrams(2000000000)", "['a b']", "{'text': [['a', 'b', 'a b']]}"},
        {TEXT, "split|ngrams(0)", NULL, "must be at least 1"});
}

Test(keras, text_vectorization_pads_with_the_mask) {
    steps_vocabulary("v", "{'format': 'keras', 'mask_token': ''}", "\n[UNK]\na\nb\nc");
    const char *rows = "['A, b z!', '', 'c']";
    EXPECT_EXAMPLES({TEXT, "standardize|split|lookup('v')", rows,
                     "{'text': [[2, 3, 1], [0, 0, 0], [4, 0, 0]], 'lengths': [3, 0, 1]}", "{}"},
                    {TEXT, "standardize|split|lookup('v', output_sequence_length=2)", rows,
                     "{'text': [[2, 3], [0, 0], [4, 0]], 'lengths': [2, 0, 1]}"},
                    {TEXT, "standardize|split|lookup('v')", "['', '!']", "{'text': [[], []]}", "{}"});
}
