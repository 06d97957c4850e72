import { useState } from "preact/hooks";
import { address, call } from "../api";
import { compact, t, visible } from "../i18n";
import type { Model, Provider } from "../protocol";
import { closeDialog, dialog } from "../store";
import type { Tab } from "../tab";
import { toast } from "../toasts";
import { Dialog } from "./dialog";
import { Icon } from "./icons";
import { IconButton, Meter, Spinner, submitting, Trouble, useLoad, useWork, verbatim } from "./parts";

export function pickModel(tab: Tab): void {
  if (tab.status.value.model) dialog.value = <Picker tab={tab} />;
  else setUpModel(tab);
}

export function setUpModel(tab: Tab): void {
  dialog.value = <SetUp tab={tab} />;
}

async function use(tab: Tab, id: string): Promise<void> {
  const asking = dialog.value;
  await call("PUT", tab.url("model"), { id });
  if (dialog.value === asking) closeDialog();
}

/** Setting up a local model can mean a long download. */
function Waiting({ tab }: { tab: Tab }) {
  const { progress } = tab.status.value;
  return progress ? <div class="row"><Meter progress={progress} /><button type="button" onClick={() => tab.send({ type: "stop" })}>{t("Stop")}</button></div> : null;
}

function price({ price }: Model): string {
  if (!price) return t("price unknown");
  return price[0] + price[1] === 0 ? t("free") : price.map((usd) => `$${usd.toFixed(2)}`).join(" / ");
}

const modelsShown = 200;

function Picker({ tab }: { tab: Tab }) {
  const [search, setSearch] = useState("");
  const [refreshes, setRefreshes] = useState(0);
  const { value, problem } = useLoad(() => call<Model[]>("GET", tab.url("models", refreshes > 0 ? { refresh: "1" } : {})), [refreshes]);
  const work = useWork();
  const typed = search.trim();
  const current = tab.status.value.model;
  const found = (value ?? [])
    .filter((model) => typed.toLowerCase().split(/\s+/).every((word) => model.id.toLowerCase().includes(word)))
    .toSorted((a, b) => Number(b.id === current) - Number(a.id === current));
  const choose = (id: string) => work.run(() => use(tab, id));
  return (
    <Dialog title={t("Choose a model")} onClose={closeDialog}>
      <form class="search" onSubmit={submitting(() => choose(found[0]?.id ?? typed))}>
        <Icon name="search" />
        <input value={search} autofocus aria-label={t("Search models")} placeholder={t("Search, or provider/name")} onInput={(e) => setSearch(e.currentTarget.value)} {...verbatim} />
        <IconButton icon="refresh" label={t("Refresh")} onClick={() => setRefreshes(refreshes + 1)} />
      </form>
      <div class="models">
        {!value && !problem && <Spinner />}
        {found.slice(0, modelsShown).map((model) => (
          <div key={model.id} class={model.id === current ? "item current" : "item"}>
            <button class="main" onClick={() => choose(model.id)}>
              <span class="clip apart">{visible(model.id)}</span>
              <small>{model.context && compact(model.context)}</small>
              <small>{price(model)}</small>
            </button>
          </div>
        ))}
        {found.length > modelsShown && <p class="muted">{t("{0} more are not shown.", found.length - modelsShown)}</p>}
        {found.length === 0 && typed && <div class="item"><button class="main" onClick={() => choose(typed)}>{t("Use {0}", typed)}</button></div>}
      </div>
      <Waiting tab={tab} />
      <Trouble problem={work.problem ?? problem} />
      <footer>
        <small class="apart">{t("Prices are for a million tokens, in / out.")}</small>
        <button onClick={() => setUpModel(tab)}><Icon name="add" />{t("Add a provider")}</button>
      </footer>
    </Dialog>
  );
}

function SetUp({ tab }: { tab: Tab }) {
  const { value: providers, problem } = useLoad(() => call<Provider[]>("GET", address("providers")), []);
  const [name, setName] = useState("local");
  const work = useWork();
  const chosen = providers?.find((provider) => provider.name === name);
  const setUp = async (field: (name: string) => string) => {
    const kept = chosen?.keyed && (await call<string>("POST", address("key"), { provider: name, key: field("key"), keep: field("keep") !== "" }));
    await use(tab, name);
    if (kept) toast({ text: t("The model is ready"), hint: kept });
  };
  const option = (provider: Provider) => (
    <label key={provider.name} class={provider.name === "local" ? "choice whole" : "choice"}>
      <input type="radio" name="provider" checked={provider === chosen} onChange={() => setName(provider.name)} />
      <span class="lines">
        {provider.name === "local" ? t("A local model") : provider.label}
        {provider.name === "local" && <small>{t("Free and private. belay asks before it downloads anything.")}</small>}
      </span>
    </label>
  );
  return (
    <Dialog title={t("Set up a model")} onClose={closeDialog}>
      <form onSubmit={submitting((field) => work.run(() => setUp(field)))}>
        <fieldset class="choices" disabled={work.busy}>{providers?.map(option)}</fieldset>
        {chosen?.keyed && <>
          <label>{t("{0} API key", chosen.label)}<input name="key" type="password" required {...verbatim} /></label>
          <label class="check"><input name="keep" type="checkbox" defaultChecked />{t("Remember the key")}</label>
        </>}
        <p class="muted">{t("For any other server, set LLM_URL before you start belay.")}</p>
        <Waiting tab={tab} />
        <Trouble problem={work.problem ?? problem} />
        <footer>
          <button type="button" onClick={closeDialog}>{t("Cancel")}</button>
          <button class="primary" disabled={work.busy || !chosen}>{work.busy && <Spinner />}{t("Continue")}</button>
        </footer>
      </form>
    </Dialog>
  );
}
