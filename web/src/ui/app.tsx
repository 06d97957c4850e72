import { address, call, Failure, standing } from "../api";
import { t, told } from "../i18n";
import { active, cameWithWrongToken, dialog, openTab, sidebar, sync, tabs } from "../store";
import { dismiss, toasts } from "../toasts";
import { QuestionDialog } from "./dialog";
import { Icon } from "./icons";
import { Pane } from "./pane";
import { Panel } from "./panel";
import { Empty, IconButton, Spinner, submitting, Trouble, useFocus, useWork } from "./parts";
import { Preferences, Sidebar } from "./sidebar";
import { TabStrip } from "./tabs";
import { StatusBar, Toolbar } from "./toolbar";

export function App() {
  if (standing.value === "unknown") return null;
  if (standing.value === "out") return <SignIn />;
  const tab = active.value;
  return (
    <div class="app">
      {sidebar.value && <><div class="scrim" onClick={() => (sidebar.value = false)} /><Sidebar /></>}
      <main>
        <TabStrip />
        {tab && <Toolbar tab={tab} />}
        <Offline />
        <div class="work">
          {tabs.value.map((each) => <Pane key={each.key} tab={each} inFront={each === tab} />)}
          {tab ? <Panel tab={tab} /> : (
            <Empty icon="shell" title={t("No tab is open")} text={t("Pick a server, or start a shell.")}>
              <button class="primary" onClick={() => openTab()}><Icon name="add" />{t("New tab")}</button>
            </Empty>
          )}
        </div>
        {tab && <StatusBar tab={tab} />}
      </main>
      {dialog.value}
      <Asking />
      <Toasts />
    </div>
  );
}

function Offline() {
  if (standing.value === "in" && active.value?.online.value !== false) return null;
  const text = t(active.value ? "The connection to belay is lost. Your shells live on as long as it runs; reconnecting…" : "belay cannot be reached. Check that it is still running.");
  return <div class="offline" role="alert"><Spinner />{text}</div>;
}

function Asking() {
  const tab = active.value;
  const waiting = tab?.status.value.waiting;
  return tab && waiting?.question ? <QuestionDialog key={`${tab.key}/${waiting.id}`} tab={tab} id={waiting.id} question={waiting.question} retry={waiting.retry} /> : null;
}

function Toasts() {
  return (
    <div class="toasts" role="status">
      {toasts.value.map((toast) => (
        <div class={`toast ${toast.bad ? "bad" : "good"}`}>
          <Icon name={toast.bad ? "alert" : "check"} />
          <div>{told(toast.text)}{toast.hint && <small>{told(toast.hint)}</small>}</div>
          <IconButton icon="close" label={t("Close")} onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}

function SignIn() {
  const work = useWork();
  const input = useFocus<HTMLInputElement>();
  const stale = cameWithWrongToken && !work.busy ? { error: t("The token in that address was not accepted."), hint: t("Unless you set your own, belay makes a new one at each start.") } : undefined;
  const signIn = async (entered: string) => {
    const token = /^https?:.*\?token=(\w+)$/.exec(entered.trim())?.[1] ?? entered.trim();
    await call("POST", address("login"), { token }).catch((error: unknown) => {
      throw error instanceof Failure && error.status === 401 ? new Failure({ error: t("That is not the token.") }) : error;
    });
    await sync();
  };
  return (
    <div class="sign-in">
      <form onSubmit={submitting((field) => work.run(() => signIn(field("token"))))}>
        <img src="/page/icon.svg" alt="" />
        <h1>{t("Sign in to belay")}</h1>
        <p>{t("Open the address that belay printed when it started, or enter its token.")}</p>
        <input ref={input} name="token" type="password" required aria-label={t("Token")} placeholder={t("Token")} autocomplete="current-password" />
        <Trouble problem={work.problem ?? stale} />
        <button class="primary" disabled={work.busy}>{t("Sign in")}</button>
      </form>
      <div class="row"><Preferences /></div>
    </div>
  );
}
