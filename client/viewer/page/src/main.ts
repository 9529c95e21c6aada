// Starts the page from its address, which may end in #world=NAME&token=TOKEN.
import { say } from "./dom";
import { Page } from "./page";

function followAddress(page: Page): void {
  const given = new URLSearchParams(location.hash.slice(1));
  const token = given.get("token");
  given.delete("token");
  history.replaceState(null, "", given.size > 0 ? `#${given}` : location.pathname);
  const world = given.get("world");
  if (world) {
    page.choose(world);
  }
  page.link.dial(token ?? undefined);
}

try {
  const page = new Page();
  followAddress(page);
  window.onhashchange = () => followAddress(page);
} catch (error) {
  say("connection", `The viewer needs WebGL 2, and could not start. ${error}`);
}
