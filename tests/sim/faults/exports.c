#include "tests/sim/faults/exports.h"

#include <inttypes.h>

#include "tests/support/test.h"

enum {
    MOST_WORKERS = 5
};

static const cz_pb_reply *ask(cz_performance *performance, bool patient, const cz_pb_request *request)
{
    cz_act act = {cz_sim_copy(&request->base), .patient = patient, .aside = true};
    const cz_deed *deed = cz_perform(performance, &act);
    cz_message_release(act.request);
    return deed->reply->reply;
}

static const cz_pb_exported *export(cz_performance *performance, bool record)
{
    cz_pb_export_world wish = COLLIZONE__V1__EXPORT_WORLD__INIT;
    CZ_SET(&wish, record, record);
    return ask(performance, !record, CZ_REQUEST_OF(EXPORT_WORLD, export_world, &wish))->exported;
}

static void import(cz_performance *performance, const cz_pb_exported *exported)
{
    cz_pb_import_world wish = COLLIZONE__V1__IMPORT_WORLD__INIT;
    CZ_SET(&wish, archive, exported->archive);
    CZ_SET(&wish, driver, true);
    CZ_SET(&wish, claim, true);
    CZ_SET(&wish, lockstep, true);
    uint64_t tick =
        ask(performance, true, CZ_REQUEST_OF(IMPORT_WORLD, import_world, &wish))->membership->tick;
    if (tick != exported->tick) {
        ck_abort_msg("a world that was exported at tick %" PRIu64 " is imported at %" PRIu64, exported->tick,
                     tick);
    }
}

void cz_transplant(cz_performance *performance)
{
    const cz_pb_exported *exported = export(performance, false);
    cz_pb_names names = {PROTOBUF_C_MESSAGE_INIT(cz_pb_names_type), 1, &(char *){"0"}};
    ask(performance, true, CZ_REQUEST_OF(DELETE_WORLDS, delete_worlds, &names));
    import(performance, exported);
    performance->venues[0].seats[CZ_FOUNDER].steps.interrupted = true;
}

void cz_start_recording(cz_performance *performance)
{
    export(performance, true);
}

void cz_collect_tape(cz_performance *performance)
{
    ask(performance, false,
        CZ_REQUEST_OF(READ_TAPE, read_tape, &(cz_pb_nothing)COLLIZONE__V1__NOTHING__INIT));
}

static void step_to(cz_performance *replay, const cz_follower *original, uint64_t tick)
{
    for (const cz_follower *copy = &replay->venues[0].seats[CZ_FOUNDER].steps;
         copy->next < CZ_MIN(tick, original->next);) {
        cz_digest expected = original->digests.items[copy->next];
        cz_pb_step step = COLLIZONE__V1__STEP__INIT;
        CZ_SET(&step, only_changes, expected.only_changes);
        uint64_t ran = ask(replay, true, CZ_REQUEST_OF(STEP, step, &step))->report->tick;
        cz_digest got = copy->digests.items[ran];
        if (got.gist != expected.gist ||
            (got.only_changes == expected.only_changes && got.contacts != expected.contacts)) {
            ck_abort_msg("the replay of a recording differs at tick %" PRIu64, ran);
        }
    }
}

size_t cz_replay_recording(const cz_performance *performance, uint64_t seed)
{
    const cz_follower *original = &performance->venues[0].seats[CZ_FOUNDER].steps;
    cz_sim *sim = cz_sim_create(seed, 1 + (uint32_t)(seed % MOST_WORKERS));
    sim->latency = performance->sim->latency;
    sim->traces = performance->sim->traces;
    cz_sim_trace(sim, "---- the replay of the recording");
    cz_script script = {.worlds = 1, .clocks = {CZ_CLOCK_LOCKSTEP}};
    cz_performance *replay = cz_performance_create(sim, &script, 0);
    uint64_t first = 0;
    for (size_t i = 0; i < performance->deeds.count; i++) {
        const cz_pb_reply *reply = performance->deeds.items[i]->reply->reply;
        if (reply->body_case == CZ_REPLY(EXPORTED)) {
            import(replay, reply->exported);
            first = replay->venues[0].seats[CZ_FOUNDER].steps.next = reply->exported->tick;
        }
        for (size_t k = 0; reply->body_case == CZ_REPLY(TAPE) && k < reply->tape->n_requests; k++) {
            step_to(replay, original, reply->tape->ticks[k]);
            ask(replay, true, reply->tape->requests[k]);
        }
    }
    step_to(replay, original, UINT64_MAX);
    size_t reports = replay->venues[0].seats[CZ_FOUNDER].steps.next - first;
    cz_performance_close(replay);
    cz_sim_free(sim);
    cz_performance_free(replay);
    return reports;
}
