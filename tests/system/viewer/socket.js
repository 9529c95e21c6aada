// A client of the viewer's websocket, as docs/viewer.md describes it.
import { once } from "node:events";
import WebSocket from "ws";
import { until } from "./support.js";

const types = { u8: Uint8Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array };

function decode(data, binary) {
  if (!binary) {
    return JSON.parse(data);
  }
  const bytes = new Uint8Array(data);
  const length = data.readUInt32LE(0);
  const start = 8 * Math.ceil((4 + length) / 8);
  return JSON.parse(data.subarray(4, 4 + length), (_key, value) =>
    value?.column ? [...new types[value.column](bytes.buffer, start + value.at, value.count)] : value,
  );
}

/** It keeps the latest message of each type, and asks for a frame whenever it gets one. */
export function dial(t, page, { token, protocol = "collizone.viewer.1", ...options } = {}) {
  const url = new URL("/live", page.replace("http", "ws"));
  const socket = new WebSocket(url, token ? [protocol, `token.${token}`] : [protocol], options);
  const client = { socket, asking: true, send: (message) => socket.send(JSON.stringify(message)) };
  socket.on("message", (data, binary) => {
    const message = decode(data, binary);
    client[message.type] = message;
    if (message.type === "frame" && client.asking) {
      client.send({ type: "next" });
    }
  });
  client.ended = once(socket, "close").then(
    ([code, reason]) => `${code} ${reason}`,
    (error) => error.message,
  );
  t.after(() => socket.terminate());
  return client;
}

export async function greet(t, page, options) {
  const client = dial(t, page, options);
  await until(() => client.status);
  return client;
}

export async function watch(t, page, world, options) {
  const client = await greet(t, page, options);
  await until(() => client.status.worlds.some(({ name, bodies }) => name === world && bodies > 0));
  client.send({ type: "watch", world });
  await until(() => client.frame && client.status.watched);
  return client;
}

/** Returns once the service has seen all that was sent so far, and has told its status so many times since. */
export async function statuses(client, count) {
  for (let seen = 0; seen <= count; seen++) {
    const last = client.status;
    await until(() => client.status !== last);
  }
}

export function place({ frame }, id) {
  const row = frame.ids.indexOf(id);
  return frame.origin.map((origin, axis) => origin + frame.positions[3 * row + axis]);
}

export function owner({ frame }, id) {
  return frame.owners[frame.ids.indexOf(id)];
}
