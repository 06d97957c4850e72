import { useState } from "preact/hooks";
import { hostName, t, visible } from "../i18n";
import { dark, language, theme } from "../prefs";
import type { Host } from "../protocol";
import { showShortcuts } from "../shortcuts";
import { hosts, hostsProblem, openTab, refocus, tabs } from "../store";
import { editHost } from "./host-form";
import { Icon, type IconName } from "./icons";
import { IconButton, submitting, Trouble, verbatim, walk } from "./parts";

const local: Host = { name: "local", mode: "local" };

function iconOf(host: Host): IconName {
  if (host === local) return "machine";
  return host.mode === "" || host.mode === "ssh" ? "server" : "container";
}

export function Sidebar() {
  const [search, setSearch] = useState("");
  const typed = search.trim();
  const matches = (host: Host) => {
    const text = [host.name, hostName(host.name), host.where, ...(host.tags ?? [])].join(" ").toLowerCase();
    return typed.toLowerCase().split(/\s+/).every((word) => text.includes(word));
  };
  const found = [local, ...hosts.value.toSorted((a, b) => a.name.localeCompare(b.name))].filter(matches);
  const connect = (name: string) => {
    setSearch("");
    openTab(name);
  };
  const onKey = (e: KeyboardEvent) => {
    walk(e);
    if (e.key !== "Escape" || e.isComposing) return;
    setSearch("");
    refocus.value++;
  };
  const groups = [
    ["", found.filter((host) => !host.source)],
    [t("Saved"), found.filter((host) => host.source && host.source !== "ssh config")],
    ["~/.ssh/config", found.filter((host) => host.source === "ssh config")],
  ] as const;
  return (
    <nav class="sidebar" aria-label={t("Servers")} onKeyDown={onKey}>
      <header>
        <img src="/page/icon.svg" alt="" />
        <h1>belay</h1>
        <IconButton icon="add" label={t("Add a server")} onClick={() => editHost()} />
      </header>
      <form class="search" role="search" onSubmit={submitting(() => connect(found[0]?.name ?? typed))}>
        <Icon name="search" />
        <input value={search} onInput={(e) => setSearch(e.currentTarget.value)} placeholder={t("Search, or user@host")} aria-label={t("Search servers")} {...verbatim} />
      </form>
      <div class="hosts">
        <Trouble problem={hostsProblem.value} />
        {groups.map(([title, members]) => members.length > 0 && (
          <section>
            {title && <h2>{title}</h2>}
            {members.map((host) => <HostRow key={host.name} host={host} connect={connect} />)}
          </section>
        ))}
        {found.length === 0 && (
          <div class="item"><button class="main" onClick={() => connect(typed)}><Icon name="link" /><span class="clip">{t("Connect to {0}", typed)}</span></button></div>
        )}
        {hosts.value.length === 0 && !typed && (
          <div class="invitation">
            <p>{t("Servers that you save, and those in ~/.ssh/config, are listed here.")}</p>
            <button onClick={() => editHost()}><Icon name="add" />{t("Add a server")}</button>
          </div>
        )}
      </div>
      <footer>
        <Preferences />
        <IconButton icon="keyboard" label={t("Keyboard shortcuts")} onClick={showShortcuts} />
      </footer>
    </nav>
  );
}

function HostRow({ host, connect }: { host: Host; connect: (name: string) => void }) {
  const open = tabs.value.some((tab) => tab.status.value.host === host.name && tab.status.value.phase === "ready");
  return (
    <div class={open ? "item connected" : "item"}>
      <button class="main" onClick={() => connect(host.name)}>
        <Icon name={iconOf(host)} />
        <span class="lines">
          <span class="row"><span class="clip">{visible(hostName(host.name))}</span>{host.tags?.slice(0, 2).map((tag) => <span class="tag">{visible(tag)}</span>)}</span>
          {host.where && host.where !== host.name && <small class="clip">{visible(host.where)}</small>}
        </span>
      </button>
      {host.source && <IconButton icon="edit" label={t("Edit {0}", host.name)} onClick={() => editHost(host)} />}
    </div>
  );
}

export function Preferences() {
  const chinese = language.value === "zh";
  return (
    <>
      <IconButton icon={dark.value ? "sun" : "moon"} label={t(dark.value ? "Light theme" : "Dark theme")} onClick={() => (theme.value = dark.value ? "light" : "dark")} />
      <button class="quiet" lang={chinese ? "en" : "zh-CN"} onClick={() => (language.value = chinese ? "en" : "zh")}>{chinese ? "English" : "中文"}</button>
    </>
  );
}
