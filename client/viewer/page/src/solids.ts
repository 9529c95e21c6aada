// Shapes as pieces to draw. Primitives of every size share a few unit geometries, so they share draw calls too.
import {
  Box3,
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  CylinderGeometry,
  Matrix4,
  Quaternion,
  SphereGeometry,
  Vector3,
} from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { hullOfCells } from "./cavities";
import type { CavityShape, CloudShape, Shape, Shapes, Triple } from "./protocol";
import { tubeCorners, tubeTriangles } from "./tubes";

/** Each has a draw call of its own. Further ones are drawn as their bounding boxes. */
const MOST_OWN_GEOMETRIES = 2000;

/** Of its diameter: how thick a shape that is flat is drawn. */
const LEAST_THICKNESS = 2e-3;

/** Metres across, for a shape that is one point. */
const POINT_SIZE = 0.01;

const MOST_SPECKS = 100_000;

/** The sides of a round shape, for each level of detail. */
const SIDES = [40, 20, 12, 8];

export interface Piece {
  /** One for each level of detail, or one for all. */
  geometries: BufferGeometry[];
  /** In the body's frame. */
  matrix: Matrix4;
  /** Made for this shape. It is drawn with its facets, and from both sides. */
  own: boolean;
}

export interface Solid {
  type: Shape["type"];
  pieces: Piece[];
  box: Box3;
  simplified: boolean;
  /** What is drawn for a body's own vertices. */
  cornersOf: (vertices: Float32Array) => Float32Array;
  cavity?: CavityShape;
}

function upright(make: (sides: number) => BufferGeometry): BufferGeometry[] {
  return SIDES.map((sides) => make(sides).rotateX(Math.PI / 2));
}

const unit = {
  box: [new BoxGeometry()],
  sphere: upright((sides) => new SphereGeometry(1, sides, Math.round(0.55 * sides))),
  dome: upright((sides) => new SphereGeometry(1, sides, Math.round(0.28 * sides), 0, 2 * Math.PI, 0, Math.PI / 2)),
  cylinder: upright((sides) => new CylinderGeometry(1, 1, 1, sides).rotateY(Math.PI / 2)),
  tube: upright((sides) => new CylinderGeometry(1, 1, 1, sides, 1, true).rotateY(Math.PI / 2)),
  cone: upright((sides) => new CylinderGeometry(0, 1, 1, sides)),
};

function scaled(geometries: BufferGeometry[], size: Triple, at = new Vector3()): Piece {
  const least = Math.hypot(...size) * LEAST_THICKNESS || POINT_SIZE;
  const [x, y, z] = size.map((extent) => extent || least);
  return { geometries, matrix: new Matrix4().makeScale(x, y, z).setPosition(at), own: false };
}

function boxAround(box: Box3): Piece {
  return scaled(unit.box, box.getSize(new Vector3()).toArray(), box.getCenter(new Vector3()));
}

function capsule(radius: number, length: number): Piece[] {
  const thickness = radius || length * LEAST_THICKNESS;
  const domes = [1, -1].map((side) =>
    scaled(unit.dome, [thickness, thickness, thickness], new Vector3(0, 0, (side * length) / 2)),
  );
  domes[1].matrix.multiply(new Matrix4().makeRotationX(Math.PI));
  return length > 0 ? [...domes, scaled(unit.tube, [thickness, thickness, length])] : domes;
}

function pointsOf(vertices: Float32Array): Vector3[] {
  return Array.from({ length: vertices.length / 3 }, (_, index) => new Vector3().fromArray(vertices, 3 * index));
}

/** Whether some point stands clear of the plane through three that are far apart. */
function spansSpace(points: Vector3[], clearance: number): boolean {
  const axes: Vector3[] = [];
  while (axes.length < 3) {
    let farthest = new Vector3();
    for (const point of points) {
      const offset = axes.reduce((rest, axis) => rest.projectOnPlane(axis), point.clone().sub(points[0]));
      farthest = offset.lengthSq() > farthest.lengthSq() ? offset : farthest;
    }
    if (farthest.length() < clearance) {
      return false;
    }
    axes.push(farthest);
  }
  return true;
}

function hull(vertices: Float32Array): BufferGeometry {
  const points = pointsOf(vertices);
  const least = new Box3().setFromPoints(points).getSize(new Vector3()).length() * LEAST_THICKNESS || POINT_SIZE;
  const corners = [
    [1, 1, 1],
    [1, -1, -1],
    [-1, 1, -1],
    [-1, -1, 1],
  ].map(([x, y, z]) => new Vector3(x, y, z));
  return new ConvexGeometry(
    spansSpace(points, least / 10)
      ? points
      : points.flatMap((point) => corners.map((corner) => point.clone().addScaledVector(corner, least / 2))),
  );
}

export function surface(vertices: Float32Array, triangles: BufferAttribute | null): BufferGeometry {
  return new BufferGeometry().setAttribute("position", new BufferAttribute(vertices, 3)).setIndex(triangles);
}

/** A speck for each point, or for every few, as wide as its thickness or half the spacing of so many on a surface. */
function speckCorners(shape: CloudShape, vertices: Float32Array): Float32Array {
  const stride = Math.ceil(vertices.length / 3 / MOST_SPECKS);
  const count = Math.floor(vertices.length / 3 / stride);
  const width = new Box3().setFromArray(shape.vertices).getSize(new Vector3()).length();
  const radius = Math.max(shape.thickness / 2, Math.min(0.2 / Math.sqrt(count), 0.01) * width) || POINT_SIZE;
  const corners = [1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1];
  return new Float32Array(12 * count).map(
    (_, at) => vertices[3 * stride * Math.floor(at / 12) + (at % 3)] + radius * corners[at % 12],
  );
}

function specks(shape: CloudShape): BufferGeometry {
  const faces = [0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2];
  const positions = speckCorners(shape, shape.vertices);
  const triangles = new Uint32Array(positions.length).map((_, at) => 4 * Math.floor(at / 12) + faces[at % 12]);
  return surface(positions, new BufferAttribute(triangles, 1));
}

function cornersFor(shape: Shape): Solid["cornersOf"] {
  if (shape.type === "cable") {
    return (vertices) => tubeCorners(vertices, shape.radius);
  }
  return shape.type === "cloud" ? (vertices) => speckCorners(shape, vertices) : (vertices) => vertices;
}

function terrain(size: Triple, columns: number, heights: Float32Array): BufferGeometry {
  const rows = heights.length / columns;
  const vertices = new Float32Array(3 * heights.length);
  const triangles = new Uint32Array(6 * (rows - 1) * (columns - 1));
  let filled = 0;
  heights.forEach((height, at) => {
    const [row, column] = [Math.floor(at / columns), at % columns];
    vertices.set([size[0] * (column / (columns - 1) - 0.5), size[1] * (row / (rows - 1) - 0.5), height], 3 * at);
    if (row + 1 < rows && column + 1 < columns) {
      triangles.set([at, at + 1, at + columns + 1, at, at + columns + 1, at + columns], 6 * filled++);
    }
  });
  return surface(vertices, new BufferAttribute(triangles, 1));
}

export class Solids {
  private readonly shapes = new Map<number, Shape>();
  private readonly built = new Map<number, Solid>();
  private ownCount = 0;
  private learnt = false;
  private simplified = false;

  learn(news: Shapes): void {
    if (news.afresh) {
      this.discard(() => true);
      this.shapes.clear();
    }
    for (const [id, shape] of news.shapes) {
      this.shapes.set(id, shape);
    }
    this.learnt = true;
  }

  /** Once new shapes have come, those that no body has make room for them. */
  keepTo(ids: Float64Array): void {
    if (this.learnt) {
      const used = new Set(ids);
      this.discard((id, solid) => !used.has(id) || solid.simplified);
    }
    this.learnt = false;
  }

  get(id: number): Solid | undefined {
    return this.built.get(id) ?? this.build(id);
  }

  private discard(unwanted: (id: number, solid: Solid) => boolean): void {
    for (const [id, solid] of this.built) {
      if (unwanted(id, solid)) {
        this.built.delete(id);
        for (const piece of solid.pieces.filter(({ own }) => own)) {
          piece.geometries[0].dispose();
          this.ownCount--;
        }
      }
    }
  }

  private build(id: number): Solid | undefined {
    const shape = this.shapes.get(id);
    if (!shape) {
      return undefined;
    }
    this.simplified = false;
    const pieces = this.piecesOf(shape);
    const box = new Box3();
    for (const { geometries, matrix } of pieces) {
      if (!geometries[0].boundingBox) {
        geometries[0].computeBoundingBox();
      }
      box.union((geometries[0].boundingBox as Box3).clone().applyMatrix4(matrix));
    }
    const cavity = shape.type === "cavity" ? shape : undefined;
    const solid = { type: shape.type, pieces, box, simplified: this.simplified, cornersOf: cornersFor(shape), cavity };
    this.built.set(id, solid);
    return solid;
  }

  private own(make: () => BufferGeometry, vertices?: Float32Array): Piece {
    if (vertices && this.ownCount >= MOST_OWN_GEOMETRIES) {
      this.simplified = true;
      return boxAround(new Box3().setFromArray(vertices));
    }
    this.ownCount++;
    return { geometries: [make()], matrix: new Matrix4(), own: true };
  }

  private piecesOf(shape: Shape): Piece[] {
    switch (shape.type) {
      case "sphere":
        return [scaled(unit.sphere, [shape.radius, shape.radius, shape.radius])];
      case "ellipsoid":
        return [scaled(unit.sphere, shape.radii)];
      case "box":
        return [scaled(unit.box, shape.size)];
      case "cylinder":
      case "cone":
        return [scaled(unit[shape.type], [shape.radius, shape.radius, shape.length])];
      case "capsule":
        return capsule(shape.radius, shape.length);
      case "convex":
        return [this.own(() => hull(shape.vertices), shape.vertices)];
      case "cloud":
        return [this.own(() => specks(shape), shape.vertices)];
      case "cable": {
        const tube = () => surface(tubeCorners(shape.vertices, shape.radius), tubeTriangles(shape.vertices.length / 3));
        return [this.own(tube, shape.vertices)];
      }
      case "cloth":
      case "mesh":
        return [this.own(() => surface(shape.vertices, new BufferAttribute(shape.triangles, 1)), shape.vertices)];
      case "cavity": {
        const everyCell = () => true;
        return [this.own(() => surface(shape.vertices, hullOfCells(shape, everyCell)), shape.vertices)];
      }
      case "heightfield":
        return [this.own(() => terrain(shape.size, shape.columns, shape.heights))];
      case "compound":
        return shape.parts.flatMap((part) => {
          const turn = new Quaternion(...part.orientation).normalize();
          const pose = new Matrix4().makeRotationFromQuaternion(turn).setPosition(...part.position);
          return this.piecesOf(part.shape).map((piece) => ({ ...piece, matrix: piece.matrix.premultiply(pose) }));
        });
      case "bounds":
        this.simplified = true;
        return [boxAround(new Box3(new Vector3(...shape.low), new Vector3(...shape.high)))];
      default:
        return [];
    }
  }
}
