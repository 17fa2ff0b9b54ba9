/* Growable arrays in an arena. All zeros is an empty one. The macros evaluate `vector` more than once. */
#pragma once

#include "lib/base/arena.h"

#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        __typeof__(type) *data;                                                                                        \
        size_t count, capacity;                                                                                        \
    }

/* Makes room for `extra` more elements, so that a hot loop can write them unchecked. Afterwards `data` is not NULL. */
#define vector_reserve(arena, vector, extra, err)                                                                      \
    (likely((vector)->capacity - (vector)->count > (size_t)(extra)) ||                                                 \
     vector_grow(arena, &(vector)->data, &(vector)->capacity, (vector)->count, extra, sizeof *(vector)->data, err))

/* The element comes last, so that it may be a compound literal. */
#define vector_push(arena, vector, err, ...)                                                                           \
    (vector_reserve(arena, vector, 1, err) && ((vector)->data[(vector)->count++] = (__VA_ARGS__), true))

MUST_USE bool vector_grow(struct arena *arena, void *data_pointer, size_t *capacity, size_t count, size_t extra,
                          size_t element_size, struct error *err);

typedef VECTOR(char) byte_vector;

MUST_USE static inline bool bytes_append(struct arena *arena, byte_vector *bytes, struct span more, struct error *err) {
    if (!vector_reserve(arena, bytes, more.size, err))
        return false;
    if (more.size)
        memcpy(bytes->data + bytes->count, more.data, more.size);
    bytes->count += more.size;
    return true;
}

static inline struct span bytes_span(const byte_vector *bytes) {
    return (struct span){bytes->data, bytes->count};
}
