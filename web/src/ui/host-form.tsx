import { useState } from "preact/hooks";
import { address, call } from "../api";
import { t } from "../i18n";
import type { Host } from "../protocol";
import { closeDialog, dialog, loadHosts } from "../store";
import { complain } from "../toasts";
import { confirm, Dialog } from "./dialog";
import { Note, submitting, Trouble, useWork, verbatim } from "./parts";

const policies = [
  ["", "As the settings say"],
  ["undoable", "Run what can be undone"],
  ["tiered", "Ask before any change"],
  ["approve-all", "Ask for everything"],
  ["deny-all", "Run nothing"],
] as const;

export function editHost(host?: Host): void {
  dialog.value = <HostForm old={host} />;
}

function remove({ name }: Host): void {
  confirm(t("Remove {0}?", name), t("Its history and its undo records stay."), t("Remove"), () => {
    call("DELETE", address("hosts", { name })).then(loadHosts, complain);
  });
}

function HostForm({ old }: { old?: Host }) {
  const [mode, setMode] = useState(old?.mode || "ssh");
  const work = useWork();
  const fixed = old?.source === "config.toml";
  const save = async (raw: (name: string) => string) => {
    const field = (name: string) => raw(name).trim();
    // What the form does not show, such as commands to run on connecting, is kept.
    const host: Host = {
      ...old, mode, name: field("name") || field("host") || field("pod") || field("container"), host: field("host"), user: field("user"),
      port: Number(field("port")), key: field("key"), container: field("container"), namespace: field("namespace"), pod: field("pod"),
      policy: field("policy"), tags: field("tags").split(/[\s,，]+/).filter(Boolean),
    };
    await call("PUT", address("hosts", { name: old?.name ?? "" }), host);
    await loadHosts();
    closeDialog();
  };
  const input = (name: "name" | "host" | "user" | "key" | "container" | "namespace" | "pod", label: string, placeholder = "", required = false) => (
    <label key={name}>{label}<input name={name} defaultValue={old?.[name]} placeholder={placeholder} required={required && !old} autofocus={name === "name"} {...verbatim} /></label>
  );
  return (
    <Dialog title={old ? t("Edit {0}", old.name) : t("Add a server")} onClose={closeDialog}>
      <form onSubmit={submitting((field) => work.run(() => save(field)))}>
        {fixed && <Note tone="warn" text={t("This server is set in config.toml. Change it there.")} />}
        {old?.source === "ssh config" && <p class="muted">{t("What you enter here is saved by belay. ~/.ssh/config stays as it is.")}</p>}
        <fieldset disabled={fixed}>
          {input("name", t("Name"), "web-1")}
          <label>{t("Kind")}
            <select value={mode} onChange={(e) => setMode(e.currentTarget.value)}>
              <option value="ssh">SSH</option><option value="docker">Docker</option><option value="podman">Podman</option><option value="kubernetes">Kubernetes</option>
            </select>
          </label>
          {mode === "ssh" && <>
            {input("host", t("Host"), old?.where ?? "web-1.example.com", true)}
            <label>{t("Port")}<input name="port" type="number" min={1} max={65535} defaultValue={old?.port?.toString()} placeholder="22" /></label>
            {input("user", t("User"))}
            {input("key", t("Key file"), t("optional"))}
          </>}
          {mode === "kubernetes" && <>{input("pod", "Pod", "", true)}{input("namespace", t("Namespace"), "default")}</>}
          {mode !== "ssh" && input("container", t("Container"), "", mode !== "kubernetes")}
          {mode !== "ssh" && mode !== "kubernetes" && input("user", t("User"), t("optional"))}
          <label class="whole">{t("Tags")}<input name="tags" defaultValue={old?.tags?.join(", ")} placeholder="prod, eu" {...verbatim} /></label>
          <label class="whole">{t("Policy")}
            <select name="policy">
              {policies.map(([name, meaning]) => <option value={name} selected={name === (old?.policy ?? "")}>{t(meaning)}{name && ` (${name})`}</option>)}
            </select>
          </label>
        </fieldset>
        {!old && mode === "ssh" && <p class="muted">{t("A password is asked for when you connect.")}</p>}
        <Trouble problem={work.problem} />
        <footer>
          {old?.source === "hosts.toml" && <button type="button" class="quiet bad apart" onClick={() => remove(old)}>{t("Remove")}</button>}
          <button type="button" onClick={closeDialog}>{t("Cancel")}</button>
          <button class="primary" disabled={fixed || work.busy}>{t("Save")}</button>
        </footer>
      </form>
    </Dialog>
  );
}
