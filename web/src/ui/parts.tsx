import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { problemOf } from "../api";
import { t, told } from "../i18n";
import type { Coverage, Problem, Progress } from "../protocol";
import { Icon, type IconName } from "./icons";

export function IconButton(props: { icon: IconName; label: string; onClick: () => void; pressed?: boolean; disabled?: boolean }) {
  return (
    <button type="button" class="icon-button" title={props.label} aria-label={props.label} aria-pressed={props.pressed} disabled={props.disabled} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}

export const Spinner = () => <span class="spinner" aria-hidden="true" />;

export function Note({ tone, text, hint }: { tone: "bad" | "warn"; text: string; hint?: string }) {
  return (
    <div class={`note ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name="alert" />
      <div>{told(text)}{hint && <small>{told(hint)}</small>}</div>
    </div>
  );
}

export const Trouble = ({ problem }: { problem?: Problem }) => (problem ? <Note tone="bad" text={problem.error} hint={problem.hint} /> : null);

export function Empty({ icon, title, text, children }: { icon: IconName; title: string; text?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="emblem"><Icon name={icon} /></span>
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {children}
    </div>
  );
}

export function Meter({ progress: { text, done = 0, total } }: { progress: Progress }) {
  return (
    <div class="meter" role="status">
      {!total && <Spinner />}
      <span class="clip">{told(text)}</span>
      {!!total && <><progress value={done} max={total} />{Math.floor((100 * done) / total)}%</>}
    </div>
  );
}

export function Covered({ coverage }: { coverage?: Coverage }) {
  if (!coverage) return null;
  const [tone, phrase] = ({ yes: ["good", "Undo covers this"], partly: ["warn", "Undo covers part of this"], no: ["bad", "Cannot be undone"] } as const)[coverage];
  return <span class={`badge ${tone}`}><Icon name={coverage === "yes" ? "undo" : "alert"} />{t(phrase)}</span>;
}

/** Copies the text of the element before it. Over plain HTTP there is no navigator.clipboard, so it copies a selection. */
export function CopyButton() {
  const [copied, setCopied] = useState(false);
  const copy = ({ currentTarget: button }: { currentTarget: Element }) => {
    if (button.previousElementSibling) getSelection()?.selectAllChildren(button.previousElementSibling);
    // eslint-disable-next-line @typescript-eslint/no-deprecated
    setCopied(document.execCommand("copy"));
    getSelection()?.removeAllRanges();
  };
  return <button class="icon-button" title={t("Copy")} aria-label={t("Copy")} onClick={copy} onBlur={() => setCopied(false)}><Icon name={copied ? "check" : "copy"} /></button>;
}

/** Loads a value anew whenever an input changes, and keeps the old one meanwhile. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): { value?: T; problem?: Problem } {
  const [state, setState] = useState<{ value?: T; problem?: Problem }>({});
  useEffect(() => {
    let wanted = true;
    load().then((value) => ({ value }), (error: unknown) => ({ problem: problemOf(error) })).then((result) => {
      if (wanted) setState(result);
    }, reportError);
    return () => { wanted = false; };
  }, inputs);
  return state;
}

/** Runs one piece of work at a time, and keeps what went wrong. */
export function useWork() {
  const [state, setState] = useState<{ busy?: boolean; problem?: Problem }>({});
  const run = (work: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(() => setState({}), (error: unknown) => setState({ problem: problemOf(error) }));
  };
  return { ...state, run };
}

/** A ref whose element takes the keyboard when it appears. */
export function useFocus<T extends HTMLElement>(inputs: unknown[] = []) {
  const ref = useRef<T>(null);
  useEffect(() => ref.current?.focus(), inputs);
  return ref;
}

/** False for a moment, so that a click meant for something else does not land on what has just appeared. */
export function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), 600);
    return () => clearTimeout(timer);
  }, []);
  return armed;
}

/** A form's onSubmit, which gets the form's fields by name. */
export function submitting(act: (field: (name: string) => string, form: HTMLFormElement) => void) {
  return (e: Event) => {
    e.preventDefault();
    const form = e.currentTarget as HTMLFormElement;
    const data = new FormData(form);
    act((name) => (data.get(name) as string | null) ?? "", form);
  };
}

/** An onKeyDown with which ↑ and ↓ walk through a list, and to its search box. */
export function walk(e: KeyboardEvent): void {
  const by = e.key === "ArrowDown" ? 1 : e.key === "ArrowUp" ? -1 : 0;
  if (!by || e.isComposing) return;
  const stops = [...(e.currentTarget as Element).querySelectorAll<HTMLElement>(".search input, .item > .main:enabled")];
  const next = stops[stops.findIndex((stop) => stop.parentElement?.contains(document.activeElement)) + by];
  next?.focus();
  if (next) e.preventDefault();
}

/** Whether Enter was pressed to send, and not to choose a word in an input method. Safari reports the latter by its key code alone. */
// eslint-disable-next-line @typescript-eslint/no-deprecated
export const sends = (e: KeyboardEvent) => e.key === "Enter" && !e.shiftKey && !e.isComposing && e.keyCode !== 229;

/** For boxes that take commands and names, which a phone must not correct. */
export const verbatim = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

export const masked: object = { type: "password" };
