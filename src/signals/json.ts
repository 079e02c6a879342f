// JSON.parse judges whether a body is JSON, but it rounds long numbers and hides a repeated key. So the members are
// then cut out of the text itself. Neither step recurses, whatever the depth.
import type { Field } from "./fields.js";
import type { Findings } from "./findings.js";
import { advise, type Example } from "./hints.js";
import { DEPTH_LIMIT, diagnoseJson, tooDeep } from "./json-diagnosis.js";

interface Member {
  readonly start: number;
  readonly colon: number;
  readonly end: number;
  readonly depth: number;
}

/** Finds where the outermost object's members are. One that the text breaks off in is left out. */
function findMembers(text: string): Member[] {
  const members: Member[] = [];
  let [start, colon, depth, deepest] = [1, -1, 0, 1];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (character === "{" || character === "[") {
      deepest = Math.max(deepest, ++depth);
    } else if (depth > 1) {
      if (character === "}" || character === "]") depth--;
    } else if (character === ":") {
      colon = at;
    } else if ((character === "," || character === "}") && colon > start) {
      members.push({ start, colon, end: at, depth: deepest });
      start = at + 1;
      deepest = 1;
    }
  }
  return members;
}

function decodeJsonText(json: string): string {
  if (!json.startsWith('"')) return json;
  return json.includes("\\") ? (JSON.parse(json) as string) : json.slice(1, -1);
}

/** Gives the JSON of an object's member as it was written. Of a repeated key, the last counts. */
export function findMember(object: string, name: string): string | undefined {
  const found = findMembers(object).findLast(
    ({ start, colon }) => decodeJsonText(object.slice(start, colon).trim()) === name,
  );
  return found && object.slice(found.colon + 1, found.end).trim();
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Gives the whole members of an object that the size limit cut off: they may say failure. */
function keepWholeMembers(text: string): string {
  return `${text.slice(0, findMembers(text).at(-1)?.end ?? 1)}}`;
}

function refuseOtherValue(json: string, findings: Findings): void {
  const refuse = (detail: string, advice: string, example: Example) =>
    findings.fault("not_an_object", detail, advise(advice, example));
  if (json.startsWith("[")) {
    refuse("The body is a JSON array.", "Send one object for each signal, with no brackets around it.", "json");
  } else if (!json.startsWith('"')) {
    refuse("The body is a bare number, true or false.", "An exit code needs its field's name.", "exitCode");
  } else if (decodeJsonText(json).trimStart().startsWith("{")) {
    refuse(
      findings.word({
        powershell:
          "The body is JSON that was encoded twice, as when ConvertTo-Json is given text that is JSON already.",
        other: "The body is JSON that was encoded twice, as when an encoder is given text that is JSON already.",
      }),
      "Encode it once, or send a form.",
      "form",
    );
  } else {
    refuse("The body is a JSON string: its double quotes were sent along.", "Leave the quotes out.", "form");
  }
}

/** Recognises what begins with a brace, a bracket or a quote, and JSON's bare values besides null. */
export function looksLikeJson(text: string): boolean {
  return /^(?:[{["'`\u2018-\u201f]|(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$)/.test(text);
}

/** Reads the members of a JSON object in the order sent, or null if the body is anything else. */
export function readJson(body: string, findings: Findings): Field[] | null {
  const sent = body.trim();
  const text = findings.has("too_large") && sent.startsWith("{") ? keepWholeMembers(sent) : sent;
  if (!isJson(text)) {
    if (!findings.cutOff) findings.add(diagnoseJson(body, findings.client));
    return null;
  }
  if (!text.startsWith("{")) {
    refuseOtherValue(text, findings);
    return null;
  }
  const fields: Field[] = [];
  for (const { start, colon, end, depth } of findMembers(text)) {
    const json = text.slice(colon + 1, end).trim();
    if (depth > DEPTH_LIMIT) findings.add(tooDeep);
    else fields.push({ name: decodeJsonText(text.slice(start, colon).trim()), text: decodeJsonText(json), json });
  }
  return fields;
}
