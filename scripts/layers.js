// Which way imports run in src, and the lint rule that holds it. Whatever is not listed here is refused.
import { isBuiltin } from "node:module";
import { dirname, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** The rules, which touch no disk, network or database. */
const RULES = ["text/", "problems/", "signals/", "machines/", "handles/", "userdata/"];

/** Small files of the server's fixed words, which the command and the dashboard share and bundle. */
export const VOCABULARY = [
  "auth/roles.js",
  "handles/events.js",
  "handles/handle.js",
  "handles/settings/table.js",
  "machines/vocabulary.js",
  "signals/id.js",
  "signals/signal.js",
  "userdata/vocabulary.js",
];

/** What each folder may import from the others. "type" and "dynamic" allow only an import of that kind. */
const mayImport = {
  text: [],
  problems: ["text/"],
  signals: ["text/", "problems/"],
  machines: ["text/", "problems/", "signals/"],
  handles: ["text/", "problems/", "signals/", "machines/"],
  userdata: ["text/", "problems/"],
  auth: RULES,
  api: [...RULES, "auth/"],
  config: ["text/", "problems/", "userdata/"],
  threads: ["problems/"],
  store: [...RULES, "auth/"],
  engine: [...RULES, "auth/", "threads/", "store/"],
  service: [...RULES, "auth/", "api/", "threads/", "type engine/engine.js"],
  http: [...RULES, "auth/", "api/", "service/"],
  server: [...RULES, "auth/", "api/", "config/", "store/", "engine/", "service/", "http/"],
  client: ["type api/responses.js", "type handles/settings/table.js"],
  dashboard: ["text/", "client/index.js", "client/retry.js", ...VOCABULARY],
  cli: ["text/", "problems/", "client/", "config/", ...VOCABULARY, "dynamic server/"],
};

/** The packages that belong to one folder. */
const homes = {
  "better-sqlite3": "store",
  commander: "cli",
  express: "http",
  pg: "store",
  pino: "service",
  preact: "dashboard",
};

const MAY_DO_IO = ["config", "threads", "store", "engine", "service", "http", "server", "cli"];
const BUILTINS_WITHOUT_IO = ["node:buffer", "node:crypto", "node:querystring", "node:util", "node:zlib"];

const toSrcPath = (path) => relative(fileURLToPath(new URL("../src", import.meta.url)), path).replaceAll(sep, "/");
const firstPart = (path) => path.split("/")[0];

function findPackageFault(folder, name) {
  if (folder === "client") return "The client loads no package.";
  const home = homes[firstPart(name)] ?? folder;
  if (home !== folder) return `Only src/${home} may import ${name}.`;
  const doesIo = isBuiltin(name) && !BUILTINS_WITHOUT_IO.includes(name);
  return doesIo && !MAY_DO_IO.includes(folder) ? `src/${folder} does no I/O, so it may not import ${name}.` : undefined;
}

function findFileFault(folder, target, kind) {
  const allowed = mayImport[folder];
  const matches = (entry) => target.startsWith(entry) || `${kind} ${target}`.startsWith(entry);
  if (firstPart(target) === folder || allowed.some(matches)) return undefined;
  return `src/${folder} may import only: ${allowed.join(", ") || "its own files"}.`;
}

export const layersRule = {
  create(context) {
    const folder = firstPart(toSrcPath(context.filename));
    if (!Object.hasOwn(mayImport, folder)) {
      return { Program: (node) => context.report({ node, message: `Give src/${folder} a row in scripts/layers.js.` }) };
    }

    function check({ source }, kind) {
      if (typeof source?.value !== "string") return;
      const message = source.value.startsWith(".")
        ? findFileFault(folder, toSrcPath(resolve(dirname(context.filename), source.value)), kind)
        : findPackageFault(folder, source.value);
      if (message !== undefined) context.report({ node: source, message });
    }

    return {
      ImportDeclaration: (node) => check(node, node.importKind),
      "ExportNamedDeclaration, ExportAllDeclaration": (node) => check(node, node.exportKind),
      ImportExpression: (node) => check(node, "dynamic"),
      TSImportType: (node) => check(node, "type"),
    };
  },
};
