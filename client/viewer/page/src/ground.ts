// Planes, which have no edge to draw, as ruled sheets that fade into the distance. Where there is none, bare lines
// under the bodies give a sense of place and size.
import {
  CanvasTexture,
  Group,
  type Material,
  Matrix4,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  PlaneGeometry,
  type Raycaster,
  RepeatWrapping,
  SRGBColorSpace,
  Vector3,
} from "three";
import type { Hit } from "./batches";
import { BACKGROUND, type Stage } from "./stage";

/** Along a sheet's side. */
const CELLS = 400;
const MOST_PLANES = 64;

function ruled(paper: string, ink: string): CanvasTexture {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = 256;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = paper;
  pen.fillRect(0, 0, 256, 256);
  pen.strokeStyle = ink;
  pen.lineWidth = 5;
  pen.strokeRect(0, 0, 256, 256);
  const texture = new CanvasTexture(canvas);
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.repeat.set(CELLS, CELLS);
  texture.anisotropy = 4;
  texture.colorSpace = SRGBColorSpace;
  return texture;
}

export class Ground extends Group {
  private readonly sheet = new PlaneGeometry(CELLS, CELLS, 8, 8);
  // The offset keeps it from flickering through faces that lie on it.
  private readonly floor = new MeshLambertMaterial({
    map: ruled("#4a5362", "#636e80"),
    polygonOffset: true,
    polygonOffsetFactor: 2,
  });
  private readonly backdrop = new MeshBasicMaterial({
    map: ruled(BACKGROUND, "#3b4455"),
    depthWrite: false,
    toneMapped: false,
  });

  /** `bottom` is a height in the world's frame. Returns the size of a cell, in metres. */
  show(planes: { pose: Matrix4; row: number }[], stage: Stage, bottom: number): number {
    const cell = 10 ** Math.round(Math.log10(stage.distance / 12));
    this.clear();
    if (planes.length === 0) {
      const pose = new Matrix4().setPosition(new Vector3(0, 0, bottom).sub(stage.origin));
      this.lay(this.backdrop, pose, stage.controls.target, cell).renderOrder = -1;
    }
    for (const { pose, row } of planes.slice(0, MOST_PLANES)) {
      this.lay(this.floor, pose, stage.controls.target, cell).userData.row = row;
    }
    return cell;
  }

  hit(raycaster: Raycaster): Hit | undefined {
    const [first] = raycaster.intersectObjects(this.children, false);
    return first?.object.userData.row === undefined
      ? undefined
      : { row: first.object.userData.row, point: first.point };
  }

  /** Its middle follows the focus by whole cells, so that the lines stand still. */
  private lay(material: Material, pose: Matrix4, focus: Vector3, cell: number): Mesh {
    const mesh = new Mesh(this.sheet, material);
    const middle = focus.clone().applyMatrix4(pose.clone().invert());
    mesh.position.copy(middle.divideScalar(cell).round().multiplyScalar(cell).setZ(0).applyMatrix4(pose));
    mesh.quaternion.setFromRotationMatrix(pose);
    mesh.scale.setScalar(cell);
    mesh.receiveShadow = true;
    this.add(mesh);
    return mesh;
  }
}
