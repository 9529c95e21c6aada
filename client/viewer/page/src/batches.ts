// Instanced meshes, one for each geometry, that are filled anew for every frame.
import {
  type BufferGeometry,
  type Color,
  DynamicDrawUsage,
  Group,
  InstancedBufferAttribute,
  InstancedMesh,
  type Material,
  type Matrix4,
  type Raycaster,
  Sphere,
  Vector3,
} from "three";

export interface Hit {
  row: number;
  point: Vector3;
}

interface Batch {
  mesh: InstancedMesh;
  rows: number[];
}

export class Batches extends Group {
  private readonly batches = new Map<BufferGeometry, Batch>();

  constructor(private readonly shadows = false) {
    super();
  }

  begin(): void {
    for (const batch of this.batches.values()) {
      batch.rows.length = 0;
    }
  }

  /** One geometry always has the same material. `row` is what a ray that hits it finds. */
  put(geometry: BufferGeometry, material: Material, matrix: Matrix4, colour: Color, row: number): void {
    let batch = this.batches.get(geometry);
    if (!batch || batch.rows.length === batch.mesh.instanceMatrix.count) {
      batch = this.grow(geometry, material, batch);
    }
    batch.mesh.setMatrixAt(batch.rows.length, matrix);
    batch.mesh.setColorAt(batch.rows.length, colour);
    batch.rows.push(row);
  }

  end(): void {
    for (const [geometry, { mesh, rows }] of this.batches) {
      mesh.count = rows.length;
      mesh.instanceMatrix.needsUpdate = true;
      (mesh.instanceColor as InstancedBufferAttribute).needsUpdate = true;
      if (rows.length === 0) {
        mesh.removeFromParent().dispose();
        this.batches.delete(geometry);
      }
    }
  }

  hit(raycaster: Raycaster): Hit | undefined {
    const [first] = raycaster.intersectObjects(this.children, false);
    const batch = first && this.batches.get((first.object as InstancedMesh).geometry);
    return batch && { row: batch.rows[first.instanceId as number], point: first.point };
  }

  private grow(geometry: BufferGeometry, material: Material, full?: Batch): Batch {
    const capacity = full ? 2 * full.rows.length : 1;
    const mesh = new InstancedMesh(geometry, material, capacity);
    mesh.instanceColor = new InstancedBufferAttribute(new Float32Array(3 * capacity), 3).setUsage(DynamicDrawUsage);
    mesh.instanceMatrix.setUsage(DynamicDrawUsage);
    mesh.castShadow = mesh.receiveShadow = this.shadows;
    // Its instances are everywhere, and true bounds would cost a pass over them for each frame.
    mesh.frustumCulled = false;
    mesh.boundingSphere = new Sphere(new Vector3(), Number.POSITIVE_INFINITY);
    if (full) {
      mesh.instanceMatrix.set(full.mesh.instanceMatrix.array);
      mesh.instanceColor.set((full.mesh.instanceColor as InstancedBufferAttribute).array);
      full.mesh.removeFromParent().dispose();
    }
    const batch = { mesh, rows: full?.rows ?? [] };
    this.batches.set(geometry, batch);
    this.add(mesh);
    return batch;
  }
}
