// The numbers that begin codes. Someone who mistypes one must not reach a stranger's code, which
// their wrong guess would spend.

/** Two apart, so that a dropped or added digit gives a length that no number has. */
export const NUMBER_LENGTHS = [3, 5, 7, 9];

/**
 * As in an ISBN: each place has its own weight and the modulus is prime, so changing one digit, or
 * swapping any two, changes the sum. Weights count from the right, so leading zeros add nothing.
 */
export function passesCheck(number: number): boolean {
  const digits = [...String(number)].reverse();
  return digits.reduce((sum, digit, place) => sum + Number(digit) * (place + 1), 0) % 11 === 0;
}

export function randomNumber(length: number): number {
  const lowest = 10 ** (length - 1);
  for (;;) {
    const [random = 0] = crypto.getRandomValues(new Uint32Array(1));
    const number = lowest + (random % (9 * lowest));
    if (passesCheck(number)) return number;
  }
}
