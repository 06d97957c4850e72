import { computed, effect, signal } from "@preact/signals";
import type { VNode } from "preact";
import { address, call, problemOf, standing } from "./api";
import { hostName, t } from "./i18n";
import { kept, lastView, narrow, type View } from "./prefs";
import type { Host, Problem } from "./protocol";
import { Tab } from "./tab";
import { complain } from "./toasts";

export type PanelName = "" | "timeline" | "files" | "conversations";

export const tabs = signal<Tab[]>([]);
export const hosts = signal<Host[]>([]);
export const hostsProblem = signal<Problem>();
export const panel = kept<PanelName>("panel", "", "sessionStorage");
export const sidebar = signal(!narrow.peek());
export const dialog = signal<VNode>();
/** The task that the timeline has open. */
export const shownTask = signal("");
/** Grows whenever the keyboard should go back to the tab in front. */
export const refocus = signal(0);

const chosen = signal<Tab>();
const chosenBefore = kept<string>("tab", "", "sessionStorage");
const waitingTabs = computed(() => tabs.value.filter((tab) => tab.status.value.waiting));
export const active = computed(() => tabs.value.find((tab) => tab === chosen.value) ?? tabs.value.at(-1));
/** The tabs that wait for an answer behind the one in front. */
export const waitingBehind = computed(() => waitingTabs.value.filter((tab) => tab !== active.value));
/** A right token is swapped for the cookie before the page loads, so one that is still in the address was refused. */
export const cameWithWrongToken = new URLSearchParams(location.search).has("token");

export function select(tab: Tab | undefined): void {
  chosen.value = tab;
  if (narrow.value) sidebar.value = false;
}

export function showWaiting(): void {
  if (waitingBehind.value.length > 0) select(waitingBehind.value[0]);
}

export function show(tab: Tab, view: View): void {
  tab.view.value = lastView.value = view;
  refocus.value++;
}

export function togglePanel(name: PanelName): void {
  panel.value = panel.value === name ? "" : name;
  if (!panel.value) refocus.value++;
}

export function closeDialog(): void {
  dialog.value = undefined;
}

/** Opens a tab on a host; "" is the server's default. */
export function openTab(host = ""): void {
  const { cols, rows } = active.value?.screen.term ?? { cols: 80, rows: 24 };
  const tab = new Tab({ host, size: { cols, rows } }, drop);
  tabs.value = [...tabs.value, tab];
  select(tab);
}

const dropped = new Set<string>();

function drop(tab: Tab): void {
  const at = tabs.value.indexOf(tab);
  if (at < 0) return;
  if (tab === active.value) chosen.value = tabs.value[at + 1] ?? tabs.value[at - 1];
  tabs.value = tabs.value.filter((other) => other !== tab);
  dropped.add(tab.id);
  tab.dispose();
}

export function closeTab(tab: Tab): void {
  if (tab.id) call("DELETE", address(`tabs/${tab.id}`)).then(() => drop(tab), complain);
}

export async function loadHosts(): Promise<void> {
  try {
    [hosts.value, hostsProblem.value] = [await call<Host[]>("GET", address("hosts")), undefined];
  } catch (error) {
    hostsProblem.value = problemOf(error);
  }
}

/** Takes up the tabs that were opened before a reload, or on another device. */
export async function sync(): Promise<void> {
  const ids = await call<string[]>("GET", address("tabs")).catch(() => undefined);
  if (!ids) {
    if (standing.value !== "out") standing.value = "unreachable";
    return;
  }
  const arriving = standing.value !== "in";
  const before = chosenBefore.value;
  // A tab that is still opening may be in the list under an id that it has not heard yet.
  if (tabs.value.every((tab) => tab.id)) {
    const unknown = ids.filter((id) => !dropped.has(id) && !tabs.value.some((tab) => tab.id === id));
    const inFront = active.value;
    if (unknown.length > 0) tabs.value = [...tabs.value, ...unknown.map((id) => new Tab({ id }, drop))];
    chosen.value = inFront ?? tabs.value.find((tab) => tab.id === before);
  }
  standing.value = "in";
  if (arriving && ids.length === 0) openTab();
  if (arriving) await loadHosts();
}

export function start(): void {
  history.replaceState(null, "", location.pathname);
  const look = () => {
    if (standing.value === "out") return;
    for (const tab of tabs.value) tab.checkLink();
    if (!document.hidden) void sync();
  };
  void sync();
  setInterval(look, 3000);
  document.addEventListener("visibilitychange", look);
  effect(() => {
    sidebar.value = !narrow.value;
  });
  effect(() => {
    const status = active.value?.status.value;
    const waiting = waitingTabs.value.length;
    if (status?.id) chosenBefore.value = status.id;
    document.title = [waiting > 0 && `(${waiting}) ${t("Waiting for you")}`, status?.host && hostName(status.host), "belay"].filter(Boolean).join(" · ");
  });
  // A host that has been reached is remembered.
  const reached = computed(() => tabs.value.filter((tab) => tab.status.value.phase === "ready" && tab.status.value.host !== "local").length);
  effect(() => {
    if (reached.value > 0) void loadHosts();
  });
}
