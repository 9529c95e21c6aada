#include "server/daemon/insider.h"

/* The listener counts its connections from 1. */
#define OWN_CONNECTION UINT64_MAX
#define HELLO_TICKET 1

typedef struct cz_errand {
    LIST_ENTRY(cz_errand) siblings;
    cz_message *request;
    cz_grant grant;
    cz_insider_callback *callback;
    void *context, *subject;
} errand;

static const cz_error no_memory = {CZ_ERROR_MEMORY, -1, "out of memory"};

static uint64_t ticket_of(const errand *task)
{
    return (uintptr_t)task | 1;
}

cz_message *cz_insider_request(cz_pb_request_case kind)
{
    cz_message *message = cz_message_create(cz_pb_request_type);
    const ProtobufCFieldDescriptor *body = protobuf_c_message_descriptor_get_field(cz_pb_request_type, kind);
    if (!message || !(message->request->ping = cz_message_part(message, body->descriptor))) {
        cz_message_release(message);
        return NULL;
    }
    message->request->body_case = kind;
    return message;
}

static void free_errand(errand *task)
{
    LIST_REMOVE(task, siblings);
    cz_message_release(task->request);
    cz_free(task);
}

static void finish(errand *task, const cz_message *reply)
{
    cz_error error = no_memory;
    bool failed = !reply || reply->reply->body_case == CZ_REPLY(ERROR);
    if (reply && failed) {
        cz_error_from_part(reply->reply->error, &error);
    }
    task->callback(task->context, task->subject, failed ? NULL : reply->reply, &error);
    free_errand(task);
}

static void send_errand(cz_insider *insider, errand *task)
{
    CZ_SET(task->request->request, session, insider->session);
    if (!cz_host_request_as(insider->host, &task->grant, OWN_CONNECTION, ticket_of(task), task->request)) {
        finish(task, NULL);
    }
}

static void hear_welcome(cz_insider *insider, const cz_message *reply)
{
    insider->greeting = false;
    if (reply && reply->reply->body_case == CZ_REPLY(WELCOME)) {
        insider->session = reply->reply->welcome->session;
    }
    for (errand *task = LIST_FIRST(&insider->errands), *next = NULL; task; task = next) {
        next = LIST_NEXT(task, siblings);
        if (insider->session) {
            send_errand(insider, task);
        } else {
            finish(task, reply);
        }
    }
}

static void greet(cz_insider *insider)
{
    cz_message *hello = cz_insider_request(CZ_REQUEST(HELLO));
    if (hello) {
        CZ_SET(hello->request->hello, version, CZ_PROTOCOL_VERSION);
    }
    insider->greeting = hello && cz_host_request(insider->host, OWN_CONNECTION, HELLO_TICKET, hello);
    cz_message_release(hello);
    if (!insider->greeting) {
        hear_welcome(insider, NULL);
    }
}

void cz_insider_ask(cz_insider *insider, cz_message *request, cz_insider_callback *callback, void *context,
                    void *subject)
{
    cz_insider_ask_for(insider, &cz_full_grant, request, callback, context, subject);
}

void cz_insider_ask_for(cz_insider *insider, const cz_grant *grant, cz_message *request,
                        cz_insider_callback *callback, void *context, void *subject)
{
    errand *task = request ? cz_allocate(1, sizeof *task) : NULL;
    if (!task) {
        cz_message_release(request);
        callback(context, subject, NULL, &no_memory);
        return;
    }
    *task = (errand){
        .request = request, .grant = *grant, .callback = callback, .context = context, .subject = subject};
    task->grant.identity = cz_full_grant.identity; /* the session's */
    LIST_INSERT_HEAD(&insider->errands, task, siblings);
    if (insider->session) {
        send_errand(insider, task);
    } else if (!insider->greeting) {
        greet(insider);
    }
}

bool cz_insider_hear(cz_insider *insider, uint64_t ticket, const cz_message *reply)
{
    if (ticket == HELLO_TICKET) {
        hear_welcome(insider, reply);
    } else if (ticket & 1) {
        errand *task = LIST_FIRST(&insider->errands);
        while (task && ticket_of(task) != ticket) {
            task = LIST_NEXT(task, siblings);
        }
        if (task) {
            finish(task, reply);
        }
    }
    return ticket & 1;
}

void cz_insider_free(cz_insider *insider)
{
    for (errand *task = LIST_FIRST(&insider->errands), *next = NULL; task; task = next) {
        next = LIST_NEXT(task, siblings);
        free_errand(task);
    }
}
