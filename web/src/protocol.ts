// What the server sends, as internal/front/web and internal/event define it.

export interface Problem { error: string; hint?: string }
export interface Usage { input_tokens: number; output_tokens: number; usd: number; unpriced?: boolean }
export type Coverage = "yes" | "partly" | "no";
export type Ending = "done" | "failed" | "refused" | "budget" | "interrupted";
export type Choice = "run" | "edit" | "reject" | "allow" | "save";

export interface Action {
  tool: string;
  command: string;
  target: string;
  dir: string;
  reason: string;
  undoable?: Coverage;
  uncovered?: string;
  confined?: boolean;
  diff?: string;
}

export interface Outcome {
  fate: "" | "ran" | "refused" | "rejected" | "needs_approval" | "error";
  exit_code: number;
  interrupted?: boolean;
  note?: string;
  changed?: string;
  duration_ms: number;
}

export interface Proposal { action: Action; editable: boolean; rule?: string; high_risk?: boolean; again?: boolean }
export interface Question { text: string; options?: { id: string; label: string }[]; default?: string; secret?: boolean }
export interface Progress { text: string; done?: number; total?: number }

export interface Status {
  id: string;
  host: string;
  dir: string;
  phase: "connecting" | "ready" | "ended";
  running?: string;
  busy?: boolean;
  exit?: number;
  failure?: Problem;
  model?: string;
  spent: Usage;
  conversation: string;
  progress?: Progress;
  waiting?: { id: number; proposal?: Proposal; question?: Question; retry?: boolean };
  changes: number;
  firstCard: number;
}

export interface Card {
  id: number;
  kind: "user" | "reasoning" | "text" | "action" | "result" | "printed" | "notice" | "error";
  text: string;
  hint?: string;
  action?: Action;
  outcome?: Outcome;
  shell?: boolean;
  status?: Ending;
  usage?: Usage;
  task?: string;
}

export interface Size { cols: number; rows: number }

export type Incoming =
  | { type: "state"; status: Status; cards: Card[] }
  | { type: "reset"; from: number; until: number; modes: string }
  | ({ type: "layout"; driver: boolean } & Size)
  | { type: "alive" }
  | ({ type: "error" } & Problem);

export type Outgoing =
  | { type: "ack"; bytes: number }
  | ({ type: "resize" } & Size)
  | { type: "submit" | "reply"; text: string }
  | { type: "answer"; id: number; choice?: Choice; text?: string; dismissed?: boolean }
  | { type: "stop" };

export interface Host {
  name: string;
  mode: string;
  host?: string;
  user?: string;
  port?: number;
  key?: string;
  container?: string;
  namespace?: string;
  pod?: string;
  policy?: string;
  tags?: string[];
  source?: "" | "config.toml" | "hosts.toml" | "ssh config";
  where?: string;
}

export interface Step { id: string; command: string; changed: string; undoable: Coverage; uncovered?: string; undone: boolean }
export interface Task { id: string; text: string; dir: string; time: string; steps: Step[] }
export interface FileDiff { path: string; status: "created" | "modified" | "deleted"; patch: string; note?: string; added: number; removed: number }
export interface Report { text: string; conflicts: number; partial: boolean }
export interface Entry { name: string; dir: boolean; link?: string; size: number; mode: string; time: string }
export interface Conversation { id: string; name: string; model: string; target: string; updated: string; count: number }
export interface Provider { name: string; label: string; keyed: boolean }
export interface Model { id: string; context?: number; price?: [number, number] }
