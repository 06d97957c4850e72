import { signal } from "@preact/signals";
import { problemOf } from "./api";

export interface Toast { text: string; hint?: string; bad?: boolean }

export const toasts = signal<Toast[]>([]);

export function dismiss(gone: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== gone);
}

export function toast(message: Toast): void {
  toasts.value = [...toasts.value.filter((other) => other.text !== message.text).slice(-2), message];
  setTimeout(() => dismiss(message), message.bad ? 12_000 : 4_000);
}

export function complain(error: unknown): void {
  const problem = problemOf(error);
  toast({ text: problem.error, hint: problem.hint, bad: true });
}
