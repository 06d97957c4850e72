import { hostName, t } from "../i18n";
import { closeTab, openTab } from "../store";
import type { Tab } from "../tab";
import { Composer, Feed } from "./agent";
import { Approval } from "./approval";
import { Empty, Spinner, Trouble } from "./parts";
import { ShellView } from "./shell";

/** Both views of a tab. The terminal keeps its size behind the Agent view, since commands run in it. */
export function Pane({ tab, inFront }: { tab: Tab; inFront: boolean }) {
  const { waiting, phase, host, dir, failure } = tab.status.value;
  const view = tab.view.value;
  const unreached = dir === "" && host !== "local" && host !== "";
  return (
    <section class={`pane ${view}`} hidden={!inFront}>
      <ShellView tab={tab} inFront={inFront} />
      {inFront && view === "agent" && <Feed tab={tab} />}
      {inFront && unreached && (
        <div class="cover">
          {phase === "ended" ? (
            <Empty icon="server" title={t("Not connected to {0}", hostName(host))}><Trouble problem={failure} /><div class="row"><Again tab={tab} /></div></Empty>
          ) : (
            <Empty icon="server" title={t("Connecting to {0}", hostName(host))}><Spinner /></Empty>
          )}
        </div>
      )}
      {inFront && !unreached && (
        <div class="dock">
          {waiting?.proposal && <Approval key={waiting.id} tab={tab} id={waiting.id} proposal={waiting.proposal} />}
          {phase === "ended" ? <Ended tab={tab} /> : view === "agent" && <Composer tab={tab} />}
        </div>
      )}
    </section>
  );
}

function Ended({ tab }: { tab: Tab }) {
  const { exit, failure } = tab.status.value;
  return (
    <div class="ended" role="status">
      <div class="apart">{failure ? <Trouble problem={failure} /> : t("The shell has ended with status {0}.", exit ?? 0)}</div>
      <Again tab={tab} />
    </div>
  );
}

function Again({ tab }: { tab: Tab }) {
  const { host } = tab.status.value;
  const again = () => {
    openTab(host);
    closeTab(tab);
  };
  return (
    <>
      <button onClick={() => closeTab(tab)}>{t("Close tab")}</button>
      <button class="primary" onClick={again}>{t(host === "local" ? "Start again" : "Reconnect")}</button>
    </>
  );
}
