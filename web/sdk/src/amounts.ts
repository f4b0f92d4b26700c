// Amounts in words.

const PREFIXES = ["", "k", "M", "G", "T", "P"];

export function formatBytes(bytes: number): string {
  let [value, power] = [bytes, 0];
  while (value >= 999.5 && power < PREFIXES.length - 1) [value, power] = [value / 1000, power + 1];
  return `${value.toFixed(power > 0 && value < 99.95 ? 1 : 0)} ${PREFIXES[power]}B`;
}

export function count(number: number, noun: string): string {
  const digits = String(number).replace(/\B(?=(\d{3})+$)/g, ",");
  return `${digits} ${noun}${number === 1 ? "" : "s"}`;
}
