import type { News } from "../news.ts";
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

  /** Takes all of a session's news, in order. */
  hear(news: News): void {
    const view = this.#view;
    if (news.type === "viewer") view?.handle(news.output);
    else if (news.type === "connected" && view) view.fingerprint = news.info.fingerprint;
    else if (news.type === "stalled") view?.markStale(news.message);
    else if (news.type === "resumed") view?.markLive();
    else if (news.type === "closed") {
      view?.markStale(news.failure?.message ?? "The session has ended.");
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
