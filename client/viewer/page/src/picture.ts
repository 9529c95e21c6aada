// All that is in the canvas: the latest frame, as the display's settings have it.
import { type Raycaster, Vector3 } from "three";
import type { Hit } from "./batches";
import { Bodies, type Statics } from "./bodies";
import { Contacts } from "./contacts";
import { byId, say } from "./dom";
import { count, measure } from "./format";
import { Gaps } from "./gaps";
import { Ground } from "./ground";
import type { Colouring } from "./palette";
import type { Frame, Shapes } from "./protocol";
import { Stage } from "./stage";
import { Thrift } from "./thrift";
import { Zones } from "./zones";

/** Shadows draw every body a second time. */
const MOST_SHADOWED_PIECES = 5000;

const LEAST_SHARPNESS = 0.6;

/** Of the camera's distance. */
const COARSE_DISTANCES = 1000;

/** Of a usual body's size, or at most of the scene's. */
const NORMAL_LENGTH = 0.25;
const LONGEST_NORMAL = 0.03;

export interface Display {
  colouring: Colouring;
  statics: Statics;
  points: boolean;
  normals: boolean;
  zones: boolean;
  gaps: boolean;
  population: boolean;
}

function areEqual(a: ArrayLike<number>, b: ArrayLike<number>): boolean {
  let index = 0;
  while (index < a.length && a[index] === b[index]) {
    index++;
  }
  return index === a.length && index === b.length;
}

/** All of a frame that is drawn. */
function columnsOf(frame: Frame): ArrayLike<number>[] {
  return [
    ...[frame.positions, frame.orientations, frame.points, frame.pointFlags, frame.flags],
    ...[frame.ids, frame.shapes, frame.owners, frame.workers, frame.origin],
    [frame.picked?.id ?? 0, frame.zones?.size ?? 0, frame.deformed.length],
    frame.zones?.workers ?? [],
    [frame.toggled.length],
    frame.toggled,
    frame.population ?? [],
    [frame.monitors.length],
    ...frame.monitors.map(({ ends }) => ends),
    ...frame.deformed.map(({ vertices }) => vertices),
  ];
}

export class Picture {
  readonly stage: Stage;
  readonly bodies = new Bodies();
  frame?: Frame;
  private readonly ground = new Ground();
  private readonly contacts = new Contacts();
  private readonly gaps = new Gaps();
  private readonly zones = new Zones();
  private readonly all = [this.bodies, this.ground, this.contacts, this.gaps, this.zones];
  private normalLength = 1;
  /** The height of the lowest body when it was fitted, in the world's frame. */
  private bottom = 0;
  /** How many bodies it had when it was fitted. */
  private fittedCount = 0;
  private steered = false;
  private readonly thrift = new Thrift(() => this.paint(0));
  private display?: Display;
  /** The thrift with which the meshes were filled from the frame, if they have been. */
  private filledAt?: number;
  private painted = false;

  constructor(changed: () => void) {
    this.stage = new Stage(byId<HTMLCanvasElement>("scene"), () => {
      this.painted = false;
      changed();
    });
    this.stage.scene.add(...this.all);
    this.stage.controls.addEventListener("start", () => {
      this.steered = true;
    });
    this.forget();
  }

  /** For another world. */
  forget(): void {
    this.frame = undefined;
    this.painted = false;
    this.fittedCount = 0;
    this.steered = false;
  }

  learn(news: Shapes): void {
    this.bodies.solids.learn(news);
    this.display = undefined; // so that the next frame is drawn, even if it has the same ids
  }

  /** A world at rest still ticks, and its picture need not be drawn again. */
  show(frame: Frame, display: Display): void {
    const before = this.frame && JSON.stringify(display) === JSON.stringify(this.display) && columnsOf(this.frame);
    if (!before || !columnsOf(frame).every((column, index) => areEqual(column, before[index]))) {
      this.filledAt = undefined;
    }
    this.frame = frame;
    this.display = display;
    // Floats from a distant origin were too coarse for the fit. And bodies may still be being added.
    const coarse = this.stage.moveOrigin(frame.origin) > COARSE_DISTANCES * this.stage.distance;
    this.bodies.prepare(frame);
    if (coarse || frame.ids.length > 2 * this.fittedCount) {
      this.fit(!this.steered);
    }
  }

  fit(withCamera = true): void {
    if (this.frame) {
      const { bounds, usualSize } = this.bodies.survey(this.frame);
      this.normalLength = Math.min(NORMAL_LENGTH * usualSize, LONGEST_NORMAL * bounds.min.distanceTo(bounds.max));
      this.bottom = this.stage.origin.z + (bounds.isEmpty() ? 0 : bounds.min.z);
      this.fittedCount = this.frame.ids.length;
      this.filledAt = undefined;
      if (withCamera) {
        this.stage.fit(bounds);
      }
    }
  }

  centre(id: number): void {
    const row = this.frame?.ids.indexOf(id) ?? -1;
    if (this.frame && row >= 0) {
      const box = this.bodies.boxOf(this.frame, row);
      const centre = new Vector3().fromArray(this.frame.positions, 3 * row);
      this.stage.lookAt(box.isEmpty() ? centre : box.getCenter(centre));
      this.steered = true;
    }
  }

  hit(raycaster: Raycaster): Hit | undefined {
    return this.frame && (this.bodies.hit(raycaster, this.frame) ?? this.ground.hit(raycaster));
  }

  /** What it leaves out or simplifies, or "". */
  omissions(): string {
    const { frame, bodies } = this;
    if (!frame) {
      return "";
    }
    return [
      bodies.drawnCount < frame.bodyCount &&
        `Showing ${count(bodies.drawnCount)} of ${count(frame.bodyCount)} bodies, around the middle of the view.`,
      frame.pointFlags.length < frame.pointCount &&
        `Showing ${count(frame.pointFlags.length)} of ${count(frame.pointCount)} contact points.`,
      bodies.simplifiedCount > 0 &&
        `Showing only bounding boxes for ${count(bodies.simplifiedCount, "body", "bodies")}.`,
      frame.undeformedCount > 0 && `Showing ${count(frame.undeformedCount, "mesh", "meshes")} undeformed.`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  draw(): void {
    if (!this.painted || (this.frame && this.filledAt === undefined)) {
      this.paint(this.thrift.level);
      this.thrift.drew();
    }
  }

  private paint(thrift: number): void {
    const { stage, bodies, frame, display } = this;
    if (frame && display && this.filledAt !== thrift) {
      bodies.show(frame, display.colouring, display.statics, thrift);
      this.contacts.show(frame, display.points, display.normals ? this.normalLength : 0);
      this.gaps.show(frame, display.gaps);
      this.zones.show(frame);
      this.filledAt = thrift;
    }
    this.painted = true;
    for (const part of this.all) {
      part.visible = Boolean(this.frame);
    }
    const cell = this.ground.show(bodies.planes, stage, this.bottom);
    stage.draw(thrift === 0 && bodies.pieceCount <= MOST_SHADOWED_PIECES, thrift < 2 ? 1 : LEAST_SHARPNESS);
    const zones = this.frame?.zones ? ` · zones ${measure(this.frame.zones.size, "m")}` : "";
    say("ruler", this.frame ? `grid ${measure(cell, "m")}${zones}` : "");
    this.turnCompass();
  }

  private turnCompass(): void {
    const toCamera = this.stage.camera.quaternion.clone().invert();
    byId("compass")
      .querySelectorAll("g")
      .forEach(({ children: [line, letter] }, axis) => {
        const { x, y } = new Vector3().setComponent(axis, 1).applyQuaternion(toCamera);
        line.setAttribute("x2", String(22 * x));
        line.setAttribute("y2", String(-22 * y));
        letter.setAttribute("x", String(31 * x));
        letter.setAttribute("y", String(-31 * y));
      });
  }
}
