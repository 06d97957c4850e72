/**
 * xterm.js makes style sheets and sets style attributes, and has no setting for a nonce.
 * This lets both pass the content security policy, which then needs no 'unsafe-inline'.
 */
export function admitStyles(): void {
  const nonce = document.querySelector<HTMLElement>("[nonce]")?.nonce ?? "";
  const create: (tag: string, options?: ElementCreationOptions) => HTMLElement = document.createElement.bind(document);
  Object.assign(document, {
    createElement(tag: string, options?: ElementCreationOptions) {
      const element = create(tag, options);
      if (tag === "style") element.nonce = nonce;
      return element;
    },
  });
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === "style") this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
}
