import { computed, effect, signal, type Signal } from "@preact/signals";

/** A value that outlives a reload. Where storage is forbidden, it merely does not. */
export function kept<T extends string>(name: string, first: T, where: "localStorage" | "sessionStorage" = "localStorage"): Signal<T> {
  const value = signal(first);
  try {
    value.value = (window[where].getItem(name) as T | null) ?? first;
    effect(() => window[where].setItem(name, value.value));
  } catch {
    value.value = first;
  }
  return value;
}

function media(query: string): Signal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.onchange = () => (matches.value = list.matches);
  return matches;
}

export type View = "shell" | "agent";

export const language = kept<"en" | "zh">("language", navigator.language.startsWith("zh") ? "zh" : "en");
export const theme = kept<"system" | "light" | "dark">("theme", "system");
export const lastView = kept<View>("view", "agent");
export const narrow = media("(max-width: 760px)");
export const touch = media("(pointer: coarse)");

const systemDark = media("(prefers-color-scheme: dark)");
export const dark = computed(() => (theme.value === "system" ? systemDark.value : theme.value === "dark"));

effect(() => {
  document.documentElement.dataset.theme = dark.value ? "dark" : "light";
  document.documentElement.lang = language.value === "zh" ? "zh-CN" : "en";
});
