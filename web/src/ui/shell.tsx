import { useEffect, useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { dark, touch } from "../prefs";
import type { Screen } from "../screen";
import { refocus } from "../store";
import type { Tab } from "../tab";
import { complain } from "../toasts";
import { IconButton, useFocus, verbatim } from "./parts";

export function ShellView({ tab, inFront }: { tab: Tab; inFront: boolean }) {
  const { screen } = tab;
  const ref = useRef<HTMLDivElement>(null);
  const shown = inFront && tab.view.value === "shell";
  useEffect(() => {
    if (!inFront || !ref.current) return;
    if (!screen.term.element) screen.term.open(ref.current);
    else if (!screen.term.element.isConnected) ref.current.append(screen.term.element); // after signing in again
    // A phone that only approves leaves the size to the desk where the shell is in use.
    const observer = new ResizeObserver(() => {
      if (screen.driver || (shown && document.hasFocus())) screen.claim();
    });
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [inFront, shown]);
  useEffect(() => {
    if (shown && !touch.value) screen.term.focus();
  }, [shown, refocus.value]);
  return (
    <div class="shell-view">
      <div class="terminal-box" onClick={() => screen.claim()}><div ref={ref} /></div>
      {screen.finding.value && <Find screen={screen} />}
      {touch.value && <KeyBar screen={screen} />}
    </div>
  );
}

function Find({ screen }: { screen: Screen }) {
  const input = useFocus<HTMLInputElement>();
  const [count, setCount] = useState("");
  useEffect(() => {
    const listener = screen.search.onDidChangeResults((found) => setCount(`${found.resultIndex + 1}/${found.resultCount}`));
    return () => listener.dispose();
  }, []);
  const find = (direction: "findNext" | "findPrevious", incremental = false) => {
    const [match, current] = dark.value ? ["#4d4320", "#8a6d12"] : ["#fdf0bf", "#f7cf4f"];
    const decorations = { matchBackground: match, matchOverviewRuler: match, activeMatchBackground: current, activeMatchColorOverviewRuler: current };
    screen.search[direction](input.current?.value ?? "", { incremental, decorations });
  };
  useEffect(() => {
    screen.search.clearDecorations();
    find("findNext", true);
  }, [dark.value]);
  const close = () => {
    screen.search.clearDecorations();
    screen.term.clearSelection();
    screen.finding.value = false;
    screen.term.focus();
  };
  const onKey = (e: KeyboardEvent) => {
    if (e.isComposing) return;
    if (e.key === "Enter") find(e.shiftKey ? "findPrevious" : "findNext");
    if (e.key === "Escape") close();
  };
  return (
    <div class="find" role="search">
      <input ref={input} aria-label={t("Find in the terminal")} placeholder={t("Find")} onInput={() => find("findNext", true)} onKeyDown={onKey} {...verbatim} />
      <small>{count}</small>
      <IconButton icon="up" label={t("Previous")} onClick={() => find("findPrevious")} />
      <IconButton icon="down" label={t("Next")} onClick={() => find("findNext")} />
      <IconButton icon="close" label={t("Close")} onClick={close} />
    </div>
  );
}

/** The keys that a phone's keyboard lacks. Pressing one leaves that keyboard open. */
function KeyBar({ screen }: { screen: Screen }) {
  const key = (label: string, keys: () => string) => <button onClick={() => screen.type(keys())}>{label}</button>;
  const arrow = (letter: string) => () => (screen.term.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[") + letter;
  return (
    <div class="key-bar" onMouseDown={(e) => e.preventDefault()}>
      {key("Esc", () => "\x1b")}
      {key("Tab", () => "\t")}
      <button aria-pressed={screen.control.value} onClick={() => (screen.control.value = !screen.control.value)}>Ctrl</button>
      {key("^C", () => "\x03")}
      {key("←", arrow("D"))}{key("↑", arrow("A"))}{key("↓", arrow("B"))}{key("→", arrow("C"))}
      {isSecureContext && <IconButton icon="paste" label={t("Paste")} onClick={() => void navigator.clipboard.readText().then((text) => screen.term.paste(text), complain)} />}
    </div>
  );
}
