// Who gets the websocket, and what a message that makes no sense does.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { dial, greet, place, statuses, watch } from "./socket.js";
import { folder, keep, paddle, run, serve, source, start, token, until } from "./support.js";

test("the page and its files come from the port, and may not be framed", async (t) => {
  const { page } = await serve(t);
  const reply = await fetch(page);
  assert.match(reply.headers.get("content-security-policy"), /default-src 'self'; frame-ancestors 'none'/);
  const files = [...(await reply.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map((match) => match[1]);
  assert.ok(files.includes("viewer.js"));
  for (const file of files) {
    assert.equal((await fetch(new URL(file, page))).status, 200, file);
  }
  assert.equal((await fetch(new URL("/live", page))).status, 400);
});

test("only the port's own page may open the websocket", async (t) => {
  const { page } = await serve(t);
  const { host, port, origin: own } = new URL(page);
  for (const origin of ["null", "http://example.org", "http://127.0.0.1:1", `${own}0`, `http://x${host}`, host]) {
    assert.match(await dial(t, page, { origin }).ended, /403/, origin);
  }
  assert.match(await dial(t, page, { protocol: "collizone.viewer.10" }).ended, /400/);
  await greet(t, page, { origin: own });
  await greet(t, page, { origin: `http://localhost:${port}`, headers: { host: `localhost:${port}` } });
  for (const name of ["example.org", "127.0.0.1.example.org", "localhost.example.org"]) {
    const rebound = dial(t, page, { origin: `http://${name}:${port}`, headers: { host: `${name}:${port}` } });
    assert.match(await rebound.ended, /^4403 .*localhost/);
    assert.equal(rebound.status, undefined);
  }
});

test("a token's role and worlds apply, until it is revoked", async (t) => {
  const [writer, reader, worker] = [token("write", "--name", "writer"), token("read"), token("worker")];
  const limited = token("write", "--world", "other");
  const service = await serve(t, ["--tokens", "tokens"]);
  keep(service, paddle, [], { COLLIZONE_TOKEN: writer });
  assert.match(await dial(t, service.page).ended, /^4401 .*needs a token/);
  for (const wrong of [worker, `${reader}0`, "x".repeat(1000)]) {
    assert.match(await dial(t, service.page, { token: wrong }).ended, /^4401 .*does not know/);
  }

  const outsider = await greet(t, service.page, { token: limited });
  assert.deepEqual(outsider.status.worlds, []);
  outsider.send({ type: "watch", world: "paddle" });
  assert.match((await until(() => outsider.left)).text, /limited to worlds other than/);

  const onlooker = await watch(t, service.page, "paddle", { token: reader, headers: { host: "any.example.org" } });
  onlooker.send({ type: "drag", id: 1, position: [5, 5, 5] });
  onlooker.send({ type: "play" });
  assert.match((await until(() => onlooker.notice)).text, /role write/);
  await statuses(onlooker, 1);
  assert.equal(onlooker.status.worlds[0].tick, 1);
  assert.equal(place(onlooker, 1)[0], -1);

  const passer = await watch(t, service.page, "paddle", { token: writer });
  passer.send({ type: "pause" });
  await until(() => onlooker.status.watched.paused && onlooker.status.worlds[0].drivers === 1);
  passer.socket.close();
  await until(() => !onlooker.status.watched.paused && onlooker.status.worlds[0].drivers === 0);

  const driver = await watch(t, service.page, "paddle", { token: writer });
  driver.send({ type: "play" });
  await until(() => onlooker.frame.tick > 5);
  run(["token", "revoke", "writer", "--tokens", "tokens"]);
  service.child.kill("SIGHUP");
  assert.match(await driver.ended, /^4401 .*revoked/);
  await until(() => onlooker.status.worlds[0].drivers === 0);
  assert.ok(!service.log.includes(writer));
});

test("a run that has credentials does not lend them to every page", async (t) => {
  const environment = { COLLIZONE_TOKEN: token("write") };
  const service = await serve(t, ["--tokens", "tokens"]);
  const { page, log, stop } = await start(
    t,
    ["run", paddle, "--view", "--connect", service.url, "--world", "a&b é"],
    environment,
  );
  const given = new URLSearchParams(new URL(page).hash.slice(1));
  assert.ok(!log.includes(environment.COLLIZONE_TOKEN));
  assert.match(await dial(t, page).ended, /^4401/);
  await watch(t, page, given.get("world"), { token: given.get("token") });
  assert.equal(await stop(), 0);
});

test("it works over TLS", async (t) => {
  execFileSync(`${source}/deploy/make-certificates`, ["tls", "127.0.0.1"], { cwd: folder, stdio: "pipe" });
  const files = { COLLIZONE_TLS_CERT: "tls/coordinator.crt", COLLIZONE_TLS_KEY: "tls/coordinator.key" };
  const service = await serve(t, ["--http", "https://127.0.0.1:0"], files);
  keep(service, `${source}/config/scenes/spheres.yaml`, ["--steps", "1"]);
  const client = await watch(t, service.page, "spheres", {
    ca: readFileSync(`${folder}/tls/ca.crt`),
    origin: service.page,
  });
  assert.equal(client.frame.ids.length, 615);
});

test("a message that makes no sense ends only its own socket, with the cause", async (t) => {
  const service = await serve(t);
  keep(service, paddle);
  const bystander = await watch(t, service.page, "paddle");
  const cases = [
    ["", /^1008 a bad message/],
    ["[".repeat(4000), /^1008 a bad message/],
    ['{"type": "explode"}', /^1008 .*no type/],
    ['{"type": "watch", "world": 7}', /^1008 .*string/],
    ['{"type": "drag", "id": 1, "position": [1, 2]}', /^1008 .*index 2/],
    ['{"type": "drag", "id": 1, "position": [1, 2, 3], "speed": 0}', /^1008 .*speed/],
    ['{"type": "play", "speed": 0}', /^1008 .*speed/],
    [`{"type": "pick", "name": "${"é".repeat(3000)}"}`, /^1009/],
    [Buffer.from("{}"), /^1003/],
  ];
  for (const [message, expected] of cases) {
    const client = await watch(t, service.page, "paddle");
    client.socket.send(message);
    assert.match(await client.ended, expected);
  }
  const refusals = [
    [{ type: "drag", id: 1, position: [1e300, 0, 0] }, /1e\+300/],
    [{ type: "drag", id: -4, position: [0, 0, 0] }, /no body/],
    [{ type: "drag", id: 3, position: [0, 0, 0] }, /static/],
    [{ type: "pick", name: `x${"é".repeat(1000)}` }, /no body is called/],
  ];
  for (const [message, expected] of refusals) {
    bystander.send(message);
    await until(() => expected.test(bystander.notice?.text));
  }
  bystander.send({ type: "view", focus: [1e300, -1e300, 0], zones: true });
  await until(() => bystander.frame.zones);
});

test("past 64 pages the next is told so, and the service stops with all of them open", async (t) => {
  const service = await serve(t, ["--workers", "0"]);
  const clients = await Promise.all(Array.from({ length: 64 }, () => greet(t, service.page)));
  assert.match(await dial(t, service.page).ended, /^1013 64 pages/);
  clients.pop().socket.close();
  await until(async () => {
    const next = dial(t, service.page);
    await until(() => next.status || next.socket.readyState === next.socket.CLOSED);
    return next.status;
  });
  assert.equal(await service.stop(), 0);
  await Promise.all(clients.map((client) => client.ended));
});
