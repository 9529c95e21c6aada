/* A mesh's cells of the pair table, against convex bodies and other meshes. */
#include "server/collision/mesh/meeting.h"
#include "server/collision/mesh/queries.h"

static void gather(cz_meeting *meeting, double margin, cz_sites *sites)
{
    size_t before = sites->list.count;
    (meeting->walk.theirs ? cz_mesh_meeting_sites : cz_convex_meeting_sites)(meeting, margin, sites);
    if (!cz_meeting_is_spent(meeting)) {
        return;
    }
    sites->cut = true;
    cz_distance guess;
    if (sites->list.count == before && cz_meeting_nearest(meeting, margin, -INFINITY, &guess)) {
        cz_meeting_add_site(meeting, cz_site_of_distance(&guess), sites);
    }
}

bool cz_mesh_sites(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b, const cz_pose *pose_b,
                   double margin, cz_pair_hint *hint, cz_sites *sites)
{
    (void)hint;
    cz_meeting meeting;
    cz_meeting_init(&meeting, a, pose_a, b, pose_b);
    gather(&meeting, cz_greater(margin, 0), sites);
    for (size_t i = sites->list.count; margin < 0 && i-- > 0;) {
        if (sites->list.items[i].contact.distance > margin) {
            cz_array_remove(&sites->list, i);
        }
    }
    return !meeting.out_of_memory;
}

/* With no memory for the sites, some triangle's contact will do. */
static bool find_deepest(cz_meeting *meeting, cz_distance *found)
{
    cz_sites sites = {0};
    gather(meeting, 2 * meeting->tolerance, &sites);
    cz_sites_order(&sites);
    bool listed = sites.list.count > 0;
    if (listed) {
        *found = cz_distance_of_site(&sites.list.items[0]);
    } else if (cz_meeting_nearest(meeting, INFINITY, -INFINITY, found)) {
        cz_meeting_finish(meeting, found);
        listed = true;
    }
    found->converged &= !meeting->out_of_memory;
    cz_sites_free(&sites);
    return listed;
}

bool cz_mesh_distance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                      const cz_pose *pose_b, double margin, cz_pair_hint *hint, cz_distance *found,
                      cz_effort *effort)
{
    (void)hint;
    cz_meeting meeting;
    cz_meeting_init(&meeting, a, pose_a, b, pose_b);
    bool near = cz_meeting_nearest(&meeting, cz_greater(margin, meeting.tolerance), meeting.tolerance, found);
    if ((near && found->distance <= meeting.tolerance) || cz_meeting_enclosures(&meeting, NULL)) {
        near = find_deepest(&meeting, found);
    } else if (near) {
        cz_meeting_finish(&meeting, found);
    }
    *effort += meeting.walk.effort;
    return near && found->distance <= margin;
}

double cz_mesh_clearance(const cz_geometry *a, const cz_pose *pose_a, const cz_geometry *b,
                         const cz_pose *pose_b, double limit)
{
    cz_meeting meeting;
    cz_meeting_init(&meeting, a, pose_a, b, pose_b);
    cz_distance found;
    double gap = cz_meeting_nearest(&meeting, limit, 0, &found) ? found.distance : INFINITY;
    return gap <= 0 || cz_meeting_enclosures(&meeting, NULL) ? 0 : gap <= limit ? gap : INFINITY;
}
