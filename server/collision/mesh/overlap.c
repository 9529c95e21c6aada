/* Two triangles share a point exactly if an edge of one meets the other. Only signs of determinants decide.
 */
#include "server/collision/mesh/triangle.h"
#include "server/collision/primitives/exact.h"

typedef struct flat {
    double x, y;
} flat;

static flat seen_along(cz_vec3 point, int axis)
{
    return (flat){axis == 0 ? point.y : point.x, axis == 2 ? point.y : point.z};
}

static int turn(flat a, flat b, flat c)
{
    return cz_orient2d(a.x, a.y, b.x, b.y, c.x, c.y);
}

static bool ranges_meet(double a, double b, double c, double d)
{
    return cz_lesser(a, b) <= cz_greater(c, d) && cz_lesser(c, d) <= cz_greater(a, b);
}

static bool segments_meet(flat p, flat q, flat a, flat b)
{
    return ranges_meet(p.x, q.x, a.x, b.x) && ranges_meet(p.y, q.y, a.y, b.y) &&
           turn(p, q, a) * turn(p, q, b) <= 0 && turn(a, b, p) * turn(a, b, q) <= 0;
}

static bool shadows_meet(cz_vec3 from, cz_vec3 to, const cz_tri *tri, int axis)
{
    flat p = seen_along(from, axis);
    flat q = seen_along(to, axis);
    int turns = 0;
    for (int i = 0; i < 3; i++) {
        flat a = seen_along(tri->at[i], axis);
        flat b = seen_along(tri->at[(i + 1) % 3], axis);
        if (segments_meet(p, q, a, b)) {
            return true;
        }
        turns += turn(a, b, p);
    }
    return turns == 3 || turns == -3;
}

/* `level` says that both ends are in the triangle's plane, or that it has none. */
static bool edge_meets(cz_vec3 from, cz_vec3 to, const cz_tri *tri, bool level)
{
    unsigned signs = 0; /* a bit for -1, 0 and 1 */
    for (int i = 0; i < 3; i++) {
        signs |= 1U << (1 + cz_orient3d(from, to, tri->at[i], tri->at[(i + 1) % 3]));
        if ((signs & 5) == 5) {
            return false;
        }
    }
    /* Figures in one plane meet if all three shadows do, since one of those shows the plane faithfully. */
    return !level || (signs == 2 && shadows_meet(from, to, tri, 2) && shadows_meet(from, to, tri, 1) &&
                      shadows_meet(from, to, tri, 0));
}

/* False if the corners are all strictly on one side of the face. */
static bool find_sides(const cz_tri *face, const cz_tri *corners, int *sides)
{
    for (int i = 0; i < 3; i++) {
        sides[i] = cz_orient3d(face->at[0], face->at[1], face->at[2], corners->at[i]);
    }
    return sides[0] == 0 || sides[0] != sides[1] || sides[0] != sides[2];
}

static bool any_edge_meets(const cz_tri *edges, const int *sides, const cz_tri *face)
{
    for (int i = 0; i < 3; i++) {
        int next = (i + 1) % 3;
        if (sides[i] * sides[next] <= 0 &&
            edge_meets(edges->at[i], edges->at[next], face, sides[i] == sides[next])) {
            return true;
        }
    }
    return false;
}

bool cz_tris_overlap(const cz_tri *a, const cz_tri *b)
{
    int sides_a[3];
    int sides_b[3];
    return find_sides(b, a, sides_a) && find_sides(a, b, sides_b) &&
           (any_edge_meets(a, sides_a, b) || any_edge_meets(b, sides_b, a));
}
