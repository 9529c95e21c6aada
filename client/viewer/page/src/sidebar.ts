// The lists of worlds and workers, the display's settings and the legend.
import type { Statics } from "./bodies";
import { byId, fill, make, swatch } from "./dom";
import { count } from "./format";
import { gapLegend } from "./gaps";
import { type Colouring, legendOf, numbered } from "./palette";
import type { Display } from "./picture";
import type { Frame, Status, WorkerStatus, WorldStatus } from "./protocol";

function worldItem(world: WorldStatus, chosen: boolean): HTMLElement {
  const state = world.failure ? "stopped" : `tick ${count(world.tick)}`;
  const button = make("button", world.name, make("small", `${count(world.bodies, "body", "bodies")} · ${state}`));
  button.value = world.name;
  button.setAttribute("aria-current", String(chosen));
  return make("li", button);
}

function workerRow({ id, address, bodies, zones, pairs }: WorkerStatus): HTMLElement {
  const row = make(
    "tr",
    make("td", swatch(numbered(id).css), String(id)),
    ...[bodies, zones, pairs].map((figure) => make("td", count(figure))),
  );
  row.title = address;
  return row;
}

export function showService(status: Status, chosen: string): void {
  fill(
    byId("worlds"),
    status.worlds.map((world) => worldItem(world, world.name === chosen)),
  );
  fill(byId("workers"), status.workers.map(workerRow));
}

export function showLegend(colouring: Colouring, frame: Frame | undefined, ownClient: number | undefined): void {
  const entries = frame ? legendOf(colouring, frame, ownClient) : [];
  fill(
    byId("legend"),
    entries.map(([name, paint]) => make("li", swatch(paint.css), name)),
  );
  byId("monitoring").hidden = !frame?.monitors.length;
  fill(
    byId("clearances"),
    (frame ? gapLegend(frame) : []).map(([name, paint]) => make("li", swatch(paint.css), name)),
  );
}

export function readDisplay(): Display {
  const checked = (id: string): boolean => byId<HTMLInputElement>(id).checked;
  return {
    colouring: byId<HTMLSelectElement>("colouring").value as Colouring,
    statics: byId<HTMLSelectElement>("statics").value as Statics,
    points: checked("points"),
    normals: checked("normals"),
    zones: checked("zones"),
    gaps: checked("gaps"),
    population: checked("population"),
  };
}
