#include "tests/support/tokenizer.h"

TestSuite(tiktoken, .init = rig_open, .fini = rig_close);

static const struct load_options CL100K = {.pattern = "cl100k_base"};

static const char *with_line(const char *line) {
    const char *text = arena_printf(&rig.arena, &rig.err, "%s%s", rig_read(FIXTURES "tiny.tiktoken").data, line);
    return rig_write("more.tiktoken", span_of(text));
}

Test(tiktoken, equals_the_library) {
    expect_reference_results("tiktoken_ranks");
}

Test(tiktoken, an_unknown_name_needs_a_pattern) {
    expect_refusal(FIXTURES "tiny.tiktoken", NULL, ERROR_UNSUPPORTED, "must give its \"pattern\"");
}

Test(tiktoken, a_pattern_marks_a_rank_file_of_any_name) {
    const char *path = rig_copy("tokenizer.model", "tiny.tiktoken");
    const struct loaded_tokenizer *loaded = tokenizer_load(path, &CL100K, rig.cpu, NULL, &rig.arena, &rig.err);
    cr_assert(loaded, "%s", rig.err.message);
    cr_expect_str_eq(loaded->format, "tiktoken");
}

Test(tiktoken, a_known_encoding_that_is_cut_short_is_refused) {
    expect_refusal(rig_copy("r50k_base.tiktoken", "tiny.tiktoken"), NULL, ERROR_INVALID_FILE,
                   "it has 450 ranks, but r50k_base has 50256");
}

Test(tiktoken, bad_lines_are_named) {
    expect_refusal(with_line("enp6"), &CL100K, ERROR_INVALID_FILE, "more.tiktoken: line 451: expected base64");
    expect_refusal(with_line("enp6 -1"), &CL100K, ERROR_INVALID_FILE, "line 451: expected base64");
    expect_refusal(with_line("en*6 450"), &CL100K, ERROR_INVALID_FILE, "line 451: not base64 at character 3");
    expect_refusal(with_line("YQ== 450"), &CL100K, ERROR_INVALID_FILE, "line 451: an earlier line has this token");
    expect_refusal(with_line("enp6 7"), &CL100K, ERROR_INVALID_FILE, "two tokens have the id 7");
    expect_refusal(rig_write("few.tiktoken", SPAN("AA== 0")), &CL100K, ERROR_INVALID_FILE, "the byte 0x01 has no rank");
}
