// Reads and writes durations and times.

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

const LIMIT_CHARACTERS = 100;

const NUMBER = String.raw`(\d+(?:\.\d+)?)`;
const PLAIN = new RegExp(`^${NUMBER}$`);
const SHORT = new RegExp(`^${UNITS.map(([unit]) => `(?:${NUMBER} ?${unit} ?)?`).join("")}$`);
const ISO_8601 = new RegExp(`^p(?:${NUMBER}d)?(?:t(?:${NUMBER}h)?(?:${NUMBER}m)?(?:${NUMBER}s)?)?$`);

/** Gives the seconds in "600", "10m", "1h30m" or "PT15M", or null for any other text. */
export function parseDuration(text: string): number | null {
  if (text.length > LIMIT_CHARACTERS) return null;
  const written = text.trim().toLowerCase();
  if (PLAIN.test(written)) return Number(written);
  const match = SHORT.exec(written) ?? ISO_8601.exec(written);
  if (match === null || !/\d/.test(written)) return null;
  const seconds = UNITS.reduce((sum, [, size], index) => sum + Number(match[index + 1] ?? 0) * size, 0);
  // 1.1 * 3600 is not quite 3960 in floating point.
  return Math.round(seconds * 1000) / 1000;
}

/** Formats a span for people, in its two largest units: "45s", "10m", "1h30m". */
export function formatDuration(seconds: number): string {
  let rest = Math.max(0, Math.round(seconds));
  const parts = UNITS.map(([unit, size]) => {
    const amount = Math.floor(rest / size);
    rest -= amount * size;
    return amount === 0 ? "" : `${amount}${unit}`;
  });
  const largest = parts.findIndex((part) => part !== "");
  return largest === -1 ? "0s" : parts.slice(largest, largest + 2).join("");
}

/** Formats a span in a sentence. */
export const formatSpan = (ms: number) => (ms < 1000 ? "under 1s" : formatDuration(ms / 1000));

/** Formats a time as RFC 3339, in UTC. */
export function formatTime(ms: number): string;
export function formatTime(ms: number | null): string | null;
export function formatTime(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}
