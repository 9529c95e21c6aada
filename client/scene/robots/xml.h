/* A robot's XML file as a tree of elements, with checked values out of it. */
#ifndef CZ_SCENE_ROBOTS_XML_H
#define CZ_SCENE_ROBOTS_XML_H

#include "proto/text/text.h"
#include "proto/text/words.h"

typedef struct cz_element {
    const char *name;
    const char **attributes; /* a name and a value for each, and then NULL */
    const char *file;
    uint64_t line;
    struct cz_element *parent, *first, *last, *next;
} cz_element;

/* The root, which is a <robot>. It is in `arena`, and points to `path`. Refuses xacro. */
cz_status cz_xml_read(const char *path, cz_arena *arena, const cz_element **root, cz_error *error);

/* The first with that name, from this one on; or NULL. */
const cz_element *cz_xml_find(const cz_element *element, const char *name);

#define CZ_EACH_CHILD(child, parent, name)                                                                   \
    for (const cz_element *(child) = cz_xml_find((parent)->first, name); (child);                            \
         (child) = cz_xml_find((child)->next, name))

/* NULL if it is not there, or the element is NULL. */
const char *cz_xml_attribute(const cz_element *element, const char *key);

/* One that must be there, and not be empty. */
cz_status cz_xml_text(const cz_element *element, const char *key, const char **text, cz_error *error);

/* Leaves the numbers as they are if the attribute is not there, or the element is NULL. */
cz_status cz_xml_numbers(const cz_element *element, const char *key, size_t count, double *numbers,
                         cz_error *error);

#define cz_xml_fail(element, error, ...)                                                                     \
    cz_text_fail(error, CZ_ERROR_INVALID, (element)->file, (element)->line, __VA_ARGS__)

static inline cz_status cz_xml_blame(const cz_element *element, cz_status status, cz_error *error)
{
    return cz_text_blame(status, element->file, element->line, error);
}

#endif
