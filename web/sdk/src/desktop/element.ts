import type { CallEvent } from "../events.ts";
import { DesktopView, type DesktopViewOptions } from "./view.ts";

/** Shows a session that someone else runs. The public element adds `connect` to it. */
export class DesktopElement extends HTMLElement {
  static readonly observedAttributes = ["scaling"];

  #view: DesktopView | undefined;

  constructor() {
    super();
    // The view stays in the light DOM, where focus and pointer lock can be seen from the document.
    const shadow = this.attachShadow({ mode: "open" });
    const style = new CSSStyleSheet();
    style.replaceSync(":host { display: block; height: 100% } :host([hidden]) { display: none }");
    shadow.adoptedStyleSheets = [style];
    shadow.append(document.createElement("slot"));
  }

  attach(options: DesktopViewOptions): DesktopView {
    this.detach();
    this.#view = new DesktopView(options);
    this.append(this.#view.element);
    if (this.hasAttribute("scaling")) this.attributeChangedCallback();
    return this.#view;
  }

  /** Takes all of a session's events, in order. */
  hear(event: CallEvent): void {
    const view = this.#view;
    if (event.type === "viewer") view?.handle(event.output);
    else if (event.type === "connected" && view) view.fingerprint = event.info.fingerprint;
    else if (event.type === "stalled") view?.markStale(event.message);
    else if (event.type === "resumed") view?.markLive();
    else if (event.type === "closed") {
      view?.markStale(event.failure?.message ?? "The session has ended.");
      void view?.setFullScreen(false);
    }
  }

  detach(): void {
    this.#view?.destroy();
    this.#view = undefined;
  }

  attributeChangedCallback(): void {
    this.#view?.setScaling(this.getAttribute("scaling") === "actual" ? "actual" : "fit");
  }
}

export function define(element: typeof DesktopElement): void {
  if (!customElements.get("skybridge-desktop")) customElements.define("skybridge-desktop", element);
}
