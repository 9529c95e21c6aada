// Building the page's elements. A string is always put in as text, so no name is ever read as markup.

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

export function swatch(colour: string): HTMLElement {
  const element = make("span");
  element.className = "swatch";
  element.style.background = colour;
  return element;
}

/** Hides it if there is no text. */
export function say(id: string, text: string): void {
  const element = byId(id);
  element.hidden = !text;
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/** Changes only what differs, so that a click, the focus or a selection outlives an update. */
export function fill(parent: Node, children: Node[]): void {
  children.forEach((wanted, index) => {
    const present = parent.childNodes[index];
    if (!present) {
      parent.appendChild(wanted);
    } else if (present instanceof Element && present.cloneNode().isEqualNode(wanted.cloneNode())) {
      fill(present, [...wanted.childNodes]);
    } else if (!present.isEqualNode(wanted)) {
      present.replaceWith(wanted);
    }
  });
  while (parent.childNodes.length > children.length) {
    parent.lastChild?.remove();
  }
}

/** For buttons that come and go, each with a value. */
export function onPress(parent: HTMLElement, act: (value: string) => void): void {
  parent.addEventListener("click", (event) => {
    const button = (event.target as Element).closest("button");
    if (button) {
      act(button.value);
    }
  });
}
