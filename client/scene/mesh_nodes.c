/* assimp follows a file's nodes by recursion, and copies a node for each place that has it. */
#include "client/scene/mesh_file.h"

enum {
    MAX_PLACED_NODES = 250 * 1000
};

typedef struct node {
    uint32_t first_link; /* plus one, so 0 for none */
    uint32_t height;
    uint32_t placed; /* itself and all below it, with each copy; 0 until it is known */
    bool entered;
} node;

typedef struct graph {
    node *nodes;
    const cz_node_link *links;
    uint32_t *next_links; /* of the same parent, plus one */
} graph;

static cz_status measure(const graph *g, node *here, uint32_t depth, cz_error *error)
{
    if (depth + here->height >= CZ_MAX_NODE_DEPTH) {
        return cz_fail(error, CZ_ERROR_LIMIT, "nodes nest more than %d deep", CZ_MAX_NODE_DEPTH);
    }
    if (here->entered) {
        return here->placed ? CZ_OK : cz_malformed(error, "its nodes form a cycle: one is inside itself");
    }
    here->entered = true;
    uint32_t placed = 1;
    for (uint32_t link = here->first_link; link; link = g->next_links[link - 1]) {
        node *child = g->nodes + g->links[link - 1].child;
        CZ_TRY(measure(g, child, depth + 1, error));
        here->height = CZ_MAX(here->height, child->height + 1);
        placed += child->placed;
        if (placed > MAX_PLACED_NODES) {
            return cz_fail(error, CZ_ERROR_LIMIT, "more than %d nodes, counting each instance",
                           MAX_PLACED_NODES);
        }
    }
    here->placed = placed;
    return CZ_OK;
}

cz_status cz_nodes_check(size_t node_count, const cz_node_link *links, size_t link_count, cz_error *error)
{
    graph g = {cz_allocate(node_count, sizeof(node)), links, cz_allocate(link_count, sizeof(uint32_t))};
    cz_status status = g.nodes && g.next_links ? CZ_OK : cz_fail_memory(error);
    for (size_t i = 0; status == CZ_OK && i < link_count; i++) {
        g.next_links[i] = g.nodes[links[i].parent].first_link;
        g.nodes[links[i].parent].first_link = (uint32_t)i + 1;
    }
    for (size_t i = 0; status == CZ_OK && i < node_count; i++) {
        status = measure(&g, g.nodes + i, 0, error);
    }
    cz_free(g.nodes);
    cz_free(g.next_links);
    return status;
}
