// What the stories share. e2e/browser runs each of them with a home, a project and a scripted model of its own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type BrowserContextOptions, type Locator, type Page } from "playwright-core";

interface Setting { belay: string; chromium: string; home: string; dir: string; script: string; env: string[]; server?: { password: string; home: string } }

export const setting = JSON.parse(process.argv[2] ?? "") as Setting;
export const given = Object.fromEntries(setting.env.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]));
const patience = 60_000;

export const write = (name: string, text: string) => writeFileSync(resolve(setting.dir, name), text);

/** A file's text, or undefined if there is none. */
export function read(name: string): string | undefined {
  const path = resolve(setting.dir, name);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  for (const limit = Date.now() + patience; !(await holds()); await new Promise((go) => setTimeout(go, 25))) {
    assert(Date.now() < limit, `waited in vain for ${what}`);
  }
}

interface Turn { text?: string; tool?: string; args?: object }

export const run = (command: string, text = ""): Turn => ({ text, tool: "run_command", args: { command } });

/** Has the model answer with these turns next. */
export async function script(...turns: Turn[]): Promise<void> {
  await fetch(setting.script, { method: "POST", body: JSON.stringify(turns) });
}

/** Someone at a browser. */
export class User {
  constructor(readonly page: Page) {}

  button(name: string | RegExp, within: Page | Locator = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  async see(selector: string, text: string | RegExp): Promise<void> {
    await this.page.locator(selector).filter({ hasText: text, visible: true }).first().waitFor();
  }

  /** Waits until no dialog is open and no task is at work. */
  async idle(): Promise<void> {
    await this.page.locator("dialog").waitFor({ state: "detached" });
    await this.button("Send").waitFor();
  }

  async ask(text: string): Promise<void> {
    await this.idle();
    await this.page.getByLabel("Task", { exact: true }).fill(text);
    await this.button("Send").click();
    await this.see(".said", text);
  }

  async focused(selector: string): Promise<void> {
    await this.page.locator(`${selector}:focus`).waitFor({ state: "attached" });
  }

  async toShell(): Promise<void> {
    await this.button("Shell").click();
    await this.focused(".pane:not([hidden]) .xterm textarea");
  }

  async enter(line: string): Promise<void> {
    await this.page.keyboard.insertText(line);
    await this.page.keyboard.press("Enter");
  }

  async screen(text: string | RegExp): Promise<void> {
    await this.see(".xterm-rows > div", text);
  }
}

export interface World {
  /** The address that belay printed. */
  url: string;
  visit: (options?: BrowserContextOptions, url?: string) => Promise<User>;
}

/** Runs a story. It also fails if the page throws, breaks its security policy, or asks another site for anything. */
export function story(tell: (world: World) => Promise<void>, env: Record<string, string> = {}): void {
  const belay = spawn(setting.belay, ["web", "--port", "0"], { cwd: setting.dir, env: { ...given, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(belay, "exit");
  process.on("exit", () => belay.kill());

  const main = async () => {
    const [line] = (await once(createInterface(belay.stdout), "line")) as [string];
    const url = line.slice(line.indexOf("http"));
    const browser = await chromium.launch({ executablePath: setting.chromium, timeout: 2 * patience });
    const faults: string[] = [];
    const pages: Page[] = [];
    const visit = async (options?: BrowserContextOptions, address = url) => {
      const page = await browser.newPage({ locale: "en", reducedMotion: "reduce", ...options });
      page.setDefaultTimeout(patience);
      page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
      page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
      page.on("request", (request) => new URL(request.url()).origin === new URL(address).origin || faults.push(`fetched ${request.url()}`));
      pages.push(page);
      await page.goto(address);
      return new User(page);
    };
    try {
      await tell({ url, visit });
      assert.deepEqual(faults, []);
    } catch (error) {
      for (const page of pages) console.log(await page.locator("body").innerText(), faults);
      throw error;
    } finally {
      belay.kill();
      await Promise.all([browser.close(), exited]);
    }
    assert.equal(belay.exitCode, 0, "belay did not stop cleanly");
  };
  main().catch((error: unknown) => {
    console.error(error);
    process.exit(1);
  });
}
