// Coloured vertices for points or line segments, that are filled anew for every frame.
import { BufferAttribute, BufferGeometry, type Color, DynamicDrawUsage, type Vector3 } from "three";

export class Vertices extends BufferGeometry {
  private positions = new Float32Array(0);
  private colours = new Float32Array(0);
  private filled = 0;

  /** There is then room for so many. */
  begin(count: number): void {
    if (3 * count >= this.positions.length) {
      this.dispose();
      this.positions = new Float32Array(6 * count + 3);
      this.colours = new Float32Array(6 * count + 3);
      this.setAttribute("position", new BufferAttribute(this.positions, 3).setUsage(DynamicDrawUsage));
      this.setAttribute("color", new BufferAttribute(this.colours, 3).setUsage(DynamicDrawUsage));
    }
    this.filled = 0;
  }

  put(point: Vector3, colour: Color): void {
    point.toArray(this.positions, 3 * this.filled);
    colour.toArray(this.colours, 3 * this.filled++);
  }

  end(): void {
    this.setDrawRange(0, this.filled);
    this.attributes.position.needsUpdate = this.attributes.color.needsUpdate = true;
  }
}
