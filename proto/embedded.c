/* The files that the binary carries. proto.mk rebuilds this when they change. */
#include "proto/documents.h"

#define EMBED(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                           \
    extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)

EMBED(OPENAPI, "proto/openapi.yaml");
EMBED(PAGE, "proto/page.html");

/* Below its opening comment, the YAML is JSON. */
struct span openapi_document(void) {
    return span_of(strchr(OPENAPI, '{'));
}

struct span page_document(void) {
    return span_of(PAGE);
}
