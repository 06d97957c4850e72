import { signal } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { call, upload } from "../api";
import { bytes, t, visible, when } from "../i18n";
import type { Entry } from "../protocol";
import type { Tab } from "../tab";
import { complain, toast } from "../toasts";
import { confirm } from "./dialog";
import { editFile } from "./editor";
import { Icon } from "./icons";
import { Empty, IconButton, Meter, submitting, Trouble, useLoad, verbatim } from "./parts";

interface Transfer { file: File; sent: number; cancel: AbortController }

// Uploads go on while the panel is closed.
const transfers = signal<Transfer[]>([]);

window.addEventListener("beforeunload", (e) => {
  if (transfers.value.length > 0) e.preventDefault();
});

const byName = new Intl.Collator(undefined, { numeric: true });

const join = (dir: string, name: string) => `${dir.replace(/\/$/, "")}/${name}`;

async function send(files: File[], urlOf: (file: File) => string): Promise<void> {
  const queue = files.map((file): Transfer => ({ file, sent: 0, cancel: new AbortController() }));
  transfers.value = [...transfers.value, ...queue];
  for (const transfer of queue) {
    const { file, cancel } = transfer;
    const progress = (sent: number) => ([transfer.sent, transfers.value] = [sent, [...transfers.value]]);
    try {
      if (!cancel.signal.aborted) await upload(urlOf(file), file, progress, cancel.signal);
      if (!cancel.signal.aborted) toast({ text: t("Uploaded {0}", file.name) });
    } catch (error) {
      complain(error);
    }
    transfers.value = transfers.value.filter((other) => other !== transfer);
  }
}

export function Files({ tab }: { tab: Tab }) {
  const { dir, changes, host, running } = tab.status.value;
  const wanted = tab.folder.value || dir;
  const [reloads, setReloads] = useState(0);
  const [over, setOver] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const url = (route: string, path: string) => tab.url(`files/${route}`, { path, host });
  const { value, problem } = useLoad(() => call<{ path: string; entries: Entry[]; more: number }>("GET", url("list", wanted)), [wanted, changes, reloads, running]);
  const here = value?.path ?? wanted;
  const go = (path: string) => {
    tab.folder.value = path;
    // What has the keyboard now is about to be replaced.
    list.current?.focus();
    list.current?.scrollTo(0, 0);
  };

  const open = async (entry: Entry) => {
    const path = join(here, entry.name);
    const found = entry.dir ? { dir: true as const } : await call<{ dir: true } | { text: string; stamp: string }>("GET", url("text", path));
    if ("dir" in found) go(path);
    else editFile(tab, { path, ...found });
  };
  const add = (files: File[]) => {
    const taken = files.map((file) => file.name).filter((name) => value?.entries.some((entry) => entry.name === name));
    const start = () => void send(files, (file) => url("contents", join(here, file.name)));
    if (taken.length > 0) confirm(t("Replace what is there?"), taken.join("\n"), t("Replace"), start);
    else start();
  };
  const drag = (isOver: boolean) => (e: DragEvent) => {
    e.preventDefault();
    setOver(isOver);
    if (e.type !== "drop" || !e.dataTransfer) return;
    const folders = [...e.dataTransfer.items].map((item) => item.webkitGetAsEntry()).flatMap((entry) => (entry?.isDirectory ? entry.name : []));
    if (folders.length > 0) toast({ text: t("A folder cannot be uploaded: {0}", folders.join(", ")), hint: t("Pack it into an archive first."), bad: true });
    add([...e.dataTransfer.files].filter((file) => !folders.includes(file.name)));
  };
  return (
    <div class={over ? "files over" : "files"} onDragOver={drag(true)} onDragLeave={drag(false)} onDrop={drag(false)}>
      <form class="path" onSubmit={submitting((field) => go(field("path")))}>
        <IconButton icon="parent" label={t("Parent directory")} disabled={here === "/"} onClick={() => go(here.replace(/\/[^/]*$/, "") || "/")} />
        <input key={here} name="path" class="mono" defaultValue={here} aria-label={t("Directory")} {...verbatim} />
        <IconButton icon="refresh" label={t("Refresh")} onClick={() => setReloads(reloads + 1)} />
      </form>
      <div ref={list} class="scroll" tabIndex={-1}>
        <Trouble problem={problem} />
        {value?.entries.length === 0 && <Empty icon="folder" title={t("This directory is empty")} text={t("Drop files here to upload them.")} />}
        {value?.entries.toSorted((a, b) => Number(b.dir) - Number(a.dir) || byName.compare(a.name, b.name)).map((entry) => (
          <div key={entry.name} class={entry.dir ? "item folder" : "item"}>
            <button class="main" title={visible(`${entry.mode}  ${entry.name}${entry.link ? " → " + entry.link : ""}`)} onClick={() => void open(entry).catch(complain)}>
              <Icon name={entry.dir ? "folder" : entry.link ? "link" : "file"} />
              <span class="clip apart">{visible(entry.name)}</span>
              <small>{!entry.dir && !entry.link && bytes(entry.size)}</small>
              <small>{when(entry.time)}</small>
            </button>
            {!entry.dir && (
              <a class="icon-button" download={entry.name} href={url("contents", join(here, entry.name))} title={t("Download {0}", visible(entry.name))} aria-label={t("Download {0}", visible(entry.name))}><Icon name="download" /></a>
            )}
          </div>
        ))}
        {!!value?.more && <p class="muted">{t("{0} more are not shown.", value.more)}</p>}
      </div>
      {transfers.value.map(({ file, sent, cancel }) => (
        <div class="transfer">
          <Meter progress={{ text: file.name, done: sent, total: sent < file.size ? file.size : 0 }} />
          <IconButton icon="close" label={t("Cancel")} disabled={sent >= file.size} onClick={() => cancel.abort()} />
        </div>
      ))}
      <footer>
        <input ref={picker} type="file" multiple hidden onChange={(e) => { add([...(e.currentTarget.files ?? [])]); e.currentTarget.value = ""; }} />
        <button disabled={!value} onClick={() => picker.current?.click()}><Icon name="upload" />{t("Upload")}</button>
        <button disabled={!value} onClick={() => editFile(tab, { path: join(here, ""), text: "", stamp: "" })}><Icon name="add" />{t("New file")}</button>
      </footer>
    </div>
  );
}
