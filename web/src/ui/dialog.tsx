import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { hostName, t, told, visible } from "../i18n";
import type { Question } from "../protocol";
import { closeDialog, dialog } from "../store";
import type { Tab } from "../tab";
import { IconButton, masked, Note, submitting, verbatim, walk } from "./parts";

/** Unless a field asks for the keyboard, no button has it: a stray Enter answers nothing. */
export function Dialog({ title, onClose, wide, children }: { title: string; onClose: () => void; wide?: boolean; children: ComponentChildren }) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = ref.current;
    element?.showModal();
    (element?.querySelector<HTMLElement>("[autofocus]") ?? element)?.focus();
    return () => element?.close();
  }, []);
  const onKey = (e: KeyboardEvent) => {
    walk(e);
    if (e.key !== "Escape" || e.isComposing) return;
    e.preventDefault();
    e.stopPropagation();
    onClose();
  };
  // A phone's back gesture closes the element by itself. What it shows is for onClose to end.
  const cancel = (e: Event) => {
    e.preventDefault();
    onClose();
  };
  return (
    <dialog ref={ref} class={wide ? "wide" : ""} aria-labelledby={id} tabIndex={-1} onKeyDown={onKey} onCancel={cancel}>
      <header>
        <h2 id={id} class="clip">{title}</h2>
        <IconButton icon="close" label={t("Close")} onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

export function Confirm(props: { title: string; text: string; verb: string; onYes: () => void; onClose: () => void }) {
  const yes = () => {
    props.onClose();
    props.onYes();
  };
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <p class="prompt">{visible(props.text)}</p>
      <footer>
        <button onClick={props.onClose}>{t("Cancel")}</button>
        <button class="danger" onClick={yes}>{props.verb}</button>
      </footer>
    </Dialog>
  );
}

export function confirm(title: string, text: string, verb: string, onYes: () => void): void {
  dialog.value = <Confirm title={title} text={text} verb={verb} onYes={onYes} onClose={closeDialog} />;
}

/** A password, a host key, or any other question of belay's. */
export function QuestionDialog({ tab, id, question, retry }: { tab: Tab; id: number; question: Question; retry?: boolean }) {
  const answer = (text: string) => tab.send({ type: "answer", id, text });
  const dismiss = () => tab.send({ type: "answer", id, dismissed: true });
  const { host, phase } = tab.status.value;
  const options = question.options ?? [];
  const text = told(question.text);
  return (
    <Dialog title={visible(phase === "connecting" ? t("Connecting to {0}", hostName(host)) : hostName(host))} onClose={dismiss}>
      {options.length === 0 ? (
        <form onSubmit={submitting((field) => answer(field("answer")))}>
          <label>
            <span class="prompt">{text}</span>
            <input name="answer" {...(question.secret && masked)} defaultValue={question.default} autofocus {...verbatim} />
          </label>
          {retry && <Note tone="bad" text={t("That was not accepted. Try again.")} />}
          <footer>
            <button type="button" onClick={dismiss}>{t("Cancel")}</button>
            <button class="primary">{t("Continue")}</button>
          </footer>
        </form>
      ) : (
        <>
          <p class="prompt">{text.split(/(SHA256:[\w+/]+)\.?\n?/).map((part, i) => (i % 2 ? <code>{part}</code> : part))}</p>
          <footer class={options.length > 3 ? "stacked" : ""}>
            {options.map((option) => (
              <button class={option.id === "yes" ? "primary" : ""} onClick={() => answer(option.id)}>{told(option.label).replace(/^(yes|no)$/, (word) => (word === "yes" ? "Yes" : "No"))}</button>
            ))}
          </footer>
        </>
      )}
    </Dialog>
  );
}
