import { language } from "./prefs";
import type { Usage } from "./protocol";
import { zh } from "./zh";
import { inChinese } from "./zh-server";

/** A phrase is written in English, and the compiler checks that it has a translation. */
export type Phrase = keyof typeof zh;

/** Translates a phrase, and fills in its {0}, {1}… */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  return (language.value === "zh" ? zh[phrase] : phrase).replace(/\{(\d)\}/g, (_, i: string) => String(values[Number(i)]));
}

/** Shows what belay itself has worded: a reason, a question, a report. Never for the text of users, models or commands. */
export const told = (text: string) => visible(language.value === "zh" ? inChinese(text) : text);

export const hostName = (name: string) => (name === "local" ? t("This machine") : name);

/** Spells out the characters that could hide or reorder what is shown, and the bytes of a file name that are not UTF-8. */
export function visible(text: string): string {
  const hex = (c: string) => (c.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
  return text.replace(/\r\n/g, "\n")
    .replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u${hex(c)}`)
    .replace(/[\u{10ff80}-\u{10ffff}]/gu, (c) => `\\x${hex(c).slice(-2)}`);
}

export function bytes(n: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${(n / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power] ?? ""}`;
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
