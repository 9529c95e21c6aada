/* Bézier patches in a file's shape: as they are, or cut into a mesh. */
#ifndef CZ_PROTO_TEXT_PATCHES_H
#define CZ_PROTO_TEXT_PATCHES_H

#include "proto/text/shapes.h"

/* Whether its vertices are control points. The surface is NULL unless it has a file. */
bool cz_source_has_patches(const cz_file_shape *given, const cz_surface *surface);

/* For a shape that has its vertices. Any key of patches that does not suit it is refused. */
cz_status cz_source_patches(cz_source source, const cz_surface *surface, bool mirrored, cz_arena *arena,
                            cz_pb_shape *shape);

#endif
