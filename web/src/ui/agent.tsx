import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { hostName, t, visible } from "../i18n";
import { touch } from "../prefs";
import { refocus } from "../store";
import type { Tab } from "../tab";
import { CardView } from "./cards";
import { Icon } from "./icons";
import { setUpModel } from "./models";
import { Empty, sends, Spinner } from "./parts";

/** The cards of a tab. It follows their end, unless the user has scrolled away from it. */
export function Feed({ tab }: { tab: Tab }) {
  const ref = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const top = useRef(0);
  const cards = tab.cards.value;
  const { busy, waiting } = tab.status.value;
  const last = cards.at(-1);
  useLayoutEffect(() => {
    const feed = ref.current;
    const observer = new ResizeObserver(() => {
      if (following.current) feed?.scrollTo(0, feed.scrollHeight);
    });
    for (const element of [feed, feed?.firstElementChild]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (busy) following.current = true;
  }, [busy]);
  // One approval going and the next coming moves the feed, which onScroll would take for the user's doing.
  useLayoutEffect(() => {
    if (following.current) ref.current?.scrollTo(0, ref.current.scrollHeight);
  }, [waiting?.id]);
  const onScroll = ({ currentTarget: feed }: { currentTarget: HTMLElement }) => {
    following.current = feed.scrollHeight - feed.scrollTop - feed.clientHeight < 24 || (following.current && feed.scrollTop >= top.current);
    top.current = feed.scrollTop;
  };
  const thinking = busy && !waiting && last?.kind !== "result" && !(last?.action && !last.outcome);
  return (
    <div ref={ref} class="feed" onScroll={onScroll} onClick={() => (following.current &&= !!busy)}>
      <div class="cards" role="log" aria-busy={busy}>
        {cards.length === 0 && <Welcome tab={tab} />}
        {cards.map((card) => <CardView key={card.id} tab={tab} card={card} />)}
        {thinking && <div class="thinking"><Spinner />{t("Working…")}</div>}
      </div>
    </div>
  );
}

function Welcome({ tab }: { tab: Tab }) {
  const { model, phase, host } = tab.status.value;
  if (phase !== "ready" || model === undefined) return null;
  if (!model) {
    return (
      <Empty icon="agent" title={t("Welcome to belay")} text={t("Tasks need a model: use a key that you have, or let belay set up a local one. The Shell view works without.")}>
        <button class="primary" onClick={() => setUpModel(tab)}>{t("Set up a model")}</button>
      </Empty>
    );
  }
  const suggest = (text: string) => {
    tab.draft.value = text;
    refocus.value++;
  };
  return (
    <Empty icon="agent" title={host === "local" ? t("What shall we do here?") : t("What shall we do on {0}?", hostName(host))} text={t("Say it in your own words. You see every command, and the timeline lists what has changed.")}>
      <div class="suggestions">
        {[t("What is using the most disk space?"), t("Which ports are open, and why?"), t("Explain what is in this directory")].map((text) => (
          <button onClick={() => suggest(text)}>{text}<Icon name="right" /></button>
        ))}
      </div>
    </Empty>
  );
}

export function Composer({ tab }: { tab: Tab }) {
  const ref = useRef<HTMLTextAreaElement>(null);
  const { busy, running, waiting } = tab.status.value;
  const text = tab.draft.value;
  useEffect(() => {
    if (!touch.value) ref.current?.focus();
  }, [refocus.value]);
  useLayoutEffect(() => {
    if (!ref.current) return;
    ref.current.style.height = "";
    if (text) ref.current.style.height = `${ref.current.scrollHeight}px`;
  }, [text]);
  const submit = () => {
    if (!busy && text.trim() && tab.send({ type: "submit", text })) tab.draft.value = "";
  };
  const onKey = (e: KeyboardEvent) => {
    const earlier = tab.cards.value.findLast((card) => card.kind === "user");
    if (sends(e) && !touch.value) submit();
    else if (busy && e.ctrlKey && e.key === "c" && ref.current?.selectionStart === ref.current?.selectionEnd) tab.send({ type: "stop" });
    else if (e.key === "ArrowUp" && !text && earlier) tab.draft.value = earlier.text;
    else return;
    e.preventDefault();
  };
  const placeholder = running ? t("The shell is running {0}", visible(running)) : t("Describe a task, or type a command");
  return (
    <div class={waiting?.proposal ? "composer aside" : "composer"}>
      <textarea ref={ref} rows={1} value={text} aria-label={t("Task")} placeholder={placeholder} autocapitalize="off" onInput={(e) => (tab.draft.value = e.currentTarget.value)} onKeyDown={onKey} />
      {busy ? (
        <button key="stop" class="icon-button stop" aria-label={t("Stop")} title={`${t("Stop")} (Ctrl+C)`} onClick={() => tab.send({ type: "stop" })}><Icon name="stop" /></button>
      ) : (
        <button key="send" class="icon-button primary" aria-label={t("Send")} title={`${t("Send")} (Enter)`} disabled={!text.trim()} onClick={submit}><Icon name="parent" /></button>
      )}
    </div>
  );
}
