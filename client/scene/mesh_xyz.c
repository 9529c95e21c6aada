/* A scanner's points, one to a line: the columns that a heading calls x, y and z, or else the first three. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "client/scene/mesh_file.h"

#define BLANKS " \t"

enum {
    LONGEST_LINE = 1024
};

typedef struct row {
    char text[LONGEST_LINE];
    const char *cells[LONGEST_LINE];
    size_t count; /* without empty ones at the end */
} row;

typedef struct layout {
    size_t columns[3];
    size_t width; /* if not 0, the columns hold only for rows of so many cells */
} layout;

static const layout first_three = {{0, 1, 2}, 0};

/* Where the numbers are parted by a comma and a blank, a comma without one is a decimal mark. */
static void mend_decimal_commas(char *line)
{
    cz_mesh_text text = {.at = line};
    for (int i = 0; i < 2; i++) {
        if (!cz_mesh_text_word(&text) || text.at[-1] != ',') {
            return;
        }
    }
    for (char *comma = strchr(line, ','); comma; comma = strchr(comma + 1, ',')) {
        *comma = isdigit((unsigned char)comma[1]) ? '.' : ',';
    }
}

/* A comma may part the numbers, or be their decimal mark, which is alone and inside its word. */
static const char *separators_of_numbers(const char *line)
{
    if (strchr(line, ';')) {
        return ";";
    }
    if (!strpbrk(line, BLANKS)) {
        return ",";
    }
    cz_mesh_text text = {.at = line};
    for (int i = 0; i < 3 && cz_mesh_text_word(&text); i++) {
        const char *comma = strchr(text.word, ',');
        if (comma && (comma == text.word || !comma[1] || strchr(comma + 1, ','))) {
            return ",";
        }
    }
    return BLANKS;
}

static const char *separators_of_names(const char *line)
{
    return strchr(line, ';') ? ";" : strchr(line, ',') ? "," : strchr(line, '\t') ? "\t" : BLANKS;
}

static void copy_line(const char *from, const char *ends, row *line)
{
    size_t size = CZ_MIN(strcspn(from, ends), sizeof line->text - 1);
    while (size && strchr(BLANKS ";", from[size - 1])) {
        size--;
    }
    memcpy(line->text, from, size);
    line->text[size] = '\0';
}

static const char *trimmed(char *cell)
{
    cell += strspn(cell, BLANKS);
    size_t size = strlen(cell);
    while (size && strchr(BLANKS, cell[size - 1])) {
        size--;
    }
    bool quoted = size >= 2 && cell[0] == '"' && cell[size - 1] == '"';
    cell[size - quoted] = '\0';
    return cell + quoted;
}

/* Only blanks run together, so that an empty cell does not shift those after it. */
static void split(row *line, const char *separators)
{
    size_t count = line->count = 0;
    for (char *rest = line->text; rest;) {
        const char *cell = trimmed(strsep(&rest, separators));
        line->cells[count] = cell;
        count += cell[0] || separators[0] != ' ';
        line->count = cell[0] ? count : line->count;
    }
}

static cz_status read_cell(const row *line, size_t column, uint64_t number, double *value, cz_error *error)
{
    if (column >= line->count || !line->cells[column][0]) {
        return cz_malformed(error, "cut off or damaged: line %" PRIu64 " has no number in column %zu", number,
                            column + 1);
    }
    cz_mesh_text text = {.line = number};
    if (snprintf(text.word, sizeof text.word, "%s", line->cells[column]) >= (int)sizeof text.word) {
        text.word[sizeof text.word - 2] = '?'; /* so that its start is not taken for a number */
    }
    return cz_mesh_text_number(&text, value, error);
}

static layout layout_of(const row *line, const layout *named)
{
    return named->width && named->width != line->count ? first_three : *named;
}

/* Not a title, the names of the columns or the number of points. One bad number does not make it a title. */
static bool is_point(const row *line, const layout *named)
{
    int numbers = 0;
    for (int axis = 0; axis < 3; axis++) {
        double value = 0;
        numbers += read_cell(line, layout_of(line, named).columns[axis], 0, &value, NULL) == CZ_OK;
    }
    return numbers >= 2 || (line->count > 1 && !strcasecmp(line->cells[0], "nan"));
}

/* As in "X", "x_mm" and "X (m)". */
static size_t column_of(const row *names, char axis)
{
    size_t column = 0;
    while (column < names->count && (tolower((unsigned char)names->cells[column][0]) != axis ||
                                     isalnum((unsigned char)names->cells[column][1]))) {
        column++;
    }
    return column;
}

/* Between blanks the words may be a title's, or units, so they count only if there is one for each cell. */
static void read_heading(const char *from, layout *named)
{
    row names;
    copy_line(from + strspn(from, "#/ "), "\r\n", &names);
    const char *separators = separators_of_names(names.text);
    split(&names, separators);
    layout found = {{column_of(&names, 'x'), column_of(&names, 'y'), column_of(&names, 'z')},
                    strchr(BLANKS, separators[0]) ? names.count : 0};
    if (found.columns[0] < names.count && found.columns[1] < names.count && found.columns[2] < names.count) {
        *named = found;
    }
}

cz_status cz_mesh_prepare_xyz(cz_mesh_file *file, cz_error *error)
{
    if (strlen(file->bytes) != file->size) {
        return cz_malformed(error, "it is not text; expected a line of x y z for each point");
    }
    cz_mesh_text text = {.at = file->bytes, .line = 1};
    layout named = first_three;
    do {
        row line;
        copy_line(text.at, "#\r\n", &line);
        mend_decimal_commas(line.text);
        split(&line, separators_of_numbers(line.text));
        if (!file->polygons.coordinates.count && !is_point(&line, &named)) {
            read_heading(text.at, &named);
        } else if (line.count) {
            /* The first point settles it. */
            named = layout_of(&line, &named);
            named.width = 0;
            double point[3];
            for (int axis = 0; axis < 3; axis++) {
                CZ_TRY(read_cell(&line, named.columns[axis], text.line, &point[axis], error));
            }
            CZ_TRY(cz_polygons_add_point(&file->polygons, point, error));
        }
    } while (cz_mesh_text_line(&text));
    return file->polygons.coordinates.count ? CZ_OK : cz_malformed(error, "it has no points");
}
