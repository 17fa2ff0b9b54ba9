#include "lib/base/hash.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

void digest_add(struct digest *digest, struct span bytes) {
    XXH128_hash_t field = XXH3_128bits(bytes.data, bytes.size);
    uint64_t chain[] = {htole64(digest->high), htole64(digest->low), htole64(field.high64), htole64(field.low64)};
    XXH128_hash_t result = XXH3_128bits(chain, sizeof chain);
    *digest = (struct digest){result.high64, result.low64};
}

void digest_add_number(struct digest *digest, uint64_t number) {
    number = htole64(number);
    digest_add(digest, (struct span){(const char *)&number, sizeof number});
}

void digest_format(struct digest digest, char text[DIGEST_TEXT_SIZE]) {
    snprintf(text, DIGEST_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
}

uint64_t random_seed(void) {
    uint64_t seed;
    arc4random_buf(&seed, sizeof seed);
    return seed;
}
