import { useEffect, useRef } from "preact/hooks";
import { hostName, t, visible } from "../i18n";
import { active, closeTab, openTab, refocus, select, showWaiting, sidebar, tabs, waitingBehind } from "../store";
import type { Tab } from "../tab";
import { confirm } from "./dialog";
import { Icon } from "./icons";
import { IconButton, Spinner } from "./parts";

export function askToClose(tab: Tab): void {
  const { busy, running } = tab.status.value;
  if (!busy && !running) closeTab(tab);
  else confirm(t("Close this tab?"), running ? t("{0} is still running, and will be stopped.", running) : t("Its task will be stopped."), t("Close tab"), () => closeTab(tab));
}

export function TabStrip() {
  const behind = waitingBehind.value.length;
  return (
    <div class="strip">
      <IconButton icon="menu" label={t("Servers")} onClick={() => (sidebar.value = !sidebar.value)} />
      <nav class="tabs" aria-label={t("Tabs")} onWheel={(e) => e.currentTarget.scrollBy(e.deltaY, 0)}>
        {tabs.value.map((tab) => <Handle key={tab.key} tab={tab} />)}
      </nav>
      <IconButton icon="add" label={t("New tab")} onClick={() => openTab()} />
      {behind > 0 && (
        <button class="badge warn" title={t("Go to a tab that waits")} aria-label={t("Go to a tab that waits")} onClick={showWaiting}><Icon name="bell" />{behind}</button>
      )}
    </div>
  );
}

function Handle({ tab }: { tab: Tab }) {
  const { host, dir, phase, running, busy, waiting } = tab.status.value;
  const inFront = tab === active.value;
  const detail = running?.split(/\s/)[0] ?? dir.split("/").at(-1);
  // A narrow tab keeps its first part, so that must tell it from the others.
  const [first, second] = waiting || !detail ? [hostName(host)] : host === "local" ? [detail, hostName(host)] : [host, detail];
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (inFront) ref.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [inFront, !waiting, detail, waitingBehind.value.length]);
  const choose = () => {
    select(tab);
    refocus.value++;
  };
  return (
    <div ref={ref} class={`tab ${inFront ? "front" : ""} ${waiting ? "asking" : ""}`} onAuxClick={(e) => { if (e.button === 1) askToClose(tab); }}>
      <button class="main" aria-current={inFront} title={visible(`${hostName(host)} ${dir}`)} onClick={choose}>
        {!waiting && (busy || phase === "connecting") ? <Spinner /> : <span class={`dot ${waiting ? "waiting" : phase}`} />}
        <span class="clip">{visible(first)}{second && <span class="muted"> · {visible(second)}</span>}</span>
        {waiting && <span class="badge warn">{t(waiting.proposal ? "Approval" : "Question")}</span>}
      </button>
      <IconButton icon="close" label={t("Close tab")} onClick={() => askToClose(tab)} />
    </div>
  );
}
