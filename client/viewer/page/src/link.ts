// The websocket, which is dialled again for as long as the page is open.
import { decode, type News, type Wish } from "./protocol";

const PROTOCOL = "collizone.viewer.1";
const NEEDS_TOKEN = 4401;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;

/** A status comes several times a second, and even a busy service's comes sooner than this. */
const SILENCE_MS = 30_000;

export interface Listener {
  opened(): void;
  heard(news: News): void;
  lost(reason: string): void;
  /** It dials again once it is given a token. */
  refused(reason: string): void;
}

export class Link {
  private socket?: WebSocket;
  private retryMs = FIRST_RETRY_MS;
  private timer = 0;

  constructor(private readonly listener: Listener) {}

  /** The token is kept for as long as the tab. */
  dial(token = sessionStorage.getItem("token") ?? ""): void {
    this.hangUp();
    sessionStorage.setItem("token", token);
    const url = new URL("live", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url, token ? [PROTOCOL, `token.${token.replace(/\W/g, "-")}`] : [PROTOCOL]);
    let greeted = false;
    socket.binaryType = "arraybuffer";
    socket.onmessage = (event) => {
      this.expectNews();
      if (!greeted) {
        greeted = true;
        this.retryMs = FIRST_RETRY_MS;
        this.listener.opened();
      }
      this.listener.heard(decode(event.data));
    };
    socket.onclose = (event) => {
      if (event.code === NEEDS_TOKEN) {
        this.hangUp();
        this.listener.refused(event.reason);
      } else {
        this.retry(event.reason || "the service cannot be reached");
      }
    };
    this.socket = socket;
    this.expectNews();
  }

  send(wish: Wish): void {
    if (this.socket?.readyState === WebSocket.OPEN) {
      this.socket.send(JSON.stringify(wish));
    }
  }

  private expectNews(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.retry("the service has fallen silent"), SILENCE_MS);
  }

  private retry(reason: string): void {
    this.hangUp();
    this.listener.lost(reason);
    this.timer = setTimeout(() => this.dial(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, LONGEST_RETRY_MS);
  }

  private hangUp(): void {
    clearTimeout(this.timer);
    if (this.socket) {
      this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
    }
  }
}
