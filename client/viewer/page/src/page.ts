// Ties the parts together: what the service says goes to them, and what they want goes to it.
import { byId, onPress, say } from "./dom";
import { count, sentence } from "./format";
import { showInspector } from "./inspector";
import { Link, type Listener } from "./link";
import { Picture } from "./picture";
import { Plots } from "./plots";
import { Pointer } from "./pointer";
import type { Frame, News, Status, Watched, Wish } from "./protocol";
import { readDisplay, showLegend, showService } from "./sidebar";
import { Transport } from "./transport";

const NOTICE_MS = 5000;

export class Page implements Listener {
  readonly link = new Link(this);
  private readonly send = (wish: Wish): void => this.link.send(wish);
  private readonly picture = new Picture(() => this.redraw());
  private readonly pointer = new Pointer(this.picture, this.send);
  private readonly transport = new Transport(this.send);
  private readonly plots = new Plots();

  private world = "";
  /** Whether the service has been asked for it, and has not said that it is gone. */
  private joined = false;
  /** The picture is of a world that has gone, and the next of its name is another. */
  private gone = false;
  private watched?: Watched;
  private arrived?: Frame;
  private restyled = false;
  private drawing = false;
  private toldView = "";
  private seeking = false;
  private noticeTimer = 0;

  constructor() {
    onPress(byId("worlds"), (name) => this.choose(name));
    onPress(byId("inspector"), (id) => this.send({ type: "pick", id: Number(id) }));
    byId("fit").onclick = () => {
      this.picture.fit();
      this.restyle();
    };
    byId("find").onsubmit = (event) => {
      event.preventDefault();
      const name = byId<HTMLInputElement>("sought").value.trim();
      this.seeking = true;
      byId("sought").blur();
      this.send({ type: "pick", name, id: /^\d{1,15}$/.test(name) ? Number(name) : 0 });
    };
    (document.querySelector("aside") as HTMLElement).onchange = () => this.restyle();
    byId("gate").onsubmit = () => this.link.dial(byId<HTMLInputElement>("token").value.trim());
    byId("gate").oncancel = (event) => event.preventDefault();
    document.onvisibilitychange = () => this.send({ type: "next", wanted: !document.hidden });
    document.onkeydown = (event) => this.takeKey(event);
  }

  choose(name: string): void {
    if (name !== this.world) {
      this.world = name;
      this.joined = false;
      this.arrived = undefined;
      this.picture.forget();
      this.plots.clear();
      this.redraw();
      document.title = `${name} · Collizone`;
      history.replaceState(null, "", `#${new URLSearchParams({ world: name })}`);
    }
  }

  opened(): void {
    say("connection", "");
    this.joined = false;
    this.plots.clear();
  }

  lost(reason: string): void {
    say("connection", `${sentence(reason)} Trying again…`);
    say("state", "");
    this.transport.show();
  }

  refused(reason: string): void {
    say("connection", "");
    say("gate-reason", sentence(reason));
    this.transport.show();
    byId<HTMLDialogElement>("gate").showModal();
  }

  heard(news: News): void {
    switch (news.type) {
      case "status":
        this.takeStatus(news);
        break;
      case "shapes":
        this.picture.learn(news);
        break;
      case "frame":
        this.arrived = news.world === this.world ? news : undefined;
        this.redraw();
        break;
      case "left":
        this.joined = false;
        this.gone = true;
        say("state", sentence(news.text));
        break;
      case "notice":
        this.seeking = false;
        say("notice", sentence(news.text));
        clearTimeout(this.noticeTimer);
        this.noticeTimer = setTimeout(() => say("notice", ""), NOTICE_MS);
        break;
    }
  }

  private takeStatus(status: Status): void {
    if (!this.world && status.worlds.length > 0) {
      this.choose(status.worlds[0].name);
    }
    const world = status.worlds.find(({ name }) => name === this.world);
    this.gone ||= !world;
    if (!world) {
      say(
        "state",
        this.world
          ? `There is no world “${this.world}” now. It is shown as soon as there is.`
          : "The service has no worlds yet.",
      );
    } else if (world.failure) {
      say("state", sentence(`the world has stopped: ${world.failure}`));
    } else if (!this.joined) {
      this.joined = true;
      this.toldView = "";
      this.send({ type: "watch", world: this.world });
      this.send({ type: "next", wanted: !document.hidden });
      if (this.gone) {
        this.gone = false;
        this.picture.forget();
      }
      this.send({ type: "pick", id: this.picture.frame?.picked?.id ?? 0 });
    }
    this.watched = status.watched?.name === this.world ? status.watched : undefined;
    this.pointer.mayDrag = this.watched?.mayWrite ?? false;
    this.transport.show(world?.failure ? undefined : world, this.watched);
    this.plots.add(status, this.world);
    showService(status, this.world);
    showLegend(readDisplay().colouring, this.picture.frame, this.watched?.client);
    this.tellView();
  }

  private tellView(): void {
    const { zones, population } = readDisplay();
    const view: Wish = { type: "view", focus: this.picture.stage.focus, zones, population };
    if (JSON.stringify(view) !== this.toldView) {
      this.toldView = JSON.stringify(view);
      this.send(view);
    }
  }

  private takeKey(event: KeyboardEvent): void {
    const target = event.target as Element;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select, input:not([type=checkbox])")) {
      return;
    }
    const button = { " ": "play", ".": "step", f: "fit" }[event.key];
    if (event.key === "Escape") {
      this.send({ type: "pick", id: 0 });
    } else if (button && !(event.key === " " && target.matches("button, input"))) {
      event.preventDefault();
      byId(button).click();
    }
  }

  private restyle(): void {
    this.restyled = true;
    this.tellView();
    this.redraw();
  }

  private redraw(): void {
    if (!this.drawing) {
      this.drawing = true;
      requestAnimationFrame(() => this.draw());
    }
  }

  /** The next frame is asked for only as one is drawn, so a slow or hidden page gets no more than it shows. */
  private draw(): void {
    const frame = this.arrived ?? (this.restyled ? this.picture.frame : undefined);
    if (this.arrived) {
      this.send({ type: "next" });
    }
    if (frame) {
      this.picture.show(frame, readDisplay());
    }
    const sought = byId<HTMLInputElement>("sought").value.trim();
    if (this.seeking && frame?.picked && [frame.picked.name, String(frame.picked.id)].includes(sought)) {
      this.seeking = false;
      this.picture.centre(frame.picked.id);
    }
    this.arrived = undefined;
    this.restyled = this.drawing = false;
    this.picture.draw();
    this.describe(this.picture.frame);
  }

  private describe(frame?: Frame): void {
    const tick = frame?.tick ?? null;
    const when =
      tick === null
        ? "before its next tick"
        : `${frame?.ahead ? "after " : ""}tick ${count(tick)} · ${frame?.time.toFixed(2)} s`;
    say("clock", frame ? when : "");
    byId("counts").textContent = frame
      ? `${count(frame.bodyCount, "body", "bodies")} · ${count(frame.contactCount, "contact")}`
      : "";
    say("partial", this.picture.omissions());
    showInspector(frame, this.picture.bodies.solids, this.watched);
  }
}
