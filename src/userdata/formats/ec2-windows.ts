import { unusable, type Plan } from "../wrapping.js";

export function planEc2Windows(text: string): Plan {
  throw unusable("unsupported_kind", `Not built yet: ${text.length}`, "");
}

export const planPowerShellForEc2 = planEc2Windows;
