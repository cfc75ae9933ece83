// The page is built from elements and text nodes, and never from markup, so no name can become a tag.
type Attributes = Readonly<Record<string, string | number | boolean>>;
type Content = readonly (Node | string)[];

function filled<T extends Element>(element: T, attributes: Attributes, content: Content): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const item of content) element.append(item);
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  content: Content = [],
): HTMLElementTagNameMap[Tag] {
  return filled(document.createElement(tag), attributes, content);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  content: Content = [],
): SVGElementTagNameMap[Tag] {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, content);
}

export function byId(id: string): HTMLElement {
  return document.getElementById(id)!;
}
