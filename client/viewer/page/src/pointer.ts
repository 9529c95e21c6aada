// A click picks a body, and the picked body can be dragged. Any other drag is the camera's, so that nobody
// disturbs a shared world by looking around it.
import { Plane, Vector3 } from "three";
import { isStatic } from "./palette";
import type { Picture } from "./picture";
import type { Wish } from "./protocol";

/** A press that moves farther is no click. */
const CLICK_PIXELS = 4;

/** A dragged body covers at most so many times the camera's distance in a second. */
const DRAG_SPEED = 1.5;

/** Of the same. A level drag to the horizon would send the body away for good. */
const FARTHEST_DRAG = 10;

interface Grip {
  id: number;
  /** All in the world's frame. */
  point: Vector3;
  toOrigin: Vector3;
  moved: boolean;
}

export class Pointer {
  mayDrag = false;
  private pressed?: PointerEvent;
  private grip?: Grip;

  constructor(
    private readonly picture: Picture,
    private readonly send: (wish: Wish) => void,
  ) {
    const { canvas } = picture.stage;
    // On the way down to the canvas, so that it comes before the camera's controls.
    canvas.parentElement?.addEventListener("pointerdown", (event) => this.press(event), { capture: true });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => this.letGo());
  }

  private press(event: PointerEvent): void {
    const { frame, stage } = this.picture;
    if (event.target !== stage.canvas || event.button !== 0 || !event.isPrimary || !frame) {
      return;
    }
    this.pressed = event;
    const hit = this.mayDrag && frame.picked ? this.picture.hit(stage.rayAt(event)) : undefined;
    if (hit && frame.picked && frame.ids[hit.row] === frame.picked.id && !isStatic(frame, hit.row)) {
      const point = hit.point.add(stage.origin);
      this.grip = {
        id: frame.picked.id,
        point,
        toOrigin: new Vector3(...frame.picked.position).sub(point),
        moved: false,
      };
      stage.controls.enabled = false;
      stage.canvas.setPointerCapture(event.pointerId);
      stage.canvas.style.cursor = "grabbing";
    }
  }

  private isClick({ clientX, clientY }: PointerEvent): boolean {
    return !!this.pressed && Math.hypot(clientX - this.pressed.clientX, clientY - this.pressed.clientY) <= CLICK_PIXELS;
  }

  private move(event: PointerEvent): void {
    const { grip } = this;
    const { stage } = this.picture;
    if (this.isClick(event)) {
      return;
    }
    this.pressed = undefined;
    if (!grip) {
      return;
    }
    const normal = event.shiftKey ? new Vector3(0, 0, 1) : stage.camera.getWorldDirection(new Vector3());
    const plane = new Plane().setFromNormalAndCoplanarPoint(normal, grip.point.clone().sub(stage.origin));
    const point = stage.rayAt(event).ray.intersectPlane(plane, new Vector3());
    if (point && point.distanceTo(stage.camera.position) < FARTHEST_DRAG * stage.distance) {
      grip.point = point.add(stage.origin);
      grip.moved = true;
      const position = grip.point.clone().add(grip.toOrigin).toArray();
      this.send({ type: "drag", id: grip.id, position, speed: DRAG_SPEED * stage.distance });
    }
  }

  private release(event: PointerEvent): void {
    const { frame, stage } = this.picture;
    if (frame && this.isClick(event)) {
      const hit = this.picture.hit(stage.rayAt(event));
      this.send({ type: "pick", id: hit ? frame.ids[hit.row] : 0 });
    }
    this.letGo();
  }

  private letGo(): void {
    if (this.grip?.moved) {
      this.send({ type: "drop" });
    }
    this.pressed = this.grip = undefined;
    this.picture.stage.controls.enabled = true;
    this.picture.stage.canvas.style.cursor = "";
  }
}
