const ring = (x: number, y: number, r: number) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const box = (x: number, y: number, w: number, h: number) =>
  `M${x + 2} ${y}h${w - 4}q2 0 2 2v${h - 4}q0 2-2 2h${4 - w}q-2 0-2-2v${4 - h}q0-2 2-2z`;

const paths = {
  add: "M10 4v12M4 10h12",
  agent: "M9 3q1 6 7 7-6 1-7 7-1-6-7-7 6-1 7-7zM16 2v3M14.5 3.5h3",
  alert: "M10 3l8 14H2zM10 8.5v3.5M10 14.5v.1",
  bell: "M3.5 14.5h13L15 12V8A5 5 0 0 0 5 8v4zM8.5 17.5h3",
  chat: "M5 3.5h10q2 0 2 2v6q0 2-2 2H9L5.5 17v-3.5H5q-2 0-2-2v-6q0-2 2-2z",
  check: "M4 10.5l4 4 8-9",
  close: "M5 5l10 10M15 5L5 15",
  container: "M10 2.5l7 3.5v8l-7 3.5L3 14V6zM3 6l7 3.5L17 6M10 9.5v8",
  copy: box(7, 7, 10, 10) + "M4 13q-1 0-1-2V5q0-2 2-2h6q2 0 2 1",
  down: "M5 8l5 5 5-5",
  download: "M10 3v10M6 9l4 4 4-4M4 16.5h12",
  edit: "M3.5 16.5l1-4 9-9 3 3-9 9zM11.5 5.5l3 3",
  file: "M5 2.5h6l4 4v11H5zM11 2.5v4h4",
  folder: "M2.5 5.5q0-1.5 1.5-1.5h3.5l2 2H16q1.5 0 1.5 1.5v7q0 1.5-1.5 1.5H4q-1.5 0-1.5-1.5z",
  keyboard: box(2, 5, 16, 10) + "M6 8.5h.1M10 8.5h.1M14 8.5h.1M7 12h6",
  link: "M4 16q0-8 11-8M11 4l4 4-4 4",
  lock: box(4, 9, 12, 8) + "M7 9V6a3 3 0 0 1 6 0v3",
  machine: box(3, 4, 14, 9) + "M2 16h16",
  menu: box(2.5, 3.5, 15, 13) + "M8 3.5v13",
  moon: "M16.5 12A7 7 0 0 1 8 3.5 7 7 0 1 0 16.5 12z",
  parent: "M10 16V4M5 9l5-5 5 5",
  paste: box(4, 4, 12, 13.5) + "M7.5 2.5h5V6h-5z",
  redo: "M13 4l4 4-4 4M17 8H8a4 4 0 0 0 0 8h3",
  refresh: "M16 10a6 6 0 1 1-2-4.5L16 7M16 3v4h-4",
  right: "M8 5l5 5-5 5",
  search: ring(9, 9, 5.5) + "M13 13l4 4",
  server: box(3, 3, 14, 6) + box(3, 11, 14, 6) + "M6 6h.1M6 14h.1",
  shell: "M4 5.5L8.5 10 4 14.5M10.5 15H16",
  stop: box(5, 5, 10, 10),
  sun: ring(10, 10, 3) + "M10 2v2M10 16v2M2 10h2M16 10h2M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4M14.3 5.7l1.4-1.4",
  timeline: ring(10, 10, 7) + "M10 6v4l3 2",
  trash: "M3.5 6h13M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
  undo: "M7 4L3 8l4 4M3 8h9a4 4 0 0 1 0 8H9",
  up: "M5 12l5-5 5 5",
  upload: "M10 13V3M6 7l4-4 4 4M4 16.5h12",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return <svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d={paths[name]} /></svg>;
}
