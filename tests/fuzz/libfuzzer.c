/* libFuzzer's entry points. A mutation changes one part. Where that is JSON it mostly changes one value, so that inputs
 * get past the syntax; a crossover grafts a value that another input has under the same key. */
#include "tests/fuzz/target.h"

#include "lib/base/size.h"

#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t room, unsigned seed);

enum { GROWTH = 64, WALKS = 20 };

static struct memory memory;
static struct arena arena = {.memory = &memory};
static struct error err;
static unsigned random_state;

/* A member of an object, or an element of the array that is the member `key`. */
struct place {
    json_t *parent, *value;
    const char *key;
    size_t index;
};

static size_t below(size_t limit) {
    return limit ? (size_t)rand_r(&random_state) % limit : 0;
}

/* Walks down at random, so that a short setting is picked as often as a whole vocabulary. */
static struct place pick_place(json_t *root) {
    struct place place = {.value = root, .key = ""};
    for (size_t size; (size = json_array_size(place.value) + json_object_size(place.value));) {
        place.parent = place.value;
        place.index = below(size);
        void *member = json_object_iter(place.parent);
        for (size_t i = 0; member && i < place.index; i++)
            member = json_object_iter_next(place.parent, member);
        place.key = member ? json_object_iter_key(member) : place.key;
        place.value = member ? json_object_iter_value(member) : json_array_get(place.parent, place.index);
        if (below(4) == 0)
            break;
    }
    return place;
}

static struct span mutate_bytes(struct span bytes) {
    size_t room = bytes.size + GROWTH;
    char *copy = arena_alloc(&arena, room, 1, &err);
    REQUIRE(copy);
    memcpy(copy, bytes.data, bytes.size);
    return (struct span){copy, LLVMFuzzerMutate((uint8_t *)copy, bytes.size, room)};
}

static json_t *mutate_value(const json_t *value) {
    static const json_int_t EDGES[] = {-1, 0, 1, 255, 65536, 1 << 24, INT32_MAX, 1LL << 32, INT64_MAX, INT64_MIN};
    if (json_is_boolean(value))
        return json_boolean(json_is_false(value));
    if (json_is_string(value)) {
        struct span text = mutate_bytes(json_span(value));
        return json_stringn(text.data, text.size);
    }
    return json_integer(below(3) ? (json_int_t)below(40) : EDGES[below(COUNT_OF(EDGES))]);
}

static void put(struct place place, json_t *value) {
    if (json_is_object(place.parent))
        json_object_set(place.parent, place.key, value);
    else if (below(2))
        json_array_set(place.parent, place.index, value);
    else
        json_array_insert(place.parent, place.index, value);
}

static void mutate_document(json_t *root) {
    struct place place = pick_place(root);
    switch (below(8)) {
    case 0:
        json_object_del(place.parent, place.key);
        json_array_remove(place.parent, place.index);
        break;
    case 1:
        put(place, below(3) ? json_deep_copy(pick_place(root).value) : json_null());
        break;
    case 2:
        place.key = json_string_value(mutate_value(json_string(place.key)));
        put(place, place.value);
        break;
    default:
        put(place, mutate_value(place.value));
    }
}

static void graft(json_t *root, json_t *donor_root) {
    struct place donor = pick_place(donor_root), place;
    size_t walks = 0;
    do
        place = pick_place(root);
    while (++walks < WALKS &&
           (strcmp(place.key, donor.key) != 0 || json_is_object(place.parent) != json_is_object(donor.parent)));
    place.key = donor.key;
    put(place, donor.value);
}

static struct span splice(struct span bytes, struct span donor) {
    size_t cut = below(bytes.size + 1), start = below(2) ? below(donor.size) : 0;
    byte_vector joined = {0};
    REQUIRE(bytes_append(&arena, &joined, span_slice(bytes, 0, cut), &err) &&
            bytes_append(&arena, &joined,
                         span_slice(donor, start, below(2) ? donor.size : size_min(donor.size, start + 16)), &err) &&
            bytes_append(&arena, &joined, span_slice(bytes, below(2) ? cut : bytes.size, bytes.size), &err));
    return bytes_span(&joined);
}

/* `donor` has NULL data for a mutation. Whatever follows a document's line, such as binary tensors, stays. */
static struct span change(struct span bytes, struct span donor) {
    const char *newline = memchr(bytes.data, '\n', bytes.size);
    size_t end = newline ? (size_t)(newline - bytes.data) : bytes.size;
    json_t *root = below(6) ? json_parse(&arena, span_slice(bytes, 0, end), 0, &err) : NULL;
    json_t *donor_root = root && donor.data ? json_parse(&arena, donor, JSON_DISABLE_EOF_CHECK, &err) : NULL;
    if (!json_is_object(root) && !json_is_array(root))
        return donor.data ? splice(bytes, donor) : mutate_bytes(bytes);
    struct json_scope scope;
    json_begin(&scope, &arena);
    if (donor_root)
        graft(root, donor_root);
    else
        mutate_document(root);
    struct span printed;
    byte_vector joined = {0};
    REQUIRE(json_end(&scope, &err) && json_print(&arena, root, JSON_COMPACT, &printed, &err) &&
            bytes_append(&arena, &joined, printed, &err) &&
            bytes_append(&arena, &joined, span_slice(bytes, end, bytes.size), &err));
    return bytes_span(&joined);
}

static size_t change_case(struct span bytes, struct span other, char *out, size_t room, unsigned seed) {
    random_state = seed;
    struct fuzz_case input = case_parse((struct span){arena_copy(&arena, bytes, &err), bytes.size});
    struct fuzz_case donor = case_parse(other);
    size_t size;
    if (input.count) {
        struct part *part = &input.parts[below(2) ? 0 : below(input.count)];
        part->content = change(part->content, case_part(&donor, part->name));
        size = case_print(&input, out, room);
    } else {
        struct span changed = other.data ? splice(input.bytes, other) : mutate_bytes(input.bytes);
        size = size_min(changed.size, room);
        memcpy(out, changed.data, size);
    }
    arena_release(&arena);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return change_case((struct span){(char *)data, size}, (struct span){0}, (char *)data, room, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t room, unsigned seed) {
    return change_case((struct span){(const char *)data, size}, (struct span){(const char *)other, other_size},
                       (char *)out, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_target((struct span){(const char *)data, size});
    return 0;
}
