#include "server/banner.h"

#include "lib/pipeline/pipeline.h"
#include "server/log.h"

#include <stdio.h>

static const char *example_value(struct column_type type) {
    if (type.element == ELEMENT_STRING)
        return type.sequence ? "[\"Hello\", \"world\"]" : "\"Hello world!\"";
    if (type.element == ELEMENT_BOOL)
        return type.sequence ? "[true]" : "true";
    return type.sequence ? "[1]" : "1";
}

static void print_inputs(const struct pipeline *pipeline) {
    size_t required = 0;
    for (size_t i = 1; i < pipeline->input_count; i++)
        required += !pipeline->inputs[i].type.optional;
    if (pipeline->input_count > 0 && required == 0) {
        printf("[%s]", example_value(pipeline->inputs[0].type));
        return;
    }
    printf("{");
    for (size_t i = 0; i < pipeline->input_count; i++)
        if (i == 0 || !pipeline->inputs[i].type.optional)
            printf("%s\"%s\": [%s]", i ? ", " : "", pipeline->inputs[i].name, example_value(pipeline->inputs[i].type));
    printf("}");
}

static void print_curl_line(const struct address *address, const struct registry_entry *entry, bool has_key) {
    char text[ADDRESS_TEXT_SIZE];
    struct address target = address_to_reach(*address);
    printf("Try: curl %s", has_key ? "-H \"Authorization: Bearer $TOKSERVE_API_KEY\" " : "");
    if (target.any.sa_family == AF_UNIX)
        printf("--unix-socket '%s' http://localhost", target.local.sun_path);
    else
        printf("http://%s", address_format(&target, text));
    printf("/v1/pipelines/%s -d '{\"inputs\": ", entry->name);
    print_inputs(entry->pipeline);
    printf("}'\n");
    fflush(stdout);
}

void print_banner(const struct listeners *listeners, const struct registry *registry) {
    const struct settings *settings = &listeners->service->settings;
    char others[32] = "";
    if (registry->entry_count > 1)
        snprintf(others, sizeof others, " and %zu more", registry->entry_count - 1);
    log_info("serving %s%s with %zu worker%s and a memory limit of %zu MiB", registry->entries[0].name, others,
             settings->workers, settings->workers == 1 ? "" : "s", settings->memory_limit >> 20);
    for (size_t i = 0; i < listeners->count; i++) {
        const struct address *address = &listeners->each[i].address;
        char text[ADDRESS_TEXT_SIZE];
        log_info("listening on %s%s", address->any.sa_family == AF_UNIX ? "" : "http://",
                 address_format(address, text));
    }
    if (!settings->json_log)
        print_curl_line(&listeners->each[0].address, &registry->entries[0], settings->api_key.size > 0);
}
