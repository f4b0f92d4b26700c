import { expect, test } from "vitest";
import { readOutcomes, summarise } from "../lib/outcomes.mjs";

const CARGO = `test a::works ... ok
test a::breaks ... FAILED
test result: FAILED. 1 passed; 1 failed; 3 ignored; 0 measured; 0 filtered out; finished in 0.01s
`;
const VITEST = `\x1b[41m FAIL \x1b[49m web/a.test.ts > breaks
 Test Files  1 failed | 9 passed | 1 skipped (11)
      Tests  1 failed | 80 passed | 2 skipped (83)
`;
const PLAYWRIGHT = `  2 failed
    [main] › tests/a.spec.ts:3:1 › breaks ──────────
    [native] › tests/a.spec.ts:3:1 › breaks ────────
  1 flaky
    [main] › tests/a.spec.ts:9:1 › wavers ──────────
  4 skipped
  1 did not run
  7 passed (2.0s)
`;

test("each runner's failures and omissions are read", () => {
  expect(readOutcomes(CARGO)).toEqual({ failed: ["a::breaks"], notRun: 3 });
  expect(readOutcomes(VITEST)).toEqual({ failed: ["web/a.test.ts > breaks"], notRun: 2 });
  expect(readOutcomes(PLAYWRIGHT)).toEqual({
    failed: ["[main] › tests/a.spec.ts:3:1 › breaks", "[native] › tests/a.spec.ts:3:1 › breaks"],
    notRun: 5,
  });
});

const step = { name: "rust", passed: true, seconds: 1, omitted: [], failed: [], notRun: 0 };

test("a step that left something out has not passed", () => {
  const lines = summarise([step, { ...step, notRun: 2 }, { ...step, omitted: ["no vectors"] }]);
  expect(lines.at(-1)).toBe("Steps: 1 passed, 2 partial, 0 failed");
});

test("the last 15 lines name the failed tests, or else the failed step", () => {
  const failed = Array.from({ length: 40 }, (_, at) => `test ${at}`);
  const broken = { ...step, passed: false };
  const lines = summarise([{ ...broken, name: "tsc" }, { ...broken, failed }, step]).slice(-15);
  expect(lines).toEqual(
    expect.arrayContaining(["FAILED tsc", "FAILED rust: test 0", "and 29 more, above"]),
  );
});
