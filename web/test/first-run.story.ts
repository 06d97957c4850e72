// With an old token in the address and no model, a new user signs in, sets one up and saves a server.

import assert from "node:assert/strict";
import { given, read, script, story } from "./world";

story(async ({ url, visit }) => {
  const { origin, searchParams } = new URL(url);
  const user = await visit({ colorScheme: "dark" }, `${origin}/?token=stale`);
  const { page } = user;
  await user.see("[role=alert]", "in that address");
  await user.focused("input");
  await user.enter("a guess");
  await user.see("[role=alert]", "not the token");
  await page.getByLabel("Token").fill(searchParams.get("token") ?? "");
  await page.keyboard.press("Enter");

  await user.button("Set up a model").click();
  await page.getByLabel("DeepSeek", { exact: true }).check();
  await page.getByLabel("DeepSeek API key").fill("scripted-key");
  await page.keyboard.press("Enter");
  await user.see(".status-bar", "deepseek/");
  await script({ text: "Hello there." });
  await user.ask("say hello to me, please");
  await user.see(".summary", "Hello there.");

  await user.button("Conversations").click();
  await user.button("New conversation").click();
  await user.see(".feed", "What shall we do here?");
  await user.button(/^say hello/).click();
  await user.see(".feed", "Hello there.");

  await user.idle();
  await page.keyboard.press("Alt+Shift+M");
  await page.getByLabel("Search models").fill("deepseek/another");
  await user.button("Use deepseek/another").waitFor();
  await page.keyboard.press("ArrowDown");
  await user.focused(".models .main");
  await page.keyboard.press("Enter");
  await user.see(".status-bar", "deepseek/another");

  await user.button("Add a server").first().click();
  await page.getByLabel("Name", { exact: true }).fill("two words");
  await page.getByLabel("Host", { exact: true }).fill("web.test");
  await user.button("Save").click();
  await user.see("dialog [role=alert]", "cannot be a name");
  await page.getByLabel("Name", { exact: true }).fill("web-1");
  await page.keyboard.press("Enter");
  await user.see(".hosts", "web.test");
  assert.match(read("../.belay/hosts.toml") ?? "", /web\.test/);
  await user.button(/^web-1/).hover();
  await user.button("Edit web-1").click();
  await user.button("Remove").click();
  await user.see("dialog", "Remove web-1?");
  await user.button("Remove").click();
  await user.see(".hosts", "are listed here");

  await user.button("Light theme").click();
  await user.button("中文").click();
  await page.reload();
  await user.button("时间线").waitFor();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "light");
}, { LLM_URL: "", LLM_API_KEY: "", LLM_MODEL: "", ANTHROPIC_BASE_URL: "", OPENAI_BASE_URL: "", HF_BASE_URL: "", OLLAMA_HOST: `${given.OLLAMA_HOST ?? ""}/absent` });
