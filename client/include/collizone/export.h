/* Exporting a world, importing it, and recording and replaying its ticks. All is in arrays of bytes, which
 * are the contents of the files that the command reads and writes. Every later version takes them. */
#ifndef COLLIZONE_EXPORT_H
#define COLLIZONE_EXPORT_H

#include <collizone/world.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cz_bytes cz_bytes;

CZ_API const void *cz_bytes_data(const cz_bytes *bytes);
CZ_API size_t cz_bytes_size(const cz_bytes *bytes);
CZ_API void cz_bytes_free(cz_bytes *bytes);

/* The whole world as it stands before its next tick, with the edits so far, but without its clients. */
CZ_API cz_status cz_world_export(cz_world *world, cz_bytes **bytes, cz_error *error);

/* A recording is the bytes of these three calls, one after another. The first exports the world, and from
 * then on the service keeps every client's edits for this one. Not on the autonomous clock. */
CZ_API cz_status cz_world_record_start(cz_world *world, cz_bytes **bytes, cz_error *error);

/* Call with each report, of a step or of a subscription that selects everything. It gives the edits of the
 * ticks up to that one, and a digest of the report, which must have every contact. */
CZ_API cz_status cz_world_record_tick(cz_world *world, const cz_report *report, cz_bytes **bytes,
                                      cz_error *error);

/* Marks the recording as whole. It works even after the world or the service has gone. */
CZ_API cz_status cz_world_record_end(cz_world *world, cz_bytes **bytes, cz_error *error);

typedef struct cz_export_info {
    size_t struct_size;
    uint64_t tick;  /* the world's next */
    uint64_t ticks; /* that a recording has from there */
    bool recording;
    bool cut_off; /* the recording has no end, as after a crash; its whole ticks count */
} cz_export_info;

CZ_API void cz_export_info_init(cz_export_info *info, size_t size);

/* Checks all of an export or a recording, with no service. One from a newer version is CZ_ERROR_UNSUPPORTED.
 */
CZ_API cz_status cz_export_inspect(const void *bytes, size_t size, cz_export_info *info, cz_error *error);

typedef struct cz_import_def {
    size_t struct_size;
    const void *bytes; /* an export, or a recording, which is imported as it stood at its start */
    size_t size;
    const char *name; /* NULL, the default, is the one that it had */
    bool driver;      /* whether this client is a driver; true */
    bool keep;        /* whether the world outlives this client */
    bool claim;       /* whether this client owns the bodies, and not nobody; true */
    bool lockstep;    /* a realtime world gets the lockstep clock */
    bool spread;      /* use every worker, even if it did not */
} cz_import_def;

CZ_API void cz_import_def_init(cz_import_def *def, size_t size);

/* Makes a world that carries on bit for bit as the exported one would, on any number of workers. */
CZ_API cz_status cz_world_import(cz_service *service, const cz_import_def *def, cz_world **world,
                                 cz_error *error);

typedef struct cz_replay cz_replay;

/* Imports a recording, as the driver of a lockstep world and the owner of its bodies, whatever the definition
 * says of those. The bytes are not copied, and must outlive the replay. */
CZ_API cz_status cz_replay_open(cz_service *service, const cz_import_def *def, cz_replay **replay,
                                cz_error *error);

/* Also closes the world. */
CZ_API void cz_replay_close(cz_replay *replay);

/* For reading and searching. */
CZ_API cz_world *cz_replay_world(const cz_replay *replay);

/* Sends the next tick's edits and runs it. CZ_ERROR_NOT_FOUND after the last tick. If the report is not the
 * recorded one, it is given all the same, with CZ_ERROR_FAILED and the tick as the error's index. After any
 * other failure the replay can only be closed. */
CZ_API cz_status cz_replay_step(cz_replay *replay, cz_report **report, cz_error *error);

/* How many of the ticks so far had no digest, because the recorder had missed their reports. */
CZ_API uint64_t cz_replay_unchecked(const cz_replay *replay);

#ifdef __cplusplus
}
#endif

#endif
