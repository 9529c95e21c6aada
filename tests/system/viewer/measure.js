// How smooth the viewer is with 10,000 moving bodies. docs/performance.md has the method.
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { launch, open, shows } from "./browser.js";
import { start, write } from "./support.js";

const SECONDS = 5;
const cleanUps = [];
const t = { after: (cleanUp) => cleanUps.unshift(cleanUp) };

const shapes = [
  "sphere, radius: 0.4",
  "box, size: [0.6, 0.6, 0.6]",
  "capsule, radius: 0.25, length: 0.5",
  "cone, radius: 0.4, length: 0.7",
];
const scene = write(
  "swarm.yaml",
  `world: {dt: ${1 / 60}}
bodies:
  - shape: [${shapes.map((shape) => `{type: ${shape}}`)}]
    orientation: random
    angular_velocity: [0.3, 0.2, 1]
    repeat: {grid: [25, 20, 20], spacing: 1, jitter: 0.15}
`,
);

/** In the page. Without a graphics card the triangles would take all the time, so they are left undrawn. */
function instrument() {
  for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
    WebGL2RenderingContext.prototype[name] = () => {};
  }
  const { clear } = WebGL2RenderingContext.prototype;
  window.clears = 0;
  WebGL2RenderingContext.prototype.clear = function (...buffers) {
    window.clears++;
    clear.apply(this, buffers);
  };
  const request = window.requestAnimationFrame;
  window.drawTimes = [];
  window.requestAnimationFrame = (draw) =>
    request(() => {
      const begun = performance.now();
      const before = window.clears;
      draw();
      if (window.clears > before) {
        window.drawTimes.push(performance.now() - begun);
      }
    });
}

async function measureService(url) {
  const socket = new WebSocket(new URL("live", url.replace("http", "ws")), "collizone.viewer.1");
  const sizes = [];
  socket.on("open", () => socket.send('{"type": "watch", "world": "swarm"}'));
  socket.on("message", (data, binary) => binary && sizes.push(data.length) && socket.send('{"type": "next"}'));
  await sleep(1000);
  sizes.length = 0;
  await sleep(1000 * SECONDS);
  socket.close();
  console.log(`the service sends ${(sizes.length / SECONDS).toFixed(0)} frames a second, of ${sizes[0]} bytes`);
}

const { page: url } = await start(t, ["run", scene, "--view", "--workers", "1"]);
await measureService(url);
const browser = await launch();
const page = await open(t, browser, url);
await page.addInitScript(instrument);
await page.reload();
await shows(page, "#counts", "10,000 bodies");
await sleep(1000);
await page.evaluate(() => window.drawTimes.splice(0));
await sleep(1000 * SECONDS);
const times = (await page.evaluate(() => window.drawTimes)).sort((a, b) => a - b);
const at = (share) => times[Math.floor(share * (times.length - 1))].toFixed(1);
console.log(`${await page.textContent("#counts")}; a tick takes ${await page.textContent("#tick-plot output")}`);
console.log(
  `${(times.length / SECONDS).toFixed(0)} frames a second; the page's script takes ${at(0.5)} ms (99%: ${at(0.99)})`,
);
for (const cleanUp of cleanUps) {
  await cleanUp();
}
await browser.close();
