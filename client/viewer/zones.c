#include "client/viewer/zones.h"

#include <math.h>

#include "server/base/cell.h"
#include "server/base/id_map.h"

typedef CZ_ARRAY(double) centres;

static bool list_zones(const cz_bodies *bodies, const cz_indices *rows, double size, centres *list)
{
    cz_id_map seen = {0};
    bool listed = true;
    for (size_t i = 0; listed && i < rows->count; i++) {
        const double *position = cz_bodies_positions(bodies) + 3 * (size_t)rows->items[i];
        uint64_t key = cz_cell_key_at(position, 1 / size) + 1;
        if (cz_bodies_motions(bodies)[rows->items[i]] == CZ_MOTION_STATIC ||
            cz_id_map_get(&seen, key) != CZ_NONE) {
            continue;
        }
        listed = cz_id_map_put(&seen, key, 0);
        for (size_t axis = 0; listed && axis < 3; axis++) {
            double centre = (cz_cell_index(position[axis], 1 / size) + 0.5) * size;
            listed = cz_array_push(list, fmax(-CZ_MAX_MAGNITUDE, fmin(centre, CZ_MAX_MAGNITUDE)));
        }
    }
    cz_id_map_free(&seen);
    return listed;
}

static cz_status write_zones(cz_world *world, const centres *list, uint64_t *hosts, cz_packet *packet,
                             json_t *zones, cz_error *error)
{
    size_t count = list->count / 3;
    CZ_TRY(cz_world_find_hosts(world, list->items, count, hosts, error));
    double *places = cz_packet_add(packet, zones, "centres", CZ_COLUMN_F64, list->count);
    for (size_t i = 0; places && i < list->count; i++) {
        places[i] = list->items[i];
    }
    uint32_t *workers = cz_packet_add(packet, zones, "workers", CZ_COLUMN_U32, count);
    for (size_t i = 0; workers && i < count; i++) {
        workers[i] = (uint32_t)hosts[i];
    }
    return CZ_OK;
}

cz_status cz_zones_write(cz_world *world, const cz_bodies *bodies, const cz_indices *rows, double size,
                         cz_packet *packet, json_t *header, cz_error *error)
{
    json_t *zones = json_pack("{s:f}", "size", size);
    CZ_NEED(json_object_set_new(header, "zones", zones) == 0);
    centres list = {0};
    uint64_t *hosts =
        list_zones(bodies, rows, size, &list) ? cz_allocate(list.count / 3, sizeof *hosts) : NULL;
    cz_status status = hosts ? write_zones(world, &list, hosts, packet, zones, error) : cz_fail_memory(error);
    cz_free(hosts);
    cz_array_free(&list);
    return status;
}
