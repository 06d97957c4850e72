import { effect, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal, type ITheme } from "@xterm/xterm";
import { dark, narrow } from "./prefs";
import type { Size } from "./protocol";

const darkTheme: ITheme = {
  background: "#111417", foreground: "#dde2e7", cursor: "#3ecfbb", selectionBackground: "#2c4f55",
  black: "#2a3037", red: "#f4797a", green: "#6fcf8e", yellow: "#e8c069", blue: "#78aef5", magenta: "#c99bf0", cyan: "#58cfd0", white: "#c5ccd3",
  brightBlack: "#7c8792", brightRed: "#ff9a9a", brightGreen: "#93e5ac", brightYellow: "#f7d88e", brightBlue: "#9fc6ff",
  brightMagenta: "#ddb9fb", brightCyan: "#86e5e4", brightWhite: "#ffffff",
};

const lightTheme: ITheme = {
  background: "#ffffff", foreground: "#1d2329", cursor: "#0b7a6d", selectionBackground: "#bfe6e0",
  black: "#1d2329", red: "#c22f33", green: "#187a3c", yellow: "#8f6400", blue: "#1c62c9", magenta: "#8a3fc0", cyan: "#0a7585", white: "#c9cfd5",
  brightBlack: "#68737e", brightRed: "#db4145", brightGreen: "#1f9149", brightYellow: "#a87700", brightBlue: "#3179e3",
  brightMagenta: "#a155d8", brightCyan: "#0f8da0", brightWhite: "#f3f5f7",
};

/** What a terminal answers by itself when a program asks about it. */
const report = /^\x1b(\[[?>]?[\d;]*(c|R|n|t|\$y)|[\]P][^]+)$/;

function follow(_: MouseEvent, url: string): void {
  if (/^https?:\/\//i.test(url)) window.open(url, "_blank", "noopener,noreferrer");
}

/** A tab's terminal. It has the size that the server gives it, which is that of whoever last used it. */
export class Screen {
  readonly term = new Terminal({ allowProposedApi: true, scrollback: 10_000, lineHeight: 1.15, minimumContrastRatio: 4.5, macOptionClickForcesSelection: true });
  readonly search = new SearchAddon();
  /** Set by the key bar: the next letter is typed with Ctrl. */
  readonly control = signal(false);
  readonly finding = signal(false);
  driver = false;

  private readonly fit = new FitAddon();
  private readonly unstyle: () => void;
  private drawn = 0;
  private replayUntil = 0;

  constructor(private readonly keys: (data: Uint8Array<ArrayBuffer>) => void, private readonly resize: (to: Size) => void) {
    const { term } = this;
    for (const addon of [this.fit, this.search, new Unicode11Addon(), new WebLinksAddon(follow)]) term.loadAddon(addon);
    term.unicode.activeVersion = "11";
    term.options.fontFamily = getComputedStyle(document.documentElement).getPropertyValue("--mono");
    this.unstyle = effect(() => {
      term.options.theme = dark.value ? darkTheme : lightTheme;
      term.options.fontSize = narrow.value ? 12 : 14;
    });
    term.onData((data) => this.type(data));
    term.onBinary((data) => keys(Uint8Array.from(data, (c) => c.charCodeAt(0))));
    term.attachCustomKeyEventHandler((e) => this.isForShell(e));
  }

  type(data: string): void {
    if (report.test(data)) {
      // A query is answered once: not by every browser, and not again after a reload.
      if (!this.driver || this.drawn < this.replayUntil) return;
    } else if (!this.driver && document.hasFocus()) {
      this.claim();
    }
    if (this.control.value && /^[a-z@[\\\]^_ ]$/i.test(data)) {
      data = String.fromCharCode(data.charCodeAt(0) & 31);
      this.control.value = false;
    }
    this.keys(new TextEncoder().encode(data));
  }

  /** Leaves copy, paste and find to the browser. Ctrl+C copies only while text is selected. */
  private isForShell(e: KeyboardEvent): boolean {
    if (e.type !== "keydown" || e.altKey) return true;
    const [key, chord] = [e.key.toLowerCase(), e.ctrlKey && e.shiftKey];
    if (key === "c" && e.ctrlKey && (e.shiftKey || this.term.hasSelection())) {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- navigator.clipboard is missing over plain HTTP
      document.execCommand("copy");
      this.term.clearSelection();
    } else if (key === "f" && (chord || e.metaKey)) {
      this.finding.value = true;
    } else {
      return !(key === "v" && chord);
    }
    e.preventDefault();
    return false;
  }

  /** Asks for the size that fits here. */
  claim(): void {
    const to = this.term.element?.offsetWidth ? this.fit.proposeDimensions() : undefined;
    if (to && to.cols > 0 && (!this.driver || to.cols !== this.term.cols || to.rows !== this.term.rows)) this.resize(to);
  }

  write(data: Uint8Array, done: () => void): void {
    this.term.write(data, () => {
      this.drawn += data.length;
      done();
    });
  }

  // These wait their turn behind the output that came before them.

  reset(from: number, until: number, modes: string): void {
    this.term.write("\x1bc" + modes, () => ([this.drawn, this.replayUntil] = [from, until]));
  }

  layout({ cols, rows }: Size, driver: boolean): void {
    this.term.write("", () => {
      const promoted = driver && !this.driver;
      this.driver = driver;
      this.term.resize(cols, rows);
      if (promoted) this.claim();
    });
  }

  dispose(): void {
    this.unstyle();
    this.term.dispose();
  }
}
