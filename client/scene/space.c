/* A hierarchy of hashed grids. A body is listed by its centre on the first level whose cells are as wide as
 * it is, so a test visits a few cells on its own level and on each coarser one. It would visit too many on
 * the finer ones, so a body is also listed, as a smaller one, on each coarser level that tests will start
 * from. */
#include "client/scene/space.h"

#include "server/base/pose.h"
#include "server/base/vec3.h"

enum {
    UNIT_LEVEL = 64,   /* its cells are a metre wide */
    EXACT_EFFORT = 16, /* what finding a distance costs, roughly */
};

/* Cells further out than this share the last, which keeps their numbers within an integer. */
#define FARTHEST_CELL 0x1p62

typedef struct probe {
    cz_space *space;
    cz_space_item item;
    double gap;
    uint32_t obstacle;
    cz_error *error;
} probe;

static cz_space_shape measure_points(const cz_shape_def *def)
{
    cz_space_shape shape = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = 0; i < def->vertex_count; i++) {
            low = fmin(low, def->vertices[3 * i + axis]);
            high = fmax(high, def->vertices[3 * i + axis]);
        }
        shape.centre[axis] = (low + high) / 2;
        shape.half[axis] = (high - low + def->thickness) / 2 + def->radius;
    }
    return shape;
}

/* Its solid goes down from its lowest height by its longer side. */
static cz_space_shape measure_heights(const cz_shape_def *def)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < def->rows * def->columns; i++) {
        low = fmin(low, def->heights[i]);
        high = fmax(high, def->heights[i]);
    }
    low -= fmax(def->size[0], def->size[1]);
    return (cz_space_shape){.centre[2] = (low + high) / 2,
                            .half = {def->size[0] / 2, def->size[1] / 2, (high - low) / 2}};
}

static cz_space_shape measure_whole(const cz_shape_def *def)
{
    cz_space_shape shape = {.half = {def->radius, def->radius, def->length / 2}};
    if (def->vertex_count) {
        shape = measure_points(def);
    } else if (def->type == CZ_SHAPE_HEIGHTFIELD) {
        shape = measure_heights(def);
    } else if (def->type == CZ_SHAPE_BOX) {
        cz_vec3_store(shape.half, cz_scale(cz_vec3_load(def->size), 0.5));
    } else if (def->type == CZ_SHAPE_ELLIPSOID) {
        memcpy(shape.half, def->radii, sizeof shape.half);
    } else if (def->type == CZ_SHAPE_SPHERE || def->type == CZ_SHAPE_CAPSULE) {
        shape.half[2] += def->radius;
        shape.radius = shape.half[2];
        return shape;
    }
    shape.radius = cz_length(cz_vec3_load(shape.half));
    return shape;
}

static cz_space_item place(const cz_space_shape *shape, cz_pose pose)
{
    cz_quaternion_normalize(pose.orientation);
    cz_mat3 rotation = cz_mat3_of_quaternion(pose.orientation);
    cz_space_item item = {.radius = shape->radius};
    for (size_t axis = 0; axis < 3; axis++) {
        cz_vec3 row = rotation.row[axis];
        cz_vec3 reach = {fabs(row.x), fabs(row.y), fabs(row.z)};
        item.centre[axis] = pose.position[axis] + cz_dot(row, cz_vec3_load(shape->centre));
        item.half[axis] = fmin(cz_dot(reach, cz_vec3_load(shape->half)), shape->radius);
    }
    return item;
}

static cz_space_shape measure(const cz_shape_def *def)
{
    if (def->type != CZ_SHAPE_COMPOUND) {
        return measure_whole(def);
    }
    double low[3] = {INFINITY, INFINITY, INFINITY};
    double high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < def->part_count; i++) {
        cz_space_shape part = measure_whole(&def->parts[i]);
        cz_space_item item = place(&part, def->part_poses[i]);
        for (size_t axis = 0; axis < 3; axis++) {
            low[axis] = fmin(low[axis], item.centre[axis] - item.half[axis]);
            high[axis] = fmax(high[axis], item.centre[axis] + item.half[axis]);
        }
    }
    double corners[6] = {low[0], low[1], low[2], high[0], high[1], high[2]};
    return measure_whole(&(cz_shape_def){.vertices = corners, .vertex_count = 2});
}

cz_status cz_space_open(cz_space *space, const cz_scene *scene, cz_error *error)
{
    *space = (cz_space){.scene = scene, .shapes = cz_allocate(scene->shapes.count, sizeof *space->shapes)};
    CZ_NEED(space->shapes);
    for (size_t i = 0; i < scene->shapes.count; i++) {
        space->shapes[i] = measure(scene->shapes.items + i);
    }
    return CZ_OK;
}

static int level_of(const cz_space *space, cz_id shape, double gap)
{
    int exponent = 0;
    double width = fmax(2 * (space->shapes[shape - 1].radius + gap), CZ_MIN_SIZE);
    frexp(nextafter(width, 0), &exponent); /* a width that is a power of two fits that level */
    return UNIT_LEVEL + exponent;
}

void cz_space_expect(cz_space *space, cz_id shape, double gap)
{
    space->asked[level_of(space, shape, gap)] = true;
}

static double cells_a_metre(int level)
{
    return ldexp(1, UNIT_LEVEL - level);
}

static int64_t cell_of(double in_cells)
{
    double kept = CZ_MAX(-FARTHEST_CELL, CZ_MIN(in_cells, FARTHEST_CELL));
    return (int64_t)kept - (kept < (double)(int64_t)kept);
}

/* Two cells with one key would only share a list. */
static uint64_t key_of(int level, bool smaller, int64_t x, int64_t y, int64_t z)
{
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t key = (2 * (uint64_t)level + smaller) * odd + (uint64_t)z;
    key = (key ^ key >> 32) * odd + (uint64_t)y;
    key = (key ^ key >> 32) * odd + (uint64_t)x;
    return key ? key : 1;
}

static uint64_t key_at(int level, bool smaller, const double *point)
{
    double scale = cells_a_metre(level);
    return key_of(level, smaller, cell_of(point[0] * scale), cell_of(point[1] * scale),
                  cell_of(point[2] * scale));
}

static cz_space_item item_of(const cz_space *space, uint32_t body)
{
    const cz_body_def *def = space->scene->bodies.items + body;
    cz_space_item item = place(space->shapes + def->shape - 1, def->pose);
    item.body = body;
    return item;
}

static bool enlist(cz_space *space, cz_space_item item, int level, bool smaller)
{
    uint64_t key = key_at(level, smaller, item.centre);
    item.next = cz_id_map_get(&space->lists, key);
    return cz_array_push(&space->items, item) &&
           cz_id_map_put(&space->lists, key, (uint32_t)space->items.count - 1);
}

cz_status cz_space_add(cz_space *space, uint32_t body, cz_error *error)
{
    cz_id shape = space->scene->bodies.items[body].shape;
    if (space->scene->shapes.items[shape - 1].type == CZ_SHAPE_PLANE) {
        CZ_NEED(cz_array_push(&space->planes, body));
        return CZ_OK;
    }
    cz_space_item item = item_of(space, body);
    int own = level_of(space, shape, 0);
    space->present[own] = true;
    CZ_NEED(enlist(space, item, own, false));
    for (int level = own + 1; level < CZ_SPACE_LEVELS; level++) {
        CZ_NEED(!space->asked[level] || enlist(space, item, level, true));
    }
    return CZ_OK;
}

static cz_status build(cz_space *space, const cz_body_def *body, const cz_shape **shape, cz_error *error)
{
    cz_shape **built = &space->shapes[body->shape - 1].built;
    if (!*built) {
        const cz_scene *scene = space->scene;
        CZ_TRY(cz_text_blame(cz_shape_create(scene->shapes.items + body->shape - 1, built, error),
                             scene->file, scene->shape_lines.items[body->shape - 1], error));
    }
    *shape = *built;
    return CZ_OK;
}

static cz_status test_body(probe *p, uint32_t other)
{
    const cz_body_def *a = p->space->scene->bodies.items + p->item.body;
    const cz_body_def *b = p->space->scene->bodies.items + other;
    p->space->effort += EXACT_EFFORT;
    if (a->sensor || b->sensor || !(a->mask & b->layers) || !(b->mask & a->layers)) {
        return CZ_OK;
    }
    const cz_shape *shapes[2] = {0};
    cz_contact contact;
    CZ_TRY(build(p->space, a, shapes, p->error));
    CZ_TRY(build(p->space, b, shapes + 1, p->error));
    CZ_TRY(cz_shape_contact(shapes[0], &a->pose, shapes[1], &b->pose, &contact, p->error));
    if (contact.distance < p->gap - contact.tolerance) {
        p->obstacle = other;
    }
    return CZ_OK;
}

static bool are_near(const cz_space_item *a, const cz_space_item *b, double gap)
{
    bool near = true;
    double squared = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        double apart = a->centre[axis] - b->centre[axis];
        near &= fabs(apart) <= a->half[axis] + b->half[axis] + gap;
        squared += apart * apart;
    }
    double reach = a->radius + b->radius + gap;
    return near && squared <= reach * reach;
}

static cz_status test_list(probe *p, uint64_t key)
{
    for (uint32_t at = cz_id_map_get(&p->space->lists, key); at != CZ_NONE && p->obstacle == CZ_NONE;) {
        const cz_space_item *other = p->space->items.items + at;
        p->space->effort++;
        CZ_TRY(are_near(other, &p->item, p->gap) ? test_body(p, other->body) : CZ_OK);
        at = other->next;
    }
    return CZ_OK;
}

static cz_status test_level(probe *p, int level, bool smaller)
{
    uint64_t home = key_at(level, smaller, p->item.centre);
    CZ_TRY(test_list(p, home)); /* in a crowd, most tests end here */
    double scale = cells_a_metre(level);
    int64_t low[3];
    int64_t high[3];
    for (size_t axis = 0; axis < 3; axis++) {
        double reach = (p->item.half[axis] + p->gap) * scale + (smaller ? 0.25 : 0.5);
        low[axis] = cell_of(p->item.centre[axis] * scale - reach);
        high[axis] = cell_of(p->item.centre[axis] * scale + reach);
    }
    for (int64_t z = low[2]; z <= high[2]; z++) {
        for (int64_t y = low[1]; y <= high[1]; y++) {
            for (int64_t x = low[0]; x <= high[0] && p->obstacle == CZ_NONE; x++) {
                uint64_t key = key_of(level, smaller, x, y, z);
                CZ_TRY(key == home ? CZ_OK : test_list(p, key));
            }
        }
    }
    return CZ_OK;
}

cz_status cz_space_find_obstacle(cz_space *space, uint32_t body, double gap, uint32_t *obstacle,
                                 cz_error *error)
{
    probe p = {space, item_of(space, body), gap, CZ_NONE, error};
    int own = level_of(space, space->scene->bodies.items[body].shape, gap);
    bool any_smaller = memchr(space->present, true, (size_t)own) != NULL;
    CZ_TRY(any_smaller ? test_level(&p, own, true) : CZ_OK);
    for (int level = own; level < CZ_SPACE_LEVELS && p.obstacle == CZ_NONE; level++) {
        CZ_TRY(space->present[level] ? test_level(&p, level, false) : CZ_OK);
    }
    for (size_t i = 0; i < space->planes.count && p.obstacle == CZ_NONE; i++) {
        CZ_TRY(test_body(&p, space->planes.items[i]));
    }
    *obstacle = p.obstacle;
    return CZ_OK;
}

void cz_space_close(cz_space *space)
{
    for (size_t i = 0; space->shapes && i < space->scene->shapes.count; i++) {
        cz_shape_free(space->shapes[i].built);
    }
    cz_free(space->shapes);
    cz_array_free(&space->items);
    cz_id_map_free(&space->lists);
    cz_array_free(&space->planes);
}
