import "@xterm/xterm/css/xterm.css";
import "./css/base.css";
import "./css/frame.css";
import "./css/cards.css";
import "./css/panels.css";
import { render } from "preact";
import { admitStyles } from "./csp";
import { listenForShortcuts } from "./shortcuts";
import { start } from "./store";
import { App } from "./ui/app";

admitStyles();
listenForShortcuts();
start();
render(<App />, document.body);
