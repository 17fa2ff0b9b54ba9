#include "lib/tokenizer/regex/syntax.h"

#include "lib/base/utf8.h"
#include "lib/tokenizer/regex/reader.h"

enum { REPEAT_LIMIT = 65535, SHORT_REPEAT = 16 };

struct group {
    size_t first_item;
    bool ignores_case, dot_matches_newline;
    bool looks_around;
    bool some_branch_empty, this_branch_empty; /* Can match nothing. */
};

struct parser {
    struct regex_reader reader;
    regex_items *items;
    struct group groups[NESTING_LIMIT], *group;
    bool after_caseless_s, after_caseless_f;
};

static bool push(struct parser *parser, struct regex_item item) {
    return vector_push(parser->reader.arena, parser->items, parser->reader.err, item);
}

static bool push_syntax(struct parser *parser, const char *syntax) {
    return push(parser, (struct regex_item){ITEM_SYNTAX, syntax});
}

/* Puts the items from `first` on in a group. */
static bool enclose(struct parser *parser, size_t first) {
    if (!push_syntax(parser, "(?:"))
        return false;
    struct regex_item *items = parser->items->data, opening = items[parser->items->count - 1];
    memmove(items + first + 1, items + first, (parser->items->count - 1 - first) * sizeof *items);
    items[first] = opening;
    return push_syntax(parser, ")");
}

static int read_count(struct regex_reader *reader) {
    int count = UNBOUNDED;
    for (char digit; (digit = reader->text.data[reader->at]) >= '0' && digit <= '9'; reader->at++)
        count = count > REPEAT_LIMIT ? count : (count == UNBOUNDED ? 0 : count * 10) + digit - '0';
    return count;
}

/* A brace that opens no repeat is an ordinary character. In Oniguruma, + after any braces and ? after a single count
 * are repeats of their own. */
static bool read_repeat(struct regex_reader *reader, struct regex_item *repeat) {
    size_t start = reader->at;
    bool may_be_lazy = true, may_be_possessive = true;
    *repeat = (struct regex_item){ITEM_REPEAT, "", .most = UNBOUNDED};
    if (reader_take(reader, "{")) {
        int least = read_count(reader);
        bool has_comma = reader_take(reader, ",");
        repeat->most = has_comma ? read_count(reader) : least;
        repeat->least = least == UNBOUNDED ? 0 : least;
        if ((least == UNBOUNDED && repeat->most == UNBOUNDED) || !reader_take(reader, "}")) {
            reader->at = start;
            return false;
        }
        may_be_possessive = reader->engine == ENGINE_RUST;
        may_be_lazy = may_be_possessive || has_comma;
    } else if (reader_take(reader, "+")) {
        repeat->least = 1;
    } else if (reader_take(reader, "?")) {
        repeat->most = 1;
    } else if (!reader_take(reader, "*")) {
        return false;
    }
    if (may_be_lazy && reader_take(reader, "?"))
        repeat->syntax = "?";
    else if (may_be_possessive && reader_take(reader, "+"))
        repeat->syntax = "+";
    return true;
}

static bool at_end_of_match(const struct parser *parser) {
    const struct regex_reader *reader = &parser->reader;
    return parser->group == parser->groups && (reader->at == reader->text.size || reader->text.data[reader->at] == '|');
}

/* Reads the repeats of the atom that starts at item `first`. The engines leave a loop that matched nothing in different
 * ways. */
static bool end_atom(struct parser *parser, size_t first, bool may_be_empty) {
    struct regex_item repeat;
    for (bool repeated = false; read_repeat(&parser->reader, &repeat); repeated = true) {
        if (may_be_empty && repeat.most != 1)
            return reader_refuse(&parser->reader, "repeating what may be empty");
        if (repeat.most != UNBOUNDED && repeat.most < repeat.least)
            return reader_refuse(&parser->reader, "a repeat whose bounds are in reverse");
        repeat.metered = (repeat.most == UNBOUNDED || repeat.most > SHORT_REPEAT) && !at_end_of_match(parser);
        if ((repeated && !enclose(parser, first)) || !push(parser, repeat))
            return false;
        struct regex_item *atom = &parser->items->data[first];
        atom->metered =
            atom->kind == ITEM_SYNTAX && repeat.most != 1; /* Each turn of a group may start further back. */
        may_be_empty |= repeat.least == 0;
    }
    parser->group->this_branch_empty &= may_be_empty;
    return true;
}

/* After "(?". Returns whether a group opens, or only the flags of this one change. */
static bool read_flags(struct parser *parser, struct group *group, bool *opens) {
    struct regex_reader *reader = &parser->reader;
    for (bool on = true; !(*opens = reader_take(reader, ":")) && !reader_take(reader, ")");) {
        if (reader_take(reader, "-"))
            on = false;
        else if (reader_take(reader, "i"))
            group->ignores_case = on;
        else if (reader_take(reader, reader->engine == ENGINE_RUST ? "s" : "m"))
            group->dot_matches_newline = on;
        else
            return fail(reader->err, ERROR_UNSUPPORTED, "the group or flag (?%.1s is not supported",
                        reader->text.data + reader->at);
    }
    return true;
}

/* After "(". Nothing is captured. */
static bool open_group(struct parser *parser) {
    static const char *const LOOKAROUNDS[] = {"(?=", "(?!", "(?<=", "(?<!"};
    struct regex_reader *reader = &parser->reader;
    struct group group = {parser->items->count, parser->group->ignores_case, parser->group->dot_matches_newline,
                          .this_branch_empty = true};
    const char *syntax = "(?:";
    for (size_t i = 0; i < COUNT_OF(LOOKAROUNDS) && !group.looks_around; i++)
        if ((group.looks_around = reader_take(reader, LOOKAROUNDS[i] + 1)))
            syntax = LOOKAROUNDS[i];
    bool opens = true;
    if (!group.looks_around && reader_take(reader, "?>"))
        syntax = "(?>";
    else if (!group.looks_around && reader_take(reader, "?") && !read_flags(parser, &group, &opens))
        return false;
    if (!opens) {
        if (parser->items->count > 0)
            return reader_refuse(reader, "setting flags past the start, other than as (?flags:...),");
        *parser->group = group;
        return true;
    }
    if (parser->group + 1 == parser->groups + NESTING_LIMIT)
        return reader_refuse(reader, "such deep nesting");
    *++parser->group = group;
    return push_syntax(parser, syntax);
}

static bool close_group(struct parser *parser) {
    if (parser->group == parser->groups)
        return reader_refuse(&parser->reader, "an unmatched )");
    struct group group = *parser->group--;
    return push_syntax(parser, ")") &&
           end_atom(parser, group.first_item, group.looks_around || group.some_branch_empty || group.this_branch_empty);
}

static bool next_branch(struct parser *parser) {
    parser->group->some_branch_empty |= parser->group->this_branch_empty;
    parser->group->this_branch_empty = true;
    parser->after_caseless_s = parser->after_caseless_f = false;
    return push_syntax(parser, "|");
}

static bool push_word_boundary(struct parser *parser, bool negated) {
    const char *const around[] = {"(?:(?<=", negated ? ")(?=" : ")(?!", ")|(?<!", negated ? ")(?!" : ")(?="};
    struct regex_item word = {ITEM_SET};
    if (!code_set_add_named(parser->reader.arena, &word.set, "\\w", parser->reader.engine, parser->reader.err))
        return false;
    for (size_t i = 0; i < COUNT_OF(around); i++)
        if (!push_syntax(parser, around[i]) || !push(parser, word))
            return false;
    return push_syntax(parser, "))");
}

static const char *read_anchor(struct regex_reader *reader) {
    static const struct {
        const char *written, *in_engine[2];
    } ANCHORS[] = {
        {"^", {"(?m:^)", "\\A"}}, {"$", {"(?m:$)", "\\z"}}, {"\\A", {"\\A", "\\A"}},
        {"\\z", {"\\z", "\\z"}},  {"\\Z", {"\\Z", NULL}},
    };
    for (size_t i = 0; i < COUNT_OF(ANCHORS); i++)
        if (ANCHORS[i].in_engine[reader->engine] && reader_take(reader, ANCHORS[i].written))
            return ANCHORS[i].in_engine[reader->engine];
    return NULL;
}

/* Ignoring case, Oniguruma lets "ss" match a sharp s, and "st", "ff", "fi" and "fl" their ligatures. */
static bool check_ligatures(struct parser *parser, const code_set *set, bool is_literal) {
    bool folds = is_literal && parser->group->ignores_case && parser->reader.engine == ENGINE_ONIGURUMA;
    bool s = folds && code_set_has(set, 's'), f = folds && code_set_has(set, 'f');
    if (folds && ((parser->after_caseless_s && (s || code_set_has(set, 't'))) ||
                  (parser->after_caseless_f && (f || code_set_has(set, 'i') || code_set_has(set, 'l')))))
        return reader_refuse(&parser->reader, "ignoring the case of ss, st, ff, fi or fl");
    parser->after_caseless_s = s;
    parser->after_caseless_f = f;
    return true;
}

static bool read_character(struct parser *parser) {
    struct regex_reader *reader = &parser->reader;
    struct regex_item item;
    if (read_repeat(reader, &item))
        return reader_refuse(reader, "a repeat of no character or group");
    item = (struct regex_item){ITEM_SET};
    bool is_literal = !strchr("[.", reader->text.data[reader->at]);
    if (reader_take(reader, ".")) {
        if ((!parser->group->dot_matches_newline &&
             !vector_push(reader->arena, &item.set, reader->err, (struct code_range){'\n', '\n'})) ||
            !code_set_negate(reader->arena, &item.set, reader->err))
            return false;
    } else if (!regex_read_set(reader, parser->group->ignores_case, &item.set)) {
        return false;
    }
    return check_ligatures(parser, &item.set, is_literal) && push(parser, item) &&
           end_atom(parser, parser->items->count - 1, false);
}

static bool read_next(struct parser *parser) {
    struct regex_reader *reader = &parser->reader;
    const char *anchor = read_anchor(reader);
    if (anchor)
        return push_syntax(parser, anchor);
    if (reader_take(reader, "\\b"))
        return push_word_boundary(parser, false);
    if (reader_take(reader, "\\B"))
        return push_word_boundary(parser, true);
    if (reader_take(reader, "("))
        return open_group(parser);
    if (reader_take(reader, ")"))
        return close_group(parser);
    return reader_take(reader, "|") ? next_branch(parser) : read_character(parser);
}

bool regex_parse(const struct pattern_spec *spec, struct arena *arena, regex_items *items, struct error *err) {
    struct span text = {arena_copy(arena, spec->text, err), spec->text.size};
    if (!text.data)
        return false;
    enum regex_engine engine = spec->syntax == PATTERN_RUST ? ENGINE_RUST : ENGINE_ONIGURUMA;
    struct parser parser = {{text, 0, engine, arena, err}, items};
    parser.group = parser.groups;
    while (parser.reader.at < text.size)
        if (!read_next(&parser))
            return fail_in(err, "near byte %zu", parser.reader.at);
    return parser.group == parser.groups || reader_refuse(&parser.reader, "an unclosed (");
}
