#include "server/line_reader.h"
#include "tests/support/command.h"
#include "tests/support/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *bert;

static void make_model(void) {
    bert = scratch_bert("bert", "hello\nworld\n");
}

TestSuite(run, .init = make_model, .fini = scratch_remove, .timeout = 60);

#define IDS(list) "{\"input_ids\":[" list "]}\n"
#define RUN(input, ...) TOKSERVE(input, "run", bert, "--outputs=input_ids", __VA_ARGS__)

Test(run, gives_the_default_outputs_unpadded) {
    assert_prints(TOKSERVE("Hello world\nhello\n", "run", bert),
                  "{\"input_ids\":[2,5,6,3],\"token_type_ids\":[0,0,0,0],\"attention_mask\":[1,1,1,1],\"lengths\":4}\n"
                  "{\"input_ids\":[2,5,3],\"token_type_ids\":[0,0,0],\"attention_mask\":[1,1,1],\"lengths\":3}\n");
}

/* byt5 has an id for every byte, its value plus 3, so nothing stray can hide. */
Test(run, reads_files_as_people_save_them) {
    const char *const inputs[] = {"a\n\nb", "a\n\nb\n", "a\r\n\r\nb\r\n", "\uFEFFa\n\nb\n", "a\n\nb\n\n \t\r\n\n "};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        assert_prints(TOKSERVE(inputs[i], "run", "byt5", "--outputs=input_ids"), IDS("100,1") IDS("1") IDS("101,1"));
    assert_prints(RUN("", "-"), "");
    assert_prints(RUN("\xEF\xBB\xBF\r\n\r\n", "-"), "");
    assert_fails(RUN("hello\rworld\r", "-"), 1, "CR alone");
    assert_fails(RUN("\xFF\xFEh", "-"), 1, "UTF-16");
}

Test(run, reads_json_lines) {
    const char *pairs =
        "{\"text\": \"hello\", \"text_pair\": \"world\"}\r\n{\"text\": \"world\", \"text_pair\": \"x\"}\r\n\r\n";
    assert_prints(RUN(pairs, "-"), IDS("2,5,3,6,3") IDS("2,6,3,1,3"));
    assert_prints(RUN("", scratch_write("in.jsonl", "\"hello\\nworld\"\n")), IDS("2,5,6,3"));
    assert_prints(RUN("\"hello\"", "--format=jsonl"), IDS("2,5,3"));
    assert_prints(RUN("[hello]", "-"), IDS("2,1,5,1,3"));
    assert_fails(RUN("{\"text\": \"broken\n", "-"), 1, "--format lines");
    assert_fails(RUN("[\n  {\"text\": \"hello\"}\n]\n", "-"), 1, "line 1");
    assert_prints(RUN("{}", "--format=lines"), IDS("2,1,1,3"));
}

Test(run, takes_parameters_and_outputs) {
    assert_prints(TOKSERVE("hello world", "run", bert, "--parameter", "truncation=only_first",
                           "--parameter=max_length=3", "--outputs=input_ids,offset_mapping"),
                  "{\"input_ids\":[2,5,3],\"offset_mapping\":[[0,0],[0,5],[0,0]],\"truncated\":true}\n");
    assert_fails(RUN("", "--parameter=max_lenght=3"), 2, "max_length");
    assert_fails(RUN("", "--outputs=offsets"), 2, "offsets");
    assert_fails(RUN("", "--parameter=padding"), 2, "KEY=VALUE");
    assert_fails(RUN("", "absent.txt"), 1, "absent.txt: No such file");
}

Test(run, keeps_the_order_across_workers) {
    const char *input = repeated("", "hello\nworld hello\n\n", 30000, repeated("", "world\n", 60000, ""));
    const char *output =
        repeated("", IDS("2,5,3") IDS("2,6,5,3") IDS("2,3"), 30000, repeated("", IDS("2,6,3"), 60000, ""));
    assert_prints(RUN(input, "--workers=1"), output);
    assert_prints(RUN(input, "--workers=4"), output);
}

Test(run, an_error_names_the_first_bad_line) {
    const char *good = repeated("", "hello\n", 65536, "");
    assert_fails(RUN(formatted("%sa b c d e f g\n%s\xFF\n", good, good), "--workers=4"), 1, "line 65537");
    assert_fails(RUN("hello\n\xFF\n", "-"), 1, "line 2");
    assert_fails(RUN("{\"text\": \"a\"}\n{\"text\": }\n", "-"), 1, "line 2");
}

Test(run, chooses_a_configured_pipeline) {
    const char *config =
        scratch_write("config.json", "{\"pipelines\": {\"a\": {\"model\": \"byt5\"}, \"b\": {\"model\": \"bert\"}}}");
    assert_prints(TOKSERVE("hello", "run", "--config", config, "--pipeline=b", "--outputs=input_ids"), IDS("2,5,3"));
    assert_fails(TOKSERVE("", "run", "--config", config), 2, "--pipeline a");
    assert_fails(TOKSERVE("", "run", "--config", config, "--pipeline=bb"), 1, "did you mean \"b\"");
}

Test(run, a_variable_does_not_turn_the_model_into_the_file) {
    const char *file = scratch_write("in.txt", "a");
    setenv("TOKSERVE_OUTPUTS", "input_ids", true);
    setenv("TOKSERVE_MODEL", "byt5", true);
    assert_prints(TOKSERVE("a", "run"), IDS("100,1"));
    assert_prints(TOKSERVE("hello", "run", scratch_path("bert/vocab.txt")), IDS("2,5,3"));
    assert_prints(TOKSERVE("", "run", "--model", bert, file), IDS("2,1,3"));
    unsetenv("TOKSERVE_MODEL");
    setenv("TOKSERVE_CONFIG", scratch_write("config.json", "{\"pipelines\": {\"a\": {\"model\": \"byt5\"}}}"), true);
    assert_prints(TOKSERVE("hello", "run", bert), IDS("2,5,3"));
    assert_prints(TOKSERVE("", "run", "--pipeline=a", file), IDS("100,1"));
}

Test(run, words_as_a_default_ask_for_json_lines) {
    const char *config = scratch_write("config.json", "{\"pipelines\": {\"a\": {\"model\": \"bert\", "
                                                      "\"parameters\": {\"is_split_into_words\": true}}}}");
    assert_fails(TOKSERVE("[\"hello\"]", "run", "--config", config), 1, "--format jsonl");
    assert_prints(TOKSERVE("[\"hello\"]", "run", "--config", config, "--format=jsonl", "--outputs=input_ids"),
                  IDS("2,5,3"));
}

static void assert_next_lines(struct line_reader *reader, const char *expected, size_t before) {
    struct lines lines;
    cr_assert(line_reader_next(reader, 1024, reader->arena, &lines, &(struct error){0}));
    cr_assert(span_is((struct span){lines.data, lines.size}, expected), "%.*s", (int)lines.size, lines.data);
    cr_assert_eq(lines.before, before);
}

Test(run, a_line_from_a_pipe_is_not_kept_waiting) {
    int ends[2];
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct line_reader reader;
    cr_assert_eq(pipe(ends), 0);
    cr_assert(line_reader_open(&reader, formatted("/dev/fd/%d", ends[0]), &arena, &(struct error){0}));
    dprintf(ends[1], "one\n\ntw");
    assert_next_lines(&reader, "one\n", 0);
    dprintf(ends[1], "o\n\n");
    assert_next_lines(&reader, "\ntwo\n", 1);
    close(ends[1]);
    assert_next_lines(&reader, "", 3);
    arena_release(&arena);
}
