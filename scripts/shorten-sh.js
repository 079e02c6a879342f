// Makes the Linux agents smaller, by giving their functions and variables short names and dropping spaces.
// It is no general minifier. It holds for guest/sh, which keeps to these rules:
// - There are no here-documents and no backquotes, and a comment has a line of its own.
// - A function is called by its name at the start of a command or of a trap. Those named check_ may be passed on.
// - A variable is set by `name=`, `read` or `for`. One that is set otherwise, exported or in upper case keeps its name.
// - A quoted argument of awk that has a brace in it is its program.

const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/** Words after which a command begins. */
const OPENERS = new Set(["if", "then", "elif", "else", "while", "until", "do", "{", "!"]);
const AWK_WORDS = new Set(
  `break continue delete do else exit for function getline if in next print printf return while
   close gsub index int length match split sprintf sub substr system tolower toupper`.split(/\s+/),
);

/** Gives the commonest names the shortest spellings. A digit keeps the longer ones from being a command's name. */
function rankNames(uses) {
  const counts = new Map();
  for (const name of uses) counts.set(name, (counts.get(name) ?? 0) + 1);
  const spell = (rank) => LETTERS[rank % LETTERS.length] + (Math.floor(rank / LETTERS.length) || "");
  return new Map([...counts].sort((a, b) => b[1] - a[1]).map(([name], rank) => [name, spell(rank)]));
}

/** `given` are the variables that come from outside the program. */
export function shortenAwk(program, given = []) {
  // A slash after a value divides. Any other begins a pattern.
  const token = /"(?:\\.|[^"\\])*"|(?<![\w)\]] ?)\/(?:\\.|\[\^?\]?[^\]]*\]|[^/\\])+\/|\w+|\+\+|--|[^]/g;
  const tokens = program.trim().replaceAll("\\\n", "").match(token);
  const names = rankNames(
    tokens.filter((word) => /^[a-z]/.test(word) && !AWK_WORDS.has(word) && !given.includes(word)),
  );
  function isNeeded(gap, before = "", after = "") {
    if (gap === "\n") return before !== "{" && after !== "}";
    // Without its space, a variable before a bracket would be a call.
    if (/\w$/.test(before)) return /^\w/.test(after) || (after === "(" && !/^(if|for|while)$/.test(before));
    return /[+-]$/.test(before) && /^[+-]/.test(after);
  }
  return tokens
    .filter((word, at) => !/^\s$/.test(word) || isNeeded(word, tokens[at - 1], tokens[at + 1]))
    .map((word) => names.get(word) ?? word)
    .join("");
}

// The first pass puts these marks around what may be renamed.
const markVariable = (name) => `«${name}»`;
const markCommand = (name) => `‹${name}›`;

/** Gives the program with its marks and without needless spaces, and adds to the sets in `found`. */
function markNames(source, found) {
  let at = 0;
  function take(pattern) {
    const sticky = new RegExp(pattern.source, "y");
    sticky.lastIndex = at;
    const [text] = sticky.exec(source) ?? [];
    at += text?.length ?? 0;
    return text;
  }
  function expect(pattern) {
    const text = take(pattern);
    if (text === undefined) throw new Error(`Cannot shorten the shell text at: ${source.slice(at, at + 60)}`);
    return text;
  }

  function readArithmetic() {
    let text = "";
    for (let depth = 0; depth > 0 || !take(/\)\)/);) {
      const piece = readExpansion() ?? expect(/\w+|[^]/);
      depth += Number(piece === "(") - Number(piece === ")");
      // `a + $(b) + 0` must not become `a++0` when b prints nothing.
      if (piece !== " " || source.startsWith("$(cat", at)) text += /^[a-z]/.test(piece) ? markVariable(piece) : piece;
    }
    return text;
  }

  function readExpansion() {
    if (take(/\$\(\(/)) return `$((${readArithmetic()}))`;
    if (take(/\$\(/)) return `$(${readCommands()}${expect(/\)/)}`;
    if (take(/\$\{/)) return `\${${markVariable(expect(/\w+|[#@*]/))}${readText(/\}/, true)}${expect(/\}/)}`;
    return take(/\$\$/) ?? take(/\$[a-z]\w*/)?.replace(/\w+/, markVariable);
  }

  /** Reads up to what `end` matches. Quotes count unless this is already between double quotes. */
  function readText(end, hasQuotes) {
    let text = "";
    while (at < source.length && !end.test(source[at])) {
      if (hasQuotes && take(/"/)) text += `"${readText(/"/, false)}${expect(/"/)}`;
      else text += (hasQuotes ? take(/'[^']*'/) : undefined) ?? readExpansion() ?? expect(/\\[^]|[^]/);
    }
    return text;
  }

  const readWord = () => readText(/[ \n;&|()<>]/, true);

  function markArgument(word, earlier) {
    const [command] = earlier;
    if (command === "export") found.kept.add(word);
    if ((command === "read" && /^[a-z]/.test(word)) || (command === "for" && earlier.length === 1)) {
      found.variables.add(word);
      return markVariable(word);
    }
    if (command === "trap" && earlier.length === 1 && /^['a-z]/.test(word))
      return word.replace(/[^']+/, (commands) => markNames(commands, found));
    if (command === "awk" && /^'[^]*\{/.test(word)) {
      const given = earlier.map((argument) => argument.split("=")[0]);
      return `'${shortenAwk(word.slice(1, -1), given)}'`;
    }
    return word;
  }

  function readCase() {
    let text = `case ${(expect(/ /), readWord())} in `;
    expect(/ in\s/);
    while (!take(/\s*esac\b/)) {
      do text += (take(/\s*/), readWord()) + expect(/ ?[|)]/).trim();
      while (text.endsWith("|"));
      text += `${readCommands()}${expect(/;;/)}`;
    }
    return `${text}esac`;
  }

  /** Reads up to a bracket or `;;` that is not its own. */
  function readCommands() {
    let [text, words] = ["", []];
    const addWord = (word) => (text += /(^|[\n&|]|\(\))$/.test(text) ? word : ` ${word}`);
    for (take(/\s*/); at < source.length && !/^(\)|;;)/.test(source.slice(at, at + 2)); take(/( |\\\n)*/)) {
      const redirection = take(/\d?(>>|[<>]&?)/);
      const separator = redirection ?? take(/(&&|\|\||\|)\s*|&\n?|[;\n]/);
      if (redirection !== undefined) {
        text += `${/^\d/.test(redirection) || /[\d&]$/.test(text) ? " " : ""}${redirection}${readWord()}`;
      } else if (separator !== undefined) {
        // After a word such as `then`, a line's end means nothing.
        if (words.length > 0 || /[&|]/.test(separator)) text += separator.trim().replace(/^;?$/, "\n");
        words = [];
      } else if (take(/\(\)/)) {
        found.functions.add(words.pop());
        text += "()";
      } else if (take(/\(/)) {
        text += `${/[\n&|)]$/.test(text) ? "" : " "}(${readCommands()}${expect(/\)/)}`;
        words = [")"];
      } else if (words.length > 0) {
        const word = readWord();
        addWord(markArgument(word, words.slice(words.findIndex((each) => !each.includes("=")))));
        words.push(word);
      } else {
        const word = readWord();
        const [, assigned] = /^(\w+)=/.exec(word) ?? [];
        if (assigned === undefined) addWord(word === "case" ? readCase() : word.replace(/^\w+$/, markCommand));
        else addWord(word.replace(assigned, markVariable));
        if (assigned !== undefined) found.variables.add(assigned);
        // An assignment may be followed by another, or by a command.
        if (!OPENERS.has(word) && (assigned === undefined || !/^ [^;&|]/.test(source.slice(at, at + 2))))
          words.push(word);
      }
    }
    return text;
  }

  const text = readCommands();
  if (at < source.length) expect(/$/);
  return text;
}

/** The files share their names, so they are shortened together. A name that `settings` has is kept. */
export function shortenSh(files, settings) {
  const found = { variables: new Set(), functions: new Set(), kept: new Set(settings.match(/^\w+(?==|\()|await/gm)) };
  const marked = files.map((file) => markNames(file, found));
  const listUses = (pattern, own) =>
    (marked.join("").match(pattern) ?? []).filter((name) => own.has(name) && !found.kept.has(name));
  const variables = rankNames(listUses(/(?<=«)[a-z]\w*/g, found.variables));
  const functions = rankNames(listUses(/(?<=‹)(?!check_)\w+/g, found.functions));
  // The underscore keeps a variable apart from those of the userdata's environment.
  return marked.map((file) =>
    file
      .replace(/«(.*?)»/g, (_, name) => (variables.has(name) ? `_${variables.get(name)}` : name))
      .replace(/‹(.*?)›/g, (_, name) => functions.get(name) ?? name),
  );
}
