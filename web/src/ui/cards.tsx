import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { cost, t, told, visible } from "../i18n";
import type { Action, Card, Outcome } from "../protocol";
import { panel, show, shownTask } from "../store";
import type { Tab } from "../tab";
import { Diff } from "./diff";
import { Icon } from "./icons";
import { Markdown } from "./markdown";
import { masked, Note, Spinner, submitting, verbatim } from "./parts";

export function CardView({ tab, card }: { tab: Tab; card: Card }) {
  if (card.action) return <ActionCard tab={tab} card={card} action={card.action} />;
  if (card.kind === "result") return <Summary card={card} />;
  if (!card.text.trim()) return null;
  switch (card.kind) {
    case "user":
      return <div class="said">{visible(card.text)}</div>;
    case "reasoning":
      return <details class="reasoning"><summary><Icon name="right" />{t("Reasoning")}</summary><p>{card.text.trim()}</p></details>;
    case "printed":
      return <pre class="card printed">{card.text.trimEnd()}</pre>;
    case "notice":
    case "error":
      return <Note tone={card.kind === "error" ? "bad" : "warn"} text={card.text} hint={card.hint} />;
    default:
      return <div class="analysis"><Markdown text={card.text} /></div>;
  }
}

function Fate({ outcome }: { outcome?: Outcome }) {
  if (!outcome) return <Spinner />;
  const { fate, exit_code: code, duration_ms: ms } = outcome;
  if (fate === "") return null;
  if (fate !== "ran") {
    return <span class={fate === "rejected" ? "badge" : "badge bad"}>{t(fate === "refused" ? "Refused" : fate === "rejected" ? "Rejected" : "Not run")}</span>;
  }
  if (outcome.interrupted) return <span class="badge">{t("Stopped")}</span>;
  if (code !== 0) return <span class="badge bad">{t("exit {0}", code)}</span>;
  return <span class="took">{ms >= 1000 && `${(ms / 1000).toFixed(1)} s`}<Icon name="check" /></span>;
}

function ActionCard({ tab, card, action }: { tab: Tab; card: Card; action: Action }) {
  const { outcome } = card;
  const output = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    if (!outcome) output.current?.scrollTo(0, output.current.scrollHeight);
  }, [card.text]);
  const text = card.text.trimEnd();
  const ran = !outcome || outcome.fate === "ran";
  const note = outcome?.note?.replace(/^the user said no(; )?/, ""); // the badge says that
  // What a tool has read is meant for the model, so it starts folded.
  const [open, setOpen] = useState(!!card.shell || !!action.diff);
  const hasBody = !!text || (!!action.diff && ran);
  return (
    <article class="card action">
      <header>
        <Icon name={card.shell ? "shell" : action.diff ? "edit" : "file"} />
        <code>{visible(action.command)}</code>
        {action.confined && <span class="badge" title={t("It runs without the network, and can write only in the workspace.")}><Icon name="lock" />{t("confined")}</span>}
        <Fate outcome={outcome} />
        {hasBody && <button class="icon-button" aria-expanded={open} aria-label={t("Output")} onClick={() => setOpen(!open)}><Icon name={open ? "up" : "down"} /></button>}
      </header>
      {hasBody && open && (action.diff && ran ? <Diff patch={action.diff} /> : <pre ref={output} class="output" tabIndex={0}>{visible(text)}</pre>)}
      {!outcome && card.shell && <Reply tab={tab} prompt={text.slice(text.lastIndexOf("\n") + 1)} />}
      {note && <p class="remark">{told(note)}</p>}
      {outcome?.changed && <p class="remark good"><Icon name="edit" />{told(outcome.changed)}</p>}
      {ran && action.undoable && action.undoable !== "yes" && (
        <p class="remark warn"><Icon name="alert" />{action.uncovered ? t("Undo does not cover: {0}", told(action.uncovered)) : t("Cannot be undone")}</p>
      )}
    </article>
  );
}

/** A line of input for a command that has been running for a moment. */
function Reply({ tab, prompt }: { tab: Tab; prompt: string }) {
  const [due, setDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setDue(true), 700);
    return () => clearTimeout(timer);
  }, []);
  if (!due) return null;
  const secret = /pass(word|phrase|code)|token|secret|\bpin\b|密码|口令/i.test(prompt);
  const send = submitting((field, form) => {
    if (tab.send({ type: "reply", text: field("line") + "\r" })) form.reset();
  });
  return (
    <form class="reply" onSubmit={send}>
      <input name="line" {...(secret && masked)} aria-label={t("Input for this command")} placeholder={t("Input for this command")} {...verbatim} />
      <button type="button" class="quiet" onClick={() => show(tab, "shell")}>{t("Show in the terminal")}</button>
    </form>
  );
}

const endings = {
  done: ["good", "check", "Done"],
  failed: ["bad", "alert", "Failed"],
  refused: ["bad", "alert", "Refused"],
  budget: ["warn", "alert", "The budget ran out"],
  interrupted: ["muted", "stop", "Stopped"],
} as const;

function Summary({ card }: { card: Card }) {
  const { status = "done", task, usage } = card;
  const [tone, icon, title] = endings[status];
  const review = (id: string) => ([shownTask.value, panel.value] = [id, "timeline"]);
  return (
    <article class={`card summary ${status}`}>
      <header>
        <b class={tone}><Icon name={icon} />{t(title)}</b>
        <small class="apart">{usage && usage.input_tokens > 0 && cost(usage)}</small>
        {task && <button onClick={() => review(task)}><Icon name="undo" />{t("Review or undo")}</button>}
      </header>
      {card.text && status !== "interrupted" && <Markdown text={card.text} />}
      {card.hint && <p class="muted">{told(card.hint)}</p>}
    </article>
  );
}
