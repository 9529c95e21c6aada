#include "server/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A message that filled its buffer may end inside a character; drop that character. */
static void end_on_a_character(cz_error *error)
{
    size_t length = strlen(error->message);
    if (length + 1 < sizeof error->message) {
        return;
    }
    while (length > 0 && ((unsigned char)error->message[length - 1] & 0xc0U) == 0x80U) {
        length--;
    }
    error->message[length > 0 ? length - 1 : 0] = '\0';
}

void cz_hide_tokens(char *text)
{
    static const char mark[] = "...";
    while ((text = strstr(text, CZ_TOKEN_PREFIX))) {
        text += strlen(CZ_TOKEN_PREFIX);
        size_t digits = strspn(text, "0123456789abcdef");
        if (digits >= CZ_TOKEN_TELLING_DIGITS) {
            memmove(mempcpy(text, mark, strlen(mark)), text + digits, strlen(text + digits) + 1);
        }
    }
}

void cz_error_set(cz_error *error, cz_status code, int64_t index, const char *format, ...)
{
    if (!error) {
        return;
    }
    error->code = code;
    error->index = index;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    end_on_a_character(error);
    cz_hide_tokens(error->message);
}

void cz_error_prefix(cz_error *error, const char *format, ...)
{
    if (!error) {
        return;
    }
    cz_error old = *error;
    char prefix[sizeof old.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    cz_error_set(error, old.code, old.index, "%s%s", prefix, old.message);
}
