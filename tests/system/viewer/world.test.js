// What frames hold, and what pausing and dragging do to a world.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { owner, place, statuses, watch } from "./socket.js";
import { crowd, folder, keep, paddle, run, serve, source, start, until, write } from "./support.js";

const scenes = `${source}/config/scenes`;

/** Frames have floats, and these scenes are a few metres across. */
const FLOAT_METRES = 1e-6;

function lines(name) {
  return readFileSync(`${folder}/${name}`, "utf8").trim().split("\n").map(JSON.parse);
}

function assertNear(values, wanted, tolerance = FLOAT_METRES) {
  assert.equal(values.length, wanted.length);
  values.forEach((value, index) => {
    assert.ok(Math.abs(value - wanted[index]) <= tolerance, `${values.slice(0, 9)} is not ${wanted.slice(0, 9)}`);
  });
}

async function pause(client) {
  client.send({ type: "pause" });
  await until(() => client.status.watched.paused && client.status.worlds[0].drivers === 2);
  await statuses(client, 1);
  await until(() => client.frame.tick === client.status.worlds[0].tick - 1);
  return client.frame.tick;
}

test("a frame has the poses and contacts of its tick, and watching changes neither", async (t) => {
  const words = ["run", `${scenes}/spheres.yaml`, "--steps", "70", "--poses-every", "1", "--workers", "2", "--spread"];
  const summary = run([...words, "--contacts", "plain.contacts", "--poses", "plain.poses"]);
  const shown = await start(t, [
    ...words,
    "--contacts",
    "shown.contacts",
    "--poses",
    "shown.poses",
    "--view",
    "--wait-for-page",
  ]);
  const client = await watch(t, shown.page, "spheres");
  client.send({ type: "view", focus: [0, 0, 0], zones: true });
  await until(() => client.frame.tick === 69 && client.frame.zones && shown.log.includes("last tick"));
  const { frame } = client;
  assert.equal(frame.ahead, false);
  const poses = lines("plain.poses").filter(({ tick }) => tick === 69);
  const contacts = lines("plain.contacts").filter(({ tick, event }) => tick === 69 && event !== "end");
  assert.ok(contacts.length > 50);
  assert.deepEqual(
    frame.ids,
    poses.map(({ id }) => id),
  );
  assertNear(
    frame.positions,
    poses.flatMap(({ position }) => position),
  );
  assertNear(
    frame.orientations,
    poses.flatMap(({ orientation }) => orientation),
  );
  assertNear(
    frame.points,
    contacts.flatMap(({ points, normal }) => points.flatMap(({ a, b }) => [...a, ...b, ...normal])),
  );
  const touched = new Set(contacts.flatMap(({ a, b }) => [a, b]));
  assert.deepEqual(
    frame.flags.map((flags) => (flags & 32) > 0),
    frame.ids.map((id) => touched.has(id)),
  );

  await statuses(client, 1);
  client.send({ type: "pick", name: poses.find(({ id }) => id === contacts[0].a).name });
  const picked = await until(() => client.frame.picked);
  const own = contacts.filter(({ a, b }) => a === picked.id || b === picked.id);
  assert.deepEqual(
    picked.contacts.map(({ distance }) => distance),
    own.map(({ distance }) => distance).sort((a, b) => a - b),
  );
  for (const { id, bodies } of client.status.workers) {
    assert.equal(
      client.frame.workers.filter((worker, row) => worker === id && (frame.flags[row] & 3) > 1).length,
      bodies,
    );
  }
  assert.deepEqual(new Set(frame.zones.workers), new Set([1, 2]));

  assert.equal(await shown.stop(), 0);
  assert.equal(shown.out, summary);
  assert.deepEqual(lines("shown.contacts"), lines("plain.contacts"));
  assert.deepEqual(lines("shown.poses"), lines("plain.poses"));
});

test("a deformed mesh comes with the vertices of its tick", async (t) => {
  const triangle = (height) => `[[0, 0, 0], [1, 0, 0], [0, 1, ${height}]]`;
  const scene = write(
    "sheet.yaml",
    `bodies: [{id: 1, shape: {type: mesh, vertices: ${triangle(0)}, triangles: [[0, 1, 2]]}}]`,
  );
  const motion = Array.from(
    { length: 20000 },
    (_, tick) => `{"tick": ${tick}, "id": 1, "vertices": ${triangle(tick)}}`,
  );
  const { page } = await start(t, ["run", scene, "--motion", write("sheet.jsonl", motion.join("\n")), "--view"]);
  const client = await watch(t, page, "sheet");
  assert.deepEqual(client.shapes.shapes[0][1].triangles, [0, 1, 2]);
  const tick = await pause(client);
  assert.deepEqual(client.frame.deformed, [{ row: 0, vertices: [0, 0, 0, 1, 0, 0, 0, 1, tick] }]);
});

test("pause holds the world for all pages, step runs one tick, and the last page lets go", async (t) => {
  const service = await serve(t);
  const shown = await start(t, ["run", paddle, "--view", "--connect", service.url, "--timeout", "30"]);
  const [first, second] = [await watch(t, service.page, "paddle"), await watch(t, service.page, "paddle")];
  const tick = await pause(first);
  for (let steps = 1; steps <= 2; steps++) {
    second.send({ type: "step" });
    await until(() => first.frame.tick === tick + steps);
  }
  first.socket.close();
  await statuses(second, 1);
  assert.ok(second.status.watched.paused);
  assert.equal(second.status.worlds[0].tick, tick + 3);

  second.send({ type: "play" });
  await until(() => second.frame.tick > tick + 10 && second.status.worlds[0].drivers === 1);
  const later = await pause(second);
  second.socket.close();
  await until(() => JSON.parse(run(["status", "--json", "--connect", service.url])).worlds[0].tick > later + 10);
  assert.equal(await shown.stop(), 0);
});

test("a world that waits for nobody has only its picture paused", async (t) => {
  const scene = write("live.yaml", `world: {clock: realtime}\n${readFileSync(paddle)}`);
  const client = await watch(t, (await start(t, ["run", scene, "--view"])).page, "live");
  client.send({ type: "pause" });
  await until(() => client.status.watched.frozen);
  assert.match(client.status.watched.hindrance, /waits for nobody/);
  const { tick } = client.frame;
  await until(() => client.status.worlds[0].tick > tick + 20);
  client.send({ type: "pick", id: 2 });
  await until(() => client.frame.picked);
  assert.equal(client.frame.tick, tick);
  client.send({ type: "step" });
  await until(() => client.frame.tick >= tick + 20);
});

test("a dragged body pushes others, and is given back even if its page goes", async (t) => {
  const { page } = await start(t, ["run", paddle, "--view"]);
  const [hand, onlooker] = [await watch(t, page, "paddle"), await watch(t, page, "paddle")];
  hand.send({ type: "drag", id: 1, position: [0.5, 0, 0.26], speed: 2 });
  await until(() => place(onlooker, 1)[0] > 0.45 && place(onlooker, 2)[0] > 0.9);
  assert.equal(owner(onlooker, 1), hand.status.watched.client);
  onlooker.send({ type: "drag", id: 1, position: [9, 9, 9] });
  assert.match((await until(() => onlooker.notice)).text, /owns this body/);

  onlooker.send({ type: "drag", id: 2, position: [0, 3, 2], speed: 20 });
  await until(() => place(hand, 2)[2] > 1.5);
  onlooker.send({ type: "drop" });
  await until(() => place(hand, 2)[2] < 0.3 && owner(hand, 2) === 0);

  hand.socket.terminate();
  onlooker.send({ type: "pick", id: 1 });
  await until(() => owner(onlooker, 1) === 0 && onlooker.frame.picked);
  assert.deepEqual(onlooker.frame.picked.position, [0.5, 0, 0.26]);
  assert.deepEqual(onlooker.frame.picked.velocity, [0, 0, 0]);
});

test("a body that the motion file moves stays the run's", async (t) => {
  const motion = write("late.jsonl", '{"tick": 100000, "name": "paddle", "position": [0, 0, 9]}');
  const client = await watch(t, (await start(t, ["run", paddle, "--motion", motion, "--view"])).page, "paddle");
  assert.deepEqual([owner(client, 1), owner(client, 2)], [1, 0]);
});

test("a world with no driver shows its edits, plays on request, and says when it is deleted", async (t) => {
  const service = await serve(t);
  keep(service, paddle, ["--steps", "20"]);
  const [hand, onlooker] = [await watch(t, service.page, "paddle"), await watch(t, service.page, "paddle")];
  assert.deepEqual([hand.frame.tick, hand.frame.contactCount, hand.frame.ahead], [19, 1, true]);
  hand.send({ type: "drag", id: 2, position: [0, 0, 3] });
  hand.send({ type: "drop" });
  await until(() => place(onlooker, 2)[2] === 3);
  hand.send({ type: "play" });
  await until(() => place(onlooker, 2)[2] < 2.5);
  run(["world", "delete", "paddle", "--connect", service.url]);
  assert.match((await until(() => onlooker.left)).text, /deleted|no world/);
});

test("edits that come right after a tick are shown, though no tick follows", async (t) => {
  const service = await serve(t);
  keep(service, paddle);
  const [hand, late] = [await watch(t, service.page, "paddle"), await watch(t, service.page, "paddle")];
  late.asking = false;
  late.send({ type: "next", wanted: false });
  await statuses(late, 0);
  keep(service, write("guest.yaml", "bodies: [{shape: {type: sphere, radius: 1}, position: [9, 9, 9]}]"), [
    "--join",
    "--world",
    "paddle",
  ]);
  await until(() => hand.frame.tick === 1);
  await statuses(hand, 1);
  hand.send({ type: "drag", id: 1, position: [0, 0, 3] });
  await until(() => place(hand, 1)[2] === 3);
  assert.equal(late.frame.tick, 0);
  late.asking = true;
  late.send({ type: "next" });
  await until(() => late.frame.tick === 1 && place(late, 1)[2] === 3);
});

test("a service that stops first has its pages let go, so that none of them is stored", async (t) => {
  const service = await serve(t, ["--data", "data"]);
  keep(service, paddle);
  const hand = await watch(t, service.page, "paddle");
  hand.send({ type: "play" });
  await until(() => hand.frame.tick > 3);
  hand.send({ type: "drag", id: 1, position: [-100, 0, 1], speed: 1 });
  await until(() => place(hand, 1)[0] < -1.05);
  assert.equal(await service.stop(), 0);

  const client = await watch(t, (await serve(t, ["--data", "data"])).page, "paddle");
  client.send({ type: "pick", id: 1 });
  await until(() => client.frame.picked);
  assert.deepEqual(
    [client.status.worlds[0].drivers, owner(client, 1), client.frame.picked.velocity],
    [0, 0, [0, 0, 0]],
  );
});

test("a run that is ended before its ticks has not passed", async (t) => {
  const shown = await start(t, ["run", paddle, "--view", "--wait-for-page", "--fail-on-contact"]);
  assert.equal(await shown.stop(), 1);
  assert.match(shown.log, /no verdict/);
});

test("of too many bodies, a frame has those nearest to the focus, and the picked one", async (t) => {
  const service = await serve(t);
  keep(service, crowd);
  const client = await watch(t, service.page, "crowd");
  const reach = () =>
    client.frame.positions.reduce((most, x, at) => (at % 3 ? most : Math.max(most, x + client.frame.origin[0])), 0);
  assert.deepEqual([client.frame.ids.length, client.frame.bodyCount], [25000, 30000]);
  assert.ok(reach() < 251);
  client.send({ type: "view", focus: [299, 0, 0] });
  client.send({ type: "pick", id: 1 });
  await until(() => client.frame.picked);
  assert.equal(reach(), 299);
  assert.deepEqual(place(client, 1), [0, 0, 0]);
});

test("run --view starts the browser, and ends on a signal with its summary and verdict", async (t) => {
  const browser = write("browser", '#!/bin/sh\necho "$1" > opening && mv opening opened\n', 0o755);
  const shown = await start(t, ["run", paddle, "--view", "--json", "--clearance", "0.1", "--poses", "last"], {
    BROWSER: browser,
  });
  await until(() => existsSync(`${folder}/opened`));
  assert.equal(readFileSync(`${folder}/opened`, "utf8").trim(), shown.page);
  const client = await watch(t, shown.page, "paddle");
  await until(() => client.frame.tick > 3);
  const tick = await pause(client);
  assert.throws(() => run(["run", paddle, "--view", "--http", new URL(shown.page).port]), /cannot listen/);
  assert.equal(await shown.stop(), 3);
  assert.equal(JSON.parse(shown.out).ticks, tick + 1);
  assert.equal(lines("last").length, 3);
  assert.throws(() => run(["run", paddle, "--http", "0"]), { status: 2, message: /--http needs --view/ });
});
