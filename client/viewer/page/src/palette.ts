// What colour a body has, and the legend that explains it.
import { Color } from "three";
import { BodyFlag, type Frame, Motion } from "./protocol";

export type Colouring = "body" | "contact" | "worker" | "owner" | "motion";

export interface Paint {
  css: string;
  colour: Color;
}

function paint(css: string): Paint {
  return { css, colour: new Color(css) };
}

// None is near the red of a contact.
const series = ["#4c9be8", "#f2a93b", "#4fc3a1", "#a98be8", "#e9d35b", "#5fc9e0", "#e58fc0", "#93c75a"].map(paint);
const scenery = paint("#98a1b0");
const muted = ["#98a1b0", "#b5a08a", "#8aa398", "#a694ad"].map(paint);
const plain = paint("#c9ced8");
const nobody = paint("#6f7a8c");

export const touching = paint("#ff4d5e");
export const near = paint("#ffd24d");

/** For a worker, a client or a body, each numbered from 1. */
export function numbered(number: number): Paint {
  return number > 0 ? series[(number - 1) % series.length] : nobody;
}

export function isStatic(frame: Frame, row: number): boolean {
  return (frame.flags[row] & BodyFlag.motion) === Motion.static;
}

export function motionOf(frame: Frame, row: number): "static" | "kinematic" | "dynamic" | "asleep" {
  if (frame.flags[row] & BodyFlag.asleep) {
    return "asleep";
  }
  return isStatic(frame, row)
    ? "static"
    : (frame.flags[row] & BodyFlag.motion) === Motion.dynamic
      ? "dynamic"
      : "kinematic";
}

const motions = { static: scenery, kinematic: series[0], dynamic: series[1], asleep: series[3] };

export function paintOf(colouring: Colouring, frame: Frame, row: number): Paint {
  if (isStatic(frame, row)) {
    return colouring === "body" ? muted[(frame.shapes[row] - 1) % muted.length] : scenery;
  }
  switch (colouring) {
    case "body":
      return numbered(frame.ids[row]);
    case "contact":
      return frame.flags[row] & BodyFlag.touching ? touching : frame.flags[row] & BodyFlag.near ? near : plain;
    case "worker":
      return numbered(frame.workers[row]);
    case "owner":
      return numbered(frame.owners[row]);
    case "motion":
      return motions[motionOf(frame, row)];
  }
}

export function ownerName(owner: number, ownClient: number | undefined): string {
  return owner === 0 ? "nobody" : owner === ownClient ? "this page" : `client ${owner}`;
}

const MOST_LEGEND_ENTRIES = 16;

export function legendOf(colouring: Colouring, frame: Frame, ownClient: number | undefined): [string, Paint][] {
  const listed = (numbers: Float64Array, name: (number: number) => string): [string, Paint][] =>
    [...new Set(numbers.filter((_, row) => !isStatic(frame, row)))]
      .sort((a, b) => a - b)
      .slice(0, MOST_LEGEND_ENTRIES)
      .map((number) => [name(number), numbered(number)]);
  switch (colouring) {
    case "body":
      return [];
    case "contact":
      return Object.entries({ touching, "within margin": near, free: plain });
    case "worker":
      return listed(frame.workers, (worker) => (worker ? `worker ${worker}` : "none yet"));
    case "owner":
      return listed(frame.owners, (owner) => ownerName(owner, ownClient));
    case "motion":
      return Object.entries(motions);
  }
}
