#include "server/daemon/http_head.h"

#include <string.h>
#include <strings.h>

#include "proto/net/credentials.h"

bool cz_span_is(cz_span span, const char *text)
{
    return span.size == strlen(text) && memcmp(span.bytes, text, span.size) == 0;
}

/* Takes what comes before the first `mark`, and the mark. Without one it takes nothing. */
static bool take_until(cz_span *rest, char mark, cz_span *part)
{
    const uint8_t *found = memchr(rest->bytes, mark, rest->size);
    if (found) {
        size_t size = (size_t)(found - rest->bytes);
        cz_span after = {found + 1, rest->size - size - 1};
        *part = (cz_span){rest->bytes, size};
        *rest = after;
    }
    return found;
}

static bool take_line(cz_span *rest, cz_span *line)
{
    if (!take_until(rest, '\n', line)) {
        return false;
    }
    line->size -= line->size > 0 && line->bytes[line->size - 1] == '\r';
    return true;
}

static bool take_word(cz_span *rest, const char *word)
{
    size_t size = strlen(word);
    bool found = rest->size >= size && strncasecmp((const char *)rest->bytes, word, size) == 0;
    if (found) {
        *rest = (cz_span){rest->bytes + size, rest->size - size};
    }
    return found;
}

static bool read_request_line(cz_span line, cz_http_head *head)
{
    cz_span target;
    if (!take_until(&line, ' ', &head->method) || !take_until(&line, ' ', &target) ||
        !take_word(&line, "HTTP/1.")) {
        return false;
    }
    /* The form that a proxy gets, which a server must take too. */
    cz_span host;
    if ((take_word(&target, "http://") || take_word(&target, "https://")) &&
        take_until(&target, '/', &host)) {
        target = (cz_span){target.bytes - 1, target.size + 1};
    }
    head->path = target;
    take_until(&target, '?', &head->path);
    return true;
}

bool cz_http_list_find(cz_span list, const char *prefix, cz_span *rest)
{
    for (bool more = list.size > 0; more;) {
        cz_span item = list;
        more = take_until(&list, ',', &item);
        *rest = cz_token_trim(item);
        if (take_word(rest, prefix)) {
            return true;
        }
    }
    return false;
}

static void read_header(cz_span line, cz_http_head *head)
{
    const struct {
        const char *name;
        cz_span *value;
    } kept[] = {{"Host:", &head->host},
                {"Origin:", &head->origin},
                {"Sec-WebSocket-Key:", &head->socket_key},
                {"Sec-WebSocket-Version:", &head->socket_version},
                {"Sec-WebSocket-Protocol:", &head->socket_protocols}};
    for (size_t i = 0; i < CZ_COUNT_OF(kept); i++) {
        if (take_word(&line, kept[i].name)) {
            *kept[i].value = cz_token_trim(line);
            return;
        }
    }
    if (take_word(&line, "Authorization:")) {
        line = cz_token_trim(line);
        head->bearer = take_word(&line, "Bearer ") ? cz_token_trim(line) : (cz_span){0};
    }
}

cz_http_reading cz_http_head_read(cz_span bytes, cz_http_head *head)
{
    *head = (cz_http_head){0};
    cz_span line;
    if (bytes.size > 0 && (bytes.bytes[0] < 'A' || bytes.bytes[0] > 'Z')) {
        return CZ_HTTP_MALFORMED;
    }
    if (!take_line(&bytes, &line)) {
        return CZ_HTTP_UNFINISHED;
    }
    if (!read_request_line(line, head)) {
        return CZ_HTTP_MALFORMED;
    }
    while (take_line(&bytes, &line)) {
        if (line.size == 0) {
            return CZ_HTTP_WHOLE;
        }
        read_header(line, head);
    }
    return CZ_HTTP_UNFINISHED;
}
