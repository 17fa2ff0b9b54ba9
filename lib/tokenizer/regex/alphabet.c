#include "lib/tokenizer/regex/alphabet.h"

#include "lib/base/utf8.h"

enum { ASCII_COUNT = 0x80 };

static void mark(uint64_t *bits, uint32_t index) {
    bits[index / 64] |= 1ULL << index % 64;
}

static bool cut_stretches(code_set *stretches, const regex_items *items, struct arena *arena, struct error *err) {
    const size_t word_count = CODE_POINT_COUNT / 64 + 1;
    uint64_t *cuts = arena_zalloc(arena, word_count, sizeof *cuts, err);
    if (!cuts)
        return false;
    mark(cuts, CODE_POINT_COUNT);
    for (size_t index = 0; index < items->count; index++) {
        const struct regex_item *item = &items->data[index];
        for (size_t i = 0; i < item->set.count; i++) {
            mark(cuts, item->set.data[i].first);
            mark(cuts, item->set.data[i].last + 1);
        }
    }
    uint32_t first = ASCII_COUNT;
    for (size_t word = ASCII_COUNT / 64; word < word_count; word++) {
        for (uint64_t bits = cuts[word]; bits; bits &= bits - 1) {
            uint32_t cut = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(bits);
            if (cut > first && !vector_push(arena, stretches, err, (struct code_range){first, cut - 1}))
                return false;
            first = cut;
        }
    }
    arena_free(arena, cuts, word_count * sizeof *cuts);
    return true;
}

/* Splits each symbol that lies partly inside `set`. */
static bool refine(struct alphabet *alphabet, const code_set *set, struct error *err) {
    uint8_t successors[SYMBOL_COUNT][2] = {0};
    alphabet->symbol_count = ASCII_COUNT;
    for (size_t i = 0; i < alphabet->stretches.count; i++) {
        uint32_t sample = alphabet->stretches.data[i].first;
        uint8_t *successor = &successors[alphabet->stretch_symbols[i]][code_set_has(set, sample)];
        if (!*successor) {
            if (alphabet->symbol_count == SYMBOL_COUNT)
                return fail(err, ERROR_UNSUPPORTED,
                            "telling over 128 kinds of non-ASCII character apart is not supported");
            alphabet->samples[alphabet->symbol_count] = sample;
            *successor = (uint8_t)alphabet->symbol_count++;
        }
        alphabet->stretch_symbols[i] = *successor;
    }
    return true;
}

bool alphabet_for_items(struct alphabet *alphabet, const regex_items *items, struct arena *arena, struct error *err) {
    alphabet->stretches = (code_set){0};
    if (!cut_stretches(&alphabet->stretches, items, arena, err))
        return false;
    alphabet->stretch_symbols = arena_zalloc(arena, alphabet->stretches.count, 1, err);
    if (!alphabet->stretch_symbols || !refine(alphabet, &(code_set){0}, err))
        return false;
    for (size_t i = 0; i < items->count; i++)
        if (items->data[i].kind == ITEM_SET && !refine(alphabet, &items->data[i].set, err))
            return false;

    for (uint32_t ascii = 0; ascii < ASCII_COUNT; ascii++) {
        alphabet->samples[ascii] = ascii;
        alphabet->tabulated[ascii] = (uint8_t)ascii;
    }
    for (uint32_t code_point = ASCII_COUNT, stretch = 0; code_point < TABULATED_CHARACTERS; code_point++) {
        stretch += code_point > alphabet->stretches.data[stretch].last;
        alphabet->tabulated[code_point] = alphabet->stretch_symbols[stretch];
    }
    return true;
}
