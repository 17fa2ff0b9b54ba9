/* What a small request may cost. */
#include "tests/support/exchange.h"

TestSuite(limits, .init = rig_open, .fini = rig_close);

static struct answer send_within(size_t output, const struct pipeline *pipeline, struct span body) {
    return wire_send((struct request){pipeline, .limits.output = output}, body);
}

Test(limits, a_model_reads_a_shared_list_of_words_without_copying_it) {
    enum { COUNT = 2000 };
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    const char *end = "['b']]}, 'parameters': {'is_split_into_words': true, 'truncation': true, 'max_length': 8}}";
    struct span pairs = wire_repeat("'a'], 'text_pair': [", "['b'],", COUNT - 1, end);
    struct answer shared = send_within(1 << 20, bert, wire_repeat("{'inputs': {'text': [", "'a',", COUNT, pairs.data));
    pairs = wire_repeat("['a', 'a', 'a', 'a', 'a']], 'text_pair': [", "['b'],", COUNT - 1, end);
    struct span each = wire_repeat("{'inputs': {'text': [", "['a', 'a', 'a', 'a', 'a'],", COUNT - 1, pairs.data);
    expect_same_json(wire_json(shared), wire_json(send_within(1 << 20, bert, each)));
}
