// The zones, each in the colour of its worker.
import { BoxGeometry, Group, Matrix4, MeshBasicMaterial, Vector3 } from "three";
import { Batches } from "./batches";
import { Outlines } from "./outlines";
import { numbered } from "./palette";
import type { Frame } from "./protocol";

/** Of a zone's edge, so that neighbours' outlines stand side by side. */
const DRAWN_SIZE = 0.985;
const EDGES_OF_A_BOX = 12;

export class Zones extends Group {
  private readonly box = new BoxGeometry();
  private readonly tint = new MeshBasicMaterial({ transparent: true, opacity: 0.05, depthWrite: false });
  private readonly faces = new Batches();
  private readonly outlines = new Outlines(0.65);

  constructor() {
    super();
    this.add(this.faces, this.outlines);
  }

  show({ zones, origin }: Frame): void {
    this.faces.begin();
    this.outlines.begin(EDGES_OF_A_BOX * (zones?.workers.length ?? 0));
    const [matrix, centre, offset] = [new Matrix4(), new Vector3(), new Vector3(...origin)];
    zones?.workers.forEach((worker, index) => {
      const size = DRAWN_SIZE * zones.size;
      matrix.makeScale(size, size, size).setPosition(centre.fromArray(zones.centres, 3 * index).sub(offset));
      this.faces.put(this.box, this.tint, matrix, numbered(worker).colour, index);
      this.outlines.put(this.box, matrix, numbered(worker).colour);
    });
    this.faces.end();
    this.outlines.end();
  }
}
