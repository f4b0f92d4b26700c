// Tells the local network where an embedded relay is, and nothing about whose it is.

import { randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Answer } from "dns-packet";
import { randomNumber } from "../../../relay/src/numbers.ts";
import { type Channel, Multicast, SERVICE, subtypeOf } from "./multicast.ts";
import { fitsInUrl, type Network } from "./networks.ts";

/** Short, so that no cache outlives the relay by much. */
const TTL_SECONDS = 10;
/** How long another maker has to say that a number is its own. */
const CLAIM_MS = 100;
const MOST_CLAIMS = 5;
/** Bounds what a flood of questions can make us send for one label on one network. */
const QUIET_MS = 50;

export class Announcer {
  /** Stands where a host name would. */
  readonly #id = randomBytes(8).toString("hex");
  readonly #port: number;
  readonly #labels: () => string[];
  readonly #multicast: Multicast;
  readonly #answered = new WeakMap<Channel, Set<string>>();
  #claim: { label: string; isContested: boolean } | undefined;

  /** `labels` gives those to answer for, beside a claimed number. */
  constructor(port: number, labels: () => string[] = () => []) {
    this.#port = port;
    this.#labels = labels;
    this.#multicast = new Multicast({
      query: ({ questions = [] }, channel) => {
        const asked = new Set(questions.map(({ name }) => name.toLowerCase()));
        this.#answer(asked, channel);
      },
      response: ({ answers = [] }) => this.#watchForRival(answers),
    });
  }

  /** Why nothing can be announced, if that is so. */
  get fault(): string | undefined {
    if (this.#multicast.channels.length > 0) return undefined;
    return this.#multicast.fault?.message ?? "there is no network interface";
  }

  /**
   * Picks a code number that nobody else announces, and answers for it from then on. Five digits
   * make a clash unlikely even where a rival's answer is lost or late.
   */
  async claimNumber(pick = () => randomNumber(5)): Promise<number> {
    for (let claims = 1; ; claims++) {
      const number = pick();
      const claim = { label: String(number), isContested: false };
      this.#claim = claim;
      this.#multicast.ask(claim.label);
      await setTimeout(CLAIM_MS);
      if (!claim.isContested || claims === MOST_CLAIMS) return number;
    }
  }

  close(): void {
    this.#multicast.close();
  }

  #watchForRival(answers: Answer[]): void {
    if (!this.#claim) return;
    const { label } = this.#claim;
    const isRival = (it: Answer) =>
      it.type === "PTR" && it.name === subtypeOf(label) && it.data !== this.#instance(label);
    this.#claim.isContested ||= answers.some(isRival);
  }

  #answer(asked: Set<string>, channel: Channel): void {
    if (![...asked].some((name) => name.endsWith(SERVICE))) return;
    const labels = this.#labels().filter((label) => asked.has(subtypeOf(label)));
    const code = this.#claim?.label;
    // Only a code is listed to whoever browses: a listener would give away how many pairs it has.
    if (code && (asked.has(subtypeOf(code)) || asked.has(SERVICE))) labels.push(code);

    const answered = this.#answered.get(channel) ?? new Set();
    this.#answered.set(channel, answered);
    for (const label of labels.filter((label) => !answered.has(label))) {
      answered.add(label);
      void setTimeout(QUIET_MS).then(() => answered.delete(label));
      channel.mdns.respond(this.#records(label, channel.network));
    }
  }

  #instance(label: string): string {
    return `${label}-${this.#id}.${SERVICE}`;
  }

  #records(label: string, { family, addresses }: Network): Answer[] {
    const [instance, host, ttl] = [this.#instance(label), `${this.#id}.local`, TTL_SECONDS];
    const type = family === "IPv4" ? "A" : "AAAA";
    const usable = addresses.map(({ address }) => address).filter(fitsInUrl);
    return [
      { type: "PTR", name: subtypeOf(label), data: instance, ttl },
      { type: "PTR", name: SERVICE, data: instance, ttl },
      { type: "SRV", name: instance, data: { target: host, port: this.#port }, ttl },
      { type: "TXT", name: instance, data: ["v=1"], ttl },
      ...usable.map((data): Answer => ({ type, name: host, data, ttl })),
    ];
  }
}
