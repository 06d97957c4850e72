// A password login to a real sshd, then a task and the file panel on that server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { read, run, script, setting, story, until } from "./world";

story(async ({ visit }) => {
  assert(setting.server);
  const { password, home } = setting.server;
  const user = await visit();
  const { page } = user;
  await user.button(/^testbox/).click();
  await user.see("dialog", "SHA256:");
  await user.button("Yes").click();
  const field = page.getByLabel("password");
  const first = await field.elementHandle();
  await field.fill("not the password");
  await field.press("Enter");
  await first.waitForElementState("hidden");
  await user.see("dialog", "not accepted");
  await page.reload();
  await field.fill(password);
  await field.press("Enter");
  await user.see(".place", home);

  await user.toShell();
  await user.enter('echo "$TERM over ${SSH_CONNECTION:+ssh}"');
  await user.screen("xterm-256color over ssh");

  await user.button("Agent").click();
  await script(run(String.raw`printf '\357\273\277one\r\n' > made.txt`), { text: "Made it." });
  await user.ask("please make a file on this server");
  await user.see(".approval .host", "testbox");
  await user.button("Run").click();
  await user.see(".summary", "Made it.");

  await user.button("Files").click();
  await user.button(/^made\.txt/).click();
  await user.focused(".editor");
  await page.getByLabel("Contents").fill("edited\n");
  await page.keyboard.press("Tab");
  await user.button("Save").click();
  await user.see("dialog", "Saved.");
  await page.keyboard.press("Escape");
  assert.equal(read(`${home}/made.txt`), "\ufeffedited\r\n\t");

  const buffer = Buffer.from(Array.from({ length: 300_000 }, (_, i) => (i * 7) % 256));
  await page.locator("input[type=file]").setInputFiles({ name: "数据 1.bin", mimeType: "application/octet-stream", buffer });
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Download 数据 1.bin").click()]);
  assert.equal(download.suggestedFilename(), "数据 1.bin");
  assert(readFileSync(await download.path()).equals(buffer));

  await user.button("Timeline").click();
  for (const [task, name, restored] of [["upload", "数据 1.bin", undefined], ["edit", "made.txt", "\ufeffone\r\n"]] as const) {
    await user.button("Undo", page.locator(".timeline > li", { hasText: `${task} ${home}` })).click();
    await until(`the undo of the ${task}`, () => read(`${home}/${name}`) === restored);
  }
  assert(!(await page.content()).includes(password));

  await user.ask("/target local");
  await user.see(".place", setting.dir);
  await user.see(".panel", "Nothing has been changed yet");
}, { TERM: "" });
