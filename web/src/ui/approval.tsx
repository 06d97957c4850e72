import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hostName, t, told, visible } from "../i18n";
import type { Choice, Proposal } from "../protocol";
import { refocus } from "../store";
import type { Tab } from "../tab";
import { Diff } from "./diff";
import { Icon } from "./icons";
import { Covered, sends, useArmed, useFocus, verbatim } from "./parts";

/** An action that waits for an OK. It never takes the keyboard, so what is being typed cannot answer it. */
export function Approval({ tab, id, proposal }: { tab: Tab; id: number; proposal: Proposal }) {
  const { action, again, rule, high_risk: risky } = proposal;
  const [writing, setWriting] = useState<"edit" | "reject">();
  const armed = useArmed();
  const answer = (choice: Choice, text?: string) => {
    if (tab.send({ type: "answer", id, choice, text })) refocus.value++;
  };
  const back = () => {
    setWriting(undefined);
    refocus.value++;
  };
  const title = t(again ? "Are you sure?" : risky ? "High risk" : "Approval needed");
  const lines = action.command.split("\n").length;
  return (
    <section class={risky ? "approval risky" : "approval"} aria-label={title}>
      <header>
        <b role="alert"><Icon name={risky ? "alert" : "lock"} />{title}</b>
        <span class="badge host"><Icon name={action.target === "local" ? "machine" : "server"} />{visible(hostName(action.target))}</span>
        <span class="apart" />
        <Covered coverage={action.undoable} />
      </header>
      <Particulars>
        {writing !== "edit" && <pre class="command">{visible(action.command)}</pre>}
        {action.diff && !again && <Diff patch={action.diff} />}
      </Particulars>
      <dl>
        <dt>{t("Why")}</dt><dd title={visible(action.reason)}>{told(action.reason)}</dd>
        <dt>{t("In")}</dt><dd><code>{visible(action.dir)}</code></dd>
        {action.uncovered && <><dt>{t("Not undone")}</dt><dd title={visible(action.uncovered)}>{told(action.uncovered)}</dd></>}
        {lines > 3 && <><dt>{t("Length")}</dt><dd>{t("{0} lines", lines)}</dd></>}
      </dl>
      {writing ? (
        <Writing key={writing} editing={writing === "edit"} first={writing === "edit" ? action.command : ""} back={back} send={(text) => answer(writing, text)} />
      ) : (
        <footer>
          {again && <button data-choice="reject" onClick={() => answer("reject")}>{t("Reject")}</button>}
          <button data-choice="run" class={risky ? "danger" : "primary"} title="Alt+Shift+Y" disabled={!armed} onClick={() => answer("run")}>
            {!again ? t("Run") : action.target === "local" ? t("Yes, run it here") : t("Yes, run it on {0}", visible(action.target))}
          </button>
          {proposal.editable && <button onClick={() => setWriting("edit")}>{t("Edit")}</button>}
          {!again && <button data-choice="reject" title="Alt+Shift+R" onClick={() => answer("reject")}>{t("Reject")}</button>}
          {!again && <button class="quiet" onClick={() => setWriting("reject")}>{t("Reject with a reason")}</button>}
          {rule && (
            <div class="rule">
              <span>{t("Allow")} <code>{visible(rule)}</code></span>
              <button disabled={!armed} title={t("Run it, and ask no more until belay exits")} onClick={() => answer("allow")}>{t("For now")}</button>
              <button disabled={!armed} title={t("Run it, and save the rule")} onClick={() => answer("save")}>{t("Always")}</button>
            </div>
          )}
        </footer>
      )}
    </section>
  );
}

/** Says so while part of what is to be approved is out of sight: a phone shows no scroll bar, and blank lines look like the end. */
function Particulars({ children }: { children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);
  const measure = () => setMore(!!ref.current && ref.current.scrollHeight - ref.current.scrollTop - ref.current.clientHeight > 8);
  useLayoutEffect(measure);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div class="particulars">
      <div ref={ref} onScroll={measure}>{children}</div>
      {more && <button class="warn" onClick={() => ref.current?.scrollBy(0, ref.current.clientHeight * 0.8)}><Icon name="down" />{t("More below")}</button>}
    </div>
  );
}

function Writing({ editing, first, back, send }: { editing: boolean; first: string; back: () => void; send: (text: string) => void }) {
  const [text, setText] = useState(first);
  const ref = useFocus<HTMLTextAreaElement>();
  const label = t(editing ? "Command" : "Tell the model what to do instead");
  const onKey = (e: KeyboardEvent) => {
    if (e.key === "Escape") back();
    if (!sends(e)) return;
    e.preventDefault();
    if (text.trim()) send(text);
  };
  return (
    <>
      <textarea ref={ref} class={editing ? "mono" : ""} rows={Math.min(text.split("\n").length + 1, 8)} value={text} aria-label={label} placeholder={label} onInput={(e) => setText(e.currentTarget.value)} onKeyDown={onKey} {...verbatim} />
      <footer>
        <button class="primary" disabled={!text.trim()} onClick={() => send(text)}>{t(editing ? "Use this command" : "Reject")}</button>
        <button onClick={back}>{t("Back")}</button>
      </footer>
    </>
  );
}
