// The monitors' gaps, coloured by clearance, and the populations that search for them.
import { Color, Group, Vector3 } from "three";
import { Marks } from "./contacts";
import { measure } from "./format";
import type { Paint } from "./palette";
import type { Frame, Monitor } from "./protocol";

/** From touching to the monitor's distance. */
const ramp = ["#ff4d5e", "#ffd24d", "#4fc3a1"].map((css) => new Color(css));
const searching = new Color("#7f8cff");

function colourAt(share: number): Color {
  const place = Math.min(share, 1) * (ramp.length - 1);
  const below = Math.min(Math.floor(place), ramp.length - 2);
  return ramp[below].clone().lerp(ramp[below + 1], place - below);
}

/** Each monitor's least clearance, in its colour. */
export function gapLegend(frame: Frame): [string, Paint][] {
  return frame.monitors.map(({ id, name, limit, distances }: Monitor) => {
    const colour = colourAt(distances.length > 0 ? distances[0] / limit : 1);
    const least = distances.length > 0 ? measure(distances[0], "m") : `none within ${measure(limit, "m")}`;
    return [`${name || `monitor ${id}`}: ${least}`, { css: colour.getStyle(), colour }];
  });
}

export class Gaps extends Group {
  private readonly gaps = new Marks();
  private readonly population = new Marks();

  constructor() {
    super();
    this.add(this.population, this.gaps);
  }

  show(frame: Frame, withGaps: boolean): void {
    const end = new Vector3();
    const monitors = withGaps ? frame.monitors : [];
    this.gaps.begin(monitors.reduce((sum, { distances }) => sum + distances.length, 0));
    for (const { limit, distances, ends } of monitors) {
      distances.forEach((distance, index) => {
        const colour = colourAt(distance / limit);
        for (const side of [0, 1]) {
          this.gaps.points.put(end.fromArray(ends, 6 * index + 3 * side), colour);
          this.gaps.lines.put(end, colour);
        }
      });
    }
    this.gaps.end();
    const ends = frame.population ?? [];
    this.population.begin(ends.length / 6);
    for (let at = 0; at < ends.length; at += 3) {
      this.population.lines.put(end.fromArray(ends, at), searching);
    }
    this.population.end();
  }
}
