#include "client/cli/table.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    MAX_COLUMNS = 16,
    MAX_TEXT = 1024
};

void cz_columns_add(cz_columns *columns, const char *format, ...)
{
    char text[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *rest = cz_arena_copy_text(&columns->arena, text);
    columns->incomplete |= !rest;
    while (rest && !columns->incomplete) {
        const char *cell = strsep(&rest, "\t");
        columns->incomplete = !cz_array_push(&columns->cells, cell);
    }
}

/* Columns on a terminal, where a character may take none or two. */
static int width_of(const char *text)
{
    wchar_t characters[MAX_TEXT];
    size_t count = mbstowcs(characters, text, MAX_TEXT);
    int width = count == (size_t)-1 ? -1 : wcswidth(characters, count);
    return width < 0 ? (int)strlen(text) : width;
}

static void print_rows(const cz_columns *columns, const char *indent, FILE *stream)
{
    size_t count = strlen(columns->alignment);
    int widths[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < columns->cells.count; i++) {
        int width = width_of(columns->cells.items[i]);
        widths[i % count] = CZ_MAX(widths[i % count], width);
    }
    int owed = 0; /* spaces, written only when something follows them */
    for (size_t i = 0; i < columns->cells.count; i++) {
        size_t column = i % count;
        const char *cell = columns->cells.items[i];
        int spare = widths[column] - width_of(cell);
        bool right = columns->alignment[column] == 'r';
        fputs(column ? "" : indent, stream);
        owed = (column ? owed + 2 : 0) + (right ? spare : 0);
        if (cell[0]) {
            fprintf(stream, "%*s%s", owed, "", cell);
            owed = 0;
        }
        owed += right ? 0 : spare;
        fputs(column + 1 == count ? "\n" : "", stream);
    }
}

void cz_columns_print(cz_columns *columns, const char *indent, FILE *stream)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    print_rows(columns, indent, stream);
    uselocale(before);
    if (utf8) {
        freelocale(utf8);
    }
    if (columns->incomplete) {
        fputs("\n(out of memory for the rest)\n", stream);
    }
    cz_array_free(&columns->cells);
    cz_arena_free(&columns->arena);
}
