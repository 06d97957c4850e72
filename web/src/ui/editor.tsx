import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { hostName, t, visible } from "../i18n";
import { closeDialog, dialog } from "../store";
import type { Tab } from "../tab";
import { Approval } from "./approval";
import { Confirm, Dialog } from "./dialog";
import { sends, Trouble, useWork, verbatim } from "./parts";

/** A file as it was read. A new one has no stamp, and its path is its directory's. */
interface Opened { path: string; text: string; stamp: string }

export function editFile(tab: Tab, file: Opened): void {
  dialog.value = <Editor tab={tab} host={tab.status.value.host} file={file} />;
}

function Editor({ tab, host, file }: { tab: Tab; host: string; file: Opened }) {
  const crlf = file.text.includes("\r\n");
  // A byte order mark stays out of the box, or typing at the start would push it into the text.
  const mark = file.text.startsWith("\ufeff") ? "\ufeff" : "";
  const [saved, setSaved] = useState({ ...file, text: file.text.slice(mark.length).replaceAll("\r\n", "\n") });
  const [text, setText] = useState(saved.text);
  const [name, setName] = useState("");
  const [leaving, setLeaving] = useState(false);
  const [caret, setCaret] = useState(0);
  const box = useRef<HTMLTextAreaElement>(null);
  const work = useWork();
  const isNew = saved.stamp === "";
  const dirty = text !== saved.text;
  const savable = isNew ? name.trim() !== "" : dirty;
  useLayoutEffect(() => box.current?.setSelectionRange(0, 0), []);
  useEffect(() => {
    window.onbeforeunload = dirty ? (e) => e.preventDefault() : null;
    return () => { window.onbeforeunload = null; };
  }, [dirty]);
  const save = () => work.run(async () => {
    const path = isNew ? saved.path + name.trim() : saved.path;
    const stamp = await call<string>("PUT", tab.url("files/text", { path, host, stamp: saved.stamp }), mark + (crlf ? text.replaceAll("\n", "\r\n") : text));
    setSaved({ path, text, stamp });
  });
  const onKey = (e: KeyboardEvent) => {
    const inBox = e.target === box.current;
    if (e.key === "s" && (e.ctrlKey || e.metaKey)) {
      if (savable) save();
    } else if (inBox && e.key === "Tab" && !e.shiftKey && box.current?.selectionStart === box.current?.selectionEnd) {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else keeps the box's own undo
      document.execCommand("insertText", false, "\t");
    } else if (!inBox && sends(e)) {
      box.current?.focus();
    } else {
      return;
    }
    e.preventDefault();
  };
  const moved = () => setCaret(box.current?.selectionStart ?? 0);
  const above = text.slice(0, caret).split("\n");
  const close = () => (dirty ? setLeaving(true) : closeDialog());
  const { waiting } = tab.status.value;
  return (
    <>
      <Dialog wide title={visible(`${hostName(host)} · ${saved.path}`)} onClose={close}>
        {isNew && <input class="mono" value={name} aria-label={t("File name")} placeholder={t("File name")} autofocus onInput={(e) => setName(e.currentTarget.value)} onKeyDown={onKey} {...verbatim} />}
        <textarea ref={box} class="editor mono" wrap="off" value={text} aria-label={t("Contents")} autofocus={!isNew} onInput={(e) => setText(e.currentTarget.value)} onKeyDown={onKey} onKeyUp={moved} onClick={moved} {...verbatim} />
        <Trouble problem={work.problem} />
        {work.busy && waiting?.proposal && <Approval key={waiting.id} tab={tab} id={waiting.id} proposal={waiting.proposal} />}
        <footer>
          <small>{t("Line {0}, column {1}", above.length, (above.at(-1)?.length ?? 0) + 1)}</small>
          <small class="apart" role="status">{dirty ? t("Not saved yet") : saved.stamp !== file.stamp && t("Saved. It is in the timeline.")}</small>
          <button onClick={close}>{t("Close")}</button>
          <button class="primary" title="Ctrl+S" disabled={!savable || work.busy} onClick={save}>{t("Save")}</button>
        </footer>
      </Dialog>
      {leaving && <Confirm title={t("Discard your changes?")} text={saved.path + (isNew ? name : "")} verb={t("Discard")} onYes={closeDialog} onClose={() => setLeaving(false)} />}
    </>
  );
}
