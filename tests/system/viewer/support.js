// Starts the command and a browser for the viewer's tests, and stops them again.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const { COLLIZONE_COMMAND: command, COLLIZONE_SOURCE: source } = process.env;

/** Only a test that fails waits so long. */
export const PATIENCE_MS = 90_000;

export const folder = mkdtempSync(join(tmpdir(), "collizone-viewer-"));
const running = new Set();
process.on("exit", () => {
  for (const child of running) {
    child.kill("SIGKILL");
  }
  rmSync(folder, { recursive: true, force: true });
});

/** Without the settings, and the display, of whoever runs the tests. */
const bare = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(COLLIZONE_|BROWSER$|(WAYLAND_)?DISPLAY$)/.test(name)),
);

export function write(name, text, mode) {
  writeFileSync(join(folder, name), text, { mode });
  return join(folder, name);
}

/** Returns the first value of `look` that is truthy. */
export async function until(look) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const value = await look();
    if (value) {
      return value;
    }
    if (Date.now() > deadline) {
      throw new Error(`it never came true: ${look}`);
    }
    await sleep(20);
  }
}

export function run(words, environment = {}) {
  return execFileSync(command, words, {
    cwd: folder,
    env: { ...bare, ...environment },
    stdio: "pipe",
    encoding: "utf8",
  });
}

/** Starts a command that serves HTTP, until the test `t` ends. */
export async function start(t, words, environment = {}) {
  const child = spawn(command, words, { cwd: folder, env: { ...bare, ...environment } });
  const closed = once(child, "close");
  const started = { child, out: "", log: "" };
  child.stdout.on("data", (text) => (started.out += text));
  child.stderr.on("data", (text) => (started.log += text));
  running.add(child);
  started.stop = async () => {
    child.kill("SIGINT");
    const [status] = await closed;
    running.delete(child);
    return status;
  };
  /** A sanitizer's finding shows in the status. */
  t.after(async () => {
    const status = running.has(child) ? await started.stop() : 0;
    if (status !== 0) {
      throw new Error(`it ended with ${status}: ${started.log}`);
    }
  });
  const find = (pattern) =>
    until(() => {
      if (child.exitCode !== null) {
        throw new Error(started.log);
      }
      return started.log.match(pattern)?.[1];
    });
  started.page = await find(/(?:serving|viewer is at) (https?:\S+)\n/);
  started.url = words[0] === "serve" ? await find(/listening on (\S+)\n/) : undefined;
  return started;
}

export function serve(t, words = [], environment = {}) {
  return start(t, ["serve", "--listen", "tcp://127.0.0.1:0", "--http", "0", "--workers", "2", ...words], environment);
}

/** A paddle and a ball on a floor, each half a metre across. */
export const paddle = write(
  "paddle.yaml",
  `bodies:
  - {id: 1, name: paddle, shape: {type: box, size: [0.5, 0.5, 0.5]}, position: [-1, 0, 0.26]}
  - {id: 2, name: ball, motion: dynamic, shape: {type: sphere, radius: 0.25}, position: [0, 0, 0.25]}
  - {id: 3, name: floor, motion: static, shape: {type: plane}}
`,
);

/** Leaves a scene in a service, with no driver and no owner. */
export function keep(service, scene, words = [], environment = {}) {
  run(["run", scene, "--connect", service.url, "--keep", ...words], environment);
}

export function token(role, ...words) {
  return run(["token", "new", "--tokens", "tokens", "--role", role, ...words]).trim();
}

/** More bodies than a frame has room for, in a row along x. */
export const crowd = write(
  "crowd.yaml",
  "bodies:\n  - {name: c, shape: {type: box, size: [0.5, 0.5, 0.5]}, repeat: {grid: [300, 10, 10], spacing: 1}}\n",
);
