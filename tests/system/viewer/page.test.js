// The page itself, in headless Chromium.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, test } from "node:test";
import { blot, fact, find, launch, middle, open, position, shows, tick } from "./browser.js";
import { crowd, keep, paddle, run, serve, source, start, token, until, write } from "./support.js";

const browser = await launch();
after(() => browser.close());

// The colours of bodies 1 and 2, in any light, and any colour that the scenery has not.
const blue = (r, g, b) => b > 110 && b > 2 * r && b > 1.2 * g;
const orange = (r, g, b) => r > 110 && r > 2.5 * b && r > 1.15 * g && g > 1.5 * b;
const vivid = (r, g, b) => Math.max(r, g, b) - Math.min(r, g, b) > 70;

test("bodies are drawn and move, and the world can be paused, stepped and played", async (t) => {
  const scene = write(
    "orbit.yaml",
    `bodies:
  - {id: 1, angular_velocity: [0, 0, 1], shape: {type: compound, parts: [{type: sphere, radius: 0.3, position: [1, 0, 0]}]}}
  - {id: 2, shape: {type: box, size: [3, 3, 0.1]}, position: [0, 0, -0.5]}
`,
  );
  const page = await open(t, browser, (await start(t, ["run", scene, "--view"])).page);
  await tick(page);
  const first = await until(async () => {
    const ball = await blot(page, blue);
    return ball.count > 500 && (await blot(page, orange)).count > 3 * ball.count && ball;
  });
  await until(async () => Math.abs((await blot(page, blue)).x - first.x) > 40);
  await shows(page, "#tick-plot output", /\d+ [µm]?s/);

  await page.click("#play");
  await shows(page, "#state", "Paused");
  const paused = await until(async () => {
    const shown = await tick(page);
    return (await page.textContent("#worlds")).endsWith(`tick ${(shown + 1).toLocaleString("en")}`) && shown;
  });
  await page.click("#step");
  await until(async () => (await tick(page)) === paused + 1);
  await page.click("#play");
  await until(async () => (await tick(page)) > paused + 10);
});

test("a click picks a body, and a second page drags it into another", async (t) => {
  const { page: url } = await start(t, ["run", paddle, "--view"]);
  const [first, second] = [await open(t, browser, url), await open(t, browser, url)];
  await tick(first);
  const ball = await blot(first, orange);
  await first.mouse.click(ball.x, ball.y);
  await shows(first, "#inspector h3", "ball");
  await shows(first, "#inspector button", "floor");
  assert.equal(await fact(first, "Mass"), "65.4 kg");
  const before = await blot(first, blue);

  await tick(second);
  const [from, to] = [await blot(second, blue), await blot(second, orange)];
  await second.mouse.click(from.x, from.y);
  await shows(second, "#inspector h3", "paddle");
  await second.keyboard.down("Shift");
  await second.mouse.down();
  await second.mouse.move(to.x, to.y, { steps: 3 });
  await until(async () => Math.hypot(...(await position(first)).slice(0, 2)) > 0.3);
  assert.equal(await fact(second, "Owner"), "this page");
  await second.mouse.up();
  await until(async () => (await fact(second, "Owner")) === "nobody");
  assert.ok((await blot(first, blue)).x > before.x + 50);
});

test("every kind of shape is drawn where it is, also far from the origin", async (t) => {
  const shapes = {
    sphere: "radius: 0.4",
    box: "size: [0.6, 0.6, 0.6]",
    capsule: "radius: 0.2, length: 0.5",
    cylinder: "radius: 0.3, length: 0.6",
    cone: "radius: 0.4, length: 0.8",
    ellipsoid: "radii: [0.4, 0.3, 0.2]",
    convex: "vertices: [[-0.4, 0, -0.4], [0.4, 0, -0.4], [0.4, 0, 0.4], [-0.4, 0, 0.4]]",
    mesh: "vertices: [[-0.4, 0, -0.4], [0.4, 0, -0.4], [0, 0, 0.4]], triangles: [[0, 2, 1]]",
    compound: "parts: [{type: sphere, radius: 0.3, position: [0, 0, 0.4]}]",
    cloud: "vertices: [[0, 0, 0], [0.4, 0, 0], [-0.4, 0, 0], [0, 0, 0.4], [0, 0, -0.4]]",
    heightfield: "size: [0.8, 0.8], heights: [[0, 0], [0.2, 0.2]]",
  };
  const bodies = Object.entries(shapes).map(
    ([type, rest], index) =>
      `  - {name: ${type}, shape: {type: ${type}, ${rest}}, position: [${1e7 + 2 * index}, 0, 0]}\n`,
  );
  const { page: url } = await start(t, [
    "run",
    write("kinds.yaml", `bodies:\n${bodies.join("")}`),
    "--view",
    "--steps",
    "1",
  ]);
  const page = await open(t, browser, url, { viewport: { width: 1100, height: 400 } });
  const centre = await middle(page);
  for (const type of Object.keys(shapes)) {
    await find(page, type);
    await page.keyboard.press("Escape");
    await page.locator("#inspector").waitFor({ state: "hidden" });
    await page.mouse.click(centre.x, centre.y);
    await shows(page, "#inspector small", type);
  }
});

test("a monitor's gaps are drawn in their colours, and its population on request", async (t) => {
  const plate = "{type: mesh, vertices: [[-1, -1, 0], [1, -1, 0], [0, 1, 0]], triangles: [[0, 1, 2]]}";
  const scene = write(
    "gaps.yaml",
    `bodies:
  - {id: 1, motion: static, shape: ${plate}}
  - {id: 2, motion: static, shape: {type: cloud, vertices: [[-0.6, -0.8, 0.01], [0.6, -0.8, 0.49]]}}
monitors: [{name: fit, bodies: [1, 2], distance: 0.5}]
`,
  );
  const red = (r, g, b) => r > 200 && g < 110 && b > 60 && b < 130;
  const green = (r, g, b) => g > 160 && g > 1.5 * r && g > 1.1 * b;
  const violet = (r, g, b) => b > 180 && b > 1.3 * g && g < 1.25 * r;
  const page = await open(t, browser, (await start(t, ["run", scene, "--view"])).page);
  await shows(page, "#clearances", /fit: 10(\.0)? mm/);
  await until(async () => (await blot(page, red)).count > 5 && (await blot(page, green)).count > 5);
  const before = (await blot(page, violet)).count;
  await page.check("#population");
  await until(async () => (await blot(page, violet)).count > before + 50);
  await page.uncheck("#gaps");
  await until(async () => (await blot(page, red)).count === 0);
});

test("every bundled scene is drawn, and the colours and zones can be chosen", async (t) => {
  const service = await serve(t);
  const names = readdirSync(`${source}/config/scenes`).filter((name) => name.endsWith(".yaml"));
  const page = await open(t, browser, service.page, { viewport: { width: 900, height: 420 } });
  await shows(page, "#state", "no worlds");
  for (const name of names) {
    keep(service, `${source}/config/scenes/${name}`, ["--steps", "2", "--spread", "--world", name]);
  }
  for (const name of [...names, "stack.yaml"]) {
    await page.locator("#worlds button", { hasText: name }).click();
    await shows(page, "#worlds [aria-current=true]", name);
    await shows(page, "#clock", "tick 1 ");
    assert.ok((await blot(page, vivid)).count > 200, name);
  }
  await page.selectOption("#colouring", "contact");
  await shows(page, "#legend", "touching");
  await until(async () => (await blot(page, blue)).count === 0);
  await page.selectOption("#colouring", "worker");
  await shows(page, "#legend", /worker 1.*worker 2/);
  await page.check("#zones");
  await shows(page, "#ruler", "zones");
});

test("a scene's cavity is seen through, and its obstacles come and go", async (t) => {
  const scene = write(
    "shutter.yaml",
    `bodies:
  - name: room
    shape: {type: cavity, grid: [1, 1, 1], size: [1, 1, 1]}
    shutters: [{cells: [0], period: 100, from: 50, until: 100}]
  - {shape: {type: cloud, vertices: [[0, 0, 0]], thickness: 0.5}, inside: {cavity: room}}
`,
  );
  const page = await open(t, browser, (await start(t, ["run", scene, "--view"])).page);
  const mobile = (r, g, b) => r - b > 70 && r > g && g - b > 40;
  await until(async () => (await blot(page, mobile)).count > 200);
  await until(async () => (await blot(page, mobile)).count === 0);
  await until(async () => (await blot(page, mobile)).count > 200);
});

test("it asks for a token, shows names as text, and comes back after a restart", async (t) => {
  const secret = token("write");
  const name = "<img src=x onerror=alert(1)>&amp;";
  const scene = write(
    "names.yaml",
    JSON.stringify({ bodies: [{ name, layer: "<b>", shape: { type: "sphere", radius: 1 } }] }),
  );
  const service = await serve(t, ["--tokens", "tokens"]);
  keep(service, scene, ["--world", name], { COLLIZONE_TOKEN: secret });
  const page = await open(t, browser, service.page);
  await shows(page, "#gate", "needs a token");
  await page.fill("#token", "czt_wrong");
  await page.press("#token", "Enter");
  await shows(page, "#gate", "does not know");
  await page.fill("#token", ` ${secret} `);
  await page.press("#token", "Enter");
  await find(page, name);
  await shows(page, "#worlds", name);
  assert.equal(await fact(page, "Layers"), "<b>");
  assert.equal(await page.locator("aside img, main img, main b").count(), 0);

  await service.stop();
  await shows(page, "#connection", "Trying again");
  const again = await serve(t, ["--tokens", "tokens", "--http", new URL(service.page).port]);
  await shows(page, "#state", `There is no world “${name}”`);
  keep(again, paddle, ["--world", name], { COLLIZONE_TOKEN: secret });
  await shows(page, "#counts", "3 bodies");

  const other = await open(t, browser, `${again.page}/#token=${secret}`);
  await shows(other, "#counts", "3 bodies");
  assert.ok(!other.url().includes(secret));
});

test("the camera fits a deformed mesh, also in the next world of the same name", async (t) => {
  const service = await serve(t);
  const triangle = (z) => `[[0, 0, ${z}], [1, 0, ${z}], [0, 0, ${z + 1}]]`;
  const scene = write(
    "flap.yaml",
    `bodies: [{id: 1, shape: {type: mesh, vertices: ${triangle(0)}, triangles: [[0, 1, 2]]}}]`,
  );
  const page = await open(t, browser, `${service.page}/#world=flap`, { viewport: { width: 900, height: 420 } });
  for (const z of [-50, 50]) {
    await shows(page, "#state", "There is no world");
    keep(service, scene, [
      "--motion",
      write("flap.jsonl", `{"tick": 0, "id": 1, "vertices": ${triangle(z)}}`),
      "--steps",
      String(51 + z),
    ]);
    await shows(page, "#clock", `tick ${50 + z} `);
    await page.click("#fit");
    await until(async () => (await blot(page, blue)).count > 1000);
    run(["world", "delete", "flap", "--connect", service.url]);
  }
});

test("it says when it shows only a part", async (t) => {
  const service = await serve(t);
  keep(service, crowd);
  const page = await open(t, browser, service.page, { viewport: { width: 800, height: 300 } });
  await shows(page, "#partial", "Showing 25,000 of 30,000 bodies");
});
