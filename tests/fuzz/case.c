#include "tests/fuzz/case.h"

#include <ctype.h>
#include <stdio.h>

#define MARK "@@ "

/* The size of the header that `bytes` starts with, or 0. */
static size_t read_header(struct span bytes, char name[PART_NAME_MAX + 1]) {
    size_t start = strlen(MARK), end = start;
    if (!span_starts_with(bytes, SPAN(MARK)))
        return 0;
    while (end < bytes.size && end - start < PART_NAME_MAX &&
           (isalnum((unsigned char)bytes.data[end]) || bytes.data[end] == '_' || bytes.data[end] == '.'))
        end++;
    if (end == bytes.size || bytes.data[end] != '\n' || !isalpha((unsigned char)bytes.data[start]))
        return 0;
    snprintf(name, PART_NAME_MAX + 1, "%.*s", (int)(end - start), bytes.data + start);
    return end + 1;
}

struct fuzz_case case_parse(struct span bytes) {
    struct fuzz_case input = {bytes};
    for (size_t header; input.count < PARTS_MAX && (header = read_header(bytes, input.parts[input.count].name));) {
        const char *next = memmem(bytes.data + header, bytes.size - header, "\n" MARK, strlen("\n" MARK));
        size_t end = next ? (size_t)(next - bytes.data) : bytes.size;
        input.parts[input.count++].content = span_slice(bytes, header, end);
        bytes = span_slice(bytes, next ? end + 1 : end, bytes.size);
    }
    return input;
}

struct span case_part(const struct fuzz_case *input, const char *name) {
    for (size_t i = 0; i < input->count; i++)
        if (strcmp(input->parts[i].name, name) == 0)
            return input->parts[i].content;
    return (struct span){0};
}

size_t case_print(const struct fuzz_case *input, char *out, size_t room) {
    size_t size = 0;
    for (const struct part *part = input->parts; part < input->parts + input->count; part++) {
        size += (size_t)snprintf(out + size, room - size, "%s" MARK "%s\n", size ? "\n" : "", part->name);
        if (size + part->content.size >= room)
            return 0;
        memcpy(out + size, part->content.data, part->content.size);
        size += part->content.size;
    }
    return size;
}
