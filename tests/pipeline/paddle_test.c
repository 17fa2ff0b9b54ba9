/* The expected values follow Paddle's LoD tensors and LAC's character lookup. */
#include "tests/support/steps.h"

TestSuite(paddle, .fini = steps_release);

#define TEXT "{'text': 'string'}"
#define LOD "{'layout': 'lod'}"
#define READ_RECORD                                                                                                    \
    "split(';')|getidx('text', 1, 'word')|getidx('text', index=3, outkey='mention')"                                   \
    "|split(key='word')|to_int(key='word')|split(key='mention')|to_int(key='mention')"

Test(paddle, characters_are_replaced_once_and_looked_up) {
    steps_vocabulary("q2b", "{'format': 'from-to'}", "國\t国\nＡ\tA\nA\ta\n");
    steps_vocabulary("word", "{'format': 'id-token', 'oov_token': 'OOV'}", "0\t \n613\t中\n1707\t国\n32\tA\n8223\tOOV");
    EXPECT_EXAMPLES({TEXT, "split('character')|translate('q2b')|lookup('word')", "['中國Ａ 😀']",
                     "{'text': [[613, 1707, 32, 0, 8223]]}"},
                    {TEXT, "lookup('q2b')", NULL, "use it with translate or mentions"},
                    {TEXT, "translate('word')", NULL, "takes a vocabulary of the from-to format"});
}

Test(paddle, mentions_are_leftmost_and_longest) {
    steps_vocabulary("names", "{'format': 'from-to'}", "北京\tLOC\n北京大学\tORG\n学生\tPER\n京\tLOC\nNew York\tLOC\n");
    EXPECT_EXAMPLES({TEXT, "split('character')|mentions('names')", "['北京大学生', '北京大', '学', '生京']",
                     "{'text': [[3, 4, 4, 4, 0], [1, 2, 0], [0], [0, 1]]}"},
                    {TEXT, "split|mentions('names')", "['北京 大学 北 京大']", "{'text': [[3, 4, 0, 0]]}"},
                    {TEXT, "split|mentions('names', sep=' ')", "['in New York New']", "{'text': [[0, 1, 2, 0]]}"});
}

Test(paddle, records_share_one_lod) {
    EXPECT_EXAMPLES(
        {TEXT, READ_RECORD, "[';25 27  23;9 10 0;13 14 33;1 1 1;', ';;;;', ';8 9;0 0;1 2']",
         "{'word': [[25], [27], [23], [8], [9]], 'mention': [[13], [14], [33], [1], [2]], 'lod': [0, 3, 3, 5]}", LOD},
        {TEXT, READ_RECORD "|keep('word', 'mention')", "[';1;1;1', ';1 2;1;1']", "row 1", LOD},
        {TEXT, READ_RECORD "|keep('word', 'mention')", "[';1 x;1;1 1']", "\"x\" is not a 64-bit integer", LOD},
        {TEXT, READ_RECORD "|keep('word', 'mention')", "[';1;1']", "index 3 is outside a list of 3", LOD});
}

Test(paddle, integers_fill_all_64_bits) {
    EXPECT_EXAMPLES({TEXT, "to_int", "['-9223372036854775808', ' +09223372036854775807 ']",
                     "{'text': [-9223372036854775808, 9223372036854775807]}"},
                    {TEXT, "to_int", "['9223372036854775808']", "not a 64-bit integer"},
                    {TEXT, "to_int", "['-']", "not a 64-bit integer"},
                    {TEXT, "split(sep='ab')", "['1ab2abab']", "{'text': [['1', '2', '', '']]}"},
                    {TEXT, "split(sep='')", NULL, "the separator is empty"});
}
