#include "tests/sim/faults/script.h"

#include <stdio.h>

#include "tests/sim/faults/plot.h"
#include "tests/support/test.h"

enum {
    TICKS = 24, /* long enough for a pile to fall asleep and be woken */
    QUESTIONS = 4
};

static cz_pb_nothing nothing = COLLIZONE__V1__NOTHING__INIT;

void cz_script_add(cz_script *script, cz_act act, const cz_pb_request *request)
{
    act.request = cz_sim_copy(&request->base);
    act.serial = act.serial ? act.serial : (uint32_t)script->acts.count + 1;
    if (!cz_array_push(&script->acts, act)) {
        ck_abort_msg("out of memory");
    }
}

static bool one_in(cz_plot *plot, uint32_t odds)
{
    return cz_plot_below(plot, odds) == 0;
}

static cz_clock clock_of(const cz_plot *plot)
{
    return plot->script->clocks[plot->world];
}

static void join(cz_plot *plot, cz_actor actor, bool driver)
{
    cz_pb_join_world wish = COLLIZONE__V1__JOIN_WORLD__INIT;
    wish.name = (char[]){(char)('0' + plot->world), 0};
    CZ_SET(&wish, driver, driver);
    CZ_SET(&wish, keep, actor != CZ_GUEST);
    cz_plot_say(plot, (cz_act){.actor = actor}, CZ_REQUEST_OF(JOIN_WORLD, join_world, &wish));
    plot->clients[actor] = ++plot->last_client;
    plot->drives[actor] = driver;
}

static void subscribe(cz_plot *plot, cz_actor actor)
{
    cz_pb_subscription wish = COLLIZONE__V1__SUBSCRIPTION__INIT;
    CZ_SET(&wish, from_tick, plot->tick);
    CZ_SET(&wish, only_changes, one_in(plot, 2));
    CZ_SET(&wish, poses, !one_in(plot, 3));
    CZ_SET(&wish, layers, one_in(plot, 4) ? 2 : 0);
    wish.has_layers = wish.layers != 0;
    cz_plot_say(plot, (cz_act){.actor = actor}, CZ_REQUEST_OF(SUBSCRIBE, subscribe, &wish));
}

static void found(cz_plot *plot, bool solo)
{
    static const double zone_sizes[] = {0, 0.3, 0.6};
    cz_pb_world_settings settings = COLLIZONE__V1__WORLD_SETTINGS__INIT;
    settings.name = (char[]){(char)('0' + plot->world), 0};
    CZ_SET(&settings, clock, (Collizone__V1__WorldSettings__Clock)clock_of(plot));
    CZ_SET(&settings, dt, plot->pile || clock_of(plot) == CZ_CLOCK_LOCKSTEP ? 0.05 : 0.1);
    CZ_SET(&settings, margin, 0.03 * cz_plot_below(plot, 2));
    CZ_SET(&settings, zone_size, zone_sizes[cz_plot_below(plot, CZ_COUNT_OF(zone_sizes))]);
    CZ_SET(&settings, spread, plot->world == 0 || one_in(plot, 2));
    cz_pb_create_world wish = COLLIZONE__V1__CREATE_WORLD__INIT;
    wish.settings = &settings;
    CZ_SET(&wish, keep, one_in(plot, 2));
    cz_plot_say(plot, (cz_act){0}, CZ_REQUEST_OF(CREATE_WORLD, create_world, &wish));
    plot->clients[CZ_FOUNDER] = ++plot->last_client;
    plot->drives[CZ_FOUNDER] = true;
    if (!solo && !one_in(plot, 4)) {
        join(plot, CZ_PARTNER, clock_of(plot) == CZ_CLOCK_LOCKSTEP && one_in(plot, 2));
    }
    if (!solo && (clock_of(plot) != CZ_CLOCK_LOCKSTEP || one_in(plot, 2))) {
        subscribe(plot, plot->clients[CZ_PARTNER] ? CZ_PARTNER : CZ_FOUNDER);
    }
    cz_plot_furnish(plot);
}

static void come_or_go(cz_plot *plot)
{
    if (!plot->clients[CZ_GUEST]) {
        join(plot, CZ_GUEST, false);
        cz_plot_add_body(plot, CZ_GUEST);
        cz_plot_add_body(plot, CZ_GUEST);
        return;
    }
    cz_plot_say(plot, (cz_act){.actor = CZ_GUEST}, CZ_REQUEST_OF(LEAVE_WORLD, leave_world, &nothing));
    plot->clients[CZ_GUEST] = 0;
    for (cz_id id = 0; id < CZ_FIRST_SCHEDULED_ID; id++) {
        plot->bodies[id].shape *= plot->bodies[id].owner != CZ_GUEST;
    }
}

static void name_layer(cz_plot *plot)
{
    char name[16];
    snprintf(name, sizeof name, "layer %u", cz_plot_below(plot, 8));
    cz_pb_names names = {PROTOBUF_C_MESSAGE_INIT(cz_pb_names_type), 1, &(char *){name}};
    cz_plot_say(plot, (cz_act){0}, CZ_REQUEST_OF(LAYERS, layers, &names));
}

static void read_bodies(cz_plot *plot, cz_act act)
{
    for (cz_id id = 0; id < CZ_FIRST_SCHEDULED_ID; id++) {
        act.present |= (uint64_t)(plot->bodies[id].shape != 0) << id;
    }
    cz_plot_say(plot, act, CZ_REQUEST_OF(READ_BODIES, read_bodies, &nothing));
}

static void read_catalog(cz_plot *plot)
{
    cz_id all[CZ_PLOT_SHAPES];
    cz_pb_ids ids = {PROTOBUF_C_MESSAGE_INIT(cz_pb_ids_type), 0, all};
    for (cz_id id = 1; id <= plot->last_shape; id++) {
        CZ_PUT(&ids, ids, id);
    }
    cz_plot_say(plot, (cz_act){0}, CZ_REQUEST_OF(READ_SHAPES, read_shapes, &ids));
    cz_plot_say(plot, (cz_act){0}, CZ_REQUEST_OF(READ_LAYERS, read_layers, &nothing));
}

static void search(cz_plot *plot)
{
    static const Collizone__V1__Search__Kind kinds[] = {CZ_SEARCH(RAYS), CZ_SEARCH(OVERLAPS),
                                                        CZ_SEARCH(NEAREST)};
    double positions[3 * QUESTIONS];
    double directions[3 * QUESTIONS];
    for (size_t i = 0; i < QUESTIONS; i++) {
        cz_random_unit(plot->random, positions + 3 * i, 3);
        cz_random_unit(plot->random, directions + 3 * i, 3);
        positions[3 * i + 2] += 1;
    }
    cz_pb_search questions = COLLIZONE__V1__SEARCH__INIT;
    CZ_SET(&questions, kind, kinds[cz_plot_below(plot, CZ_COUNT_OF(kinds))]);
    bool rays = questions.kind == CZ_SEARCH(RAYS);
    questions.positions = positions;
    questions.n_positions = CZ_COUNT_OF(positions);
    questions.directions = directions;
    questions.n_directions = rays ? CZ_COUNT_OF(directions) : 0;
    questions.shapes = &(cz_id){plot->last_shape};
    questions.n_shapes = !rays;
    cz_plot_say(plot, (cz_act){.open = true}, CZ_REQUEST_OF(SEARCH, search, &questions));
}

/* These take effect as they come, and not at a tick, so on the realtime clock their moment is unknown. */
static void write_business(cz_plot *plot, bool solo)
{
    if (one_in(plot, 6)) {
        cz_plot_replace_shape(plot);
    }
    if (one_in(plot, 6)) {
        cz_plot_transfer(plot);
    }
    if (one_in(plot, 8)) {
        cz_plot_blunder(plot);
    }
    if (one_in(plot, 10)) {
        name_layer(plot);
    }
    if (!solo && one_in(plot, 8)) {
        come_or_go(plot);
    }
    if (!solo && !plot->clients[CZ_WATCHER] && clock_of(plot) == CZ_CLOCK_LOCKSTEP && one_in(plot, 6)) {
        join(plot, CZ_WATCHER, false);
        subscribe(plot, CZ_WATCHER);
    }
}

static void write_edits(cz_plot *plot, bool solo)
{
    for (uint32_t edits = cz_plot_below(plot, plot->pile ? 2 : 4); edits > 0; edits--) {
        cz_plot_edit_body(plot);
    }
    cz_plot_wait(plot);
    if (clock_of(plot) != CZ_CLOCK_REALTIME) {
        write_business(plot, solo);
    }
    if (clock_of(plot) == CZ_CLOCK_LOCKSTEP && one_in(plot, 3)) {
        cz_plot_schedule(plot);
    }
}

/* Some stretches have only motion, as when a file of it is played. */
static void write_tick(cz_plot *plot, bool solo)
{
    if (one_in(plot, 2)) {
        cz_plot_wait(plot);
    } else {
        write_edits(plot, solo);
    }
    for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
        if (plot->drives[actor]) {
            cz_plot_move(plot, actor);
        }
    }
    bool racing = one_in(plot, 8);
    if (racing || one_in(plot, 6)) {
        read_bodies(plot, (cz_act){.open = true});
    }
    if (one_in(plot, 5)) {
        search(plot);
    }
    bool patient = true;
    for (cz_actor actor = 0; actor < CZ_ACTORS; actor++) {
        cz_pb_step step = COLLIZONE__V1__STEP__INIT;
        CZ_SET(&step, only_changes, one_in(plot, 3));
        step.tick = plot->tick;
        step.has_tick = clock_of(plot) == CZ_CLOCK_LOCKSTEP;
        if (plot->drives[actor]) {
            cz_plot_say(plot, (cz_act){.actor = actor, .patient = patient, .open = true},
                        CZ_REQUEST_OF(STEP, step, &step));
            patient = false;
        }
        if (racing && actor == CZ_FOUNDER) {
            read_bodies(plot, (cz_act){.open = true, .racing = true});
        }
    }
    plot->tick++;
    plot->stepping = true;
    if (racing) {
        read_bodies(plot, (cz_act){.patient = true});
    }
}

cz_script cz_script_write(uint64_t seed, bool solo)
{
    static const cz_clock clocks[] = {CZ_CLOCK_LOCKSTEP, CZ_CLOCK_LOCKSTEP, CZ_CLOCK_LOCKSTEP,
                                      CZ_CLOCK_LOCKSTEP, CZ_CLOCK_REALTIME, CZ_CLOCK_AUTONOMOUS};
    static const uint32_t world_counts[] = {1, 1, 1, 2, 2, CZ_SCRIPT_WORLDS};
    cz_random random = {seed};
    cz_script script = {.worlds =
                            solo ? 1 : world_counts[cz_random_below(&random, CZ_COUNT_OF(world_counts))]};
    cz_plot plots[CZ_SCRIPT_WORLDS];
    for (uint32_t world = 0; world < CZ_SCRIPT_WORLDS; world++) {
        plots[world] = (cz_plot){&script, &random, world, .pile = false};
    }
    for (uint32_t world = 0; world < script.worlds; world++) {
        script.clocks[world] = clocks[solo ? 0 : cz_random_below(&random, CZ_COUNT_OF(clocks))];
        plots[world].pile = cz_random_below(&random, script.clocks[world] == CZ_CLOCK_LOCKSTEP ? 3 : 8) == 0;
        found(&plots[world], solo);
    }
    for (uint32_t left = script.worlds * TICKS; left > 0;) {
        cz_plot *plot = &plots[cz_random_below(&random, script.worlds)];
        if (plot->tick < TICKS) {
            write_tick(plot, solo);
            left--;
        }
    }
    for (cz_plot *plot = plots; plot < plots + script.worlds; plot++) {
        read_bodies(plot, (cz_act){.patient = true});
        read_catalog(plot);
        if (clock_of(plot) == CZ_CLOCK_AUTONOMOUS) {
            cz_plot_scatter(plot);
        }
    }
    return script;
}

void cz_script_free(cz_script *script)
{
    for (size_t i = 0; i < script->acts.count; i++) {
        cz_message_release(script->acts.items[i].request);
    }
    cz_array_free(&script->acts);
}
