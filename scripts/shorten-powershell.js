// Makes the Windows agent smaller, which leaves about 1.5 KB more of EC2's 16 KB to the user's script.
// It is no general minifier. It holds for guest/windows, which keeps to these rules:
// - A variable's name begins in lower case, unless it must stay as it is.
// - A function of its own is called by its full name, with arguments by position. Those named Assert- are looked up.
// - A function sets each variable before it reads it, unless that one is set outside all functions.
// - A block that is given to a function is run by that function itself, as `& $name`.

const KEPT_NAMES = new Set(["args", "input", "null", "true", "false", "env", "global", "waitcond"]);
const LOCAL_NAMES = [..."abcdefghijklmnopq"];
const SHARED_NAMES = [..."rstuvwxy", ...LOCAL_NAMES.map((letter) => `z${letter}`)];
/** An alias would go before a function, so these are names that no script is likely to give one. */
const FUNCTION_NAMES = [..."_z"].flatMap((first) =>
  [..."abcdefghijklmnopqrstuvwxyz0123456789"].map((second) => first + second),
);

const VARIABLE = /(?<=[$@]|\$\{)[a-z]\w*/g;
const QUOTED = /'[^'\n]*'|"[^"\n]*"/.source;

const OPERATOR = "-(?:eq|ne|[gl][te]|and|b?or|is|as|join|split|c?replace|c?match|(?:not)?(?:in|match|like|contains))";

/** A quoted text, which is kept, or a space or line end that means nothing. */
const QUOTED_OR_SPACE = new RegExp(
  [
    `(${QUOTED})`,
    /(?<=[{},;|=]|\b(?:if|elseif|foreach|while|for|switch)) | (?=[{}|]|\+?= )|(?<=\{)\n|\n(?=\}|else)/.source,
    / (?=[-+*] )|(?<= [-+*]) /.source,
    ` (?=${OPERATOR} )|(?<=${OPERATOR}) (?=[$('"[!])`,
  ].join("|"),
  "g",
);

/** Aliases that every PowerShell has, on every system. */
const ALIASES = {
  "ForEach-Object": "%",
  "Where-Object": "?",
  "Select-Object": "select",
  "Select-String": "sls",
  "Get-ChildItem": "gci",
  "Get-Command": "gcm",
  "Get-Process": "gps",
  "Out-Host": "oh",
};

/** Gives the next of `shorts`, and the same for a name that it has seen. */
function makeNamer(shorts) {
  const names = new Map();
  return (name) => {
    if (!names.has(name)) names.set(name, shorts[names.size]);
    if (names.get(name) === undefined) throw new Error(`No short name is left for ${name}.`);
    return names.get(name);
  };
}

/** Cuts a file into its functions and what is between them. */
function splitAtFunctions(file) {
  const pieces = [""];
  let depth = 0;
  for (const line of file.split(/(?<=\n)/)) {
    if (line.startsWith("function ")) pieces.push("");
    pieces[pieces.length - 1] += line;
    if (!pieces.at(-1).startsWith("function ")) continue;
    const code = line.replace(new RegExp(QUOTED, "g"), "");
    depth += code.split("{").length - code.split("}").length;
    if (depth === 0) pieces.push("");
  }
  return pieces;
}

/** The files share their names, so they are shortened together. */
export function shortenPowerShell(files) {
  const [nameShared, nameFunction] = [makeNamer(SHARED_NAMES), makeNamer(FUNCTION_NAMES)];
  const functions = new Set(files.join("").match(/(?<=^function )(?!Assert-)[A-Z]\w+-\w+/gm));
  const pieces = files.map(splitAtFunctions);
  const outside = pieces.flat().filter((piece) => !piece.startsWith("function "));
  const shared = new Set(outside.join("").match(/(?<=^\$|^param\(\$)[a-z]\w*(?= =|\))/gm));

  // Every function uses the same few names, which packs far better. But a block sees the variables of the function
  // that runs it, so those must hide none of its own.
  function renameVariables(piece) {
    const nameLocal = /^function [^]*& \$[a-z]\w*(\n| \})/.test(piece) ? nameShared : makeNamer(LOCAL_NAMES);
    return piece.replace(VARIABLE, (name) =>
      KEPT_NAMES.has(name) ? name : (shared.has(name) ? nameShared : nameLocal)(name),
    );
  }

  return pieces.map((file) => {
    const renamed = file
      .map(renameVariables)
      .join("")
      .replace(/\b[A-Z]\w+-\w+/g, (name) => (functions.has(name) ? nameFunction(name) : (ALIASES[name] ?? name)));
    return renamed.replace(QUOTED_OR_SPACE, "$1");
  });
}
