// The surfaces of cavities, and of the obstacles in them.
import { BufferAttribute } from "three";
import type { CavityShape, Frame } from "./protocol";

/** By a cell's number of corners. */
const FACES: Record<number, string[]> = {
  4: ["021", "013", "123", "203"],
  5: ["0321", "014", "124", "234", "304"],
  6: ["021", "0143", "1254", "2035", "345"],
  8: ["0321", "0154", "1265", "2376", "3047", "4567"],
};

/** The triangles of the faces that only one of the chosen cells has. */
export function hullOfCells(shape: CavityShape, chosen: (cell: number) => boolean): BufferAttribute {
  const single = new Map<string, number[]>();
  let first = 0;
  shape.kinds.forEach((kind, cell) => {
    for (const digits of chosen(cell) ? FACES[kind] : []) {
      const face = [...digits].map((digit) => shape.corners[first + Number(digit)]);
      const key = [...face].sort().join();
      if (!single.delete(key)) {
        single.set(key, face);
      }
    }
    first += kind;
  });
  const fans = [...single.values()].flatMap(([a, b, c, d]) => (d === undefined ? [a, b, c] : [a, b, c, a, c, d]));
  return new BufferAttribute(Uint32Array.from(fans), 1);
}

export function toggledCells(frame: Frame, id: number): number[] {
  return [...frame.toggled].filter((_, at) => at % 2 === 1 && frame.toggled[at - 1] === id);
}

export function hullOfObstacles(shape: CavityShape, toggled: number[]): BufferAttribute {
  const [atRest, since] = [new Set(shape.obstacles), new Set(toggled)];
  return hullOfCells(shape, (cell) => atRest.has(cell) !== since.has(cell));
}
