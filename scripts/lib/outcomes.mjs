// Reads which tests failed, and how many did not run, from what Cargo, Vitest and Playwright print.

import { stripVTControlCharacters } from "node:util";

const NAMED_FAILURES = 12;
const FAILED = [/^test (.+) \.\.\. FAILED$/gm, /^ FAIL +(.+)/gm];
/** Playwright's last list, which leaves out the tests that passed when tried again. */
const FAILED_LIST = /^ {2}\d+ failed\n((?: {4}.+\n?)+)/m;
const NOT_RUN = [
  /^test result: .* (\d+) ignored/gm,
  /^ +Tests .*?(\d+) skipped/gm,
  /^ {2}(\d+) (?:skipped|did not run)$/gm,
];

/** @param {string} output */
export function readOutcomes(output) {
  const text = stripVTControlCharacters(output);
  /** @param {RegExp[]} patterns */
  const found = (patterns) =>
    patterns.flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match[1] ?? ""));
  const listed = FAILED_LIST.exec(text)?.[1]?.trim().split("\n") ?? [];
  const names = [...found(FAILED), ...listed].map((name) => name.replace(/─+ *$/, "").trim());
  return {
    failed: [...new Set(names)],
    notRun: found(NOT_RUN).reduce((sum, count) => sum + Number(count), 0),
  };
}

/**
 * The last lines of a run. The failed tests come at the very end, where a CI log's tail has them.
 * @param {({ name: string, passed: boolean, seconds: number, omitted: string[] }
 *   & ReturnType<typeof readOutcomes>)[]} steps
 */
export function summarise(steps) {
  const counts = { passed: 0, partial: 0, failed: 0 };
  const table = steps.map(({ name, passed, seconds, omitted, notRun }) => {
    const gaps = [...omitted, ...(notRun > 0 ? [`${notRun} tests did not run`] : [])];
    const outcome = !passed ? "failed" : gaps.length > 0 ? "partial" : "passed";
    counts[outcome]++;
    return [`${outcome.padEnd(8)}${name.padEnd(11)}${seconds} s`, ...gaps].join("; ");
  });
  const failed = steps.flatMap(({ name, passed, failed }) =>
    passed ? [] : failed.length > 0 ? failed.map((test) => `${name}: ${test}`) : [name],
  );
  const named = failed.slice(0, NAMED_FAILURES).map((test) => `FAILED ${test}`);
  if (failed.length > named.length) named.push(`and ${failed.length - named.length} more, above`);
  const totals = Object.entries(counts).map(([outcome, count]) => `${count} ${outcome}`);
  return [...table, ...named, `Steps: ${totals.join(", ")}`];
}
