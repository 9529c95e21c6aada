#include "server/daemon/metrics.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "proto/net/pipe.h"
#include "server/base/simd.h"

#define CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"
#define GAUGE "gauge"
#define COUNTER "counter"

/* A metric with one sample for each worker or world, which is a field of that row of the overview. */
typedef struct column {
    const char *field, *name, *type, *help;
} column;

static const column worker_columns[] = {
    {"bodies", "collizone_worker_bodies", GAUGE, "Moving bodies that the worker holds."},
    {"zones", "collizone_worker_zones", GAUGE, "Zones that the worker hosts."},
    {"pairs", "collizone_worker_pairs", GAUGE, "Pairs with overlapping bounds that the worker leads."},
    {"draining", "collizone_worker_draining", GAUGE, "1 if the worker is given no more work."},
    {"steps", "collizone_worker_steps_total", COUNTER, "Ticks that the worker has had a part in."},
    {"work", "collizone_worker_work_total", COUNTER, "Counted work; a unit is about one moved body."},
    {"messages", "collizone_worker_sent_messages_total", COUNTER,
     "Messages from the worker to its peers and the coordinator."},
    {"bytes", "collizone_worker_sent_bytes_total", COUNTER, "The packed size of those messages."},
};

static const column world_columns[] = {
    {"tick", "collizone_world_ticks_total", COUNTER, "Ticks that have run."},
    {"bodies", "collizone_world_bodies", GAUGE, "Bodies in the world."},
    {"contacts", "collizone_world_contacts", GAUGE, "Pairs within their margin on the last tick."},
    {"workers", "collizone_world_workers", GAUGE, "Workers that the world uses."},
    {"drivers", "collizone_world_drivers", GAUGE, "Clients that each tick waits for."},
    {"zone_size", "collizone_world_zone_size_meters", GAUGE, "The side of a zone."},
    {"epochs", "collizone_world_epochs_total", COUNTER,
     "How often all bodies have been dealt out to workers."},
    {"rebalances", "collizone_world_rebalances_total", COUNTER,
     "How often zones have moved between workers."},
    {"failure", "collizone_world_stopped", GAUGE, "1 if the world has stopped."},
    {"waiting", "collizone_world_waiting", GAUGE, "1 while the world cannot run, as for want of a worker."},
    {"recoveries", "collizone_world_recoveries_total", COUNTER,
     "How often the world has gone back to a checkpoint for a lost worker."},
    {"replayed_ticks", "collizone_world_replayed_ticks_total", COUNTER, "Ticks that recoveries ran again."},
    {"recovery_seconds", "collizone_world_last_recovery_seconds", GAUGE,
     "From the last loss being noticed until the world had caught up."},
    {"checkpoints", "collizone_world_checkpoints_total", COUNTER, "Checkpoints that have been made."},
    {"checkpoint_seconds", "collizone_world_checkpoint_seconds_total", COUNTER,
     "Time spent on checkpoints, each by its slowest worker."},
    {"kept_tick", "collizone_world_kept_tick", GAUGE, "No restart takes the world back to before this tick."},
};

static time_t started_at;

void cz_metrics_note_start(void)
{
    started_at = time(NULL);
}

void cz_tally_request(cz_tally *tally, const cz_pb_request *request)
{
    const ProtobufCFieldDescriptor *kind =
        protobuf_c_message_descriptor_get_field(cz_pb_request_type, request->body_case);
    if (kind) {
        tally->requests[kind - cz_pb_request_type->fields]++;
    }
}

void cz_tally_error(cz_tally *tally, cz_status code)
{
    if ((unsigned)code < CZ_TALLY_SIZE) {
        tally->errors[code]++;
    }
}

static void put_header(FILE *page, const char *name, const char *type, const char *help)
{
    fprintf(page, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_lone(FILE *page, const char *name, const char *type, const char *help, double value)
{
    put_header(page, name, type, help);
    fprintf(page, "%s %.15g\n", name, value);
}

/* `before` opens the list of labels or goes on with it. */
static void put_label(FILE *page, char before, const char *name, const char *value)
{
    fprintf(page, "%c%s=\"", before, name);
    for (const char *at = value ? value : ""; *at; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n') {
            fputc('\\', page);
        }
        fputc(*at == '\n' ? 'n' : *at, page);
    }
    fputc('"', page);
}

/* A sample's name and the label of its worker or world, with the list left open. */
static void put_start(FILE *page, const char *name, const ProtobufCMessage *row)
{
    fputs(name, page);
    if (row->descriptor == cz_pb_overview_worker_type) {
        fprintf(page, "{worker=\"%" PRIu32 "\"", ((const cz_pb_overview_worker *)row)->id);
    } else {
        put_label(page, '{', "world", ((const cz_pb_overview_world *)row)->name);
    }
}

/* A text counts as 1 if it is there. */
static double value_of(const ProtobufCMessage *row, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(row->descriptor, name);
    const void *value = (const char *)row + field->offset;
    switch (field->type) {
    case PROTOBUF_C_TYPE_DOUBLE:
        return *(const double *)value;
    case PROTOBUF_C_TYPE_UINT64:
        return (double)*(const uint64_t *)value;
    case PROTOBUF_C_TYPE_STRING:
        return *(char *const *)value != NULL;
    default:
        return *(const uint32_t *)value;
    }
}

static void put_sample(FILE *page, const column *metric, const ProtobufCMessage *row)
{
    put_start(page, metric->name, row);
    fprintf(page, "} %.15g\n", value_of(row, metric->field));
}

static void put_workers(FILE *page, const cz_pb_overview *overview)
{
    static const char info[] = "collizone_worker_info";
    static const char phases[] = "collizone_worker_phase_seconds_total";
    put_header(page, info, GAUGE, "Where the worker runs, and its vector path.");
    for (size_t i = 0; i < overview->n_workers; i++) {
        put_start(page, info, &overview->workers[i]->base);
        put_label(page, ',', "address", overview->workers[i]->address);
        put_label(page, ',', "simd", overview->workers[i]->simd);
        fputs("} 1\n", page);
    }
    for (const column *metric = worker_columns; metric < worker_columns + CZ_COUNT_OF(worker_columns);
         metric++) {
        put_header(page, metric->name, metric->type, metric->help);
        for (size_t i = 0; i < overview->n_workers; i++) {
            put_sample(page, metric, &overview->workers[i]->base);
        }
    }
    put_header(page, phases, COUNTER, "Wall time that the worker has spent in each phase of its ticks.");
    for (size_t i = 0; i < overview->n_workers; i++) {
        const cz_pb_overview_worker *worker = overview->workers[i];
        for (size_t phase = 0; phase < overview->n_phases; phase++) {
            put_start(page, phases, &worker->base);
            put_label(page, ',', "phase", overview->phases[phase]);
            fprintf(page, "} %.15g\n", phase < worker->n_phase_seconds ? worker->phase_seconds[phase] : 0);
        }
    }
}

#define TICK_DURATION "collizone_world_tick_duration_seconds"

static void put_tick_durations(FILE *page, const cz_pb_overview *overview, const cz_pb_overview_world *world)
{
    uint64_t ticks = 0;
    for (size_t i = 0; i <= overview->n_tick_bounds; i++) {
        ticks += i < world->n_tick_counts ? world->tick_counts[i] : 0;
        put_start(page, TICK_DURATION "_bucket", &world->base);
        if (i < overview->n_tick_bounds) {
            fprintf(page, ",le=\"%g\"} %" PRIu64 "\n", overview->tick_bounds[i], ticks);
        } else {
            fprintf(page, ",le=\"+Inf\"} %" PRIu64 "\n", ticks);
        }
    }
    put_start(page, TICK_DURATION "_sum", &world->base);
    fprintf(page, "} %.15g\n", world->tick_seconds);
    put_start(page, TICK_DURATION "_count", &world->base);
    fprintf(page, "} %" PRIu64 "\n", ticks);
}

static void put_worlds(FILE *page, const cz_pb_overview *overview)
{
    for (const column *metric = world_columns; metric < world_columns + CZ_COUNT_OF(world_columns);
         metric++) {
        put_header(page, metric->name, metric->type, metric->help);
        for (size_t i = 0; i < overview->n_worlds; i++) {
            put_sample(page, metric, &overview->worlds[i]->base);
        }
    }
    put_header(page, TICK_DURATION, "histogram", "From a tick's start to the last worker's findings.");
    for (size_t i = 0; i < overview->n_worlds; i++) {
        put_tick_durations(page, overview, overview->worlds[i]);
    }
}

static void put_tally(FILE *page, const cz_tally *tally)
{
    put_header(page, "collizone_requests_total", COUNTER, "Requests from clients, by kind.");
    for (size_t i = 0; i < cz_pb_request_type->n_fields; i++) {
        const ProtobufCFieldDescriptor *kind = &cz_pb_request_type->fields[i];
        if (kind->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
            fprintf(page, "collizone_requests_total{kind=\"%s\"} %" PRIu64 "\n", kind->name,
                    tally->requests[i]);
        }
    }
    put_header(page, "collizone_errors_total", COUNTER, "Errors that clients were given, by code.");
    const ProtobufCEnumDescriptor *codes = &collizone__v1__error__code__descriptor;
    for (size_t i = 0; i < codes->n_values; i++) {
        fputs("collizone_errors_total{code=\"", page);
        for (const char *letter = codes->values[i].name; *letter; letter++) {
            fputc(tolower((unsigned char)*letter), page);
        }
        fprintf(page, "\"} %" PRIu64 "\n", tally->errors[codes->values[i].value]);
    }
}

static void put_descriptors(FILE *page)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        put_lone(page, "process_max_fds", GAUGE, "The limit on open file descriptors.",
                 (double)limit.rlim_cur);
    }
    DIR *folder = opendir("/proc/self/fd");
    if (folder) {
        size_t count = 0;
        for (const struct dirent *entry; (entry = readdir(folder));) {
            count += entry->d_name[0] != '.';
        }
        closedir(folder);
        put_lone(page, "process_open_fds", GAUGE, "Open file descriptors.", (double)count - 1);
    }
}

static void put_process(FILE *page)
{
    put_header(page, "collizone_build_info", GAUGE, "The version, and this process's vector path.");
    fprintf(page, "collizone_build_info{version=\"" CZ_VERSION_TEXT "\",simd=\"%s\"} 1\n", cz_simd_name());
    put_lone(page, "collizone_network_received_bytes_total", COUNTER,
             "Bytes from clients and the service's other processes.", (double)cz_pipes_bytes_read());
    put_lone(page, "collizone_network_sent_bytes_total", COUNTER,
             "Bytes to clients and the service's other processes.", (double)cz_pipes_bytes_written());
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    put_lone(page, "process_cpu_seconds_total", COUNTER, "Processor time, user and system.",
             (double)used.tv_sec + 1e-9 * (double)used.tv_nsec);
    size_t resident = 0;
    if (uv_resident_set_memory(&resident) == 0) {
        put_lone(page, "process_resident_memory_bytes", GAUGE, "Resident memory.", (double)resident);
    }
    put_lone(page, "process_start_time_seconds", GAUGE, "When the process started, since the Unix epoch.",
             (double)started_at);
    put_descriptors(page);
}

/* For a worker's process there is no overview. */
static void reply(cz_http_call *call, const cz_pb_overview *overview, const cz_tally *tally, bool joined)
{
    char *text = NULL;
    size_t size = 0;
    FILE *page = open_memstream(&text, &size);
    /* A token that is limited to worlds is told of no sessions, nor of anything else that all worlds share.
     */
    bool limited = overview && !overview->has_sessions;
    if (page && limited) {
        put_worlds(page, overview);
    } else if (page && overview) {
        put_lone(page, "collizone_workers", GAUGE, "Workers in the service.", (double)overview->n_workers);
        put_lone(page, "collizone_worlds", GAUGE, "Worlds in the service.", (double)overview->n_worlds);
        put_lone(page, "collizone_sessions", GAUGE, "Clients' sessions.", (double)overview->sessions - 1);
        put_tally(page, tally);
        put_workers(page, overview);
        put_worlds(page, overview);
    } else if (page) {
        put_lone(page, "collizone_joined", GAUGE, "1 if this worker process belongs to a service.", joined);
    }
    if (page && !limited) {
        put_process(page);
    }
    bool whole = page && !ferror(page);
    if (page && fclose(page) == 0 && whole) {
        cz_http_reply(call, CZ_HTTP_OK, CONTENT_TYPE, text, size);
    } else {
        cz_http_reply_line(call, CZ_HTTP_UNAVAILABLE, "out of memory");
    }
    free(text);
}

void cz_metrics_of_service(cz_http_call *call, const cz_pb_overview *overview, const cz_tally *tally)
{
    reply(call, overview, tally, true);
}

void cz_metrics_of_worker_process(cz_http_call *call, bool joined)
{
    reply(call, NULL, NULL, joined);
}
