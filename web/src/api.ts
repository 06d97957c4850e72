import { signal } from "@preact/signals";
import { t } from "./i18n";
import type { Problem } from "./protocol";

/** How the page stands with the server. */
export const standing = signal<"unknown" | "in" | "out" | "unreachable">("unknown");

export class Failure extends Error {
  constructor(readonly problem: Problem, readonly status = 0) {
    super(problem.error);
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof Failure ? error.problem : { error: error instanceof Error ? error.message : String(error) };
}

const unreachable = () => new Failure({ error: t("belay cannot be reached"), hint: t("Check that it is still running.") });

function failure(status: number, body: string): Failure {
  if (status === 401) standing.value = "out";
  return new Failure(body.startsWith("{") ? (JSON.parse(body) as Problem) : { error: body.trim() }, status);
}

export function address(path: string, query: Record<string, string> = {}): string {
  const search = new URLSearchParams(query).toString();
  return `/api/${path}${search && "?"}${search}`;
}

/** Calls a route. A body that is a string is sent as it is, and any other as JSON. */
export async function call<T>(method: string, url: string, body?: object | string): Promise<T> {
  const response = await fetch(url, { method, body: typeof body === "object" ? JSON.stringify(body) : body }).catch(() => {
    throw unreachable();
  });
  const text = await response.text();
  if (!response.ok) throw failure(response.status, text);
  return JSON.parse(text || "null") as T;
}

/** Sends a file. Unlike fetch, XMLHttpRequest tells how far it has got. */
export function upload(url: string, file: Blob, progress: (sent: number) => void, cancel: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (e) => progress(e.loaded);
    request.onload = () => (request.status === 200 ? resolve() : reject(failure(request.status, request.responseText)));
    request.onerror = () => reject(unreachable());
    request.onabort = () => resolve();
    cancel.onabort = () => request.abort();
    request.open("PUT", url);
    request.send(file);
  });
}
