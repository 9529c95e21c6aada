/* Export, import, recording and replay. */
#include <stdlib.h>

#include "client/lib/frames.h"
#include "proto/net/pack.h"
#include "tests/system/store/durable.h"

#define CONNECT "--connect", CZ_DURABLE_URL

static void write_empty_scene(void)
{
    cz_test_write("empty.yaml", "bodies: []\n");
}

START_TEST(a_recording_replays_to_the_same_bytes_on_other_workers)
{
    cz_durable_write_play(200);
    ck_assert_exit(CZ_RUN(CZ_PLAY("run"), "--workers", "2", "--spread", "--record", "play.rec"), 0, "");
    cz_durable_assert_played("run");
    cz_cluster_serve(CZ_DURABLE_URL, "4");
    const cz_process *replays[] = {
        CZ_RUN("replay", "play.rec", "--workers", "1", "--contacts", "0"),
        CZ_RUN("replay", "play.rec", "--workers", "3", "--spread", "--contacts", "1", "--loads", "loads"),
        CZ_RUN("replay", "play.rec", CONNECT, "--contacts", "2", "--keep"),
        CZ_RUN("replay", "play.rec", CONNECT, "--contacts", "3"),
    };
    for (size_t i = 0; i < CZ_COUNT_OF(replays); i++) {
        ck_assert_exit(replays[i], 0, "");
        ck_assert(strstr(replays[i]->out, "Replayed 200 ticks") &&
                  strstr(replays[i]->out, "every report matches"));
        cz_cluster_assert_same("expected.contacts", cz_test_format("%zu", i));
    }
    ck_assert(strcmp(cz_test_read("expected.loads"), cz_test_read("loads")) == 0);
    ck_assert_uint_eq(cz_cluster_census(CZ_DURABLE_URL).worlds, 1);
    ck_assert_exit(CZ_RUN("replay", "play.rec", "--contacts", "play.rec"), 2, "would overwrite the input");
}
END_TEST

START_TEST(an_import_carries_on_as_the_original_does)
{
    cz_durable_write_play(40);
    write_empty_scene();
    cz_process *server = cz_cluster_serve(CZ_DURABLE_URL, "1");
    ck_assert_exit(CZ_RUN(CZ_PLAY("run"), CONNECT, "--keep"), 0, "");
    ck_assert_exit(CZ_RUN("world", "export", "play", "play.world", CONNECT), 0, "before tick 40");
    ck_assert_exit(CZ_RUN("run", "empty.yaml", CONNECT, "--join", "--world", "play", "--steps", "80",
                          "--contacts", "on"),
                   0, "");
    ck_assert_exit(CZ_RUN("world", "import", "play.world", CONNECT), 2, "--world NAME");
    ck_assert_exit(CZ_RUN("replay", "play.world"), 2, "is an export of a world before tick 40");
    cz_cluster_stop(server);

    server = cz_durable_serve("data", "3");
    ck_assert_exit(CZ_RUN("world", "import", "play.world", "--spread", CONNECT), 0, "");
    ck_assert_exit(CZ_RUN("world", "import", "play.world", "twin", CONNECT), 0, "");
    const char *pipeline =
        "\"$0\" world export twin --connect $1 | \"$0\" world import - --world piped --connect $1";
    ck_assert_exit(cz_process_wait(cz_process_start(
                       (const char *[]){"sh", "-c", pipeline, cz_test_command, CZ_DURABLE_URL, NULL})),
                   0, "");
    cz_durable_restart(server, SIGKILL, "2");
    const char *names[] = {"play", "twin", "piped"};
    for (size_t i = 0; i < CZ_COUNT_OF(names); i++) {
        ck_assert_exit(CZ_RUN("run", "empty.yaml", CONNECT, "--join", "--world", names[i], "--steps", "80",
                              "--contacts", names[i]),
                       0, "");
        cz_cluster_assert_same("on", names[i]);
    }
    ck_assert_exit(CZ_RUN("world", "export", "nowhere", "play.world", CONNECT), 2, "nowhere");
    ck_assert_exit(CZ_RUN("world", "export", "nowhere", "new.world", CONNECT), 2, "nowhere");
    ck_assert(cz_file_size("play.world") > 0 && cz_file_size("new.world") < 0);
}
END_TEST

/* The second client adds its shapes and bodies after the recording has begun, and they go when it leaves. */
START_TEST(a_world_that_others_drive_is_recorded)
{
    cz_durable_write_play(100);
    write_empty_scene();
    cz_cluster_serve(CZ_DURABLE_URL, "2");
    ck_assert_exit(CZ_RUN("run", "empty.yaml", CONNECT, "--keep", "--steps", "5", "--world", "hall"), 0, "");
    cz_process *follower = CZ_START("world", "export", "hall", "hall.rec", "--follow", CONNECT);
    cz_cluster_await(follower, "recording", 1);
    ck_assert_exit(CZ_RUN(CZ_PLAY("run"), CONNECT, "--join", "--world", "hall"), 0, "");
    ck_assert_exit(CZ_RUN("run", "empty.yaml", CONNECT, "--join", "--world", "hall", "--steps", "3",
                          "--contacts", "last"),
                   0, "");
    ck_assert_exit(CZ_RUN("world", "delete", "hall", CONNECT), 0, "");
    ck_assert_exit(cz_process_wait(follower), 0, "Recorded 103 ticks");
    const cz_process *replay = CZ_RUN("replay", "hall.rec", "--workers", "3", "--spread", "--contacts", "-");
    ck_assert_exit(replay, 0, "from tick 5: every report matches");
    ck_assert(
        strcmp(replay->out, cz_test_format("%s%s", cz_test_read("run.contacts"), cz_test_read("last"))) == 0);
}
END_TEST

START_TEST(a_realtime_run_replays_and_an_autonomous_one_is_refused)
{
    const char *bodies = "bodies: [{shape: {type: plane}, motion: static}, "
                         "{shape: {type: sphere, radius: 1}, motion: dynamic, position: [0, 0, 1.01]}]\n";
    cz_test_write("live.yaml", cz_test_format("world: {clock: realtime}\n%s", bodies));
    cz_test_write("free.yaml", cz_test_format("world: {clock: autonomous}\n%s", bodies));
    ck_assert_exit(CZ_RUN("run", "live.yaml", "--steps", "60", "--record", "live.rec"), 0, "");
    ck_assert_exit(CZ_RUN("run", "free.yaml", "--record", "live.rec"), 2, "autonomous");
    ck_assert_exit(CZ_RUN("replay", "live.rec", "--contacts", "-"), 0, "every report matches");
}
END_TEST

typedef struct file {
    const uint8_t *bytes;
    size_t size;
} file;

static file record_play(void)
{
    cz_durable_write_play(20);
    ck_assert_exit(CZ_RUN(CZ_PLAY("run"), "--record", "play.rec"), 0, "");
    return (file){(const uint8_t *)cz_test_read("play.rec"), (size_t)cz_file_size("play.rec")};
}

START_TEST(every_cut_and_every_flipped_bit_is_noticed)
{
    cz_error error;
    file whole = record_play();
    cz_file_frame first = cz_frames_first(whole.bytes);
    size_t start = (size_t)(first.bytes - whole.bytes) + first.size;
    uint8_t *copy = cz_allocate(whole.size, 1);
    cz_export_info info;
    cz_export_info_init(&info, sizeof info);
    size_t faults = 0;
    for (size_t at = 0; at < whole.size; at++) {
        uint64_t before = info.ticks;
        cz_status status = cz_export_inspect(whole.bytes, at, &info, &error);
        faults += at < start ? status != CZ_ERROR_INVALID || !strstr(error.message, at ? "cut off" : "empty")
                             : status != CZ_OK || !info.cut_off || info.ticks - before > 1;
        memcpy(copy, whole.bytes, whole.size);
        copy[at] ^= 1U << at % 8;
        faults += cz_export_inspect(copy, whole.size, NULL, &error) != CZ_ERROR_INVALID;
    }
    ck_assert(faults == 0 && info.ticks == 20);

    memcpy(copy, whole.bytes, whole.size);
    memset(copy + whole.size - 200, 0, 200);
    ck_assert_ok(cz_export_inspect(copy, whole.size, &info, &error));
    ck_assert(info.cut_off && info.ticks > 15 && info.ticks < 20);
    cz_free(copy);
}
END_TEST

START_TEST(the_commands_say_what_is_wrong_with_a_file)
{
    enum {
        VERSION_BYTE = 8,
        INVERTED_VERSION_BYTE = 12
    };
    file whole = record_play();
    cz_test_write_bytes("cut", whole.bytes, whole.size - 60);
    const cz_process *replay = CZ_RUN("replay", "cut");
    ck_assert_exit(replay, 0, "cut is cut off, as by a crash; it has 19 whole ticks");
    ck_assert_ptr_nonnull(strstr(replay->out, "Replayed 19 ticks"));
    cz_test_write_bytes("stub", whole.bytes, 100);
    cz_test_write_bytes("damaged", whole.bytes, whole.size);
    cz_file_flip_bit("damaged", 200);
    uint8_t newer[16];
    memcpy(newer, whole.bytes, sizeof newer);
    newer[VERSION_BYTE]++;
    newer[INVERTED_VERSION_BYTE]--;
    cz_test_write_bytes("newer", newer, sizeof newer);
    static const char *const cases[][2] = {{"stub", "stub: it is cut off"},
                                           {"damaged", "damaged: it is damaged"},
                                           {"newer", "newer version"},
                                           {"play.yaml", "not a Collizone export"},
                                           {"-", "it is empty"},
                                           {"none", "No such file"}};
    for (size_t i = 0; i < CZ_COUNT_OF(cases); i++) {
        ck_assert_exit(CZ_RUN("replay", cases[i][0]), 2, cases[i][1]);
        ck_assert_exit(CZ_RUN("world", "import", cases[i][0], CONNECT), 2, cases[i][1]);
    }
    ck_assert_exit(CZ_RUN("run", "play.yaml", "--record", "-", "--contacts", "-"), 2, "the same file");
    ck_assert_exit(CZ_RUN("world", "import", "play.rec", "--follow", CONNECT), 2, "--follow is not for");
    ck_assert_exit(CZ_RUN("world", "export", CONNECT), 2, "world export NAME FILE");
}
END_TEST

/* Writes the recording with other edits for tick 1, whose push shows in the next report. */
static void write_altered(const char *path, file whole, const cz_pb_tape *tape)
{
    cz_bytes altered = {0};
    cz_parcel *packed = cz_pack_copy(&tape->base);
    cz_file_frame frame = cz_frames_first(whole.bytes);
    for (; frame.kind != CZ_FRAME_END; frame = cz_frames_after(frame)) {
        cz_file_frame other = {frame.kind, frame.tick, frame.digest, packed->spans[0].bytes, packed->size};
        ck_assert(cz_frames_append(&altered, frame.tick == 1 ? other : frame));
    }
    ck_assert(cz_frames_append(&altered, frame));
    cz_test_write_bytes(path, altered.all.items, altered.all.count);
    cz_array_free(&altered.all);
    cz_parcel_release(packed);
}

START_TEST(a_replay_names_the_first_tick_that_differs_and_only_edits)
{
    file whole = record_play();
    cz_pb_tape tape = COLLIZONE__V1__TAPE__INIT;
    write_altered("still", whole, &tape);
    ck_assert_exit(CZ_RUN("replay", "still"), 1, "tick 2 differs from the recording");

    cz_pb_names names = COLLIZONE__V1__NAMES__INIT;
    cz_pb_request request = COLLIZONE__V1__REQUEST__INIT;
    request.body_case = CZ_REQUEST(DELETE_WORLDS);
    request.delete_worlds = &names;
    tape.requests = &(cz_pb_request *){&request};
    tape.n_requests = 1;
    write_altered("meddling", whole, &tape);
    ck_assert_exit(CZ_RUN("replay", "meddling"), 1, "an edit of tick 1: it is of a kind");
}
END_TEST

START_TEST(an_import_is_held_to_the_limits)
{
    static const char *const cases[][3] = {{"COLLIZONE_MAX_BODIES", "2", "max_bodies"},
                                           {"COLLIZONE_MAX_SHAPES", "1", "max_shapes"},
                                           {"COLLIZONE_MAX_VERTICES", "3", "max_vertices"},
                                           {"COLLIZONE_MAX_WORLDS", "1", "max_worlds"}};
    cz_test_write("trio.yaml",
                  "bodies: [{shape: {type: sphere, radius: 1}, repeat: {grid: [2, 1, 1], spacing: 3}},\n"
                  "  {shape: {type: convex, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}}]\n");
    write_empty_scene();
    cz_process *server = cz_durable_serve("data", "1");
    ck_assert_exit(CZ_RUN("run", "trio.yaml", CONNECT, "--keep"), 0, "");
    ck_assert_exit(CZ_RUN("world", "export", "trio", "trio.world", CONNECT), 0, "");
    setenv(cases[_i][0], cases[_i][1], true);
    server = cz_durable_restart(server, SIGKILL, "1");
    ck_assert_exit(CZ_RUN("world", "import", "trio.world", "copy", CONNECT), 2, cases[_i][2]);

    /* What was taken under a higher limit stays. */
    cz_durable_restart(server, SIGKILL, "1");
    ck_assert_exit(CZ_RUN("run", "empty.yaml", CONNECT, "--join", "--world", "trio"), 0, "");
    ck_assert_uint_eq(cz_cluster_census(CZ_DURABLE_URL).worlds, 1);
}
END_TEST

Suite *cz_test_suite(void)
{
    Suite *suite = suite_create("exports");
    TCase *tests = cz_test_case(suite, "exports");
    tcase_add_checked_fixture(tests, cz_test_folder_enter, cz_test_folder_leave);
    tcase_add_test(tests, a_recording_replays_to_the_same_bytes_on_other_workers);
    tcase_add_test(tests, an_import_carries_on_as_the_original_does);
    tcase_add_test(tests, a_world_that_others_drive_is_recorded);
    tcase_add_test(tests, a_realtime_run_replays_and_an_autonomous_one_is_refused);
    tcase_add_test(tests, every_cut_and_every_flipped_bit_is_noticed);
    tcase_add_test(tests, the_commands_say_what_is_wrong_with_a_file);
    tcase_add_test(tests, a_replay_names_the_first_tick_that_differs_and_only_edits);
    tcase_add_loop_test(tests, an_import_is_held_to_the_limits, 0, 4);
    return suite;
}
