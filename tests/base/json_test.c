#include "lib/base/base64.h"
#include "tests/support/tokenizer.h"

TestSuite(json, .init = rig_open, .fini = rig_close);

Test(json, a_bom_is_dropped_and_nul_is_text) {
    const json_t *value = json_parse(&rig.arena, SPAN("\xEF\xBB\xBF\"a\\u0000b\""), 0, &rig.err);
    cr_expect(span_equal(json_span(value), SPAN("a\0b")));
}

Test(json, an_error_has_its_line_and_column) {
    cr_assert_null(json_parse(&rig.arena, SPAN("{\n \"a\": ?}"), 0, &rig.err));
    cr_expect_eq(rig.err.code, ERROR_MALFORMED_JSON);
    cr_expect(span_starts_with(span_of(rig.err.message), SPAN("line 2, column 7: ")), "%s", rig.err.message);
}

Test(json, getters_keep_the_default_and_name_the_key) {
    const json_t *object = rig_json("{'none': null, 'whole': 3.0, 'half': 0.5, 'name': 'a\\u0000'}");
    int64_t number = 7;
    const char *name;
    cr_expect(json_get_integer(object, "none", 0, 9, &number, &rig.err) && number == 7);
    cr_expect(json_get_integer(object, "whole", 0, 9, &number, &rig.err) && number == 3);
    cr_expect_not(json_get_integer(object, "whole", 0, 2, &number, &rig.err));
    cr_expect_str_eq(rig.err.message, "whole: must be at most 2, got 3");
    cr_expect_not(json_get_integer(object, "half", 0, 2, &number, &rig.err));
    cr_expect_str_eq(rig.err.message, "half: expected an integer, got 0.5");
    cr_expect_not(json_get_string(object, "name", &name, &rig.err));
    cr_expect_str_eq(rig.err.message, "name: must not hold a NUL");
}

Test(json, an_unknown_field_names_the_nearest) {
    cr_expect_null(similar_name(SPAN("kitten"), (const char *[]){"sitting", NULL}));
    cr_assert_not(json_check_fields(rig_json("{'strid': 1}"), (const char *[]){"padding", "stride", NULL}, &rig.err));
    cr_expect_str_eq(rig.err.message, "unknown field \"strid\"; did you mean \"stride\"?");
}

Test(json, any_failed_allocation_gives_a_clean_error) {
    const char *text = arena_printf(&rig.arena, &rig.err, "[\"%0100000d\"]", 0);
    size_t nth = 0;
    for (bool ok = false; !ok;) {
        struct memory memory = {.fail_countdown = ++nth};
        struct arena arena = {.memory = &memory};
        struct span printed;
        const json_t *value = json_parse(&arena, span_of(text), 0, &rig.err);
        ok = value && json_print(&arena, value, 0, &printed, &rig.err);
        cr_assert(ok ? span_is(printed, text) : rig.err.code == ERROR_OUT_OF_MEMORY);
        arena_release(&arena);
        cr_assert_eq(memory.used, 0);
    }
    cr_expect_gt(nth, 5);
}

/* RFC 4648's examples. */
Test(json, base64_decodes_with_or_without_padding) {
    const char *cases[][2] = {{"", ""}, {"Zg==", "f"}, {"Zm8=", "fo"}, {"Zm9v", "foo"}, {"Zm9vYmE", "fooba"}};
    struct span bytes;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect(base64_decode(&rig.arena, span_of(cases[i][0]), &bytes, &rig.err) && span_is(bytes, cases[i][1]));
    cr_expect_not(base64_decode(&rig.arena, SPAN("Zm9vY"), &bytes, &rig.err));
}
