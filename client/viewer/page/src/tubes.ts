// A cable's surface, around the line through its vertices.
import { BufferAttribute, Vector3 } from "three";

const SIDES = 10;

/** A ring of corners for each vertex, and one more at each end, shrunk to the tip. */
export function tubeCorners(vertices: Float32Array, radius: number): Float32Array {
  const last = vertices.length / 3 - 1;
  const corners = new Float32Array(3 * SIDES * (last + 3));
  const [centre, before, along, over, corner] = Array.from({ length: 5 }, () => new Vector3());
  const across = new Vector3(0.36, 0.48, 0.8);
  for (let ring = 0; ring < last + 3; ring++) {
    const index = Math.min(Math.max(ring - 1, 0), last);
    const beyond = ring - 1 - index;
    before.fromArray(vertices, 3 * Math.max(index - 1, 0));
    along.fromArray(vertices, 3 * Math.min(index + 1, last));
    along.sub(before).normalize();
    centre.fromArray(vertices, 3 * index).addScaledVector(along, beyond * radius);
    // Each ring starts where the one before did, so that the tube does not twist.
    if (over.crossVectors(along, across).lengthSq() < Number.EPSILON) {
      over.crossVectors(along, across.set(along.z, -along.x, along.y));
    }
    across.crossVectors(over.normalize(), along);
    const reach = beyond ? 0 : radius;
    for (let side = 0; side < SIDES; side++) {
      const angle = (2 * Math.PI * side) / SIDES;
      corner.copy(centre).addScaledVector(across, reach * Math.cos(angle));
      corner.addScaledVector(over, reach * Math.sin(angle)).toArray(corners, 3 * (SIDES * ring + side));
    }
  }
  return corners;
}

export function tubeTriangles(vertexCount: number): BufferAttribute {
  const triangles = new Uint32Array(6 * SIDES * (vertexCount + 1));
  for (let at = 0; at < SIDES * (vertexCount + 1); at++) {
    const next = at - (at % SIDES) + ((at + 1) % SIDES);
    triangles.set([at, next, next + SIDES, at, next + SIDES, at + SIDES], 6 * at);
  }
  return new BufferAttribute(triangles, 1);
}
