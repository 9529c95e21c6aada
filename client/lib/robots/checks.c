/* Batches of configurations and paths. Each search carries the robots as a linkage, so the service keeps
 * none. */
#include <string.h>

#include "client/lib/robots/fleet.h"
#include "client/lib/robots/verdicts.h"
#include "client/lib/search.h"
#include "proto/search.h"
#include "proto/validate.h"

void cz_check_def_init(cz_check_def *def, size_t size)
{
    cz_def_init(def, size, &(cz_check_def){.reach = INFINITY}, sizeof *def);
}

/* Where a link or an attached body is, by a frame of the linkage. What neither moves in its frame nor has a
 * body needs no frame of its own. */
typedef struct seat {
    uint32_t frame; /* or CZ_NONE for the world */
    cz_pose offset;
    bool carried; /* some joint of a robot that is being checked moves it */
} seat;

typedef struct column {
    const cz_robot *robot;
    const cz_model_link_def *link;
} column;

typedef struct draft {
    const cz_fleet *fleet;
    const cz_check_def *def;
    cz_message *message; /* whose root is the search */
    cz_pb_search *search;
    cz_robot **robots;
    size_t link_count, joint_count; /* of all those */
    uint32_t *column_of_joint;
    column *columns;
    seat *bond_seats;
} draft;

static cz_status find_robots(draft *work, const cz_world *world, cz_error *error)
{
    const cz_check_def *def = work->def;
    CZ_TRY(cz_check_batch(def->robots, def->robot_count, error));
    if (def->robot_count == 0) {
        return cz_fail(error, CZ_ERROR_INVALID, "a check needs at least one robot");
    }
    CZ_NEED(work->robots = cz_arena_take(&work->message->arena, def->robot_count, sizeof *work->robots));
    for (size_t i = 0; i < def->robot_count; i++) {
        CZ_TRY(cz_fleet_find_robot(world, def->robots[i], &work->robots[i], error));
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (work->robots[earlier] == work->robots[i]) {
                return cz_fail(error, CZ_ERROR_INVALID, "robot \"%s\" is given twice", def->robots[i]);
            }
        }
        work->link_count += work->robots[i]->model->link_count;
        work->joint_count += work->robots[i]->model->joint_count;
    }
    return CZ_OK;
}

static column column_of(const draft *work, size_t joint)
{
    cz_robot *const *robot = work->robots;
    for (; joint >= (*robot)->model->joint_count; robot++) {
        joint -= (*robot)->model->joint_count;
    }
    return (column){*robot, &(*robot)->model->links[(*robot)->model->joint_links[joint]]};
}

static cz_status choose_columns(draft *work, cz_pb_linkage *linkage, cz_error *error)
{
    const cz_check_def *def = work->def;
    cz_arena *arena = &work->message->arena;
    size_t width = def->joints ? def->joint_count : work->joint_count;
    CZ_TRY(cz_search_check_size(def->count, 1, 0, error));
    CZ_TRY(cz_linkage_check_size(0, def->count, width, error));
    CZ_SET(linkage, questions, (uint32_t)def->count);
    CZ_SET(linkage, width, (uint32_t)width);
    CZ_NEED((work->column_of_joint = cz_arena_take(arena, work->joint_count, sizeof(uint32_t))) &&
            (work->columns = cz_arena_take(arena, width, sizeof(column))));
    memset(work->column_of_joint, UINT8_MAX, work->joint_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < width; i++) {
        size_t joint = def->joints ? def->joints[i] : i;
        if (joint >= work->joint_count) {
            return cz_fail(error, CZ_ERROR_INVALID, "there is no joint %zu among the %zu", joint,
                           work->joint_count);
        }
        work->columns[i] = column_of(work, joint);
        if (work->column_of_joint[joint] != CZ_NONE) {
            return cz_fail(error, CZ_ERROR_INVALID, "joint \"%s\" is given twice",
                           work->columns[i].link->joint);
        }
        work->column_of_joint[joint] = i;
    }
    return CZ_OK;
}

static cz_status check_limits(const draft *work, const double *values, const char *what, cz_error *error)
{
    const cz_pb_linkage *linkage = work->search->linkage;
    CZ_TRY(cz_need_argument(values || linkage->questions * linkage->width == 0, what, error));
    for (size_t question = 0; values && question < linkage->questions; question++) {
        for (const column *at = work->columns; at < work->columns + linkage->width; at++, values++) {
            if (!cz_link_allows(at->link, *values)) {
                cz_status status = cz_link_refuse(at->link, *values, question, error);
                cz_error_prefix(error, "robot \"%s\": ", at->robot->name);
                return cz_blame_row(status, cz_search_noun(work->search), question, error);
            }
        }
    }
    return CZ_OK;
}

/* `joint` is in the frame of `parent`, and has its column in the linkage. `body` may be 0. */
static seat add_seat(const draft *work, seat parent, cz_joint joint, cz_id body)
{
    cz_pb_linkage *linkage = work->search->linkage;
    bool carried = parent.carried || joint.freedom != CZ_FREEDOM_NONE;
    if (joint.column == CZ_NONE) {
        joint = (cz_joint){.origin = cz_joint_pose(&joint, joint.offset), .column = CZ_NONE};
    }
    joint.origin = cz_pose_compose(&parent.offset, &joint.origin);
    if (joint.column == CZ_NONE && !(carried && body)) {
        return (seat){parent.frame, joint.origin, carried};
    }
    uint32_t frame = (uint32_t)linkage->n_parents;
    CZ_PUT(linkage, parents, parent.frame + 1);
    CZ_PUT_ALL(linkage, origins, joint.origin.position, 3);
    CZ_PUT_ALL(linkage, origins, joint.origin.orientation, 4);
    CZ_PUT(linkage, joints, (Collizone__V1__Linkage__Joint)joint.freedom);
    CZ_PUT_ALL(linkage, axes, &joint.axis, 3);
    CZ_PUT(linkage, columns, joint.column + 1);
    CZ_PUT(linkage, multipliers, joint.multiplier);
    CZ_PUT(linkage, offsets, joint.offset);
    if (body) {
        CZ_PUT(work->search, bodies, body);
        CZ_PUT(linkage, frames, frame);
    }
    return (seat){frame, CZ_IDENTITY_POSE, true};
}

static void seat_robot(const draft *work, const cz_robot *robot, const uint32_t *column_of_joint, seat *seats)
{
    const seat world = {CZ_NONE, CZ_IDENTITY_POSE, false};
    for (size_t i = 0; i < robot->model->link_count; i++) {
        cz_joint joint = robot->joints[i];
        if (joint.column != CZ_NONE) {
            bool held = column_of_joint[joint.column] == CZ_NONE;
            joint.offset = held ? cz_joint_value(&joint, robot->values) : joint.offset;
            joint.column = column_of_joint[joint.column];
        }
        seats[i] =
            add_seat(work, joint.parent == CZ_NONE ? world : seats[joint.parent], joint, robot->bodies[i]);
    }
    for (size_t i = 0; i < work->fleet->bonds.count; i++) {
        const cz_bond *bond = &work->fleet->bonds.items[i];
        if (bond->robot == robot) {
            work->bond_seats[i] = seats[bond->link];
        }
    }
}

/* Each bond's seat starts as its link's, and becomes its own. */
static void seat_bonds(const draft *work)
{
    const cz_fleet *fleet = work->fleet;
    for (size_t i = 0; i < fleet->bonds.count; i++) {
        const cz_bond *bond = &fleet->bonds.items[i];
        const cz_bond *above = cz_fleet_find_bond(fleet, bond->parent);
        seat parent = work->bond_seats[above ? (size_t)(above - fleet->bonds.items) : i];
        if (parent.carried) {
            work->bond_seats[i] =
                add_seat(work, parent, (cz_joint){.origin = bond->offset, .column = CZ_NONE}, bond->body);
        }
    }
}

static cz_status write_frames(draft *work, cz_pb_linkage *linkage, cz_error *error)
{
    cz_message *message = work->message;
    size_t bonds = work->fleet->bonds.count;
    size_t most = work->link_count + bonds;
    seat *seats = cz_arena_take(&message->arena, most, sizeof *seats);
    CZ_NEED(seats && CZ_ROOM(message, work->search, bodies, most) &&
            CZ_ROOM(message, linkage, frames, most) && CZ_ROOM(message, linkage, parents, most) &&
            CZ_ROOM(message, linkage, origins, 7 * most) && CZ_ROOM(message, linkage, joints, most) &&
            CZ_ROOM(message, linkage, axes, 3 * most) && CZ_ROOM(message, linkage, columns, most) &&
            CZ_ROOM(message, linkage, multipliers, most) && CZ_ROOM(message, linkage, offsets, most));
    work->bond_seats = memset(seats, 0, bonds * sizeof *seats);
    const uint32_t *column_of_joint = work->column_of_joint;
    for (size_t i = 0; i < work->def->robot_count; i++) {
        seat_robot(work, work->robots[i], column_of_joint, seats + bonds);
        column_of_joint += work->robots[i]->model->joint_count;
    }
    seat_bonds(work);
    return CZ_OK;
}

static cz_status write_draft(draft *work, const cz_world *world, cz_error *error)
{
    const cz_check_def *def = work->def;
    cz_pb_search *search = work->search;
    bool paths = search->kind == CZ_SEARCH(PATHS);
    if (paths ? def->measure : def->ends != NULL) {
        return cz_fail(error, CZ_ERROR_INVALID, "only paths have ends, and only configurations are measured");
    }
    cz_pb_linkage *linkage = search->linkage = CZ_PART(work->message, linkage);
    CZ_NEED(linkage);
    CZ_TRY(find_robots(work, world, error));
    CZ_TRY(choose_columns(work, linkage, error));
    CZ_TRY(check_limits(work, def->values, "the array of values", error));
    CZ_TRY(paths ? check_limits(work, def->ends, "the array of ends", error) : CZ_OK);
    CZ_TRY(write_frames(work, linkage, error));
    size_t values = def->count * linkage->width;
    CZ_NEED(CZ_COPY(work->message, linkage, values, def->values, values) &&
            CZ_COPY(work->message, linkage, ends, def->ends, paths ? values : 0));
    CZ_SET(search, clearance, def->clearance);
    CZ_SET(search, measure, def->measure);
    CZ_SET(search, reach, def->reach);
    return cz_write_filter(work->message, search, def->filter, error);
}

static cz_status lend_search(cz_message *request, const void *arguments, cz_error *error)
{
    const draft *work = arguments;
    request->request->search = work->search;
    CZ_NEED(cz_message_borrow(request, work->message));
    return CZ_OK;
}

/* Robots that carry no body can meet none. */
static cz_status ask(cz_world *world, const draft *work, cz_verdicts **verdicts, cz_error *error)
{
    cz_message *reply = NULL;
    cz_call_def call = {0, CZ_REQUEST(SEARCH), lend_search, work, CZ_REPLY(HITS)};
    CZ_TRY(work->search->n_bodies ? cz_world_call(world, call, &reply, error) : CZ_OK);
    const cz_pb_hits *hits = reply ? reply->reply->hits : NULL;
    bool fit = !hits || cz_hits_fit(hits, work->search);
    *verdicts = fit ? cz_verdicts_of(work->search, hits, hits ? hits->tick : world->tick) : NULL;
    cz_message_release(reply);
    CZ_TRY(fit ? CZ_OK : cz_fail(error, CZ_ERROR_PROTOCOL, "the hits do not fit the search"));
    CZ_NEED(*verdicts);
    return CZ_OK;
}

static cz_status check(cz_world *world, const cz_check_def *def, Collizone__V1__Search__Kind kind,
                       cz_verdicts **verdicts, cz_error *error)
{
    CZ_TRY(cz_need_argument(verdicts, "the place for the verdicts", error));
    *verdicts = NULL;
    CZ_TRY(cz_need_argument(def, "the check's definition", error));
    cz_check_def own;
    cz_check_def_init(&own, sizeof own);
    CZ_TRY(cz_def_read(&own, def, 0, 0, error));
    CZ_TRY(cz_fleet_open(world, error));
    CZ_TRY(cz_fleet_settle(world, error)); /* it may put bodies down */
    draft work = {.fleet = world->fleet, .def = &own, .message = cz_message_create(cz_pb_search_type)};
    CZ_NEED(work.message);
    work.search = (cz_pb_search *)work.message->root;
    CZ_SET(work.search, kind, kind);
    cz_status status = write_draft(&work, world, error);
    status = status == CZ_OK ? ask(world, &work, verdicts, error) : status;
    cz_message_release(work.message);
    return status;
}

cz_status cz_check_configurations(cz_world *world, const cz_check_def *def, cz_verdicts **verdicts,
                                  cz_error *error)
{
    return check(world, def, CZ_SEARCH(CONFIGURATIONS), verdicts, error);
}

cz_status cz_check_paths(cz_world *world, const cz_check_def *def, cz_verdicts **verdicts, cz_error *error)
{
    return check(world, def, CZ_SEARCH(PATHS), verdicts, error);
}
