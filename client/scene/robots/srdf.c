/* The pairs that an SRDF disables. The rest of it is for planners. */
#include "client/scene/robots/urdf.h"
#include "client/scene/scene.h"

enum {
    MOST_GUESSES = 32 /* since each looks at every link */
};

typedef struct reading {
    cz_urdf_reading *urdf;
    cz_text_index unknown; /* the names that have been warned of */
    cz_id_map enabled;     /* pairs */
    cz_id_map defaulted;   /* links, plus one */
} reading;

/* An SRDF often serves several variants of a robot, so an unknown link is no error. It gives CZ_NONE. */
static cz_status find_link(reading *r, const cz_element *element, const char *key, uint32_t *link,
                           cz_error *error)
{
    const char *name = NULL;
    CZ_TRY(cz_xml_text(element, key, &name, error));
    *link = cz_text_index_get(&r->urdf->link_of_name, name, strlen(name));
    if (*link == CZ_NONE && cz_text_index_get(&r->unknown, name, strlen(name)) == CZ_NONE) {
        bool few = r->unknown.entries.count < MOST_GUESSES;
        CZ_NEED(cz_text_index_put(&r->unknown, name, strlen(name), 0) &&
                cz_urdf_warn(r->urdf, element, "the URDF has no link %s, so its pairs are left out%s",
                             cz_text_quote(name).text,
                             few ? cz_scene_suggest(&r->urdf->link_of_name, name).text : ""));
    }
    return CZ_OK;
}

static uint64_t key_of(uint32_t a, uint32_t b)
{
    return ((uint64_t)CZ_MIN(a, b) << 32 | CZ_MAX(a, b)) + 1;
}

static bool disable(reading *r, uint32_t a, uint32_t b)
{
    return cz_array_push(&r->urdf->ignored, a) && cz_array_push(&r->urdf->ignored, b);
}

static cz_status read_pair(reading *r, const cz_element *pair, bool enables, cz_error *error)
{
    uint32_t a = 0;
    uint32_t b = 0;
    CZ_TRY(find_link(r, pair, "link1", &a, error));
    CZ_TRY(find_link(r, pair, "link2", &b, error));
    CZ_NEED(a == CZ_NONE || b == CZ_NONE ||
            (enables ? cz_id_map_put(&r->enabled, key_of(a, b), 0) : disable(r, a, b)));
    return CZ_OK;
}

static cz_status disable_by_default(reading *r, const cz_element *element, cz_error *error)
{
    const cz_model_link_def *links = r->urdf->links.items;
    uint32_t link = 0;
    CZ_TRY(find_link(r, element, "link", &link, error));
    if (link == CZ_NONE || !links[link].shape || cz_id_map_get(&r->defaulted, link + 1) != CZ_NONE) {
        return CZ_OK;
    }
    CZ_NEED(cz_id_map_put(&r->defaulted, link + 1, 0));
    for (uint32_t other = 0; other < r->urdf->links.count; other++) {
        CZ_NEED(!links[other].shape || links[other].extends_parent ||
                cz_id_map_get(&r->enabled, key_of(link, other)) != CZ_NONE || disable(r, link, other));
    }
    return CZ_OK;
}

static cz_status read_pairs(reading *r, const cz_element *robot, cz_error *error)
{
    if (cz_xml_find(robot->first, "link")) {
        return cz_xml_fail(robot, error, "this is a URDF; expected an SRDF, with <disable_collisions>");
    }
    CZ_EACH_CHILD (pair, robot, "enable_collisions") {
        CZ_TRY(read_pair(r, pair, true, error));
    }
    CZ_EACH_CHILD (pair, robot, "disable_collisions") {
        CZ_TRY(read_pair(r, pair, false, error));
    }
    CZ_EACH_CHILD (link, robot, "disable_default_collisions") {
        CZ_TRY(disable_by_default(r, link, error));
    }
    return CZ_OK;
}

cz_status cz_urdf_read_srdf(cz_urdf_reading *r, cz_error *error)
{
    const cz_element *robot = NULL;
    CZ_NEED(cz_urdf_note_file(r, r->def.srdf));
    CZ_TRY(cz_xml_read(r->def.srdf, &r->arena, &robot, error));
    reading pairs = {.urdf = r};
    cz_status status = read_pairs(&pairs, robot, error);
    cz_text_index_free(&pairs.unknown);
    cz_id_map_free(&pairs.enabled);
    cz_id_map_free(&pairs.defaulted);
    return status;
}
