/* A URDF's joints. One that has several freedoms becomes a chain of simple ones. */
#include <math.h>

#include "client/scene/robots/urdf.h"
#include "client/scene/scene.h"
#include "server/base/frames.h"

typedef struct freedom {
    const char *suffix; /* NULL after the last */
    cz_joint_type type;
    size_t axis;
} freedom;

static const freedom planar[] = {
    {"/x", CZ_JOINT_PRISMATIC, 0}, {"/y", CZ_JOINT_PRISMATIC, 1}, {"/theta", CZ_JOINT_CONTINUOUS, 2}, {0}};

static const freedom floating[] = {{"/x", CZ_JOINT_PRISMATIC, 0},
                                   {"/y", CZ_JOINT_PRISMATIC, 1},
                                   {"/z", CZ_JOINT_PRISMATIC, 2},
                                   {"/yaw", CZ_JOINT_CONTINUOUS, 2},
                                   {"/pitch", CZ_JOINT_CONTINUOUS, 1},
                                   {"/roll", CZ_JOINT_CONTINUOUS, 0},
                                   {0}};

static const cz_mat3 own_axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/* The links on the way have their joints' names. */
static cz_status add_chain(cz_urdf_reading *r, const freedom *step, const cz_mat3 *axes,
                           const cz_element *source, cz_model_link_def link, cz_error *error)
{
    const char *name = link.name;
    const char *stem = link.joint;
    for (; step->suffix; step++) {
        CZ_NEED(link.joint = cz_urdf_join(r, stem, step->suffix));
        link.name = step[1].suffix ? link.joint : name;
        link.type = step->type;
        cz_vec3_store(link.axis, axes->row[step->axis]);
        CZ_TRY(cz_urdf_add_link(r, &link, source, error));
        link.parent = (uint32_t)r->links.count - 1;
        link.origin = CZ_IDENTITY_POSE;
    }
    return CZ_OK;
}

static cz_status read_axis(cz_urdf_reading *r, const cz_element *joint, double *axis, cz_error *error)
{
    const cz_element *element = cz_xml_find(joint->first, "axis");
    CZ_NEED(!element || cz_xml_attribute(element, "xyz") ||
            cz_urdf_warn(r, element, "<axis> has no \"xyz\", so it is %g %g %g", axis[0], axis[1], axis[2]));
    return cz_xml_numbers(element, "xyz", 3, axis, error);
}

/* For the normals x, y and z, the plane's axes are the next two in turn. */
static cz_status add_planar(cz_urdf_reading *r, const cz_element *joint, cz_model_link_def link,
                            cz_error *error)
{
    double given[3] = {0, 0, 1};
    CZ_TRY(read_axis(r, joint, given, error));
    size_t largest = fabs(given[1]) > fabs(given[0]);
    largest = fabs(given[2]) >= fabs(given[largest]) ? 2 : largest;
    cz_vec3 normal = cz_vec3_load(given);
    cz_vec3 second = cz_cross(normal, own_axes.row[(largest + 1) % 3]);
    cz_mat3 axes = {{cz_cross(second, normal), second, normal}};
    return add_chain(r, planar, &axes, joint, link, error);
}

/* Exporters write a lower limit above the upper, or leave them out, for a joint that has none. */
static cz_status read_limits(cz_urdf_reading *r, const cz_element *joint, cz_model_link_def *link,
                             cz_error *error)
{
    const cz_element *limit = cz_xml_find(joint->first, "limit");
    CZ_NEED(cz_urdf_warn_of_slips(r, limit, CZ_NAMES("lower", "upper")));
    double lower = 0;
    double upper = 0;
    CZ_TRY(cz_xml_numbers(limit, "lower", 1, &lower, error));
    CZ_TRY(cz_xml_numbers(limit, "upper", 1, &upper, error));
    cz_text_phrase name = cz_text_quote(link->joint);
    bool follows = cz_xml_find(joint->first, "mimic");
    if (!limit || lower > upper) {
        CZ_NEED(follows ||
                cz_urdf_warn(r, limit ? limit : joint, "joint %s has %s, so it may take any value", name.text,
                             limit ? "a lower limit above its upper one" : "no <limit>"));
        return CZ_OK;
    }
    link->lower = lower;
    link->upper = upper;
    CZ_NEED(lower < upper || follows ||
            cz_urdf_warn(r, limit, "joint %s has both limits at %g, so it cannot move", name.text, lower));
    return CZ_OK;
}

static cz_status add_simple(cz_urdf_reading *r, const cz_element *joint, const char *type,
                            cz_model_link_def link, cz_error *error)
{
    static const char *const types[] = {[CZ_JOINT_FIXED] = "fixed",
                                        [CZ_JOINT_REVOLUTE] = "revolute",
                                        [CZ_JOINT_CONTINUOUS] = "continuous",
                                        [CZ_JOINT_PRISMATIC] = "prismatic"};
    while (link.type <= CZ_JOINT_PRISMATIC && strcmp(types[link.type], type) != 0) {
        link.type++;
    }
    if (link.type > CZ_JOINT_PRISMATIC) {
        return cz_xml_fail(
            joint, error,
            "joint %s has the type %s; expected revolute, continuous, prismatic, fixed, planar or "
            "floating",
            cz_text_quote(link.joint).text, cz_text_quote(type).text);
    }
    if (link.type != CZ_JOINT_FIXED) {
        CZ_TRY(read_axis(r, joint, link.axis, error));
        CZ_TRY(link.type == CZ_JOINT_CONTINUOUS ? CZ_OK : read_limits(r, joint, &link, error));
    }
    return cz_urdf_add_link(r, &link, joint, error);
}

cz_status cz_urdf_read_joint(cz_urdf_reading *r, const cz_element *joint, const cz_element *source,
                             cz_model_link_def link, cz_error *error)
{
    if (!joint && r->def.mount == CZ_MOUNT_FIXED) {
        return cz_urdf_add_link(r, &link, source, error);
    }
    if (!joint) {
        link.joint = "base";
        return add_chain(r, r->def.mount == CZ_MOUNT_PLANAR ? planar : floating, &own_axes, source, link,
                         error);
    }
    const char *type = NULL;
    CZ_TRY(cz_xml_text(joint, "name", &link.joint, error));
    CZ_TRY(cz_xml_text(joint, "type", &type, error));
    CZ_NEED(cz_urdf_warn_of_slips(r, joint, CZ_NAMES("origin", "axis", "limit", "mimic")));
    CZ_TRY(cz_urdf_read_origin(r, joint, &link.origin, error));
    if (strcmp(type, "floating") == 0) {
        return add_chain(r, floating, &own_axes, joint, link, error);
    }
    return strcmp(type, "planar") == 0 ? add_planar(r, joint, link, error)
                                       : add_simple(r, joint, type, link, error);
}

cz_status cz_urdf_read_mimics(cz_urdf_reading *r, cz_error *error)
{
    for (size_t i = 0; i < r->links.count; i++) {
        cz_model_link_def *link = &r->links.items[i];
        const cz_element *mimic = cz_xml_find(r->sources.items[i]->first, "mimic");
        if (!mimic || link->type == CZ_JOINT_FIXED) {
            continue;
        }
        CZ_NEED(cz_urdf_warn_of_slips(r, mimic, CZ_NAMES("multiplier", "offset")));
        const char *leader = NULL;
        CZ_TRY(cz_xml_text(mimic, "joint", &leader, error));
        CZ_TRY(cz_xml_numbers(mimic, "multiplier", 1, &link->multiplier, error));
        CZ_TRY(cz_xml_numbers(mimic, "offset", 1, &link->offset, error));
        link->mimic = cz_text_index_get(&r->link_of_joint, leader, strlen(leader));
        if (link->mimic == CZ_NONE) {
            cz_text_phrase guess = cz_scene_suggest(&r->link_of_joint, leader);
            return cz_xml_fail(mimic, error, "joint %s mimics %s, which is no joint of this file%s",
                               cz_text_quote(link->joint).text, cz_text_quote(leader).text,
                               guess.text[0] ? guess.text : "; correct the name, or remove the <mimic>");
        }
    }
    return CZ_OK;
}
