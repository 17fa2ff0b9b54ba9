#include "loadtest/tools/records.h"

#include "lib/base/file.h"

#include <endian.h>
#include <stdint.h>

bool records_read(const char *path, struct arena *arena, record_list *records, struct error *err) {
    struct span rest;
    if (!file_read(NULL, arena, path, &rest, err))
        return false;
    uint32_t size;
    while (rest.size >= sizeof size) {
        memcpy(&size, rest.data, sizeof size);
        size_t end = sizeof size + le32toh(size);
        if (end > rest.size)
            break;
        if (!vector_push(arena, records, err, span_slice(rest, sizeof size, end)))
            return false;
        rest = span_slice(rest, end, rest.size);
    }
    if (rest.size || !records->count)
        return fail(err, ERROR_INVALID_FILE, "%s is empty or ends inside a record", path);
    return true;
}
