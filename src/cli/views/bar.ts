import type { HandleSummary } from "../../client/index.js";
import { bold, dim, styled, type Line } from "../screen/text.js";
import { timeLeft } from "./handle.js";

const BAR_COLUMNS = 20;

export function progressBar(handle: HandleSummary, nameColumns: number, nowMs: number): Line {
  const { name, received, count, failures, rejections } = handle;
  // Rounded down, so that the bar is full only when the count is.
  const filled = Math.floor(Math.min(received / count, 1) * BAR_COLUMNS);
  return [
    bold(name.padEnd(nameColumns)),
    "  ",
    styled("green", "█".repeat(filled)),
    dim("░".repeat(BAR_COLUMNS - filled)),
    `  ${received}/${count}`,
    styled("red", failures === 0 ? "" : `  ${failures} failed`),
    styled("red", rejections === 0 ? "" : `  ${rejections} refused`),
    dim(`  ${timeLeft(handle, nowMs)}`),
  ];
}
