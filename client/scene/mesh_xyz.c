/* A scanner's points, one to a line. Whatever follows the third number, such as a colour, is passed over. */
#include <string.h>

#include "client/scene/mesh_file.h"

static size_t count_words(const char *line)
{
    cz_mesh_text text = {.at = line};
    size_t count = 0;
    while (cz_mesh_text_word(&text)) {
        count++;
    }
    return count;
}

/* A comma may part the numbers, or be their decimal mark. It is the mark if it is inside a word, and there
 * are three words without it. */
static void copy_line(const char *from, char *line, size_t room)
{
    size_t size = CZ_MIN(strcspn(from, "\r\n"), room - 1);
    for (size_t i = 0; i < size; i++) {
        bool parts = from[i] == ';' || (from[i] == ',' && (from[i + 1] == ' ' || from[i + 1] == '\t'));
        line[i] = (char)(parts ? ' ' : from[i]);
    }
    line[size] = '\0';
    for (char *comma = count_words(line) < 3 ? strchr(line, ',') : NULL; comma; comma = strchr(comma, ',')) {
        *comma = ' ';
    }
}

/* The names of the columns, or the number of points. */
static bool is_heading(const char *line)
{
    cz_mesh_text text = {.at = line};
    cz_mesh_text_word(&text);
    return count_words(line) == 1 ||
           (!strchr("+-.0123456789", text.word[0]) && !strcasestr(text.word, "nan"));
}

cz_status cz_mesh_prepare_xyz(cz_mesh_file *file, cz_error *error)
{
    if (strlen(file->bytes) != file->size) {
        return cz_malformed(error, "it is not text; expected a line of x y z for each point");
    }
    cz_mesh_text text = {.at = file->bytes, .line = 1};
    do {
        char line[512];
        copy_line(text.at, line, sizeof line);
        if (count_words(line) && (file->polygons.coordinates.count || !is_heading(line))) {
            double point[3];
            CZ_TRY(cz_mesh_text_point(&(cz_mesh_text){.at = line, .line = text.line}, point, error));
            CZ_TRY(cz_polygons_add_point(&file->polygons, point, error));
        }
    } while (cz_mesh_text_line(&text));
    return file->polygons.coordinates.count ? CZ_OK : cz_malformed(error, "it has no points");
}
