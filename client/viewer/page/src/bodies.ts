// Draws a frame's bodies, and finds the one under a ray.
import {
  Box3,
  type BufferGeometry,
  Color,
  DoubleSide,
  Group,
  Matrix4,
  MeshBasicMaterial,
  MeshPhongMaterial,
  type MeshPhongMaterialParameters,
  Quaternion,
  type Raycaster,
  Vector3,
} from "three";
import { Batches, type Hit } from "./batches";
import { hullOfObstacles, toggledCells } from "./cavities";
import { Outlines } from "./outlines";
import { type Colouring, isStatic, paintOf } from "./palette";
import { BodyFlag, type CavityShape, type Frame } from "./protocol";
import { Solids, surface } from "./solids";

export type Statics = "walls" | "solid" | "glass" | "hidden";

/** Past these counts of bodies, round shapes get the next level of detail. */
const DETAIL_STEPS = [300, 3000];

const MOST_PIECES = 150_000;
const MOST_GLASS_EDGES = 6000;

/** A gentle height field shows its relief only by its edges. A fine one would be black with them. */
const MOST_RULED_TRIANGLES = 20_000;

/** A static body that is so much of the scene's height, and of its width, would hide the rest. */
const WALL_HEIGHT = 0.5;
const WALL_WIDTH = 0.5;

function finishes(parameters: MeshPhongMaterialParameters): Record<"shared" | "own", MeshPhongMaterial> {
  return {
    shared: new MeshPhongMaterial({ ...parameters, fog: false }),
    own: new MeshPhongMaterial({ ...parameters, fog: false, flatShading: true, side: DoubleSide }),
  };
}

const paintwork = finishes({ shininess: 40, specular: "#262626", polygonOffset: true, polygonOffsetFactor: 0.5 });
const glasswork = finishes({ transparent: true, opacity: 0.1, depthWrite: false });
const glow = new MeshBasicMaterial({
  transparent: true,
  opacity: 0.3,
  depthTest: false,
  side: DoubleSide,
  forceSinglePass: true,
});
const wires = new MeshBasicMaterial({
  wireframe: true,
  color: "black",
  transparent: true,
  opacity: 0.16,
  depthWrite: false,
});
const white = new Color("white");
const stone = new Color("#8a8f99");
const ones = new Vector3(1, 1, 1);

export class Bodies extends Group {
  readonly solids = new Solids();
  /** The poses of the planes, which the ground draws. */
  planes: { pose: Matrix4; row: number }[] = [];
  simplifiedCount = 0;
  drawnCount = 0;
  pieceCount = 0;

  private readonly opaque = new Batches(true);
  private readonly glass = new Batches();
  private readonly rulings = new Batches();
  private readonly halo = new Batches();
  private readonly outlines = new Outlines(0.4);
  private deformed: BufferGeometry[] = [];
  /** By a cavity's id, its shape and the cells that have been toggled. */
  private obstacles = new Map<string, BufferGeometry>();
  private deformedVertices = new Map<number, Float32Array>();
  private readonly sceneSize = new Vector3();

  private readonly spot = new Vector3();
  private readonly turn = new Quaternion();
  private readonly pose = new Matrix4();
  private readonly placed = new Matrix4();
  private readonly box = new Box3();

  constructor() {
    super();
    this.halo.renderOrder = 2;
    this.add(this.opaque, this.rulings, this.glass, this.outlines, this.halo);
  }

  /** For each frame, before anything else. */
  prepare(frame: Frame): void {
    this.solids.keepTo(frame.shapes);
    this.deformedVertices = new Map(frame.deformed.map(({ row, vertices }) => [row, vertices]));
  }

  /** Empty for a plane. It lasts until the next call. */
  boxOf(frame: Frame, row: number): Box3 {
    const solid = this.solids.get(frame.shapes[row]);
    const vertices = this.deformedVertices.get(row);
    const box = vertices ? this.box.setFromArray(vertices) : solid ? this.box.copy(solid.box) : this.box.makeEmpty();
    return box.applyMatrix4(this.poseOf(frame, row));
  }

  /** The box around all bodies but walls, which this settles, and a usual body's size. */
  survey(frame: Frame): { bounds: Box3; usualSize: number } {
    const bounds = new Box3();
    const sizes: number[] = [];
    for (let row = 0; row < frame.ids.length; row++) {
      const box = this.boxOf(frame, row);
      bounds.union(box);
      if (!box.isEmpty()) {
        sizes.push(box.min.distanceTo(box.max));
      }
    }
    bounds.getSize(this.sceneSize);
    const inner = new Box3();
    for (let row = 0; row < frame.ids.length; row++) {
      if (!this.isWall(frame, row)) {
        inner.union(this.boxOf(frame, row));
      }
    }
    return {
      bounds: inner.isEmpty() ? bounds : inner,
      usualSize: sizes.sort((a, b) => a - b)[Math.floor(sizes.length / 4)] ?? 1,
    };
  }

  show(frame: Frame, colouring: Colouring, statics: Statics, thrift: number): void {
    const layers = [this.opaque, this.rulings, this.glass, this.halo];
    for (const layer of layers) {
      layer.begin();
    }
    this.outlines.begin(MOST_GLASS_EDGES);
    this.planes = [];
    this.simplifiedCount = this.pieceCount = this.drawnCount = 0;
    const deformed = this.deform(frame);
    const spareObstacles = this.obstacles;
    this.obstacles = new Map();
    const detail = DETAIL_STEPS.filter((step) => frame.ids.length > step).length + thrift;
    for (let row = 0; row < frame.ids.length && this.pieceCount < MOST_PIECES; row++) {
      this.drawnCount++;
      const solid = this.solids.get(frame.shapes[row]);
      if (!solid || (statics === "hidden" && isStatic(frame, row))) {
        continue;
      }
      const seenThrough = this.isGlass(frame, row, statics);
      const pose = this.poseOf(frame, row);
      const colour = paintOf(colouring, frame, row).colour;
      if (solid.type === "plane") {
        this.planes.push({ pose: pose.clone(), row });
      }
      if (solid.cavity) {
        const geometry = this.obstaclesOf(frame, row, solid.cavity, spareObstacles);
        this.opaque.put(geometry, paintwork.own, pose, stone, row);
      }
      this.simplifiedCount += Number(solid.simplified);
      this.pieceCount += solid.pieces.length;
      for (const { geometries, matrix, own } of solid.pieces) {
        const geometry = deformed.get(row) ?? geometries[Math.min(detail, geometries.length - 1)];
        const material = (seenThrough ? glasswork : paintwork)[own ? "own" : "shared"];
        this.placed.multiplyMatrices(pose, matrix);
        (seenThrough ? this.glass : this.opaque).put(geometry, material, this.placed, colour, row);
        if (seenThrough && !deformed.has(row)) {
          this.outlines.put(geometry, this.placed, colour);
        }
        if (solid.type === "heightfield" && (geometry.index?.count ?? 0) <= 3 * MOST_RULED_TRIANGLES) {
          this.rulings.put(geometry, wires, this.placed, white, row);
        }
        if (frame.ids[row] === frame.picked?.id) {
          this.halo.put(geometry, glow, this.placed, white, row);
        }
      }
    }
    for (const geometry of spareObstacles.values()) {
      geometry.dispose();
    }
    for (const layer of layers) {
      layer.end();
    }
    this.outlines.end();
  }

  /** The picked body shows through the others, and they show through glass, so rays find them in that order. */
  hit(raycaster: Raycaster, frame: Frame): Hit | undefined {
    const picked = this.halo.hit(raycaster);
    if (picked && !isStatic(frame, picked.row)) {
      return picked;
    }
    return this.opaque.hit(raycaster) ?? this.glass.hit(raycaster);
  }

  private poseOf(frame: Frame, row: number): Matrix4 {
    this.spot.fromArray(frame.positions, 3 * row);
    return this.pose.compose(this.spot, this.turn.fromArray(frame.orientations, 4 * row), ones);
  }

  private isWall(frame: Frame, row: number): boolean {
    if (!isStatic(frame, row) || this.solids.get(frame.shapes[row])?.type === "heightfield") {
      return false;
    }
    const size = this.boxOf(frame, row).getSize(this.spot);
    const wide = Math.max(size.x, size.y) >= WALL_WIDTH * Math.max(this.sceneSize.x, this.sceneSize.y);
    return wide && size.z >= WALL_HEIGHT * this.sceneSize.z;
  }

  private isGlass(frame: Frame, row: number, statics: Statics): boolean {
    const chosen = statics === "walls" ? this.isWall(frame, row) : statics === "glass" && isStatic(frame, row);
    return (
      chosen || this.solids.get(frame.shapes[row])?.type === "cavity" || Boolean(frame.flags[row] & BodyFlag.sensor)
    );
  }

  private obstaclesOf(frame: Frame, row: number, shape: CavityShape, spare: Map<string, BufferGeometry>) {
    const toggled = toggledCells(frame, frame.ids[row]);
    const key = [frame.ids[row], frame.shapes[row], ...toggled].join();
    const geometry = spare.get(key) ?? surface(shape.vertices.slice(), hullOfObstacles(shape, toggled));
    geometry.attributes.position.array.set(this.deformedVertices.get(row) ?? shape.vertices);
    geometry.attributes.position.needsUpdate = true;
    geometry.boundingSphere = null;
    spare.delete(key);
    this.obstacles.set(key, geometry);
    return geometry;
  }

  /** A geometry of its own for each deformed body, by row. */
  private deform(frame: Frame): Map<number, BufferGeometry> {
    const spare = this.deformed;
    const byRow = new Map<number, BufferGeometry>();
    for (const { row, vertices } of frame.deformed) {
      const solid = this.solids.get(frame.shapes[row]);
      if (!solid || solid.simplified) {
        continue;
      }
      const triangles = solid.pieces[0].geometries[0].index;
      const index = spare.findIndex((geometry) => geometry.index === triangles);
      const corners = solid.cornersOf(vertices);
      const geometry = index < 0 ? surface(corners.slice(), triangles) : spare.splice(index, 1)[0];
      geometry.attributes.position.array.set(corners);
      geometry.attributes.position.needsUpdate = true;
      geometry.boundingSphere = null;
      byRow.set(row, geometry);
    }
    for (const geometry of spare) {
      geometry.setIndex(null).dispose();
    }
    this.deformed = [...byRow.values()];
    return byRow;
  }
}
