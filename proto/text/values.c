#include "proto/text/values.h"

#include <math.h>

#include "proto/validate.h"

cz_status cz_source_range(cz_source source, const char *key, double value, double least, double most)
{
    if ((value >= least && value <= most) || !cz_text_has(source.part, key)) {
        return CZ_OK;
    }
    return cz_source_fail(source, key, "\"%s\" is %s(%g); expected a number from %g to %g", key,
                          value < 0 ? "negative " : "out of range ", value, least, most);
}

cz_status cz_source_numbers(cz_source source, const char *key, const double *values, size_t count,
                            size_t expected, double *copy)
{
    if (count == 0 && !cz_text_has(source.part, key)) {
        return CZ_OK;
    }
    if (count != expected) {
        return cz_source_fail(source, key, "\"%s\" has %zu number%s; expected %s", key, count,
                              count == 1 ? "" : "s",
                              expected == 4 ? "4, a quaternion as [x, y, z, w]" : "3, as [x, y, z]");
    }
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(values[i]) <= CZ_MAX_MAGNITUDE)) {
            return cz_source_fail(source, key, "\"%s\" has %g; expected a finite number of at most %g", key,
                                  values[i], CZ_MAX_MAGNITUDE);
        }
        copy[i] = values[i];
    }
    return CZ_OK;
}

cz_status cz_source_pose(cz_source source, const double *position, size_t position_count,
                         const double *orientation, size_t orientation_count, cz_pose *pose)
{
    CZ_TRY(cz_source_numbers(source, "position", position, position_count, 3, pose->position));
    CZ_TRY(cz_source_numbers(source, "orientation", orientation, orientation_count, 4, pose->orientation));
    return cz_source_blame(source, "orientation",
                           cz_validate_pose(pose->position, pose->orientation, source.error));
}
