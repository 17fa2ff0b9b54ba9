#include "server/flags.h"
#include "tests/support/command.h"

static struct memory memory;
static struct arena arena = {.memory = &memory};
static struct error err;
static struct values {
    bool loud;
    const char *name;
    text_list addresses, operands;
    size_t workers, body;
    uint64_t timeout;
} values;

static void clean_up(void) {
    arena_release(&arena);
    scratch_remove();
}

TestSuite(flags, .fini = clean_up);

#define PARSE(...) parse((char *[]){__VA_ARGS__, NULL})
static bool parse(char **arguments) {
    static const struct flag FLAGS[] = {
        {"loud", NULL, "", .on = &values.loud},
        {"name", "TEXT", "", .text = &values.name},
        {"address", "TEXT", "", "home", .list = &values.addresses},
        {"workers", "N", "", .count = &values.workers, .minimum = 1},
        {"max-body", "SIZE", "", "1KiB", .bytes = &values.body},
        {"timeout", "TIME", "", .milliseconds = &values.timeout},
    };
    values = (struct values){0};
    return flags_parse(&(struct syntax){"try", "", "", FLAGS, COUNT_OF(FLAGS), &values.operands}, arguments, &arena,
                       &err);
}

Test(flags, flags_and_operands_mix) {
    cr_assert(PARSE("a", "--loud", "-", "--name=x=y", "--address", "b", "--address=c,d", "--", "--workers"));
    cr_assert(values.loud);
    cr_assert_str_eq(values.name, "x=y");
    cr_assert_eq(values.addresses.count, 2);
    cr_assert_str_eq(values.addresses.data[1], "c,d");
    cr_assert_eq(values.operands.count, 3);
    cr_assert_str_eq(values.operands.data[2], "--workers");
}

Test(flags, a_flag_beats_its_variable_which_beats_the_default) {
    cr_assert(PARSE("a") && values.body == 1024 && values.addresses.count == 1);
    setenv("TOKSERVE_MAX_BODY", "5", true);
    setenv("TOKSERVE_ADDRESS", "a, b c", true);
    setenv("TOKSERVE_LOUD", "TRUE", true);
    cr_assert(PARSE("a") && values.body == 5 && values.addresses.count == 3 && values.loud);
    cr_assert(PARSE("--max-body=7", "--address=d", "--loud=false"));
    cr_assert(values.body == 7 && values.addresses.count == 1 && !values.loud);
    setenv("TOKSERVE_WORKERS", "many", true);
    cr_assert_not(PARSE("a"));
    cr_assert_str_eq(err.message, "TOKSERVE_WORKERS: expected a whole number, got \"many\"");
}

Test(flags, sizes_and_durations_have_units) {
    cr_assert(PARSE("--max-body=1.5MiB", "--timeout=250ms") && values.body == 1572864 && values.timeout == 250);
    cr_assert(PARSE("--max-body=128Mi", "--timeout=1.5") && values.body == 134217728 && values.timeout == 1500);
    cr_assert(PARSE("--max-body=2gb", "--timeout=2m") && values.body == 2000000000 && values.timeout == 120000);
}

Test(flags, misuse_names_its_cause) {
    char *const cases[][2] = {
        {"--worker=2", "did you mean --workers?"},
        {"-loud", "did you mean --loud?"},
        {"--workers", "needs a value"},
        {"--workers=0", "at least 1"},
        {"--workers=-1", "whole number"},
        {"--workers=1.5", "whole number"},
        {"--max-body=1e3", "a size"},
        {"--max-body=99999999999GiB", "a size"},
        {"--max-body=", "a size"},
        {"--timeout=3d", "a duration"},
        {"--loud=maybe", "true or false"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(PARSE(cases[i][0]), "%s", cases[i][0]);
        cr_assert_eq(err.code, ERROR_BAD_REQUEST);
        assert_contains(err.message, cases[i][1]);
    }
}

Test(flags, every_command_has_help) {
    const char *const commands[] = {"serve", "run", "check", "adapt", "probe"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(TOKSERVE("", "--help").out, commands[i]);
        struct outcome help = TOKSERVE("", commands[i], "--help");
        cr_assert_eq(help.status, 0);
        assert_contains(help.out, formatted("Usage: tokserve %s ", commands[i]));
    }
    assert_fails(TOKSERVE("", "server"), 2, "did you mean \"serve\"?");
}
