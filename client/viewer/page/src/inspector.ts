// The card about the picked body.
import { byId, fill, make } from "./dom";
import { count, measure, short, vector } from "./format";
import { isStatic, motionOf, ownerName } from "./palette";
import { BodyFlag, type Frame, type Picked, type Watched } from "./protocol";
import type { Solids } from "./solids";

function title({ id, name }: { id: number; name: string }): string {
  return name || `body ${id}`;
}

function contactRow(contact: Picked["contacts"][number]): HTMLElement {
  const other = make("button", title(contact));
  other.value = String(contact.id);
  const gap = `${measure(Math.abs(contact.distance), "m")} ${contact.distance < 0 ? "deep" : "apart"}`;
  const force = contact.force ? measure(contact.force, "N") : "";
  return make(
    "tr",
    make("td", other),
    make("td", contact.converged ? gap : `${gap}, not converged`),
    make("td", force),
  );
}

function advice(frame: Frame, row: number, watched?: Watched): string {
  if (isStatic(frame, row)) {
    return "";
  }
  if (!watched?.mayWrite) {
    return "This token may not move it.";
  }
  return frame.owners[row] === 0 || frame.owners[row] === watched.client
    ? "Drag it to move it; with Shift it stays level."
    : "Dragging it asks its owner to hand it over.";
}

export function showInspector(frame: Frame | undefined, solids: Solids, watched?: Watched): void {
  const card = byId("inspector");
  const body = frame?.picked;
  card.hidden = !body;
  if (!frame || !body) {
    return;
  }
  const row = frame.ids.indexOf(body.id);
  const moving = !isStatic(frame, row);
  const facts = {
    Position: vector(body.position),
    Orientation: vector(body.orientation),
    Velocity: moving && vector(body.velocity),
    Spin: moving && vector(body.angularVelocity),
    Mass: body.mass > 0 && `${short(body.mass)} kg`,
    Friction: short(body.friction),
    Restitution: body.restitution > 0 && short(body.restitution),
    Margin: body.margin > 0 && measure(body.margin, "m"),
    Layers: body.layers?.join(", ") ?? "all",
    "Collides with": body.mask && (body.mask.join(", ") || "nothing"),
    Owner: ownerName(frame.owners[row], watched?.client),
    Worker: moving && frame.workers[row] > 0 && String(frame.workers[row]),
  };
  const kind = [
    solids.get(frame.shapes[row])?.type,
    motionOf(frame, row),
    frame.flags[row] & BodyFlag.sensor && "sensor",
  ];
  const listed = body.contacts.length < body.contactCount ? `, the deepest ${body.contacts.length} listed` : "";
  fill(card, [
    make("h3", title(body)),
    make("p", make("small", [`id ${body.id}`, ...kind].filter(Boolean).join(" · "))),
    make(
      "table",
      ...Object.entries(facts).flatMap(([name, value]) =>
        value ? [make("tr", make("th", name), make("td", value))] : [],
      ),
    ),
    make("small", advice(frame, row, watched)),
    make("h2", `${count(body.contactCount, "contact")}${listed}`),
    make("table", ...body.contacts.map(contactRow)),
  ]);
}
