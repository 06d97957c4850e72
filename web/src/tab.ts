import { batch, computed, effect, signal } from "@preact/signals";
import { address, Failure } from "./api";
import { t } from "./i18n";
import { lastView, withStorage, type View } from "./prefs";
import type { Card, Incoming, Outgoing, Size, Status } from "./protocol";
import { Screen } from "./screen";
import { complain } from "./toasts";

const gone = 4404;
const maxMessage = 1 << 20;
const keysAtOnce = 32 << 10;
const ackAfter = 8 << 10;
/** The server says something every 20 s. */
const longestSilence = 45_000;

let made = 0;

/** The page's side of a tab. The tab itself lives on the server, and this reconnects to it until it is gone. */
export class Tab {
  readonly key = ++made;
  readonly status;
  readonly cards = signal<Card[]>([]);
  readonly online = signal(true);
  readonly view = signal<View>(lastView.peek());
  readonly draft = signal("");
  /** The directory that the file panel shows; "" is the shell's, to which a cd brings it back. */
  readonly folder = signal("");
  readonly screen = new Screen((keys) => this.press(keys), (to) => this.post(JSON.stringify({ type: "resize", ...to })));

  private socket?: WebSocket;
  private received = -1;
  private tries = 0;
  private retry?: number;
  private heard = Date.now();
  private readonly forget: () => void;

  constructor(where: { id: string } | { host: string; size: Size }, private readonly onGone: (tab: Tab) => void) {
    this.status = signal<Status>({
      id: "", host: "", dir: "", phase: "connecting", conversation: "", changes: 0, firstCard: 0,
      spent: { input_tokens: 0, output_tokens: 0, usd: 0 }, ...where,
    });
    this.forget = this.remember();
    this.connect("id" in where ? { tab: where.id } : { host: where.host, cols: String(where.size.cols), rows: String(where.size.rows) });
  }

  get id(): string {
    return this.status.peek().id;
  }

  /** The address of one of the tab's routes. */
  url(path: string, query?: Record<string, string>): string {
    return address(`tabs/${this.id}/${path}`, query);
  }

  /** Keeps the view and the half-written task through a reload. */
  private remember(): () => void {
    const key = () => `tab/${this.id}`;
    withStorage("sessionStorage", (storage) => {
      const before = JSON.parse(storage.getItem(key()) ?? "null") as [View, string] | null;
      if (before) [this.view.value, this.draft.value] = before;
    });
    const opened = computed(() => this.status.value.id !== "");
    const stop = effect(() => {
      const now = JSON.stringify([this.view.value, this.draft.value]);
      if (opened.value) withStorage("sessionStorage", (storage) => storage.setItem(key(), now));
    });
    return () => {
      stop();
      withStorage("sessionStorage", (storage) => storage.removeItem(key()));
    };
  }

  private connect(query: Record<string, string>): void {
    const search = new URLSearchParams({ ...query, paced: "1", from: String(this.received) }).toString();
    const socket = (this.socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/terminal?${search}`));
    let drawn = 0;
    this.heard = Date.now();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => ([this.tries, this.online.value, this.screen.driver] = [0, true, false]);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      this.heard = Date.now();
      if (typeof data === "string") {
        this.receive(JSON.parse(data) as Incoming);
        return;
      }
      this.received += data.byteLength;
      this.screen.write(new Uint8Array(data), () => {
        if ((drawn += data.byteLength) < ackAfter || socket.readyState !== WebSocket.OPEN) return;
        socket.send(JSON.stringify({ type: "ack", bytes: drawn }));
        drawn = 0;
      });
    };
    socket.onclose = ({ code }) => {
      if (code === gone || !this.id) {
        if (code !== gone) complain(new Failure({ error: t("belay cannot be reached") }));
        this.onGone(this);
        return;
      }
      this.online.value = false;
      this.retry = window.setTimeout(() => this.connect({ tab: this.id }), Math.min(250 * 2 ** this.tries++, 4000));
    };
  }

  /** A link that dies while a phone or a laptop sleeps never closes by itself. */
  checkLink(): void {
    if (!this.id || Date.now() - this.heard < longestSilence) return;
    this.hangUp();
    this.online.value = false;
    this.connect({ tab: this.id });
  }

  private hangUp(): void {
    clearTimeout(this.retry);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }

  private receive(message: Incoming): void {
    switch (message.type) {
      case "state":
        batch(() => {
          const { status, cards } = message;
          if (status.host !== this.status.value.host || status.dir !== this.status.value.dir) this.folder.value = "";
          this.status.value = status;
          if (cards.length > 0 || (this.cards.value[0]?.id ?? Infinity) < status.firstCard) {
            const byID = new Map([...this.cards.value, ...cards].map((card) => [card.id, card]));
            this.cards.value = [...byID.values()].filter((card) => card.id >= status.firstCard);
          }
        });
        break;
      case "reset":
        this.received = message.from;
        this.screen.reset(message.from, message.until, message.modes);
        break;
      case "layout":
        this.screen.layout(message, message.driver);
        break;
      case "error":
        complain(new Failure(message));
    }
  }

  private post(data: string | Uint8Array<ArrayBuffer>): boolean {
    const open = this.socket?.readyState === WebSocket.OPEN;
    if (open) this.socket?.send(data);
    return open;
  }

  private press(keys: Uint8Array<ArrayBuffer>): void {
    for (let at = 0; at < keys.length; at += keysAtOnce) this.post(keys.subarray(at, at + keysAtOnce));
  }

  /** Reports whether the message left. Nothing is kept for later, when it might no longer be meant. */
  send(message: Outgoing): boolean {
    const text = JSON.stringify(message);
    const fits = new Blob([text]).size <= maxMessage;
    if (fits && this.post(text)) return true;
    complain(new Failure({ error: fits ? t("belay cannot be reached") : t("A message can be 1 MB at most.") }));
    return false;
  }

  dispose(): void {
    this.hangUp();
    this.forget();
    this.screen.dispose();
  }
}
