/* A mesh's depth takes all its overlaps to work out, but is no less than that of any one of its triangles. So
 * one deep triangle settles a pair. It is clear if all are apart, and neither body is inside the other. */
#include "server/collision/linkage/judge.h"
#include "server/collision/mesh/meeting.h"
#include "server/collision/mesh/tri_shape.h"

typedef struct hearing {
    cz_meeting meeting;
    cz_trial each; /* for a triangle */
    cz_ruling worst;
} hearing;

static bool is_beyond_face(const cz_tri *face, const cz_tri *other, double gap)
{
    cz_vec3 across = cz_cross(cz_sub(face->at[1], face->at[0]), cz_sub(face->at[2], face->at[0]));
    double apart = cz_greater(cz_tri_low(other, across) - cz_tri_high(face, across),
                              cz_tri_low(face, across) - cz_tri_high(other, across));
    return apart > 0 && apart * apart > gap * gap * cz_dot(across, across);
}

static cz_ruling judge_triangles(hearing *work, const cz_tri *ours, const cz_tri *theirs)
{
    double gap = work->meeting.walk.limit;
    cz_distance found;
    if (is_beyond_face(ours, theirs, gap) || is_beyond_face(theirs, ours, gap) ||
        !cz_meeting_measure(&work->meeting, ours, theirs, work->each.clearance, &found)) {
        return CZ_RULING_CLEAR;
    }
    return found.distance < work->each.clearance - work->each.doubt ? CZ_RULING_WITHIN : CZ_RULING_UNPROVED;
}

static cz_ruling judge_with_convex(hearing *work, const cz_tri *ours)
{
    cz_tri_shape shape;
    const cz_meeting *meeting = &work->meeting;
    return cz_pair_judge(cz_tri_shape_make(&shape, ours, meeting->walk.ours->radius), &cz_identity_pose,
                         meeting->other, &meeting->pose, &work->each);
}

static void visit(cz_mesh_walk *walk, const uint32_t *indices, const cz_tri *ours, const cz_tri *theirs)
{
    (void)indices;
    hearing *work = (hearing *)walk;
    cz_ruling ruling = theirs ? judge_triangles(work, ours, theirs) : judge_with_convex(work, ours);
    work->worst = CZ_MAX(work->worst, ruling);
    walk->limit = ruling == CZ_RULING_WITHIN ? -INFINITY : walk->limit;
}

static cz_ruling judge_with_plane(const cz_geometry *mesh, const cz_pose *pose, const cz_geometry *plane,
                                  const cz_pose *plane_pose, cz_trial *trial)
{
    cz_distance found;
    if (!cz_pair_distance(mesh, pose, plane, plane_pose, trial->clearance, NULL, &found, &trial->effort)) {
        return CZ_RULING_CLEAR;
    }
    return found.distance < trial->clearance - trial->doubt ? CZ_RULING_WITHIN : CZ_RULING_UNPROVED;
}

cz_ruling cz_mesh_judge(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                        const cz_pose *pose_b, cz_trial *trial)
{
    if (b->class == CZ_CLASS_PLANE) {
        return judge_with_plane(a, pose_a, b, pose_b, trial);
    }
    hearing work = {.worst = CZ_RULING_CLEAR};
    cz_meeting *meeting = &work.meeting;
    cz_meeting_init(meeting, a, pose_a, b, pose_b);
    /* Triangles that barely overlap do not bound the depth from above, so they have to be surely apart. */
    work.each.clearance = cz_greater(trial->clearance, trial->doubt);
    double seam = CZ_SEAM_SHARE * a->mesh->extent + 2 * meeting->tolerance;
    work.each.doubt = work.each.clearance - trial->clearance + trial->doubt + seam;
    meeting->walk.visit = visit;
    cz_meeting_limit(meeting, work.each.clearance);
    cz_meeting_walk(meeting);
    bool unsure = work.worst == CZ_RULING_CLEAR && cz_meeting_enclosures(meeting, NULL);
    trial->effort += meeting->walk.effort + work.each.effort;
    return unsure || cz_meeting_is_spent(meeting) ? CZ_RULING_UNPROVED : work.worst;
}
