// Pause, step and play, and the line that says why a world is not running.
import { byId, say } from "./dom";
import { sentence } from "./format";
import type { Watched, Wish, WorldStatus } from "./protocol";

function explain(world: WorldStatus, watched: Watched): string {
  if (world.waiting) {
    return sentence(`the world is waiting for ${world.waiting}`);
  }
  if (watched.paused) {
    return watched.hindrance ? sentence(`only the picture is paused, since ${watched.hindrance}`) : "Paused.";
  }
  return !watched.hindrance && world.drivers === 0 ? "No client drives this world. Press Play to step it." : "";
}

export class Transport {
  private readonly play = byId<HTMLButtonElement>("play");
  private readonly step = byId<HTMLButtonElement>("step");
  private readonly speed = byId<HTMLSelectElement>("speed");
  private standing = false;
  private lastSpeed = 1;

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
      this.standing = watched.paused || (!watched.hindrance && world.drivers === 0);
      say("play", this.standing ? "Play" : "Pause");
      say("state", explain(world, watched));
      if (watched.speed !== this.lastSpeed) {
        this.lastSpeed = watched.speed;
        this.speed.value = String(watched.speed);
      }
    }
  }
}
