import { expect, test } from "vitest";
import { Client, useRelay } from "./client.ts";
import { RUNTIMES } from "./runtimes.ts";

/** What a joiner's client makes of each changed, dropped or added digit, and of each swap. */
function slipsOf(number: number): number[] {
  const digits = [...String(number)];
  const slips = [..."0123456789"].map((digit) => [...digits, digit]);
  for (const [at, own] of digits.entries()) {
    slips.push(digits.toSpliced(at, 1));
    for (const digit of "0123456789") {
      slips.push(digits.with(at, digit), digits.toSpliced(at, 0, digit));
    }
    for (const [to, other] of digits.entries()) slips.push(digits.with(at, other).with(to, own));
  }
  return slips.map((slip) => Number(slip.join(""))).filter((slip) => slip !== number);
}

for (const { name, start } of RUNTIMES) {
  const relay = useRelay(start);

  test(`on ${name}, no slip connects any of 30 waiting codes`, async () => {
    const makers = Array.from({ length: 30 }, () => new Client(relay, "new"));
    const numbers = await Promise.all(makers.map(async (it) => Number((await it.welcomed()).room)));
    expect(numbers.flatMap(slipsOf).filter((slip) => numbers.includes(slip))).toEqual([]);
  });
}
