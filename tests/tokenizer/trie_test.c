#include "lib/tokenizer/trie.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { KEYS = 2000, KEY_SIZE = 5 };

/* The id of the last piece with that text. */
static int32_t search(const struct piece *pieces, struct span key) {
    for (size_t i = KEYS; i-- > 0;)
        if (!pieces[i].hidden && span_equal(pieces[i].text, key))
            return pieces[i].id;
    return NO_ID;
}

Test(trie, finds_what_a_search_finds) {
    static char bytes[KEYS][KEY_SIZE];
    static struct piece pieces[KEYS];
    unsigned short state[3] = {2, 7, 1};
    for (int32_t i = 0; i < KEYS; i++) {
        for (size_t at = 0; at < KEY_SIZE; at++)
            bytes[i][at] = (char)(nrand48(state) % (at == 1 ? 256 : 3) - 1);
        pieces[i] = (struct piece){{bytes[i], 1 + (size_t)nrand48(state) % KEY_SIZE}, .id = i, .hidden = i % 9 == 0};
    }
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err;
    struct trie trie;
    cr_assert(trie_build(&trie, pieces, KEYS, &arena, &err));
    for (size_t i = 0; i < KEYS; i++) {
        int32_t longest = NO_ID;
        bool same = true;
        for (size_t size = 1; size <= KEY_SIZE; size++) {
            int32_t id = search(pieces, (struct span){bytes[i], size});
            same &= trie_walk(&trie, (struct span){bytes[i], size}).id == id;
            longest = id == NO_ID ? longest : id;
        }
        cr_assert(same && trie_longest(&trie, trie.root, (struct span){bytes[i], KEY_SIZE}, NULL).id == longest,
                  "key %zu", i);
    }
    arena_release(&arena);
}
