// Numbers and messages as people read them.

const whole = new Intl.NumberFormat("en");

export function count(value: number, noun = "", plural = `${noun}s`): string {
  return noun ? `${whole.format(value)} ${value === 1 ? noun : plural}` : whole.format(value);
}

export function short(value: number): string {
  return String(Number(value.toPrecision(3)));
}

/** With the prefix that suits it, as in "1.5 mm". */
export function measure(value: number, unit: string): string {
  const power = Math.floor(Math.log10(Math.abs(Number(short(value)))) / 3);
  const step = value === 0 ? 0 : Math.max(-3, Math.min(2, power));
  return `${short(value / 1000 ** step)} ${["n", "µ", "m", "", "k", "M"][step + 3]}${unit}`;
}

export function vector(values: number[]): string {
  return values.map((value) => (Math.abs(value) < 5e-4 ? 0 : value).toFixed(3)).join(", ");
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
