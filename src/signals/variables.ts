// Recognises a variable that was sent in place of its value. Its syntax tells which shell or template it was meant for.
import type { Client } from "./client.js";
import { advise, type Advice } from "./hints.js";

/** $NAME, $?, ${NAME}, $(cmd), $env:NAME, %NAME% or {{ name }}, anywhere in a text. */
const VARIABLE = /\$[A-Za-z_?{(]|%[A-Za-z_]\w{0,63}%|\{\{/;

export const looksUnexpanded = (text: string) => VARIABLE.test(text);

export const USE_LAST_EXIT_CODE = "In PowerShell the exit code is $LASTEXITCODE, once a program has run.";

/** Says how to get the value of the variable in a text. It gives no line where it knows no shell to write one for. */
export function adviseOnVariable(text: string, client: Client): Advice {
  const syntax = VARIABLE.exec(text)?.[0][0];
  if (syntax === "{") return { hint: "Render the template before the line runs." };
  if (syntax === "%") {
    const onlyCmd = "Only cmd.exe expands a name between percent signs, such as %ERRORLEVEL%.";
    return client === "powershell"
      ? advise(`${onlyCmd} ${USE_LAST_EXIT_CODE}`, "exitCode")
      : { hint: `${onlyCmd} Run the line from a batch file, or through cmd /c.` };
  }
  if (client === "powershell" || /\$(?:LASTEXITCODE|env:)/i.test(text)) {
    const hint = `Use double quotes, since PowerShell expands nothing inside single ones. ${USE_LAST_EXIT_CODE}`;
    return { ...advise(hint, "exitCode"), isInPowerShell: true };
  }
  return client === "other"
    ? advise("No shell ran the line. Have the program put in the value itself.", "exitCode")
    : advise("Use double quotes, since a shell expands nothing inside single ones.", "exitCode");
}
