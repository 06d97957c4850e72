import { language } from "./prefs";
import type { Usage } from "./protocol";
import { zh, zhQuestions } from "./zh";

/** A phrase is written in English, and the compiler checks that it has a translation. */
export type Phrase = keyof typeof zh;

/** Translates a phrase, and fills in its {0}, {1}… */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  return (language.value === "zh" ? zh[phrase] : phrase).replace(/\{(\d)\}/g, (_, i: string) => String(values[Number(i)]));
}

/** Translates a question or an option that came from the server, if it is a known one. */
export function asked(text: string): string {
  if (language.value === "en") return text === "yes" ? "Yes" : text === "no" ? "No" : text;
  return zhQuestions.reduce((result, [pattern, translation]) => result.replace(pattern, translation), text);
}

export const hostName = (name: string) => (name === "local" ? t("This machine") : name);

/** Spells out the characters that could hide or reorder what is shown. */
export function visible(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u${(c.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`);
}

export function bytes(n: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power] ?? ""}`;
}

export const compact = (n: number) => new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format(n);

export function cost(u: Usage): string {
  const tokens = t("{0} tokens", compact(u.input_tokens + u.output_tokens));
  if (u.unpriced && u.usd === 0) return `${tokens} · ${t("price unknown")}`;
  return `${tokens} · ${u.unpriced ? "> " : ""}$${u.usd.toFixed(u.usd > 0 && u.usd < 1 ? 4 : 2)}`;
}

export function when(time: string): string {
  const [date, now] = [new Date(time), new Date()];
  const style: Intl.DateTimeFormatOptions =
    date.toDateString() === now.toDateString() ? { timeStyle: "short" }
    : date.getFullYear() === now.getFullYear() ? { month: "short", day: "numeric" }
    : { dateStyle: "medium" };
  return date.toLocaleString(language.value, style);
}
