#include "tests/support/tokenizer.h"

TestSuite(byt5, .init = rig_open, .fini = rig_close);

Test(byt5, equals_the_reference) {
    expect_reference_results("byt5");
}
