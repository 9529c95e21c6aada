/* Checks that a URDF's joints make one tree of its links, and walks it. */
#include <stdio.h>

#include "client/scene/robots/urdf.h"
#include "client/scene/scene.h"
#include "proto/search.h"
#include "proto/validate.h"

#define BREAK_IT "a URDF is a tree, so remove one of its joints, or let a <mimic> stand in for it"

typedef struct node {
    const char *name;
    const cz_element *link, *joint; /* the second is NULL for a root */
    uint32_t parent, first_child, last_child, next_sibling;
    uint32_t index; /* among the model's links, once it has been walked */
} node;

typedef struct tree {
    CZ_ARRAY(node) nodes;
    cz_text_index by_name, joint_lines;
} tree;

static const char *joint_name(const node *child)
{
    return cz_xml_attribute(child->joint, "name");
}

static cz_status read_link(tree *links, const cz_element *link, cz_error *error)
{
    const char *name = NULL;
    CZ_TRY(cz_xml_text(link, "name", &name, error));
    CZ_TRY(cz_xml_blame(link, cz_validate_name(name, "a link", error), error));
    if (links->nodes.count == CZ_MAX_LINKS) {
        return cz_text_fail(error, CZ_ERROR_LIMIT, link->file, link->line,
                            "the robot has more than the limit of %d links", CZ_MAX_LINKS);
    }
    uint32_t first = cz_text_index_get(&links->by_name, name, strlen(name));
    if (first < links->nodes.count) {
        return cz_xml_fail(link, error, "duplicate link %s; line %" PRIu64 " has it too",
                           cz_text_quote(name).text, links->nodes.items[first].link->line);
    }
    CZ_NEED(
        cz_text_index_put(&links->by_name, name, strlen(name), (uint32_t)links->nodes.count) &&
        cz_array_push(&links->nodes, (node){name, link, NULL, CZ_NONE, CZ_NONE, CZ_NONE, CZ_NONE, CZ_NONE}));
    return CZ_OK;
}

static cz_status find_end(const tree *links, const cz_element *joint, const char *title, const char *end,
                          uint32_t *index, cz_error *error)
{
    const cz_element *element = cz_xml_find(joint->first, end);
    if (!element) {
        return cz_xml_fail(joint, error, "joint %s needs a <%s link=\"NAME\"/>", cz_text_quote(title).text,
                           end);
    }
    const char *name = NULL;
    CZ_TRY(cz_xml_text(element, "link", &name, error));
    *index = cz_text_index_get(&links->by_name, name, strlen(name));
    if (*index == CZ_NONE) {
        cz_text_phrase guess = cz_scene_suggest(&links->by_name, name);
        return cz_xml_fail(element, error, "joint %s has the %s %s, which is no link of this file%s",
                           cz_text_quote(title).text, end, cz_text_quote(name).text,
                           guess.text[0] ? guess.text : "; add a <link> of that name");
    }
    return CZ_OK;
}

static cz_status read_joint(tree *links, const cz_element *joint, cz_error *error)
{
    const char *name = NULL;
    CZ_TRY(cz_xml_text(joint, "name", &name, error));
    uint32_t first = cz_text_index_get(&links->joint_lines, name, strlen(name));
    if (first != CZ_NONE) {
        return cz_xml_fail(joint, error, "duplicate joint %s; line %" PRIu32 " has it too",
                           cz_text_quote(name).text, first);
    }
    CZ_NEED(cz_text_index_put(&links->joint_lines, name, strlen(name), (uint32_t)joint->line));
    uint32_t above = 0;
    uint32_t below = 0;
    CZ_TRY(find_end(links, joint, name, "parent", &above, error));
    CZ_TRY(find_end(links, joint, name, "child", &below, error));
    node *parent = &links->nodes.items[above];
    node *child = &links->nodes.items[below];
    if (child->joint) {
        return cz_xml_fail(
            joint, error,
            "joint %s closes a loop: link %s is already the child of joint %s, on line %" PRIu64
            "; " BREAK_IT,
            cz_text_quote(name).text, cz_text_quote(child->name).text, cz_text_quote(joint_name(child)).text,
            child->joint->line);
    }
    child->joint = joint;
    child->parent = above;
    *(parent->last_child == CZ_NONE ? &parent->first_child
                                    : &links->nodes.items[parent->last_child].next_sibling) = below;
    parent->last_child = below;
    return CZ_OK;
}

static cz_status refuse_loop(const node *nodes, uint32_t start, cz_error *error)
{
    char names[256] = "";
    const cz_element *last = nodes[start].joint;
    uint32_t at = start;
    do {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "",
                 cz_text_quote(joint_name(&nodes[at])).text);
        last = nodes[at].joint->line > last->line ? nodes[at].joint : last;
        at = nodes[at].parent;
    } while (at != start);
    return cz_xml_fail(last, error, "a loop of joints leads from link %s back to it: %s; " BREAK_IT,
                       cz_text_quote(nodes[start].name).text, names);
}

/* Each climb leaves its number in the links that it passes, and ends at one that has any. */
static cz_status find_root(tree *links, uint32_t *root, cz_error *error)
{
    node *nodes = links->nodes.items;
    for (uint32_t climb = 0; climb < links->nodes.count; climb++) {
        uint32_t at = climb;
        for (; at != CZ_NONE && nodes[at].index == CZ_NONE; at = nodes[at].parent) {
            nodes[at].index = climb;
        }
        CZ_TRY(at != CZ_NONE && nodes[at].index == climb ? refuse_loop(nodes, at, error) : CZ_OK);
    }
    *root = CZ_NONE;
    for (uint32_t i = 0; i < links->nodes.count; i++) {
        if (!nodes[i].joint && *root != CZ_NONE) {
            return cz_xml_fail(nodes[i].link, error,
                               "links %s and %s both have no parent; join them with a <joint>, or remove one",
                               cz_text_quote(nodes[*root].name).text, cz_text_quote(nodes[i].name).text);
        }
        *root = nodes[i].joint ? *root : i;
    }
    return CZ_OK;
}

static cz_status visit(cz_urdf_reading *r, node *nodes, uint32_t at, cz_error *error)
{
    cz_model_link_def link;
    cz_model_link_def_init(&link, sizeof link);
    link.name = nodes[at].name;
    link.parent = nodes[at].joint ? nodes[nodes[at].parent].index : CZ_NO_LINK;
    CZ_TRY(cz_urdf_read_joint(r, nodes[at].joint, nodes[at].joint ? nodes[at].joint : nodes[at].link, link,
                              error));
    nodes[at].index = (uint32_t)r->links.count - 1;
    return cz_urdf_read_shapes(r, nodes[at].link, error);
}

static uint32_t next_in_walk(const node *nodes, uint32_t at)
{
    if (nodes[at].first_child != CZ_NONE) {
        return nodes[at].first_child;
    }
    while (at != CZ_NONE && nodes[at].next_sibling == CZ_NONE) {
        at = nodes[at].parent;
    }
    return at == CZ_NONE ? at : nodes[at].next_sibling;
}

static cz_status read_tree(cz_urdf_reading *r, tree *links, const cz_element *robot, cz_error *error)
{
    CZ_EACH_CHILD (link, robot, "link") {
        CZ_TRY(read_link(links, link, error));
    }
    if (links->nodes.count == 0) {
        bool semantic = cz_xml_find(robot->first, "group") || cz_xml_find(robot->first, "disable_collisions");
        return cz_xml_fail(robot, error, "the robot has no <link>%s", semantic ? "; this is an SRDF" : "");
    }
    CZ_EACH_CHILD (joint, robot, "joint") {
        CZ_TRY(read_joint(links, joint, error));
    }
    uint32_t at = 0;
    CZ_TRY(find_root(links, &at, error));
    for (; at != CZ_NONE; at = next_in_walk(links->nodes.items, at)) {
        CZ_TRY(visit(r, links->nodes.items, at, error));
    }
    return CZ_OK;
}

cz_status cz_urdf_read_tree(cz_urdf_reading *r, const cz_element *robot, cz_error *error)
{
    tree links = {0};
    cz_status status = read_tree(r, &links, robot, error);
    cz_array_free(&links.nodes);
    cz_text_index_free(&links.by_name);
    cz_text_index_free(&links.joint_lines);
    return status;
}
