// Gives up shadows, detail and resolution in turn while a machine cannot keep up, as one with no graphics card.

/** At each level, a drawing that holds up the next for longer is slow. Resolution is the last thing to give up. */
const SLOW_MS = [70, 250, Number.POSITIVE_INFINITY];

/** A drawing may be slow for once, as when its shaders are compiled. */
const SLOW_IN_A_ROW = 3;

/** A picture that has stood for so long is drawn once more, in full. */
const REST_MS = 1000;

export class Thrift {
  /** 0 spares nothing. */
  level = 0;
  private slowCount = 0;
  private timer = 0;

  constructor(private readonly drawInFull: () => void) {}

  /** After each drawing at this level. The card works on afterwards, which only the next frames' delay shows. */
  drew(): void {
    const drawn = performance.now();
    requestAnimationFrame(() =>
      requestAnimationFrame(() => {
        const slow = !document.hidden && performance.now() - drawn > 2 * SLOW_MS[this.level];
        this.slowCount = slow ? this.slowCount + 1 : 0;
        if (this.slowCount >= SLOW_IN_A_ROW) {
          this.level++;
          this.slowCount = 0;
        }
      }),
    );
    clearTimeout(this.timer);
    if (this.level > 0) {
      this.timer = setTimeout(this.drawInFull, REST_MS);
    }
  }
}
