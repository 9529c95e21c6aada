// Pages in headless Chromium, used as a person would: by what they show, and with the mouse.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";
import { PATIENCE_MS, until } from "./support.js";

export function launch() {
  return chromium.launch({
    executablePath: process.env.COLLIZONE_CHROMIUM,
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
  });
}

/** The test fails if the page has an error, or asks for anything from elsewhere. */
export async function open(t, browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1000, height: 520 }, ...options });
  const faults = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/THREE|Content Security|WebGL: /.test(message.text())) {
      faults.push(message.text());
    }
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) {
      faults.push(request.url());
    }
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function shows(page, selector, text) {
  return page.locator(selector).filter({ hasText: text }).waitFor();
}

/** Picks a body by name, and turns the camera to it, so that it is in the middle of the canvas. */
export async function find(page, name) {
  await shows(page, "#counts", /bod/);
  await page.fill("#sought", name);
  await page.press("#sought", "Enter");
  await shows(page, "#inspector h3", name);
}

export async function middle(page) {
  const { x, y, width, height } = await page.locator("#scene").boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

/** A row of the inspector. */
export function fact(page, name) {
  return page.locator("#inspector tr", { hasText: name }).locator("td").first().textContent();
}

export async function position(page) {
  return (await fact(page, "Position")).split(", ").map(Number);
}

export async function tick(page) {
  const digits = await until(async () => (await page.textContent("#clock")).match(/tick ([\d,]+)/)?.[1]);
  return Number(digits.replaceAll(",", ""));
}

/** How many pixels of the canvas pass a test of red, green and blue, and their mean place on the page. */
export async function blot(page, passes) {
  const clip = await page.locator("#scene").boundingBox();
  clip.height -= 80; // the compass has colours of its own
  const { data, width } = PNG.sync.read(await page.screenshot({ clip }));
  const sum = { count: 0, x: 0, y: 0 };
  for (let pixel = 0; 4 * pixel < data.length; pixel++) {
    if (passes(...data.subarray(4 * pixel, 4 * pixel + 3))) {
      sum.count++;
      sum.x += pixel % width;
      sum.y += Math.floor(pixel / width);
    }
  }
  return { count: sum.count, x: clip.x + sum.x / sum.count, y: clip.y + sum.y / sum.count };
}
