#include "client/scene/robots/xml.h"

#include <expat.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/text/input.h"

#define SPACES " \t\r\n"
#define EXPAND "expand it first, as in \"xacro robot.urdf.xacro > robot.urdf\""

enum {
    MOST_BYTES = 16 << 20,
    MOST_DEPTH = 64,
    LONGEST_NUMBER = 400
};

typedef struct reader {
    XML_Parser parser;
    const char *file;
    uint64_t lines_before;
    cz_arena *arena;
    cz_element top; /* the root is its child */
    cz_element *open;
    unsigned depth;
    cz_status status;
    cz_error *error;
} reader;

static uint64_t line_of(const reader *r)
{
    return r->lines_before + XML_GetCurrentLineNumber(r->parser);
}

static cz_status begin(reader *r, const char *name, const char **attributes, cz_error *error)
{
    if (strncmp(name, "xacro:", strlen("xacro:")) == 0) {
        return cz_text_fail(error, CZ_ERROR_INVALID, r->file, line_of(r),
                            "<%.80s> shows that this is a xacro file; " EXPAND, name);
    }
    if (++r->depth > MOST_DEPTH) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, r->file, line_of(r), "elements nest more than %d deep",
                            MOST_DEPTH);
    }
    size_t count = 0;
    while (attributes[count]) {
        count++;
    }
    cz_element made = {cz_arena_copy_text(r->arena, name),
                       cz_arena_copy(r->arena, attributes, count + 1, sizeof *attributes), r->file,
                       line_of(r), .parent = r->open};
    cz_element *element = cz_arena_copy(r->arena, &made, 1, sizeof made);
    CZ_NEED(element && made.name && made.attributes);
    for (size_t i = 0; i < count; i++) {
        CZ_NEED(made.attributes[i] = cz_arena_copy_text(r->arena, attributes[i]));
    }
    *(r->open->last ? &r->open->last->next : &r->open->first) = element;
    r->open->last = element;
    r->open = element;
    return CZ_OK;
}

static void stop(reader *r, cz_status status)
{
    r->status = status;
    if (status != CZ_OK) {
        XML_StopParser(r->parser, XML_FALSE);
    }
}

static void on_begin(void *context, const char *name, const char **attributes)
{
    reader *r = context;
    stop(r, begin(r, name, attributes, r->error));
}

static void on_end(void *context, const char *name)
{
    (void)name;
    reader *r = context;
    if (r->status == CZ_OK) {
        r->open = r->open->parent;
        r->depth--;
    }
}

/* Entities could make a small file of any size. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int declares)
{
    (void)name, (void)system, (void)public;
    reader *r = context;
    stop(r, declares
                ? cz_text_fail(r->error, CZ_ERROR_UNSUPPORTED, r->file, line_of(r),
                               "the DOCTYPE has declarations, which ROS does not read either; write them out")
                : CZ_OK);
}

/* ROS takes any comment, as with rows of dashes or before the declaration, where XML does not. So they are
 * made blank, and keep their lines. */
static void blank_comments(char *text, char *end)
{
    for (char *at = text; (at = memmem(at, (size_t)(end - at), "<!", 2));) {
        bool comment = end - at >= 4 && memcmp(at, "<!--", 4) == 0;
        bool data = end - at >= 3 && at[2] == '[';
        char *from = at + (comment ? 4 : 2);
        char *close = comment || data ? memmem(from, (size_t)(end - from), comment ? "-->" : "]]>", 3) : from;
        if (!close) {
            return;
        }
        for (; comment && at < close + 3; at++) {
            if (*at != '\n' && *at != '\r') {
                *at = ' ';
            }
        }
        at = close;
    }
}

static cz_status parse(reader *r, char *text, size_t size, cz_error *error)
{
    char *end = text + size;
    text += cz_text_mark_size(text, size);
    blank_comments(text, end);
    for (; text < end && *text && strchr(SPACES, *text); text++) {
        r->lines_before += *text == '\n';
    }
    if (text == end) {
        return cz_text_fail(error, CZ_ERROR_INVALID, r->file, 1, "the file is empty; expected a <robot>");
    }
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_begin, on_end);
    XML_SetStartDoctypeDeclHandler(r->parser, on_doctype);
    if (XML_Parse(r->parser, text, (int)(end - text), XML_TRUE) != XML_STATUS_OK) {
        CZ_TRY(r->status);
        CZ_NEED(XML_GetErrorCode(r->parser) != XML_ERROR_NO_MEMORY);
        if (r->depth == 0 && XML_GetErrorCode(r->parser) == XML_ERROR_SYNTAX) {
            return cz_text_fail(
                error, CZ_ERROR_INVALID, r->file, line_of(r),
                "there is text outside the <robot>; remove it, or make it a <!-- comment -->");
        }
        return cz_text_fail(error, CZ_ERROR_INVALID, r->file, line_of(r),
                            "the XML is cut off or damaged: %s%s",
                            XML_ErrorString(XML_GetErrorCode(r->parser)),
                            XML_GetErrorCode(r->parser) == XML_ERROR_INVALID_TOKEN
                                ? "; check that the file is UTF-8, and has &amp; for each &"
                                : "");
    }
    const cz_element *root = r->top.first;
    if (strcmp(root->name, "robot") != 0) {
        return cz_xml_fail(root, error, "the file has a <%.80s>; expected a <robot>, as in a URDF or SRDF",
                           root->name);
    }
    return CZ_OK;
}

static cz_status read_bytes(cz_text_input *input, cz_error *error)
{
    struct stat facts;
    bool large = fstat(input->descriptor, &facts) == 0 && facts.st_size > MOST_BYTES;
    CZ_TRY(large ? CZ_OK : cz_text_input_read_all(input, error));
    if (large || input->bytes.count > MOST_BYTES) {
        return cz_fail(error, CZ_ERROR_LIMIT, "%s has more than the limit of %d bytes", input->file,
                       MOST_BYTES);
    }
    CZ_NEED(cz_array_reserve(&input->bytes, 1));
    return CZ_OK;
}

cz_status cz_xml_read(const char *path, cz_arena *arena, const cz_element **root, cz_error *error)
{
    cz_text_input input;
    CZ_TRY(cz_text_input_open(&input, path, error));
    /* Whatever the declaration says: writers put "ASCII", "utf8" or even "utf-16" on such text. */
    reader r = {.parser = XML_ParserCreate("UTF-8"), .file = input.file, .arena = arena, .error = error};
    r.open = &r.top;
    cz_status status = r.parser ? read_bytes(&input, error) : cz_fail_memory(error);
    status = status == CZ_OK ? parse(&r, input.bytes.items, input.bytes.count, error) : status;
    if (status == CZ_OK) {
        r.top.first->parent = NULL;
        *root = r.top.first;
    }
    XML_ParserFree(r.parser);
    cz_text_input_close(&input);
    return status;
}

const cz_element *cz_xml_find(const cz_element *element, const char *name)
{
    while (element && strcmp(element->name, name) != 0) {
        element = element->next;
    }
    return element;
}

const char *cz_xml_attribute(const cz_element *element, const char *key)
{
    for (const char **at = element ? element->attributes : NULL; at && *at; at += 2) {
        if (strcmp(at[0], key) == 0) {
            return at[1];
        }
    }
    return NULL;
}

/* Only what is read counts, since the settings of simulators may have such text for themselves. */
static cz_status refuse_xacro(const cz_element *element, const char *key, const char *text, cz_error *error)
{
    if (strstr(text, "${") || strstr(text, "$(")) {
        return cz_xml_fail(element, error, "%s=%s shows that this is a xacro file; " EXPAND, key,
                           cz_text_quote(text).text);
    }
    return CZ_OK;
}

cz_status cz_xml_text(const cz_element *element, const char *key, const char **text, cz_error *error)
{
    *text = cz_xml_attribute(element, key);
    if (!*text || !**text) {
        return cz_xml_fail(element, error, "<%s> needs a \"%s\"", element->name, key);
    }
    return refuse_xacro(element, key, *text, error);
}

cz_status cz_xml_numbers(const cz_element *element, const char *key, size_t count, double *numbers,
                         cz_error *error)
{
    const char *text = cz_xml_attribute(element, key);
    if (!text) {
        return CZ_OK;
    }
    CZ_TRY(refuse_xacro(element, key, text, error));
    size_t found = 0;
    const char *at = text + strspn(text, SPACES);
    for (; *at && found < count; at += strspn(at, SPACES)) {
        char word[LONGEST_NUMBER + 1] = "";
        size_t length = strcspn(at, SPACES);
        memcpy(word, at, length <= LONGEST_NUMBER ? length : 0);
        if (!cz_text_to_number(word, &numbers[found]) || !isfinite(numbers[found])) {
            break;
        }
        at += length;
        found++;
    }
    if (*at || found < count) {
        return cz_xml_fail(element, error, "<%s> has %s=%s; expected %zu %s%s", element->name, key,
                           cz_text_quote(text).text,
                           CZ_COUNTED(count, "number", "numbers with spaces between"),
                           strchr(text, ',') ? ", a point for decimals, and no commas" : "");
    }
    return CZ_OK;
}
