import { useRef, useState } from "preact/hooks";
import { call } from "../api";
import { t, told, visible, when } from "../i18n";
import type { FileDiff, Report, Task } from "../protocol";
import { shownTask } from "../store";
import type { Tab } from "../tab";
import { Diff } from "./diff";
import { Icon } from "./icons";
import { Empty, Spinner, Trouble, useLoad, useWork } from "./parts";

export function Timeline({ tab }: { tab: Tab }) {
  const { value: tasks, problem } = useLoad(() => call<Task[]>("GET", tab.url("ledger")), [tab.status.value.changes]);
  if (tasks?.length === 0) {
    return <Empty icon="timeline" title={t("Nothing has been changed yet")} text={t("Each task that changes something is listed here, with its diff and a way back.")} />;
  }
  return (
    <div class="scroll">
      <Trouble problem={problem} />
      <ol class="timeline">{tasks?.map((task) => <Entry key={task.id} tab={tab} task={task} />)}</ol>
    </div>
  );
}

function Entry({ tab, task }: { tab: Tab; task: Task }) {
  const work = useWork();
  const [last, setLast] = useState<{ verb: "undo" | "redo"; report: Report }>();
  const heading = useRef<HTMLButtonElement>(null);
  const open = shownTask.value === task.id;
  const changes = task.steps.filter((step) => step.changed);
  const [canUndo, canRedo] = [changes.some((step) => !step.undone), changes.some((step) => step.undone)];
  const uncovered = [...new Set(task.steps.filter((step) => step.undoable !== "yes").map((step) => step.uncovered ?? step.command))];
  const apply = (verb: "undo" | "redo", query?: { force: string }) => {
    heading.current?.focus({ preventScroll: true }); // the button that was pressed is about to go
    work.run(async () => setLast({ verb, report: await call<Report>("POST", tab.url(`${verb}/${task.id}`, query)) }));
  };
  return (
    <li class={canUndo ? "live" : canRedo ? "undone" : ""}>
      <button ref={heading} class="main" aria-expanded={open} onClick={() => (shownTask.value = open ? "" : task.id)}>
        <span class="lines">
          <b>{visible(task.text)}</b>
          <small class="clip">{when(task.time)} · {visible(task.dir)}</small>
        </span>
        <Icon name={open ? "up" : "down"} />
      </button>
      {!open && <p class="changed">{changes.length > 0 ? told(changes.map((step) => step.changed).join("; ")) : t("No file was changed.")}</p>}
      {open && <Changes tab={tab} task={task} />}
      {uncovered.length > 0 && <p class="remark warn"><Icon name="alert" />{t("Undo does not cover: {0}", told(uncovered.join("; ")))}</p>}
      <div class="row">
        {canUndo && <button disabled={work.busy} onClick={() => apply("undo")}><Icon name="undo" />{t("Undo")}</button>}
        {canRedo && <button disabled={work.busy} onClick={() => apply("redo")}><Icon name="redo" />{t("Redo")}</button>}
        {canRedo && <span class="badge">{t(canUndo ? "Partly undone" : "Undone")}</span>}
        {work.busy && <Spinner />}
      </div>
      <Trouble problem={work.problem} />
      {last && (
        <div class={last.report.conflicts > 0 || last.report.partial ? "report warn" : "report"} role="status">
          <pre>{told(last.report.text.trim())}</pre>
          {last.report.conflicts > 0 && <button disabled={work.busy} onClick={() => apply(last.verb, { force: "1" })}>{t("Save the later changes, and overwrite them")}</button>}
        </div>
      )}
    </li>
  );
}

function Changes({ tab, task }: { tab: Tab; task: Task }) {
  const { value, problem } = useLoad(() => call<{ files: FileDiff[]; more: number }>("GET", tab.url(`diff/${task.id}`)), [task.steps.length]);
  return (
    <div class="changes">
      {task.steps.map((step) => step.command !== task.text && <code class="clip" title={visible(step.command)}>{visible(step.command)}</code>)}
      <Trouble problem={problem} />
      {!value && !problem && <Spinner />}
      {value?.files.map((file, i) => (
        <details class="card" open={i < 5}>
          <summary>
            <Icon name="right" />
            <code class="apart">{visible(file.path)}</code>
            {file.status !== "modified" && <span class="badge">{t(file.status)}</span>}
            {file.added > 0 && <small class="good">+{file.added}</small>}
            {file.removed > 0 && <small class="bad">−{file.removed}</small>}
          </summary>
          {file.note && <p class="remark">{told(file.note)}</p>}
          {file.patch && <Diff patch={file.patch} />}
        </details>
      ))}
      {!!value?.more && <p class="muted">{t("{0} more are not shown.", value.more)}</p>}
    </div>
  );
}
