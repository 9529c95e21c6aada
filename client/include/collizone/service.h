/* A service, inside this process or elsewhere. Several threads may use one at once. */
#ifndef COLLIZONE_SERVICE_H
#define COLLIZONE_SERVICE_H

#include <collizone/results.h>
#include <collizone/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cz_service cz_service;

typedef struct cz_service_def {
    size_t struct_size;
    const char *url;  /* such as "tcp://127.0.0.1:7460"; NULL, the default, embeds a service */
    uint32_t workers; /* threads of an embedded service; 0, the default, is one a core */
    double timeout;   /* seconds that a call waits for its answer; 60 by default, and may be INFINITY */
    /* Credentials, read by cz_service_open alone. NULL, the default, takes the environment variable of the
     * same name, such as COLLIZONE_TOKEN_FILE, and "" is none. */
    const char *token, *token_file; /* the first of them that is given */
    const char *tls_ca;             /* PEM file; with none, the system's authorities are trusted */
    const char *tls_cert, *tls_key; /* PEM files, for a service that asks for a client's certificate */
    const char *tls_name;           /* that the service's certificate must have; with none, the URL's host */
    /* Seconds that calls wait for a service with a data directory to come back, within their timeout; 30 by
     * default, and may be INFINITY. For any other service it is 4. */
    double reconnect;
} cz_service_def;

/* One query of a batch. */
typedef struct cz_pair_def {
    size_t struct_size;
    uint32_t shape_a, shape_b; /* indices into the batch's shapes */
    cz_pose pose_a, pose_b;
} cz_pair_def;

/* The library's version, such as "1.2.0". */
CZ_API const char *cz_version(void);

CZ_API void cz_service_def_init(cz_service_def *def, size_t size);
CZ_API void cz_pair_def_init(cz_pair_def *def, size_t size);

/* A NULL definition takes the defaults. */
CZ_API cz_status cz_service_open(const cz_service_def *def, cz_service **service, cz_error *error);

/* Close its worlds first. */
CZ_API void cz_service_close(cz_service *service);

/* Shares the pairs out among the workers. The answers have a row for each pair, in the same order.
 * A stride is the distance in bytes from one definition to the next. */
CZ_API cz_status cz_service_query(cz_service *service, const cz_shape_def *shapes, size_t shape_count,
                                  size_t shape_stride, const cz_pair_def *pairs, size_t pair_count,
                                  size_t pair_stride, cz_report **answers, cz_error *error);

CZ_API cz_status cz_service_overview(cz_service *service, cz_overview **overview, cz_error *error);

/* The same with a timeout of its own, in seconds. */
CZ_API cz_status cz_service_overview_within(cz_service *service, double timeout, cz_overview **overview,
                                            cz_error *error);

/* False while the library is dialling it again, which it does until the service is closed. */
CZ_API bool cz_service_is_connected(const cz_service *service);

/* Whether it has a data directory, so that its worlds and their handles outlive a restart. */
CZ_API bool cz_service_is_durable(const cz_service *service);

/* The bytes of this client's requests and replies so far. Both are 0 for an embedded service. */
CZ_API void cz_service_traffic(const cz_service *service, uint64_t *sent, uint64_t *received);

/* Moves all work off a worker while its worlds run, and gives it no more. Returns once it holds nothing, and
 * may be stopped. With no other worker left, the coordinator keeps the worlds, and they wait for one. */
CZ_API cz_status cz_service_drain(cz_service *service, uint32_t worker, cz_error *error);

/* Gives a drained worker work again. */
CZ_API cz_status cz_service_undrain(cz_service *service, uint32_t worker, cz_error *error);

/* Deletes a world, whoever made it. Its clients' later calls fail with CZ_ERROR_NOT_FOUND. */
CZ_API cz_status cz_service_delete_world(cz_service *service, const char *name, cz_error *error);

#ifdef __cplusplus
}
#endif

#endif
