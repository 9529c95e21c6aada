#include "client/lib/results.h"

#include <string.h>
struct cz_overview {
    cz_message *reply;
    cz_worker_info *workers;
    cz_world_info *worlds;
};

/* NULL in the answers to queries. */
static const cz_pb_report *report_of(const cz_report *report)
{
    const cz_pb_reply *reply = ((const cz_message *)report)->reply;
    return reply->body_case == CZ_REPLY(REPORT) ? reply->report : NULL;
}

static const cz_pb_contacts *contacts_of(const cz_report *report)
{
    return report_of(report) ? report_of(report)->contacts : ((const cz_message *)report)->reply->answers;
}

static const cz_pb_snapshot *snapshot_of(const cz_bodies *bodies)
{
    return ((const cz_message *)bodies)->reply->snapshot;
}

uint64_t cz_report_tick(const cz_report *report)
{
    return report_of(report) ? report_of(report)->tick : 0;
}

double cz_report_time(const cz_report *report)
{
    return report_of(report) ? report_of(report)->time : 0;
}

size_t cz_report_count(const cz_report *report)
{
    return contacts_of(report)->n_distances;
}

const cz_id *cz_report_a(const cz_report *report)
{
    return report_of(report) ? contacts_of(report)->a : NULL;
}

const cz_id *cz_report_b(const cz_report *report)
{
    return report_of(report) ? contacts_of(report)->b : NULL;
}

const uint32_t *cz_report_events(const cz_report *report)
{
    return report_of(report) ? (const uint32_t *)contacts_of(report)->events : NULL;
}

const double *cz_report_distances(const cz_report *report)
{
    return contacts_of(report)->distances;
}

const double *cz_report_normals(const cz_report *report)
{
    return contacts_of(report)->normals;
}

const double *cz_report_tolerances(const cz_report *report)
{
    return contacts_of(report)->tolerances;
}

const uint32_t *cz_report_flags(const cz_report *report)
{
    return contacts_of(report)->flags;
}

const uint32_t *cz_report_point_starts(const cz_report *report)
{
    return contacts_of(report)->point_starts;
}

const cz_contact_point *cz_report_points(const cz_report *report)
{
    return (const cz_contact_point *)contacts_of(report)->points;
}

const double *cz_report_point_normals(const cz_report *report)
{
    return contacts_of(report)->n_point_normals ? contacts_of(report)->point_normals : NULL;
}

const uint32_t *cz_report_features(const cz_report *report)
{
    return contacts_of(report)->n_features ? contacts_of(report)->features : NULL;
}

const double *cz_report_ages(const cz_report *report)
{
    return contacts_of(report)->n_ages ? contacts_of(report)->ages : NULL;
}

const double *cz_report_forces(const cz_report *report)
{
    return contacts_of(report)->n_forces ? contacts_of(report)->forces : NULL;
}

static const cz_pb_loads *loads_of(const cz_report *report)
{
    static const cz_pb_loads none = COLLIZONE__V1__LOADS__INIT;
    return report_of(report) && report_of(report)->loads ? report_of(report)->loads : &none;
}

size_t cz_report_load_count(const cz_report *report)
{
    return loads_of(report)->n_ids;
}

const cz_id *cz_report_load_ids(const cz_report *report)
{
    return loads_of(report)->ids;
}

const double *cz_report_load_forces(const cz_report *report)
{
    return loads_of(report)->forces;
}

const double *cz_report_load_torques(const cz_report *report)
{
    return loads_of(report)->torques;
}

size_t cz_report_refusal_count(const cz_report *report)
{
    return report_of(report) ? report_of(report)->n_refusals : 0;
}

cz_status cz_report_refusal(const cz_report *report, size_t index, cz_error *error)
{
    return index < cz_report_refusal_count(report)
               ? cz_error_from_part(report_of(report)->refusals[index]->error, error)
               : CZ_OK;
}

uint64_t cz_report_refused_client(const cz_report *report, size_t index)
{
    return index < cz_report_refusal_count(report) ? report_of(report)->refusals[index]->client : 0;
}

size_t cz_report_late_count(const cz_report *report)
{
    return report_of(report) ? report_of(report)->n_late : 0;
}

const uint64_t *cz_report_late(const cz_report *report)
{
    return report_of(report) ? report_of(report)->late : NULL;
}

uint64_t cz_report_missed(const cz_report *report)
{
    return report_of(report) ? report_of(report)->missed : 0;
}

bool cz_report_is_rewound(const cz_report *report)
{
    return report_of(report) && report_of(report)->rewound;
}

uint64_t cz_report_kept_tick(const cz_report *report)
{
    return report_of(report) ? report_of(report)->kept_tick : 0;
}

bool cz_report_has_only_changes(const cz_report *report)
{
    return report_of(report) && report_of(report)->only_changes;
}

void cz_report_free(cz_report *report)
{
    cz_message_release((cz_message *)report);
}

uint64_t cz_bodies_tick(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->tick;
}

size_t cz_bodies_count(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->n_ids;
}

const cz_id *cz_bodies_ids(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->ids;
}

const char *const *cz_bodies_names(const cz_bodies *bodies)
{
    return (const char *const *)snapshot_of(bodies)->bodies->names;
}

const cz_id *cz_bodies_shapes(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->shapes;
}

const uint32_t *cz_bodies_motions(const cz_bodies *bodies)
{
    return (const uint32_t *)snapshot_of(bodies)->bodies->motions;
}

const double *cz_bodies_positions(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->positions;
}

const double *cz_bodies_orientations(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->orientations;
}

const double *cz_bodies_velocities(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->velocities;
}

const double *cz_bodies_angular_velocities(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->angular_velocities;
}

const double *cz_bodies_margins(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->margins;
}

const uint64_t *cz_bodies_layers(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->layers;
}

const uint64_t *cz_bodies_masks(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->masks;
}

const double *cz_bodies_masses(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->masses;
}

const double *cz_bodies_densities(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->densities;
}

const double *cz_bodies_stiffnesses(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->stiffnesses;
}

const double *cz_bodies_frictions(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->frictions;
}

const double *cz_bodies_restitutions(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->restitutions;
}

const double *cz_bodies_rates(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->bodies->rates;
}

const uint32_t *cz_bodies_sensors(const cz_bodies *bodies)
{
    return (const uint32_t *)snapshot_of(bodies)->bodies->sensors;
}

const uint32_t *cz_bodies_continuous(const cz_bodies *bodies)
{
    return (const uint32_t *)snapshot_of(bodies)->bodies->continuous;
}

const uint32_t *cz_bodies_asleep(const cz_bodies *bodies)
{
    return (const uint32_t *)snapshot_of(bodies)->bodies->asleep;
}

const uint64_t *cz_bodies_owners(const cz_bodies *bodies)
{
    return snapshot_of(bodies)->owners;
}

void cz_bodies_free(cz_bodies *bodies)
{
    cz_message_release((cz_message *)bodies);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

cz_overview *cz_overview_of(cz_message *reply)
{
    const cz_pb_overview *given = reply->reply->overview;
    cz_overview *overview = cz_allocate(1, sizeof *overview);
    if (!overview) {
        cz_message_release(reply);
        return NULL;
    }
    *overview = (cz_overview){reply, cz_allocate(given->n_workers, sizeof(cz_worker_info)),
                              cz_allocate(given->n_worlds, sizeof(cz_world_info))};
    if (!overview->workers || !overview->worlds) {
        cz_overview_free(overview);
        return NULL;
    }
    for (size_t i = 0; i < given->n_workers; i++) {
        const cz_pb_overview_worker *worker = given->workers[i];
        overview->workers[i] = (cz_worker_info){.id = worker->id,
                                                .address = or_empty(worker->address),
                                                .simd = or_empty(worker->simd),
                                                .bodies = worker->bodies,
                                                .zones = worker->zones,
                                                .pairs = worker->pairs,
                                                .draining = worker->draining,
                                                .steps = worker->steps,
                                                .work = worker->work,
                                                .messages = worker->messages,
                                                .bytes = worker->bytes,
                                                .phase_seconds = worker->phase_seconds};
    }
    for (size_t i = 0; i < given->n_worlds; i++) {
        const cz_pb_overview_world *world = given->worlds[i];
        overview->worlds[i] = (cz_world_info){.name = or_empty(world->name),
                                              .tick = world->tick,
                                              .bodies = world->bodies,
                                              .contacts = world->contacts,
                                              .workers = world->workers,
                                              .drivers = world->drivers,
                                              .zone_size = world->zone_size,
                                              .failure = world->failure,
                                              .epochs = world->epochs,
                                              .rebalances = world->rebalances,
                                              .waiting = world->waiting,
                                              .recoveries = world->recoveries,
                                              .replayed_ticks = world->replayed_ticks,
                                              .recovery_seconds = world->recovery_seconds,
                                              .checkpoints = world->checkpoints,
                                              .checkpoint_seconds = world->checkpoint_seconds,
                                              .kept_tick = world->kept_tick,
                                              .tick_seconds = world->tick_seconds};
        for (size_t k = 0; k < world->n_tick_counts; k++) {
            overview->worlds[i].timed_ticks += world->tick_counts[k];
        }
    }
    return overview;
}

size_t cz_overview_worker_count(const cz_overview *overview)
{
    return overview->reply->reply->overview->n_workers;
}

const cz_worker_info *cz_overview_worker(const cz_overview *overview, size_t index)
{
    return index < cz_overview_worker_count(overview) ? &overview->workers[index] : NULL;
}

size_t cz_overview_world_count(const cz_overview *overview)
{
    return overview->reply->reply->overview->n_worlds;
}

const cz_world_info *cz_overview_world(const cz_overview *overview, size_t index)
{
    return index < cz_overview_world_count(overview) ? &overview->worlds[index] : NULL;
}

const cz_world_info *cz_overview_find_world(const cz_overview *overview, const char *name)
{
    for (size_t i = 0; name && i < cz_overview_world_count(overview); i++) {
        if (strcmp(overview->worlds[i].name, name) == 0) {
            return &overview->worlds[i];
        }
    }
    return NULL;
}

size_t cz_overview_phase_count(const cz_overview *overview)
{
    return overview->reply->reply->overview->n_phases;
}

const char *cz_overview_phase_name(const cz_overview *overview, size_t index)
{
    return index < cz_overview_phase_count(overview) ? overview->reply->reply->overview->phases[index] : NULL;
}

void cz_overview_free(cz_overview *overview)
{
    if (overview) {
        cz_message_release(overview->reply);
        cz_free(overview->workers);
        cz_free(overview->worlds);
        cz_free(overview);
    }
}
