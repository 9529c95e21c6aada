/* The built-in volumes. Each fills an empty draft, which the caller frees also after a failure. */
#ifndef CZ_SCENE_VOLUMES_STOCK_H
#define CZ_SCENE_VOLUMES_STOCK_H

#include "server/base/error.h"
#include "server/base/volume.h"

/* A box round the origin. Vertices and cells count along x, then y, then z. With `tetrahedra`, each
 * hexahedron is six of those. */
cz_status cz_stock_grid(const double *size, const uint32_t *counts, bool tetrahedra, cz_volume_draft *draft,
                        cz_error *error);

/* A tube round a line of points, with a layer of cells between each two: prisms about the line, and then
 * rings of hexahedra. `counts` has the number of sectors, and of rings with the prisms'. */
cz_status cz_stock_tube(const double *path, size_t point_count, double radius, const uint32_t *counts,
                        cz_volume_draft *draft, cz_error *error);

#endif
