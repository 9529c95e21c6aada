// The last minute of tick times, contacts and load: a white line for the world, and one in each worker's colour.
import uPlot from "uplot";
import { byId } from "./dom";
import { count, measure, short } from "./format";
import { numbered } from "./palette";
import type { Status, WorkerStatus } from "./protocol";

const WINDOW_SECONDS = 60;

/** Rates are over at least so long, since shorter spans are mostly noise. */
const SAMPLE_SECONDS = 0.45;

/** The world's line, beside the workers' ids. */
const WORLD = 0;

type Sample = Map<number, number | null>;

const axis: uPlot.Axis = {
  stroke: "#8e99aa",
  font: "11px system-ui, sans-serif",
  grid: { stroke: "#2f3745", width: 1 },
  ticks: { show: false },
  gap: 3,
};

class Plot {
  private readonly place: HTMLElement;
  private readonly readout: HTMLElement;
  private chart?: uPlot;
  private lines = "";
  private samples: { time: number; values: Sample }[] = [];

  constructor(
    id: string,
    private readonly spell: (value: number) => string,
    private readonly leastTop: number,
  ) {
    this.place = byId(id).querySelector("div") as HTMLElement;
    this.readout = byId(id).querySelector("output") as HTMLElement;
    new ResizeObserver(() => this.chart?.setSize(this.size())).observe(this.place);
  }

  clear(): void {
    this.samples = [];
    this.readout.textContent = "";
  }

  add(time: number, values: Sample, headline: number | null): void {
    this.samples = [...this.samples.filter((sample) => sample.time >= time - WINDOW_SECONDS), { time, values }];
    const keys = [...values.keys()];
    const data: uPlot.AlignedData = [
      this.samples.map((sample) => sample.time - time),
      ...keys.map((key) => this.samples.map((sample) => sample.values.get(key) ?? null)),
    ];
    if (this.lines !== keys.join()) {
      this.lines = keys.join();
      this.chart?.destroy();
      this.chart = new uPlot(this.options(keys), data, this.place);
    }
    this.chart?.setData(data);
    this.readout.textContent = headline === null ? "" : this.spell(headline);
  }

  private size(): { width: number; height: number } {
    return { width: this.place.clientWidth, height: this.place.clientHeight };
  }

  private options(keys: number[]): uPlot.Options {
    return {
      ...this.size(),
      legend: { show: false },
      cursor: { show: false },
      padding: [8, 14, 0, 0],
      scales: {
        x: { time: false, range: (_chart, first) => [Math.min(first, -10), 0] },
        y: { range: (_chart, _least, most) => [0, Math.max(1.1 * most, this.leastTop)] },
      },
      axes: [
        {
          ...axis,
          size: 26,
          gap: 7,
          values: (_chart, ticks) => ticks.map((tick) => (tick ? `${-tick} s ago` : "now")),
          space: 70,
        },
        { ...axis, size: 56, values: (_chart, ticks) => ticks.map((tick) => this.spell(tick)), space: 22 },
      ],
      series: [
        {},
        ...keys.map((key) => ({
          stroke: key === WORLD ? "#dfe4ec" : numbered(key).css,
          width: 1.5,
          points: { show: false },
        })),
      ],
    };
  }
}

function ratio(sum: number, number: number): number | null {
  return number > 0 && sum >= 0 ? sum / number : null;
}

export class Plots {
  private readonly ticks = new Plot("tick-plot", (seconds) => measure(seconds, "s"), 1e-5);
  private readonly contacts = new Plot("contact-plot", count, 4);
  private readonly load = new Plot("load-plot", (share) => `${short(100 * share)}%`, 0.01);
  private last?: Status;

  clear(): void {
    this.last = undefined;
    for (const plot of [this.ticks, this.contacts, this.load]) {
      plot.clear();
    }
  }

  add(status: Status, name: string): void {
    const last = this.last ?? status;
    const elapsed = status.time - last.time;
    if (this.last && elapsed < SAMPLE_SECONDS) {
      return;
    }
    this.last = status;
    const [world, before] = [status, last].map(({ worlds }) => worlds.find((each) => each.name === name));
    const each = (figure: (now: WorkerStatus, then: WorkerStatus) => number | null): Sample =>
      new Map(status.workers.map((now) => [now.id, figure(now, last.workers.find(({ id }) => id === now.id) ?? now)]));

    const tick =
      world && before ? ratio(world.tickSeconds - before.tickSeconds, world.timedTicks - before.timedTicks) : null;
    const shares = each((now, then) => ratio(now.busySeconds - then.busySeconds, now.steps - then.steps));
    this.ticks.add(status.time, shares.set(WORLD, tick), tick);

    const contacts = world?.contacts ?? null;
    this.contacts.add(status.time, each((now) => now.pairs).set(WORLD, contacts), contacts);

    const loads = each((now, then) => ratio(now.busySeconds - then.busySeconds, elapsed));
    this.load.add(status.time, loads, Math.max(0, ...[...loads.values()].map(Number)));
  }
}
