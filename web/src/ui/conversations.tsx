import { useState } from "preact/hooks";
import { address, call } from "../api";
import { hostName, t, visible, when } from "../i18n";
import { narrow } from "../prefs";
import type { Conversation } from "../protocol";
import { panel, show, tabs } from "../store";
import type { Tab } from "../tab";
import { complain } from "../toasts";
import { confirm } from "./dialog";
import { Icon } from "./icons";
import { Empty, IconButton, Trouble, useLoad } from "./parts";

export function Conversations({ tab }: { tab: Tab }) {
  const { conversation: current, changes, busy } = tab.status.value;
  const [deleted, setDeleted] = useState(0);
  const { value, problem } = useLoad(() => call<Conversation[]>("GET", address("conversations")), [changes, deleted]);
  const resume = (id: string) => {
    call("PUT", tab.url("conversation"), { id }).then(() => {
      if (narrow.value) panel.value = "";
      show(tab, "agent");
    }, complain);
  };
  const remove = ({ id, name }: Conversation) => confirm(t("Delete this conversation?"), name, t("Delete"), () => {
    call("DELETE", address(`conversations/${id}`)).then(() => setDeleted(deleted + 1), complain);
  });
  const inUse = (id: string) => tabs.value.some((other) => other.status.value.conversation === id);
  return (
    <>
      <div class="scroll">
        <Trouble problem={problem} />
        {value?.length === 0 && <Empty icon="chat" title={t("No conversations yet")} text={t("They are kept, so that you can go on with one later.")} />}
        {value?.map((c) => (
          <div key={c.id} class={c.id === current ? "item current" : "item"}>
            <button class="main" disabled={busy || inUse(c.id)} onClick={() => resume(c.id)}>
              <span class="lines">
                <span class="clip">{visible(c.name)}</span>
                <small class="clip">{[inUse(c.id) && t("in use"), when(c.updated), visible(hostName(c.target)), t("{0} messages", c.count)].filter(Boolean).join(" · ")}</small>
              </span>
            </button>
            <a class="icon-button" download href={address(`conversations/${c.id}`)} title={t("Export")} aria-label={t("Export")}><Icon name="download" /></a>
            {!inUse(c.id) && <IconButton icon="trash" label={t("Delete")} onClick={() => remove(c)} />}
          </div>
        ))}
      </div>
      <footer><button disabled={busy} onClick={() => resume("")}><Icon name="add" />{t("New conversation")}</button></footer>
    </>
  );
}
