/* The expected values follow torchtext's transforms and fairseq's Dictionary. */
#include "tests/support/steps.h"

TestSuite(torchtext, .fini = steps_release);

#define TEXT "{'text': 'string'}"

Test(torchtext, the_roberta_chain_maps_cuts_and_wraps) {
    steps_vocabulary("dict", "{'format': 'fairseq'}", "101 9\n100 5\nmadeupword0000 0\n");
    EXPECT_EXAMPLES({TEXT, "tok('bytes')|lookup('dict')|truncate(3)|add_token(0, begin=True)|add_token(2, begin=False)",
                     "['abzb', '']", "{'text': [[0, 5, 4, 3, 2], [0, 2, 1, 1, 1]], 'lengths': [5, 2]}", "{}"});
}

Test(torchtext, a_token_has_the_type_of_its_row) {
    EXPECT_EXAMPLES({TEXT, "split|add_token('<bos>')|add_token('<eos>', False)", "['a', '']",
                     "{'text': [['<bos>', 'a', '<eos>'], ['<bos>', '<eos>']]}"},
                    {TEXT, "split|add_token(0)", NULL, "expected a string"},
                    {TEXT, "tok('bytes')|add_token('<bos>')", NULL, "expected an integer"},
                    {TEXT, "tok('bytes')|add_token(5000000000)", NULL, "must be at most"},
                    {TEXT, "split|truncate(0)", "['a b']", "{'text': [[]]}"});
}
