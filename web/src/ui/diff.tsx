import { useMemo, useState } from "preact/hooks";
import { t, visible } from "../i18n";

interface Line { kind: "added" | "removed" | "same" | "gap"; number?: number; text: string }

function parse(patch: string): Line[] {
  const lines: Line[] = [];
  let [before, after, begun] = [0, 0, false];
  for (const text of patch.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(text);
    if (hunk) {
      if (begun) lines.push({ kind: "gap", text: "⋯" });
      [before, after, begun] = [Number(hunk[1]), Number(hunk[2]), true];
    } else if (!begun && /^(---|\+\+\+|diff) /.test(text)) {
      continue;
    } else if (text.startsWith("+")) {
      lines.push({ kind: "added", number: after++, text });
    } else if (text.startsWith("-")) {
      lines.push({ kind: "removed", number: before++, text });
    } else if (text.startsWith(" ")) {
      before++;
      lines.push({ kind: "same", number: after++, text });
    } else {
      lines.push({ kind: "gap", text });
    }
  }
  return lines;
}

const linesAtOnce = 400;

export function Diff({ patch }: { patch: string }) {
  const lines = useMemo(() => parse(patch), [patch]);
  const [shown, setShown] = useState(linesAtOnce);
  return (
    <div class="diff" tabIndex={0}>
      {lines.slice(0, shown).map((line) => <div class={line.kind}><span>{line.number}</span><code>{visible(line.text)}</code></div>)}
      {lines.length > shown && <button class="quiet" onClick={() => setShown(shown * 4)}>{t("{0} more lines", lines.length - shown)}</button>}
    </div>
  );
}
