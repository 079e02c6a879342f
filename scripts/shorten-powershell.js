// Makes the Windows agent smaller, which leaves about 1 KB more of EC2's 16 KB to the user's script.
// It is no general minifier. It holds for guest/windows, which keeps to these rules:
// - A variable's name begins in lower case, unless it must stay as it is.
// - A function of its own is called by its full name, with arguments by position. Those named Assert- are looked up.

const KEPT_NAMES = new Set(["args", "input", "null", "true", "false", "env", "global", "waitcond"]);
const LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** A quoted text, which is kept, or spaces that mean nothing. */
const QUOTED_OR_SPACE =
  /('[^'\n]*'|"[^"\n]*")|(?<=[{},;|=]|\b(?:if|elseif|foreach|while)) | (?=[{}|]|= )|(?<=\{)\n|\n(?=\})/g;

/** Gives a, b, … z, ba, bb and so on, and the same for a name that it has seen. */
function makeNamer() {
  const spell = (index) =>
    (index < LETTERS.length ? "" : spell(Math.floor(index / LETTERS.length))) + LETTERS.charAt(index % LETTERS.length);
  const names = new Map();
  return (name) => {
    const short = names.get(name) ?? spell(names.size);
    names.set(name, short);
    return short;
  };
}

/** The files share their names, so they are shortened together. */
export function shortenPowerShell(files) {
  const [nameVariable, nameFunction] = [makeNamer(), makeNamer()];
  const functions = new Set(files.join("").match(/(?<=^function )(?!Assert-)[A-Z]\w+-\w+/gm));
  return files.map((file) =>
    file
      .replace(QUOTED_OR_SPACE, "$1")
      .replace(/(?<=[$@])[a-z]\w*/g, (name) => (KEPT_NAMES.has(name) ? name : nameVariable(name)))
      .replace(/\b[A-Z]\w+-\w+/g, (name) => (functions.has(name) ? `_${nameFunction(name)}` : name)),
  );
}
