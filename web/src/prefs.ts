import { computed, effect, signal, type Signal } from "@preact/signals";

type Where = "localStorage" | "sessionStorage";

export function withStorage(where: Where, use: (storage: Storage) => void): void {
  try {
    use(window[where]);
  } catch {
    // Where storage is forbidden or full, a value merely does not outlive a reload.
  }
}

/** A value that outlives a reload. */
export function kept<T extends string>(name: string, first: T, where: Where = "localStorage"): Signal<T> {
  const value = signal(first);
  withStorage(where, (storage) => {
    value.value = (storage.getItem(name) as T | null) ?? first;
    effect(() => storage.setItem(name, value.value));
  });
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
