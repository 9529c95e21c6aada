// Contact points and normals. Most lie between two bodies, so what is hidden is still drawn, more faintly.
import {
  CanvasTexture,
  Color,
  GreaterDepth,
  Group,
  LineBasicMaterial,
  LineSegments,
  Points,
  PointsMaterial,
  Vector3,
} from "three";
import { near, touching } from "./palette";
import { type Frame, PointFlag } from "./protocol";
import { Vertices } from "./vertices";

/** With up to so many points, the hidden ones are plain to see. With more they would be a fog. */
const FEW_POINTS = 150;

const white = new Color("white");

function dot(): CanvasTexture {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = 32;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.arc(16, 16, 13, 0, 2 * Math.PI);
  pen.fillStyle = "white";
  pen.fill();
  pen.lineWidth = 4;
  pen.stroke();
  return new CanvasTexture(canvas);
}

const common = { vertexColors: true, transparent: true, depthWrite: false, fog: false, toneMapped: false };

export class Marks extends Group {
  readonly points = new Vertices();
  readonly lines = new Vertices();
  private readonly dots: PointsMaterial[];
  private readonly strokes: LineBasicMaterial[];

  constructor() {
    super();
    const dots = { ...common, map: dot(), sizeAttenuation: false };
    this.dots = [new PointsMaterial(dots), new PointsMaterial({ ...dots, depthFunc: GreaterDepth })];
    this.strokes = [new LineBasicMaterial(common), new LineBasicMaterial({ ...common, depthFunc: GreaterDepth })];
    this.add(...this.strokes.map((material) => new LineSegments(this.lines, material)));
    this.add(...this.dots.map((material) => new Points(this.points, material)));
    for (const child of this.children) {
      child.frustumCulled = false;
    }
    this.renderOrder = 3;
  }

  begin(count: number): void {
    this.points.begin(2 * count);
    this.lines.begin(4 * count);
  }

  end(): void {
    this.points.end();
    this.lines.end();
    const crowding = Math.max(1, this.points.drawRange.count / FEW_POINTS);
    this.dots[0].size = this.dots[1].size = Math.max(5, 9 / crowding ** 0.25);
    this.dots[1].opacity = this.strokes[1].opacity = 0.85 / crowding ** 0.8;
  }
}

export class Contacts extends Group {
  private readonly all = new Marks();
  private readonly picked = new Marks();

  constructor() {
    super();
    this.add(this.all, this.picked);
  }

  /** A normal is drawn so many metres long, from body a's point towards b. */
  show(frame: Frame, withPoints: boolean, normalLength: number): void {
    const [a, b, tip] = [new Vector3(), new Vector3(), new Vector3()];
    this.all.begin(frame.pointFlags.length);
    this.picked.begin(frame.pointFlags.reduce((sum, flags) => sum + (flags & PointFlag.picked ? 1 : 0), 0));
    frame.pointFlags.forEach((flags, index) => {
      const marks = flags & PointFlag.picked ? this.picked : this.all;
      const { colour } = flags & PointFlag.touching ? touching : near;
      a.fromArray(frame.points, 9 * index);
      b.fromArray(frame.points, 9 * index + 3);
      if (withPoints) {
        for (const point of [a, b]) {
          marks.points.put(point, colour);
          marks.lines.put(point, colour);
        }
      }
      if (normalLength > 0) {
        marks.lines.put(a, colour);
        marks.lines.put(
          tip
            .fromArray(frame.points, 9 * index + 6)
            .multiplyScalar(normalLength)
            .add(a),
          white,
        );
      }
    });
    this.all.end();
    this.picked.end();
  }
}
