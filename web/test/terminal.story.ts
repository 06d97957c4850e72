// The Shell view is a real terminal, and neither a reload nor a dropped link loses it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { read, story, until, write } from "./world";

story(async ({ url, visit }) => {
  const sockets: Socket[] = [];
  const link = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => socket.destroy()).unref());
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1").unref();
  await once(link, "listening");

  const user = await visit({ permissions: ["clipboard-read", "clipboard-write"] }, url.replace(/:\d+/, `:${(link.address() as AddressInfo).port}`));
  const { page } = user;
  const { keyboard } = page;
  await user.toShell();
  await user.screen("ready>");
  await user.enter(String.raw`printf '\e[38;2;1;200;3mcolour%s\e[m\n' ful`);
  await user.screen("colourful");
  const colour = page.locator(".xterm-rows span", { hasText: "colourful" });
  await until("the colour", async () => (await colour.getAttribute("style"))?.includes("rgb(") ?? false);

  await user.enter("vim -u NONE -N poem.txt");
  await user.screen(/^~/);
  await keyboard.type("ihello ");
  const ime = await page.context().newCDPSession(page);
  await user.screen("hello");
  await ime.send("Input.imeSetComposition", { text: "shijie", selectionStart: 6, selectionEnd: 6 });
  await ime.send("Input.insertText", { text: "世界" });
  await user.screen("hello 世界");
  await page.reload();
  await user.screen("hello 世界");
  await user.focused(".xterm textarea");
  await keyboard.press("Escape");
  await until("normal mode", async () => !(await page.locator(".xterm-rows").innerText()).includes("INSERT"));
  await user.enter(":wq");
  await user.screen("colourful");
  await until("the file", () => read("poem.txt") === "hello 世界\n");

  await user.enter("while [ ! -e go ]; do sleep 0.1; done; echo still$((6*7))");
  await user.see(".tab", "while");
  const reconnected = page.waitForEvent("websocket");
  for (const socket of sockets) socket.destroy();
  write("go", "");
  await reconnected;
  await user.screen("still42");
  await page.locator(".offline").waitFor({ state: "detached" });

  // As after a laptop's sleep: the clock has moved on, and the socket has not noticed anything.
  const renewed = page.waitForEvent("websocket");
  await page.evaluate(() => {
    const now = Date.now.bind(Date);
    let [slept, minute] = [0, 60_000];
    // It leaps at every reading until a socket is made, so that a late message cannot pass for a sign of life.
    Date.now = () => now() + (slept += minute);
    window.WebSocket = class extends WebSocket {
      constructor(address: string | URL) {
        super(address);
        minute = 0;
      }
    };
  });
  await renewed;
  await page.locator(".offline").waitFor({ state: "detached" });
  await user.enter("echo awake$((6*7))");
  await user.screen("awake42");

  await page.setViewportSize({ width: 900, height: 500 });
  const rows = page.locator(".xterm-rows > div");
  await until("fewer rows", async () => (await rows.count()) < 25);
  await user.enter("echo rows=$(stty size)");
  await user.screen(`rows=${await rows.count()} `);

  await keyboard.press("Control+Shift+F");
  await user.focused(".find input");
  await keyboard.insertText("still42");
  await user.see(".find", "1/1");
  await user.button("Shell").click();
  await user.focused(".xterm textarea");
  await keyboard.press("Control+Shift+C");
  await keyboard.insertText("echo pasted-");
  await keyboard.press("Control+Shift+V");
  await user.screen("echo pasted-still42");
  await keyboard.press("Enter");

  await user.enter("yes");
  await user.screen(/^y\s*$/);
  await keyboard.press("Control+C");
  await user.screen(/^ready>\s*$/);

  await keyboard.press("Alt+Shift+N");
  await until("a second tab", async () => (await page.locator(".tab .dot.ready").count()) === 2);
  await user.focused(".pane:not([hidden]) .xterm textarea");
  await user.enter("exit 3");
  await user.see(".dock", "status 3");
  await keyboard.press("Alt+Shift+W");
  await user.screen(/^y\s*$/);
  assert.equal(await page.locator(".tab").count(), 1);
}, { TERM: "", LANG: "" });
