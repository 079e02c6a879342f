// Prepares the user's batch files for cmd.exe, and renders ours, which hands over to PowerShell.

/** One command of a line: up to the next &, | or bracket outside quotes. */
const COMMAND = /(?:"[^"\n]*"?|\^.|[^"&|()\n])+/g;
const TAKES_TEXT = /(^|[\s@])(echo[\s.:]|(rem|set|title|where)\s)/i;
/** The command of a `for /f` begins with a single quote or a backquote. */
const QUOTED_OR_HELPER =
  /"[^"]*"?|(?<=^['`]?|[\s@])(?:call[ \t]+)?waitcond-(stage|data|get|done|exit)(?:\.cmd)?(?=[\s<>]|$)/gi;

export const isBatchComment = (line: string) => /^[\s@]*(rem\s|::)/i.test(line);

function callHelper(command: string): string {
  const helper = [...command.matchAll(QUOTED_OR_HELPER)].find((match) => !match[0].startsWith('"'));
  if (helper === undefined) return command;
  const before = command.slice(0, helper.index);
  if (TAKES_TEXT.test(before.replace(/"[^"]*"/g, ""))) return command;
  return `${before}call "%WAITCOND_HELPERS%\\waitcond-${helper[1] ?? ""}.cmd"${command.slice(helper.index + helper[0].length)}`;
}

/**
 * The helpers are batch files, and cmd.exe never comes back from one that is run without `call`: the script would end
 * there, and well. So each use gets `call`, and a full path, which holds whatever the script does to PATH.
 * The line ends become CRLF, without which cmd.exe can miss a label.
 */
export const toBatchFile = (text: string) =>
  text
    .split(/\r?\n/)
    .map((line) => (isBatchComment(line) ? line : line.replace(COMMAND, callHelper)))
    .join("\r\n");

/** cmd.exe stops reading at `exit`. PowerShell reads the same file, from the first line that begins with #. */
export const renderBatchLauncher = (powershell: string) => String.raw`@set "WAITCOND_USERDATA=%~f0"
@"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -NonInteractive -ExecutionPolicy Bypass -Command "& ([scriptblock]::Create(([IO.File]::ReadAllText($env:WAITCOND_USERDATA) -replace '(?s)\A.*?\n(?=#)')))"
@exit /b %errorlevel%
${powershell}`;
