import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { h, type ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { t, visible } from "../i18n";
import { CopyButton } from "./parts";

const maxParsed = 64 << 10;

/** Markdown as elements. HTML in it stays text, and an image is a link that nothing follows by itself. */
export function Markdown({ text }: { text: string }) {
  const nodes = useMemo(() => {
    try {
      if (text.length <= maxParsed) return all(Lexer.lex(text, { gfm: true, breaks: true }));
    } catch {
      // Nested too deeply: it is shown as it is.
    }
    return <p class="prompt">{text}</p>;
  }, [text]);
  return <div class="prose">{nodes}</div>;
}

const all = (tokens: Token[]): ComponentChildren[] => tokens.map((token, i) => (isLiteral(token, tokens[i - 1]) ? token.raw : one(token as MarkedToken)));

/** Marks that belong to a name or a pattern, as in __init__.py, 2*3*4 or ~/a, are no emphasis. */
function isLiteral({ type, raw }: Token, before?: Token): boolean {
  if (type === "strong") return raw.startsWith("__");
  if (type === "em") return /[\w/.]$/.test(before?.raw ?? "");
  return type === "del" && !raw.startsWith("~~");
}

/** Markdown sees no bold in **注意：**请, since Chinese has no space after its punctuation. */
const withBold = (text: string) => text.split(/\*\*([^\s*][^*\n]*[：，。！？）」”])\*\*/).map((part, i) => (i % 2 ? <strong>{part}</strong> : part));

function link(href: string, label: ComponentChildren): ComponentChildren {
  return /^https?:\/\//i.test(href) ? <a href={href} title={href} target="_blank" rel="noopener noreferrer">{label}</a> : label;
}

function row(tag: "th" | "td", cells: Tokens.TableCell[]) {
  return <tr>{cells.map((cell) => h(tag, { class: cell.align ?? "" }, all(cell.tokens)))}</tr>;
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return <h3>{all(token.tokens)}</h3>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <div class="snippet"><pre tabIndex={0}>{visible(token.text)}</pre><CopyButton /></div>;
    case "codespan":
      return <code>{visible(token.text)}</code>;
    case "list": {
      const items = token.items.map((item) => <li>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return <table><thead>{row("th", token.header)}</thead><tbody>{token.rows.map((cells) => row("td", cells))}</tbody></table>;
    case "link":
      return link(token.href, all(token.tokens));
    case "image":
      return link(token.href, `[${t("image")}: ${token.text || token.href}]`);
    case "text":
      return token.tokens ? all(token.tokens) : withBold(token.text);
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}
