// The sharp edges of things that are seen through.
import {
  type BufferGeometry,
  type Color,
  EdgesGeometry,
  LineBasicMaterial,
  LineSegments,
  type Matrix4,
  Vector3,
} from "three";
import { Vertices } from "./vertices";

const SHARP_DEGREES = 40;

/** Finding the edges of a larger geometry would stall the page. */
const MOST_CORNERS = 30_000;

const edgesOf = new WeakMap<BufferGeometry, ArrayLike<number>>();

function edges(geometry: BufferGeometry): ArrayLike<number> {
  let found = edgesOf.get(geometry);
  if (!found) {
    const small = (geometry.index ?? geometry.attributes.position).count <= MOST_CORNERS;
    found = small ? new EdgesGeometry(geometry, SHARP_DEGREES).attributes.position.array : [];
    edgesOf.set(geometry, found);
  }
  return found;
}

export class Outlines extends LineSegments<Vertices, LineBasicMaterial> {
  private readonly point = new Vector3();
  private room = 0;

  constructor(opacity: number) {
    super(
      new Vertices(),
      new LineBasicMaterial({ vertexColors: true, transparent: true, opacity, depthWrite: false, fog: false }),
    );
    this.frustumCulled = false;
  }

  /** What does not fit into so many edges goes without. */
  begin(edgeCount: number): void {
    this.room = 2 * edgeCount;
    this.geometry.begin(this.room);
  }

  put(geometry: BufferGeometry, matrix: Matrix4, colour: Color): void {
    const ends = edges(geometry);
    if (ends.length / 3 <= this.room) {
      this.room -= ends.length / 3;
      for (let at = 0; at < ends.length; at += 3) {
        this.geometry.put(this.point.fromArray(ends, at).applyMatrix4(matrix), colour);
      }
    }
  }

  end(): void {
    this.geometry.end();
  }
}
