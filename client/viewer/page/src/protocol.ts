// The messages of the websocket. docs/viewer.md describes them.

export type Triple = [number, number, number];
export type Quadruple = [number, number, number, number];

export interface CloudShape {
  type: "cloud";
  vertices: Float32Array;
  thickness: number;
}

export interface CavityShape {
  type: "cavity";
  vertices: Float32Array;
  kinds: Uint32Array;
  corners: Uint32Array;
  obstacles: Uint32Array;
}

export type Shape =
  | { type: "sphere" | "capsule" | "cylinder" | "cone"; radius: number; length: number }
  | { type: "box"; size: Triple }
  | { type: "ellipsoid"; radii: Triple }
  | { type: "plane" | "removed" }
  | { type: "convex"; vertices: Float32Array }
  | CloudShape
  | { type: "cable"; vertices: Float32Array; radius: number }
  | { type: "mesh" | "cloth"; vertices: Float32Array; triangles: Uint32Array }
  | CavityShape
  | { type: "heightfield"; size: Triple; columns: number; heights: Float32Array }
  | { type: "compound"; parts: { shape: Shape; position: Triple; orientation: Quadruple }[] }
  | { type: "bounds"; low: Triple; high: Triple };

export interface Shapes {
  type: "shapes";
  afresh: boolean;
  shapes: [number, Shape][];
}

export const BodyFlag = { motion: 3, asleep: 4, sensor: 8, near: 16, touching: 32 } as const;
export const PointFlag = { touching: 1, picked: 2 } as const;
export const Motion = { static: 1, kinematic: 2, dynamic: 3 } as const;

export interface Picked {
  id: number;
  name: string;
  position: Triple;
  orientation: Quadruple;
  velocity: Triple;
  angularVelocity: Triple;
  mass: number;
  margin: number;
  friction: number;
  restitution: number;
  layers: string[] | null;
  mask: string[] | null;
  contacts: { id: number; name: string; distance: number; force: number | null; converged: boolean }[];
  contactCount: number;
}

export interface Monitor {
  id: number;
  name: string;
  limit: number;
  complete: boolean;
  /** Shortest first, with 6 numbers of `ends` for each. */
  distances: Float32Array;
  ends: Float32Array;
}

export interface Frame {
  type: "frame";
  world: string;
  tick: number | null;
  time: number;
  ahead: boolean;
  origin: Triple;
  bodyCount: number;
  contactCount: number;
  pointCount: number;
  undeformedCount: number;
  ids: Float64Array;
  shapes: Float64Array;
  owners: Float64Array;
  workers: Float64Array;
  flags: Uint8Array;
  positions: Float32Array;
  orientations: Float32Array;
  points: Float32Array;
  pointFlags: Uint8Array;
  deformed: { row: number; vertices: Float32Array }[];
  /** A cavity's id and a cell, for each that is an obstacle now and not in its shape, or the reverse. */
  toggled: Float64Array;
  monitors: Monitor[];
  population?: Float32Array;
  zones?: { size: number; centres: Float64Array; workers: Uint32Array };
  picked: Picked | null;
}

export interface WorldStatus {
  name: string;
  tick: number;
  bodies: number;
  contacts: number;
  workers: number;
  drivers: number;
  timedTicks: number;
  tickSeconds: number;
  waiting: string | null;
  failure: string | null;
}

export interface WorkerStatus {
  id: number;
  address: string;
  bodies: number;
  zones: number;
  pairs: number;
  steps: number;
  busySeconds: number;
}

export interface Watched {
  name: string;
  client: number;
  mayWrite: boolean;
  hindrance: string | null;
  /** The world, for everybody; or only this page's picture. */
  paused: boolean;
  frozen: boolean;
  speed: number;
}

export interface Status {
  type: "status";
  time: number;
  worlds: WorldStatus[];
  workers: WorkerStatus[];
  watched?: Watched;
}

export type News = Shapes | Frame | Status | { type: "notice" | "left"; text: string };

export type Wish =
  | { type: "watch"; world: string }
  | { type: "view"; focus: Triple; zones: boolean; population: boolean }
  | { type: "pick"; id?: number; name?: string }
  | { type: "drag"; id: number; position: Triple; speed: number }
  | { type: "play"; speed: number }
  | { type: "next"; wanted?: boolean }
  | { type: "drop" | "pause" | "step" };

const columnTypes = { u8: Uint8Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array };

export function decode(data: string | ArrayBuffer): News {
  if (typeof data === "string") {
    return JSON.parse(data);
  }
  const length = new DataView(data).getUint32(0, true);
  const start = 8 * Math.ceil((4 + length) / 8);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)), (_key, value) =>
    value?.column
      ? new columnTypes[value.column as keyof typeof columnTypes](data, start + value.at, value.count)
      : value,
  );
}
