/* The page at /metrics, in Prometheus's text format. docs/monitoring.md describes each metric. */
#ifndef CZ_DAEMON_METRICS_H
#define CZ_DAEMON_METRICS_H

#include "proto/message.h"
#include "server/daemon/http.h"

enum {
    CZ_TALLY_SIZE = 128 /* more than the fields of a Request, and than the codes of an Error */
};

/* What clients have sent and got. On any thread; a zeroed one is ready. */
typedef struct cz_tally {
    atomic_uint_least64_t requests[CZ_TALLY_SIZE], errors[CZ_TALLY_SIZE];
} cz_tally;

void cz_tally_request(cz_tally *tally, const cz_pb_request *request);
void cz_tally_error(cz_tally *tally, cz_status code);

/* As the process starts. */
void cz_metrics_note_start(void);

/* Both reply to the call. The overview is one that the process has asked for in a session of its own. */
void cz_metrics_of_service(cz_http_call *call, const cz_pb_overview *overview, const cz_tally *tally);
void cz_metrics_of_worker_process(cz_http_call *call, bool joined);

#endif
