#include "proto/text/turns.h"

#include <string.h>
#include <strings.h>

#include "proto/validate.h"
#include "server/base/pose.h"
#include "server/base/vec3.h"

bool cz_turn_is_random(const cz_file_orientation *turn)
{
    return turn && turn->as_text && strcasecmp(turn->as_text, "random") == 0;
}

static cz_status read_about_axis(cz_source source, const cz_file_orientation *turn, double *quaternion)
{
    double axis[3] = {0};
    CZ_TRY(CZ_SOURCE_VECTOR(source, turn, axis, axis));
    CZ_TRY(cz_source_range(source, "degrees", turn->degrees, -CZ_MAX_MAGNITUDE, CZ_MAX_MAGNITUDE));
    double length = cz_length(cz_vec3_load(axis));
    if (length < CZ_MIN_SIZE) {
        return cz_source_fail(source, "axis", "\"axis\" is zero; expected a direction, such as [0, 0, 1]");
    }
    double spin[3];
    cz_vec3_store(spin, cz_scale(cz_vec3_load(axis), fmod(turn->degrees, 360) * (M_PI / 180) / length));
    cz_pose pose = {.orientation[3] = 1};
    cz_pose_advance(&pose, (const double[3]){0}, spin, 1);
    memcpy(quaternion, pose.orientation, sizeof pose.orientation);
    return CZ_OK;
}

cz_status cz_turn_read(cz_source source, const cz_file_orientation *turn, double *quaternion)
{
    if (!turn) {
        return CZ_OK;
    }
    if (cz_text_has(turn, "axis") && turn->has_degrees) {
        return read_about_axis((cz_source){source.file, turn, source.error}, turn, quaternion);
    }
    if (cz_turn_is_random(turn)) {
        return cz_source_fail(source, "orientation", "\"orientation: random\" is for a body with \"repeat\"");
    }
    if (turn->n_as_list != 4) {
        return cz_source_fail(
            source, "orientation",
            "expected \"orientation\" to be a quaternion as [x, y, z, w], or a turn such as "
            "{axis: [0, 0, 1], degrees: 90}");
    }
    CZ_TRY(cz_source_numbers(source, "orientation", turn->as_list, 4, 4, quaternion));
    return cz_source_blame(source, "orientation",
                           cz_validate_pose((const double[3]){0}, quaternion, source.error));
}
