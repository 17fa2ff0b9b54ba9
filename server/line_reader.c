#include "server/line_reader.h"

#include "lib/base/saved_text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { ABANDON_CHECK_MS = 100, PIPE_SIZE = 1 << 20 };

static void close_input(void *reader) {
    close(((struct line_reader *)reader)->descriptor);
}

bool line_reader_open(struct line_reader *reader, const char *path, struct arena *arena, struct error *err) {
    *reader = (struct line_reader){arena, "standard input", STDIN_FILENO};
    if (!path || strcmp(path, "-") == 0) {
        fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_SIZE); /* Lets a writer get ahead. It fails harmlessly on a file. */
        return true;
    }
    reader->name = path;
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0)
        return fail(err, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    return arena_defer(arena, close_input, reader, err);
}

static bool has_input(const struct line_reader *reader, int wait_ms) {
    return poll(&(struct pollfd){reader->descriptor, POLLIN}, 1, wait_ms) > 0;
}

static bool read_more(struct line_reader *reader, size_t wanted, struct arena *arena, byte_vector *bytes,
                      struct error *err) {
    if (!vector_reserve(arena, bytes, wanted, err))
        return false;
    while (!reader->abandoned && !has_input(reader, ABANDON_CHECK_MS))
        continue;
    ssize_t got =
        reader->abandoned ? 0 : TEMP_FAILURE_RETRY(read(reader->descriptor, bytes->data + bytes->count, wanted));
    if (got < 0)
        return fail(err, ERROR_SYSTEM, "%s: %s", reader->name, strerror(errno));
    bytes->count += (size_t)got;
    reader->ended = got == 0;
    return true;
}

/* Whether all that follows the last newline is white space. */
static bool ends_blank(struct span text) {
    while (span_ends_with(text, SPAN("\r")) || span_ends_with(text, SPAN(" ")) || span_ends_with(text, SPAN("\t")))
        text.size--;
    return text.size == 0 || text.data[text.size - 1] == '\n';
}

/* The end of the last whole line that has text, if its newline lies at or past `from`; otherwise 0. */
static size_t last_line_end(struct span text, size_t from) {
    for (const char *newline; (newline = memrchr(text.data + from, '\n', text.size - from));) {
        text.size = (size_t)(newline - text.data);
        if (!ends_blank(text))
            return text.size + 1;
    }
    return 0;
}

bool line_reader_next(struct line_reader *reader, size_t wanted, struct arena *arena, struct lines *lines,
                      struct error *err) {
    *lines = (struct lines){.before = reader->lines_given};
    if (reader->ended)
        return true;
    byte_vector bytes = {0};
    if (!vector_reserve(arena, &bytes, reader->pending.count + wanted, err) ||
        !bytes_append(arena, &bytes, bytes_span(&reader->pending), err))
        return false;

    struct span text;
    size_t cut = 0;
    do {
        size_t old_count = bytes.count;
        if (!read_more(reader, cut ? wanted - bytes.count : wanted, arena, &bytes, err))
            return false;
        text = lines->before ? bytes_span(&bytes) : without_bom(bytes_span(&bytes));
        size_t fresh = bytes.count - old_count;
        size_t end = last_line_end(text, fresh < text.size ? text.size - fresh : 0);
        cut = end ? end : cut;
    } while (!reader->ended && (!cut || (bytes.count < wanted && has_input(reader, 0))));

    if (!lines->before && !check_saved_lines(text, ERROR_INVALID_INPUT, err))
        return fail_in(err, "%s", reader->name);
    if (reader->ended && !reader->abandoned && !ends_blank(text))
        cut = text.size;
    lines->data = bytes.data + (bytes.count - text.size);
    lines->size = cut;
    reader->lines_given += count_newlines(span_slice(text, 0, cut));
    reader->pending.count = 0;
    return bytes_append(reader->arena, &reader->pending, span_slice(text, cut, text.size), err);
}
