/* Builds a mesh's tree from the top. Triangles are parted by the surface area heuristic (Goldsmith and
 * Salmon) over bins (Wald), at counts that fill the lowest nodes, and each part then gets an oriented box. */
#include "server/collision/mesh/mesh.h"

#define BINS 16

/* Each part has at least one in this many of the triangles, which bounds the tree's depth. */
#define LEAST_SHARE 8

/* Up to this many triangles each has a leaf to itself, which is quicker and takes twice the memory. */
#define SINGLE_LEAVES_LIMIT 65536

/* A box's axes come from about this many of its triangles. */
#define SAMPLES 128

typedef struct item {
    cz_four_floats low, high;
} item;

typedef struct builder {
    cz_mesh *mesh;
    item *items; /* in step with the mesh's order */
    uint32_t leaf_size;
    CZ_ARRAY(cz_boxes) nodes;
} builder;

typedef struct range {
    uint32_t first, count;
} range;

static const item no_item = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static item joined(item a, item b)
{
    return (item){-cz_four_max(-a.low, -b.low), cz_four_max(a.high, b.high)};
}

/* Half the surface. A share of the edges' lengths tells apart boxes that are lines. */
static double area_of(double x, double y, double z)
{
    return x * y + y * z + z * x + 1e-3 * (x * x + y * y + z * z);
}

static double cost_of(item box, uint32_t count)
{
    cz_four_floats size = box.high - box.low;
    return count ? area_of(size[0], size[1], size[2]) * count : 0;
}

static float key_of(const item *of, int axis)
{
    return of->low[axis] + of->high[axis];
}

/* Hoare's selection: afterwards no key before `nth` is greater than one from there on. The pivot is drawn by
 * a hash, so that no usual order is slow. */
static void select_nth(builder *build, range part, int axis, uint32_t nth)
{
    item *items = build->items + part.first;
    uint32_t *order = build->mesh->order + part.first;
    int64_t low = 0;
    int64_t high = (int64_t)part.count - 1;
    for (uint64_t draw = part.first; low < high;) {
        draw = draw * 6364136223846793005U + 1442695040888963407U;
        float pivot = key_of(&items[low + (int64_t)((draw >> 32) * (uint64_t)(high - low + 1) >> 32)], axis);
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            while (key_of(&items[i], axis) < pivot) {
                i++;
            }
            while (key_of(&items[j], axis) > pivot) {
                j--;
            }
            if (i <= j) {
                item moved = items[i];
                uint32_t index = order[i];
                items[i] = items[j];
                order[i++] = order[j];
                items[j] = moved;
                order[j--] = index;
            }
        }
        low = j < nth ? i : low;
        high = nth < i ? j : high;
    }
}

typedef struct bins {
    item boxes[BINS];
    uint32_t counts[BINS];
} bins;

typedef struct cut {
    int axis;
    uint32_t count; /* before it */
    double cost;
} cut;

static void try_cuts(const bins *along, int axis, uint32_t total, cut *best)
{
    double after[BINS];
    item box = no_item;
    uint32_t count = 0;
    for (int i = BINS - 1; i > 0; i--) {
        box = joined(box, along->boxes[i]);
        count += along->counts[i];
        after[i] = cost_of(box, count);
    }
    box = no_item;
    count = 0;
    for (int i = 1; i < BINS; i++) {
        box = joined(box, along->boxes[i - 1]);
        count += along->counts[i - 1];
        double cost = cost_of(box, count) + after[i];
        if (cost < best->cost && CZ_MIN(count, total - count) > total / LEAST_SHARE) {
            *best = (cut){axis, count, cost};
        }
    }
}

static cut find_cut(const item *items, uint32_t count, bool by_area)
{
    item keys = no_item;
    for (uint32_t i = 0; i < count; i++) {
        cz_four_floats key = items[i].low + items[i].high;
        keys = joined(keys, (item){key, key});
    }
    cz_four_floats size = keys.high - keys.low;
    int longest = size[1] > size[0];
    cut best = {size[2] > size[longest] ? 2 : longest, count / 2, INFINITY};
    for (int axis = 0; by_area && axis < 3; axis++) {
        bins along = {0};
        for (int i = 0; i < BINS; i++) {
            along.boxes[i] = no_item;
        }
        double scale = (BINS - 0.5) / (size[axis] + CZ_NO_LENGTH);
        for (uint32_t i = 0; i < count; i++) {
            int bin = (int)((key_of(&items[i], axis) - keys.low[axis]) * scale);
            along.boxes[bin] = joined(along.boxes[bin], items[i]);
            along.counts[bin]++;
        }
        try_cuts(&along, axis, count, &best);
    }
    return best;
}

/* Returns the number of parts. Each but one is a multiple of the grain. */
static int split(builder *build, range whole, range *parts)
{
    uint32_t full = CZ_FLOATS * build->leaf_size;
    uint32_t grain = CZ_MAX(whole.count > full ? full : build->leaf_size, 1);
    parts[0] = whole;
    for (int count = 1; count < CZ_FLOATS; count++) {
        range *largest = parts;
        for (int i = 1; i < count; i++) {
            largest = parts[i].count > largest->count ? &parts[i] : largest;
        }
        if (largest->count <= grain) {
            return count;
        }
        cut best = find_cut(build->items + largest->first, largest->count, largest->count > full);
        uint32_t grains = CZ_MIN((best.count + grain / 2) / grain, (largest->count - 1) / grain);
        uint32_t before = CZ_MAX(grains, 1) * grain;
        select_nth(build, *largest, best.axis, before);
        parts[count] = (range){largest->first + before, largest->count - before};
        largest->count = before;
    }
    return CZ_FLOATS;
}

static cz_tri centred(const cz_mesh *mesh, uint32_t place)
{
    cz_tri tri = cz_mesh_triangle(mesh, mesh->order[place]);
    return (cz_tri){
        {cz_sub(tri.at[0], mesh->centre), cz_sub(tri.at[1], mesh->centre), cz_sub(tri.at[2], mesh->centre)}};
}

/* The rows of `axes` are the box's. It replaces `best` if it has less than `least` area. */
static void try_axes(const cz_mesh *mesh, range part, const cz_mat3 *axes, cz_obb *best, double *least)
{
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (uint32_t i = 0; i < part.count; i++) {
        cz_tri tri = centred(mesh, part.first + i);
        for (int k = 0; k < 9; k++) {
            double along = cz_dot(tri.at[k / 3], axes->row[k % 3]);
            low[k % 3] = cz_lesser(along, low[k % 3]);
            high[k % 3] = cz_greater(along, high[k % 3]);
        }
    }
    double area = area_of(high[0] - low[0], high[1] - low[1], high[2] - low[2]);
    if (area >= *least) {
        return;
    }
    *least = area;
    double centre[3];
    cz_vec3_store(centre, cz_unrotate(axes, cz_scale(cz_add(cz_vec3_load(low), cz_vec3_load(high)), 0.5)));
    for (int i = 0; i < 3; i++) {
        best->centre[i] = (float)centre[i];
        best->half[i] = (float)((high[i] - low[i]) / 2);
        best->axes[i][0] = (float)axes->row[i].x;
        best->axes[i][1] = (float)axes->row[i].y;
        best->axes[i][2] = (float)axes->row[i].z;
    }
}

static cz_mat3 principal_axes(const cz_mesh *mesh, range part)
{
    cz_vec3 origin = centred(mesh, part.first).at[0];
    double count = 0;
    double first[3] = {0};
    double covariance[3][3] = {{0}};
    for (uint32_t i = 0; i < part.count; i += 1 + part.count / SAMPLES) {
        cz_tri tri = centred(mesh, part.first + i);
        for (int corner = 0; corner < 3; corner++) {
            double at[3];
            cz_vec3_store(at, cz_sub(tri.at[corner], origin));
            count++;
            for (int k = 0; k < 3; k++) {
                first[k] += at[k];
                covariance[k][0] += at[k] * at[0];
                covariance[k][1] += at[k] * at[1];
                covariance[k][2] += at[k] * at[2];
            }
        }
    }
    for (int k = 0; k < 9; k++) {
        covariance[k / 3][k % 3] -= first[k / 3] * first[k % 3] / count;
    }
    double turn[4] = {0, 0, 0, 1};
    cz_turn_to_principal_axes(covariance, turn);
    turn[3] = -turn[3];
    return cz_mat3_of_quaternion(turn);
}

/* A leaf's box lies along an edge of its first triangle. Another's has the principal axes, or the mesh's own,
 * which suit most that people build. */
static cz_obb fit(const cz_mesh *mesh, range part)
{
    cz_obb best = {0};
    double least = INFINITY;
    cz_tri tri = centred(mesh, part.first);
    cz_vec3 normal = cz_tri_normal(&tri);
    if (part.count <= CZ_LEAF_TRIANGLES && !cz_vec3_is_zero(normal)) {
        for (int i = 0; i < 3; i++) {
            cz_vec3 across = cz_unit(cz_cross(normal, cz_sub(tri.at[(i + 1) % 3], tri.at[i])));
            try_axes(mesh, part, &(cz_mat3){{cz_cross(across, normal), across, normal}}, &best, &least);
        }
        return best;
    }
    cz_mat3 principal = principal_axes(mesh, part);
    try_axes(mesh, part, &(cz_mat3){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, &best, &least);
    try_axes(mesh, part, &principal, &best, &least);
    return best;
}

static void put(cz_boxes *boxes, int lane, const cz_obb *box, uint32_t child)
{
    boxes->centre.x[lane] = box->centre[0];
    boxes->centre.y[lane] = box->centre[1];
    boxes->centre.z[lane] = box->centre[2];
    for (int i = 0; i < 3; i++) {
        boxes->axes[i].x[lane] = box->axes[i][0];
        boxes->axes[i].y[lane] = box->axes[i][1];
        boxes->axes[i].z[lane] = box->axes[i][2];
        boxes->half[i][lane] = box->half[i];
    }
    boxes->children[lane] = child;
}

/* NOLINTNEXTLINE(misc-no-recursion): LEAST_SHARE bounds the depth */
static bool add_node(builder *build, range whole)
{
    size_t node = build->nodes.count;
    if (!cz_array_push(&build->nodes, (cz_boxes){.half[0] = cz_floats_all(-1)})) {
        return false;
    }
    range parts[CZ_FLOATS];
    int count = split(build, whole, parts);
    for (int i = 0; i < count; i++) {
        uint32_t child = (uint32_t)build->nodes.count;
        if (parts[i].count <= build->leaf_size) {
            child = CZ_LEAF | parts[i].first << 1 | (parts[i].count - 1);
        } else if (!add_node(build, parts[i])) {
            return false;
        }
        cz_obb box = fit(build->mesh, parts[i]);
        put(&build->nodes.items[node], i, &box, child);
    }
    return true;
}

bool cz_mesh_build_tree(cz_mesh *mesh)
{
    range all = {0, mesh->triangle_count};
    builder build = {.mesh = mesh, .leaf_size = all.count > SINGLE_LEAVES_LIMIT ? CZ_LEAF_TRIANGLES : 1};
    mesh->order = cz_allocate(all.count, sizeof *mesh->order);
    build.items = cz_allocate(all.count, sizeof *build.items);
    /* The lowest nodes are full, and those above seldom add a third. */
    size_t likely = (size_t)all.count * 4 / 3 / CZ_FLOATS / build.leaf_size + 1;
    bool built = mesh->order && build.items && cz_array_reserve(&build.nodes, likely);
    for (uint32_t i = 0; built && i < all.count; i++) {
        mesh->order[i] = i;
        cz_tri tri = centred(mesh, i);
        build.items[i] = no_item;
        for (int k = 0; k < 3; k++) {
            cz_four_floats at = {(float)tri.at[k].x, (float)tri.at[k].y, (float)tri.at[k].z};
            build.items[i] = joined(build.items[i], (item){at, at});
        }
    }
    built = built && add_node(&build, all);
    cz_free(build.items);
    mesh->nodes = build.nodes.items;
    if (built) {
        mesh->box = fit(mesh, all);
    }
    return built;
}
