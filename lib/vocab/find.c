/* Looks tokens up, and deals unknown ones to buckets as Keras does. */
#include "lib/base/size.h"
#include "lib/vocab/decimal.h"
#include "lib/vocab/vocabulary.h"

enum { INTEGERS_PER_BLOCK = 64 };

/* util::Fingerprint64. FarmHash declares it only for C++. */
uint64_t farmhash_fingerprint(const char *bytes, size_t size) __asm__("_ZN4util13Fingerprint64EPKcm");

static int32_t bucket_of_text(const struct vocabulary *vocabulary, struct span text) {
    if (vocabulary->oov_count <= 1)
        return vocabulary->oov_count ? vocabulary->first_oov_id : -1;
    return vocabulary->first_oov_id + (int32_t)(farmhash_fingerprint(text.data, text.size) % vocabulary->oov_count);
}

static int32_t bucket_of_integer(const struct vocabulary *vocabulary, int64_t value, struct span text) {
    int64_t buckets = (int64_t)vocabulary->oov_count;
    if (buckets <= 1 || vocabulary->hashes_integers)
        return bucket_of_text(vocabulary, text);
    return vocabulary->first_oov_id + (int32_t)((value % buckets + buckets) % buckets);
}

size_t vocabulary_find_strings(const struct vocabulary *vocabulary, const struct span *tokens, size_t count,
                               int32_t *ids) {
    size_t unknown = string_table_find_all(&vocabulary->table, tokens, count, ids);
    for (size_t i = 0; unknown && i < count; i++)
        if (ids[i] < 0)
            ids[i] = bucket_of_text(vocabulary, tokens[i]);
    return unknown;
}

size_t vocabulary_find_integers(const struct vocabulary *vocabulary, const int64_t *tokens, size_t count,
                                int32_t *ids) {
    char digits[INTEGERS_PER_BLOCK + 1][DECIMAL_MAX] = {0}; /* The table reads past each key. */
    struct span texts[INTEGERS_PER_BLOCK];
    size_t unknown = 0;
    for (size_t done = 0; done < count; done += INTEGERS_PER_BLOCK) {
        size_t block = size_min(count - done, INTEGERS_PER_BLOCK);
        for (size_t i = 0; i < block; i++)
            texts[i] = decimal_format(tokens[done + i], digits[i]);
        unknown += string_table_find_all(&vocabulary->table, texts, block, ids + done);
        for (size_t i = 0; i < block; i++)
            if (ids[done + i] < 0)
                ids[done + i] = bucket_of_integer(vocabulary, tokens[done + i], texts[i]);
    }
    return unknown;
}
