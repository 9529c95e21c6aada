/* Looking for what starts crossed. */
#include "server/dynamics/thin/check.h"

#include "server/base/error.h"
#include "server/base/sort.h"
#include "server/dynamics/thin/skin.h"
#include "server/dynamics/thin/weave.h"

static bool is_found(const cz_snag *snag)
{
    return snag->parties[0] != CZ_NONE;
}

static bool is_held(const cz_rig *rig, uint32_t particle)
{
    return rig->particles.items[particle].pinned || rig->particles.items[particle].buried_in;
}

static cz_tri tri_of_edge(const cz_rig *rig, uint32_t obstacle, const cz_thin_edge *edge)
{
    cz_vec3 last = cz_place_seen_by(rig->work, obstacle, edge->ends[1], 0);
    return (cz_tri){{cz_place_seen_by(rig->work, obstacle, edge->ends[0], 0), last, last}};
}

static bool has_corner(const uint32_t *corners, uint32_t particle)
{
    return corners[0] == particle || corners[1] == particle || corners[2] == particle;
}

/* These are false when memory has run out. */

static bool check_faces(const cz_rig *rig, const cz_octree *faces, cz_snag *snag)
{
    cz_indices *found = &rig->work->candidates.found;
    for (size_t index = 0; index < rig->edges.count && !is_found(snag); index++) {
        const cz_thin_edge *edge = &rig->edges.items[index];
        cz_tri own = tri_of_edge(rig, CZ_NONE, edge);
        cz_extent extent = cz_extent_around(own.at, 2);
        found->count = 0;
        if (!cz_octree_find(faces, &extent, found)) {
            return false;
        }
        for (size_t i = 0; i < found->count; i++) {
            const cz_thin_face *face = &rig->faces.items[found->items[i]];
            const uint32_t *corners = face->corners;
            cz_tri tri = {
                {faces->vertices[corners[0]], faces->vertices[corners[1]], faces->vertices[corners[2]]}};
            if (!has_corner(corners, edge->ends[0]) && !has_corner(corners, edge->ends[1]) &&
                !cz_rig_parts(rig, edge->body, face->body) && cz_tris_overlap(&own, &tri)) {
                *snag = (cz_snag){{edge->body, face->body}, {edge->ends[0], corners[0]}};
            }
        }
    }
    return true;
}

static bool check_own_faces(const cz_rig *rig, cz_snag *snag)
{
    uint32_t *corners = cz_allocate(rig->faces.count, sizeof(uint32_t[3]));
    for (size_t i = 0; corners && i < 3 * rig->faces.count; i++) {
        corners[i] = rig->faces.items[i / 3].corners[i % 3];
    }
    cz_octree faces = {0};
    bool checked = corners &&
                   cz_octree_build(&faces, rig->work->starts.items, corners, rig->faces.count,
                                   cz_octree_depth_for(rig->faces.count)) &&
                   check_faces(rig, &faces, snag);
    cz_octree_free(&faces);
    cz_free(corners);
    return checked;
}

/* A triangle, or an edge with its second end twice. */
static bool check_skin_with(const cz_rig *rig, uint32_t obstacle, uint32_t body, const uint32_t *corners,
                            cz_snag *snag)
{
    if (is_found(snag) || is_held(rig, corners[0]) || is_held(rig, corners[1]) || is_held(rig, corners[2]) ||
        cz_rig_parts(rig, body, rig->body_count + obstacle)) {
        return true;
    }
    const cz_obstacle_skin *skin = &rig->obstacles.items[obstacle].skin;
    cz_tri own;
    for (size_t k = 0; k < 3; k++) {
        own.at[k] = cz_place_seen_by(rig->work, obstacle, corners[k], 0);
    }
    cz_extent extent = cz_extent_around(own.at, 3);
    cz_indices *found = &rig->work->candidates.found;
    found->count = 0;
    bool listed = cz_skin_find(skin, &extent, found);
    for (size_t i = 0; listed && i < found->count; i++) {
        cz_tri other = cz_mesh_triangle(skin->mesh, found->items[i]);
        if (cz_tris_overlap(&own, &other)) {
            *snag = (cz_snag){{body, rig->body_count + obstacle}, {corners[0], CZ_NONE}};
        }
    }
    return listed;
}

static bool check_skin(const cz_rig *rig, uint32_t obstacle, cz_snag *snag)
{
    bool checked = true;
    for (size_t i = 0; checked && i < rig->edges.count; i++) {
        const cz_thin_edge *edge = &rig->edges.items[i];
        checked =
            !edge->tube || check_skin_with(rig, obstacle, edge->body,
                                           (uint32_t[]){edge->ends[0], edge->ends[1], edge->ends[1]}, snag);
    }
    for (size_t i = 0; checked && i < rig->faces.count; i++) {
        checked = check_skin_with(rig, obstacle, rig->faces.items[i].body, rig->faces.items[i].corners, snag);
    }
    return checked;
}

/* A spring eases out what is in a convex obstacle by less than its thickness. */
static bool is_crossed(const cz_rig *rig, cz_thin_pair pair, cz_touch *touch)
{
    bool outside = cz_thin_pair_has_obstacle(&pair);
    bool crossed =
        pair.distance <= (outside ? -pair.thickness : 0) && cz_thin_pair_measure(rig, &pair, INFINITY, touch);
    for (uint32_t k = 0; crossed && outside && k < touch->count; k++) {
        crossed = !is_held(rig, touch->particles[k]);
    }
    return crossed;
}

static bool check_pairs(cz_rig *rig, cz_snag *snag)
{
    cz_detector detector = rig->detector;
    rig->detector = CZ_DETECTOR_EXACT;
    bool listed = cz_candidates_find(rig, false);
    rig->detector = detector;
    const cz_candidates *all = &rig->work->candidates;
    const uint64_t *first = NULL;
    for (size_t i = 0; listed && !all->too_many && i < all->pairs.count; i++) {
        const cz_thin_pair *pair = &all->pairs.items[i];
        cz_touch touch;
        if ((!first || cz_pair_order(pair->key[0], pair->key[1], first[0], first[1]) < 0) &&
            is_crossed(rig, *pair, &touch)) {
            first = pair->key;
            *snag = cz_thin_pair_snag(rig, pair, &touch);
        }
    }
    return listed;
}

bool cz_rig_find_crossing(cz_rig *rig, cz_snag *snag)
{
    *snag = (cz_snag){{CZ_NONE, CZ_NONE}, {CZ_NONE, CZ_NONE}};
    bool checked = cz_rig_prepare(rig, 0) && (rig->faces.count == 0 || check_own_faces(rig, snag));
    for (uint32_t i = 0; checked && i < rig->obstacles.count; i++) {
        checked = !rig->obstacles.items[i].skin.mesh || check_skin(rig, i, snag);
    }
    return checked && (is_found(snag) || check_pairs(rig, snag));
}

static cz_status check_alone(cz_rig *rig, const cz_shape_def *shape, cz_error *error)
{
    const char *kind = shape->type == CZ_SHAPE_CABLE ? "cable" : "cloth";
    cz_snag snag;
    CZ_TRY(cz_rig_add_shape(rig, shape, 1, 0, error));
    CZ_NEED(cz_rig_find_crossing(rig, &snag));
    if (is_found(&snag)) {
        return cz_fail(
            error, CZ_ERROR_INVALID, "the %s starts crossed: it meets itself near its vertices %u and %u",
            kind, CZ_MIN(snag.particles[0], snag.particles[1]), CZ_MAX(snag.particles[0], snag.particles[1]));
    }
    if (rig->work->candidates.too_many) {
        return cz_fail(error, CZ_ERROR_LIMIT,
                       "the %s is too thick for how close its vertices are: each is within reach of over a "
                       "thousand others",
                       kind);
    }
    return CZ_OK;
}

cz_status cz_thin_shape_check(const cz_shape_def *shape, cz_error *error)
{
    if (!shape->fabric || !shape->fabric->self_collision) {
        return CZ_OK;
    }
    cz_rig rig = {0};
    cz_status status = check_alone(&rig, shape, error);
    cz_rig_free(&rig);
    return status;
}
