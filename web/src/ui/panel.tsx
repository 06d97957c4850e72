import { t } from "../i18n";
import { panel, togglePanel } from "../store";
import type { Tab } from "../tab";
import { Conversations } from "./conversations";
import { Files } from "./files";
import { Empty, IconButton, useFocus, walk } from "./parts";
import { Timeline } from "./timeline";

export const panels = [
  { name: "timeline", icon: "timeline", title: "Timeline", Body: Timeline },
  { name: "files", icon: "folder", title: "Files", Body: Files },
  { name: "conversations", icon: "chat", title: "Conversations", Body: Conversations },
] as const;

export function Panel({ tab }: { tab: Tab }) {
  const ref = useFocus<HTMLElement>([panel.value]);
  const open = panels.find(({ name }) => name === panel.value);
  if (!open) return null;
  const { host, phase, waiting } = tab.status.value;
  const close = () => togglePanel(open.name);
  return (
    <aside ref={ref} class={waiting?.proposal ? "panel aside" : "panel"} tabIndex={-1} aria-label={t(open.title)} onKeyDown={(e) => { if (e.key === "Escape") close(); else walk(e); }}>
      <header><h2>{t(open.title)}</h2><IconButton icon="close" label={t("Close")} onClick={close} /></header>
      {phase === "ready" ? <open.Body key={`${tab.key}/${host}`} tab={tab} /> : <Empty icon={open.icon} title={t("This tab is not connected")} />}
    </aside>
  );
}
