// Planes, which have no edge to draw, as ruled sheets that fade into the distance.
import {
  CanvasTexture,
  Group,
  type Matrix4,
  Mesh,
  MeshStandardMaterial,
  PlaneGeometry,
  type Raycaster,
  RepeatWrapping,
  SRGBColorSpace,
  Vector3,
} from "three";
import type { Hit } from "./batches";

/** Along a sheet's side. */
const CELLS = 400;
const MOST_PLANES = 64;

function ruled(): CanvasTexture {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = 256;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = "#454e5e";
  pen.fillRect(0, 0, 256, 256);
  pen.strokeStyle = "#5c677a";
  pen.lineWidth = 5;
  pen.strokeRect(0, 0, 256, 256);
  const texture = new CanvasTexture(canvas);
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.repeat.set(CELLS, CELLS);
  texture.anisotropy = 8;
  texture.colorSpace = SRGBColorSpace;
  return texture;
}

export class Ground extends Group {
  private readonly sheet = new PlaneGeometry(CELLS, CELLS, 8, 8);
  // The offset keeps it from flickering through faces that lie on it.
  private readonly material = new MeshStandardMaterial({ map: ruled(), polygonOffset: true, polygonOffsetFactor: 1 });

  /** Returns the size of a cell, in metres. */
  show(planes: { pose: Matrix4; row: number }[], focus: Vector3, distance: number): number {
    const cell = 10 ** Math.round(Math.log10(distance / 12));
    this.clear();
    for (const { pose, row } of planes.slice(0, MOST_PLANES)) {
      const mesh = new Mesh(this.sheet, this.material);
      const middle = focus.clone().applyMatrix4(pose.clone().invert());
      mesh.position.copy(middle.divideScalar(cell).round().multiplyScalar(cell).setZ(0).applyMatrix4(pose));
      mesh.quaternion.setFromRotationMatrix(pose);
      mesh.scale.copy(new Vector3(cell, cell, cell));
      mesh.receiveShadow = true;
      mesh.userData.row = row;
      this.add(mesh);
    }
    return cell;
  }

  hit(raycaster: Raycaster): Hit | undefined {
    const [first] = raycaster.intersectObjects(this.children, false);
    return first && { row: first.object.userData.row, point: first.point };
  }
}
