// The renderer, the camera and the lights. Coordinates here are from `origin`, so that floats are enough.
import {
  type Box3,
  Color,
  DirectionalLight,
  Fog,
  HemisphereLight,
  NeutralToneMapping,
  PerspectiveCamera,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Triple } from "./protocol";

export const BACKGROUND = "#262c37";
const FIELD_DEGREES = 35;
const FIRST_VIEW = new Vector3(0.55, -1, 0.44).normalize();
const SUN = new Vector3(-0.4, -0.5, 1).normalize();

/** How much of the view a fitted box fills. */
const FILL = 0.9;

export class Stage {
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera(FIELD_DEGREES);
  readonly controls: OrbitControls;
  readonly origin = new Vector3();
  private readonly renderer: WebGLRenderer;
  private readonly sun = new DirectionalLight("#fff4e5", 2.1);
  private readonly lamp = new DirectionalLight("#dce8ff", 0.7);
  private readonly fog = new Fog(BACKGROUND);
  /** Of the scene, as it was last fitted. */
  private radius = 1;

  constructor(
    readonly canvas: HTMLCanvasElement,
    changed: () => void,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.toneMapping = NeutralToneMapping;
    this.renderer.shadowMap.enabled = true;
    this.scene.background = new Color(BACKGROUND);
    this.scene.fog = this.fog;

    const sky = new HemisphereLight("#e8eeff", "#6a665f", 1.35);
    sky.position.set(0, 0, 1);
    this.sun.shadow.mapSize.set(2048, 2048);
    this.sun.shadow.bias = -0.001;
    this.sun.shadow.radius = 2;
    this.sun.shadow.intensity = 0.75;
    this.scene.add(sky, this.sun, this.sun.target, this.lamp, this.lamp.target);

    this.camera.up.set(0, 0, 1);
    this.camera.position.copy(FIRST_VIEW).multiplyScalar(5);
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.zoomToCursor = true;
    this.controls.addEventListener("change", changed);
    canvas.addEventListener("webglcontextrestored", changed);
    new ResizeObserver(changed).observe(canvas);
  }

  get distance(): number {
    return this.controls.getDistance();
  }

  /** What the camera looks at, in the world's frame. */
  get focus(): Triple {
    return this.controls.target.clone().add(this.origin).toArray();
  }

  /** Returns how far. */
  moveOrigin(origin: Triple): number {
    const shift = this.origin.clone().sub(new Vector3(...origin));
    this.origin.set(...origin);
    this.camera.position.add(shift);
    this.controls.target.add(shift);
    return shift.length();
  }

  lookAt(point: Vector3, distance = this.distance): void {
    const backwards = this.camera.position.clone().sub(this.controls.target).normalize();
    this.controls.target.copy(point);
    this.camera.position.copy(point).addScaledVector(backwards, distance);
    this.controls.update();
  }

  /** Keeps the direction of view. */
  fit(box: Box3): void {
    if (box.isEmpty()) {
      return;
    }
    this.resize(1);
    const half = box.getSize(new Vector3()).divideScalar(2);
    const slope = FILL * Math.tan((FIELD_DEGREES / 360) * Math.PI);
    const toCamera = this.camera.quaternion.clone().invert();
    let distance = 0;
    for (let corner = 0; corner < 8; corner++) {
      const signs = new Vector3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
      const { x, y, z } = signs.multiply(half).applyQuaternion(toCamera);
      distance = Math.max(distance, z + Math.max(Math.abs(x) / this.camera.aspect, Math.abs(y)) / slope);
    }
    this.radius = half.length();
    this.lookAt(box.getCenter(new Vector3()), distance);
  }

  rayAt(event: MouseEvent): Raycaster {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const raycaster = new Raycaster();
    const place = new Vector2((2 * (event.clientX - left)) / width - 1, 1 - (2 * (event.clientY - top)) / height);
    raycaster.setFromCamera(place, this.camera);
    return raycaster;
  }

  /** `sharpness` is the share of the screen's resolution. */
  draw(shadows: boolean, sharpness: number): void {
    this.resize(sharpness);
    const reach = this.distance + this.radius;
    this.camera.near = this.distance / 200;
    this.camera.far = 100 * reach;
    this.fog.near = reach;
    this.fog.far = 3 * reach;
    this.camera.updateProjectionMatrix();

    const span = 0.7 * this.distance;
    const shadow = this.sun.shadow.camera;
    Object.assign(shadow, { left: -span, right: span, top: span, bottom: -span, near: 0, far: 4 * span });
    shadow.updateProjectionMatrix();
    this.sun.castShadow = shadows;
    this.sun.position.copy(this.controls.target).addScaledVector(SUN, 2 * span);
    this.sun.target.position.copy(this.controls.target);
    this.lamp.position.copy(this.camera.position);
    this.lamp.target.position.copy(this.controls.target);
    this.renderer.render(this.scene, this.camera);
  }

  private resize(sharpness: number): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const ratio = sharpness * Math.min(devicePixelRatio, 2);
    if (this.canvas.width !== Math.floor(width * ratio) || this.canvas.height !== Math.floor(height * ratio)) {
      this.renderer.setDrawingBufferSize(width, height, ratio);
    }
    this.camera.aspect = width / Math.max(height, 1);
  }
}
