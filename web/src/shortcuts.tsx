import { t, type Phrase } from "./i18n";
import { active, closeDialog, dialog, openTab, select, show, showWaiting, sidebar, tabs, togglePanel } from "./store";
import { Dialog } from "./ui/dialog";
import { pickModel } from "./ui/models";
import { askToClose } from "./ui/tabs";
import type { Tab } from "./tab";

const inTab = (act: (tab: Tab) => void) => () => {
  if (active.value) act(active.value);
};

const step = (by: number) => inTab((tab) => select(tabs.value.at((tabs.value.indexOf(tab) + by) % tabs.value.length)));
const press = (selector: string) => () => document.querySelector<HTMLElement>(`.pane:not([hidden]) ${selector}`)?.click();

function findServer(): void {
  sidebar.value = true;
  requestAnimationFrame(() => document.querySelector<HTMLElement>(".sidebar input")?.focus());
}

// All take Alt+Shift, which neither shells nor editors make much use of.
const shortcuts: [code: string, label: string, does: Phrase, act: () => void][] = [
  ["KeyN", "N", "New tab", () => openTab()],
  ["KeyW", "W", "Close tab", inTab(askToClose)],
  ["ArrowLeft", "←", "Previous tab", step(-1)],
  ["ArrowRight", "→", "Next tab", step(1)],
  ["KeyV", "V", "Switch between Shell and Agent", inTab((tab) => show(tab, tab.view.value === "shell" ? "agent" : "shell"))],
  ["KeyA", "A", "Go to a tab that waits", showWaiting],
  ["KeyY", "Y", "Run what waits for approval", press("[data-choice=run]")],
  ["KeyR", "R", "Reject it", press("[data-choice=reject]")],
  ["KeyS", "S", "Search servers", findServer],
  ["KeyL", "L", "Timeline", () => togglePanel("timeline")],
  ["KeyF", "F", "Files", () => togglePanel("files")],
  ["KeyH", "H", "Conversations", () => togglePanel("conversations")],
  ["KeyM", "M", "Choose a model", inTab(pickModel)],
  ["KeyK", "K", "Keyboard shortcuts", showShortcuts],
];

export function listenForShortcuts(): void {
  const listen = (e: KeyboardEvent) => {
    const found = e.altKey && e.shiftKey && !e.ctrlKey && !e.metaKey && shortcuts.find(([code]) => code === e.code);
    // In a text box, a Mac selects words with these arrows.
    const selecting = e.code.startsWith("Arrow") && e.target instanceof HTMLElement && e.target.matches("input, textarea:not(:placeholder-shown, .xterm *)");
    if (!found || selecting || document.querySelector("dialog[open]")) return;
    e.preventDefault();
    e.stopPropagation();
    if (!e.repeat) found[3]();
  };
  window.addEventListener("keydown", listen, { capture: true });
}

export function showShortcuts(): void {
  const rows: [string, Phrase][] = [
    ...shortcuts.map(([, label, does]): [string, Phrase] => [`Alt Shift ${label}`, does]),
    ["Ctrl Shift C", "Copy"], ["Ctrl Shift V", "Paste"], ["Ctrl Shift F", "Find in the terminal"],
  ];
  dialog.value = (
    <Dialog title={t("Keyboard shortcuts")} onClose={closeDialog}>
      <dl class="shortcuts">
        {rows.map(([keys, does]) => (
          <div>
            <dt>{t(does)}</dt>
            <dd>{keys.split(" ").map((key) => <kbd>{key}</kbd>)}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
