// Pause, step and play, and the line that says why a world is not running.
import { byId, say } from "./dom";
import { sentence } from "./format";
import type { Watched, Wish, WorldStatus } from "./protocol";

/** A world that has run no tick for so long is said to be waiting. */
const STALL_MS = 1500;

function explain(world: WorldStatus, watched: Watched, stalled: boolean): string {
  if (world.waiting) {
    return sentence(`the world is waiting for ${world.waiting}`);
  }
  if (watched.frozen) {
    return sentence(`only the picture is paused, since ${watched.hindrance}`);
  }
  if (watched.paused) {
    return watched.hindrance ? "Paused by another page." : "Paused.";
  }
  if (!watched.hindrance && world.drivers === 0) {
    return "No client drives this world. Press Play to step it.";
  }
  return stalled ? "No tick is coming: the world's driver has finished or is busy, or a tick is slow." : "";
}

export class Transport {
  private readonly play = byId<HTMLButtonElement>("play");
  private readonly step = byId<HTMLButtonElement>("step");
  private readonly speed = byId<HTMLSelectElement>("speed");
  private standing = false;
  private lastSpeed = 1;
  private last = { tick: -1, time: 0 };

  constructor(send: (wish: Wish) => void) {
    const play = (): void => send({ type: "play", speed: Number(this.speed.value) });
    this.play.onclick = () => (this.standing ? play() : send({ type: "pause" }));
    this.step.onclick = () => send({ type: "step" });
    this.speed.onchange = play;
  }

  /** Without both, there is nothing to control. */
  show(world?: WorldStatus, watched?: Watched): void {
    this.play.disabled = this.step.disabled = !world || !watched;
    this.speed.disabled = !world || !watched || watched.hindrance !== null;
    if (world && watched) {
      if (world.tick !== this.last.tick || watched.paused) {
        this.last = { tick: world.tick, time: performance.now() };
      }
      this.standing = watched.hindrance ? watched.frozen : watched.paused || world.drivers === 0;
      say("play", this.standing ? "Play" : "Pause");
      say("state", explain(world, watched, watched.speed === 1 && performance.now() > this.last.time + STALL_MS));
      if (watched.speed !== this.lastSpeed) {
        this.lastSpeed = watched.speed;
        this.speed.value = String(watched.speed);
      }
    }
  }
}
