// A task changes a file; an approval survives a reload and is given from a phone; the timeline takes it all back.

import assert from "node:assert/strict";
import { read, run, script, story, until, write } from "./world";

story(async ({ url, visit }) => {
  write("notes.txt", "one\n");
  write("../app.conf", "workers = 2\n");
  const user = await visit();
  const { page } = user;
  assert(!page.url().includes("token"));

  const image = new URL("/elsewhere.png", url.replace("127.0.0.1", "localhost")).href;
  await script(
    run("echo two >> notes.txt; echo '<i>output</i>'", "First the notes."),
    { tool: "edit_file", args: { path: "~/app.conf", old: "workers = 2", new: "workers = 8" } },
    { text: `**Raised.** <img src="${image}"> ![chart](${image}) [click](javascript:void(0)) __init__.py a/*.c b/*.h **注意：**好` },
  );
  await user.ask("please note that, and raise the workers");
  await user.see(".analysis", "First the notes.");
  await user.see(".output", "<i>output</i>");
  await user.see(".approval", "outside the workspace");
  await page.getByLabel("Task", { exact: true }).fill("half a thought");
  await page.reload();
  for (const text of ["This machine", "Undo covers this", "-workers = 2", "+workers = 8"]) await user.see(".approval", text);
  await user.see(".tab", "Approval");
  assert.equal(await page.getByLabel("Task", { exact: true }).inputValue(), "half a thought");
  await until("the title", async () => (await page.title()).startsWith("(1)"));
  assert.equal(read("../app.conf"), "workers = 2\n");

  const phone = await visit({ viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true, locale: "zh-CN" });
  await phone.see(".approval", "工作区之外");
  await phone.button("新标签页").tap();
  await phone.button("前往等待确认的标签页").tap();
  await phone.button("执行").tap();
  await user.see(".summary strong", "Raised.");
  await user.see(".summary", "<img src=");
  await user.see(".summary", "__init__.py a/*.c b/*.h 注意：好");
  await phone.see(".action", "已修改 notes.txt");
  assert.equal(await page.locator(".feed :is(img, i, a[href^=javascript])").count(), 0);
  await user.see(".cost", "360 tokens");
  assert.deepEqual([read("notes.txt"), read("../app.conf")], ["one\ntwo\n", "workers = 8\n"]);

  await user.button("Review or undo").click();
  await user.see(".timeline .added", "+two");
  await user.button("Undo").click();
  await user.button("Redo").waitFor();
  await user.focused(".timeline .main");
  assert.deepEqual([read("notes.txt"), read("../app.conf")], ["one\n", "workers = 2\n"]);
  await user.button("Redo").click();
  await user.button("Undo").waitFor();
  assert.equal(read("../app.conf"), "workers = 8\n");

  // The project is no repository, so this push could reach nothing.
  await script(run(`echo harmless${"\n".repeat(60)}touch ../first`), run("git push --force origin main"), { text: "Left as it is." });
  await user.ask("now please make a file and publish it");
  await user.button("More below").waitFor();
  await user.button("Edit").click();
  await user.focused(".approval textarea");
  await page.keyboard.press("Control+A");
  await user.enter("touch second");
  await user.see(".approval", "High risk");
  await user.button("Run").click();
  await user.see(".approval", "Are you sure?");
  await page.keyboard.press("Alt+Shift+R");
  await user.see(".action", "Rejected");
  await user.see(".summary", "Left as it is.");
  assert.deepEqual([read("../first"), read("second")], [undefined, ""]);
});
