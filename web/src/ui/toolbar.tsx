import { cost, hostName, t, visible } from "../i18n";
import { panel, show, togglePanel } from "../store";
import type { Tab } from "../tab";
import { Icon } from "./icons";
import { pickModel } from "./models";
import { panels } from "./panel";
import { IconButton, Meter } from "./parts";

export function Toolbar({ tab }: { tab: Tab }) {
  const view = tab.view.value;
  return (
    <div class="toolbar">
      <div class="switch" role="group">
        <button aria-pressed={view === "shell"} onClick={() => show(tab, "shell")}><Icon name="shell" />{t("Shell")}</button>
        <button aria-pressed={view === "agent"} onClick={() => show(tab, "agent")}><Icon name="agent" />{t("Agent")}</button>
      </div>
      {view === "shell" && <IconButton icon="search" label={t("Find in the terminal")} onClick={() => (tab.screen.finding.value = true)} />}
      <span class="apart" />
      {panels.map(({ name, icon, title }) => (
        <button class="quiet opener" aria-pressed={panel.value === name} aria-label={t(title)} onClick={() => togglePanel(name)}><Icon name={icon} /><span>{t(title)}</span></button>
      ))}
    </div>
  );
}

export function StatusBar({ tab }: { tab: Tab }) {
  const { host, dir, model, spent, progress, phase } = tab.status.value;
  return (
    <div class="status-bar">
      {progress ? <Meter progress={progress} /> : <span class="place clip"><b>{visible(hostName(host))}</b> {visible(dir)}</span>}
      <span class="cost" title={t("Spent in this tab: {0} tokens in, {1} out", spent.input_tokens, spent.output_tokens)}>{cost(spent)}</span>
      {phase === "ready" && model !== undefined && (
        <button class="quiet" title={t("Choose a model")} onClick={() => pickModel(tab)}>
          <span class="clip">{visible(model) || t("No model")}</span><Icon name="up" />
        </button>
      )}
    </div>
  );
}
