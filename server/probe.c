/* `tokserve probe`: a readiness check for images that hold no other HTTP client. */
#include "server/address.h"
#include "server/commands.h"
#include "server/settings.h"

#include <errno.h>
#include <unistd.h>

static bool ask(const struct address *address, uint64_t timeout, struct error *err) {
    static const char REQUEST[] = "GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    char status_line[sizeof "HTTP/1.1 200"] = "";
    int fd = address_connect(address, timeout);
    if (fd < 0)
        return fail(err, ERROR_SYSTEM, "%s", strerror(errno));
    bool answered = send(fd, REQUEST, sizeof REQUEST - 1, MSG_NOSIGNAL) > 0 &&
                    recv(fd, status_line, sizeof status_line - 1, MSG_WAITALL) == sizeof status_line - 1 &&
                    span_starts_with(span_of(status_line), SPAN("HTTP/1.1 "));
    close(fd);
    if (!answered)
        return fail(err, ERROR_SYSTEM, "no HTTP answer");
    const char *status = status_line + strlen("HTTP/1.1 ");
    return strcmp(status, "200") == 0 || fail(err, ERROR_SYSTEM, "status %s", status);
}

bool probe_command(char **arguments, struct arena *arena, struct error *err) {
    text_list operands = {0};
    text_list addresses = {0};
    uint64_t timeout = 0;
    const struct flag flags[] = {
        {"listen", "ADDRESS", "The same as ADDRESS, so that the server's variable serves both.", DEFAULT_ADDRESS,
         .list = &addresses},
        {"timeout", "TIME", "How long to wait for the answer.", "1s", .milliseconds = &timeout, .minimum = 1},
    };
    const struct syntax syntax = {"probe",
                                  "[ADDRESS] [FLAGS]",
                                  "Exits with 0 if the server at ADDRESS, which is HOST:PORT or unix:PATH, is ready.",
                                  flags,
                                  COUNT_OF(flags),
                                  &operands};
    if (!flags_parse(&syntax, arguments, arena, err))
        return false;
    if (operands.count > 1 || operands.count + addresses.count == 0)
        return fail(err, ERROR_BAD_REQUEST, "expected one address, got %zu", operands.count);
    const char *text = operands.count ? operands.data[0] : addresses.data[0];
    if (span_starts_with(span_of(text), SPAN("http://")))
        text += strlen("http://");
    struct address address;
    if (!address_parse(text, &address, err))
        return false;
    address = address_to_reach(address);
    return ask(&address, timeout, err) || fail_in(err, "%s is not ready", text);
}
