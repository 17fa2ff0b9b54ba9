#include "lib/base/vector.h"

#include "lib/base/size.h"

enum { FIRST_CAPACITY = 16 };

bool vector_grow(struct arena *arena, void *data_pointer, size_t *capacity, size_t count, size_t extra,
                 size_t element_size, struct error *err) {
    size_t wanted = size_max(size_add(count + 1, extra), *capacity + *capacity / 2 + FIRST_CAPACITY);
    void *data;
    memcpy(&data, data_pointer, sizeof data);
    data = arena_resize(arena, data, *capacity * element_size, size_mul(wanted, element_size), err);
    if (!data)
        return false;
    memcpy(data_pointer, &data, sizeof data);
    *capacity = wanted;
    return true;
}
