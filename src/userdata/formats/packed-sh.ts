// Renders lines of sh that unpack a text and run it. They are printable ASCII.
import { toBase64Lines } from "../text.js";
import { gzipTightly, TIGHT_LIMIT_BYTES } from "./tight-gzip.js";

/** Lines are long, since a line end and an indent would cost a twentieth of the room. */
const LINE_CHARACTERS = 960;

/** The digits run from ! to ~. They lack {, so that no template engine finds a directive among them. */
const BASE = 93;
const [FIRST_DIGIT, LEFT_OUT] = ["!".charCodeAt(0), "{".charCodeAt(0)];
const LEAST_STATE = 10_000;

/** Adds each digit to a number, and gives up that number's lowest byte, in octal, whenever it has grown enough. */
const DECODER = `{for(i=1;i<=NF;i++)if($i>32&&(x=x*${BASE}+$i-${FIRST_DIGIT}-($i>${LEFT_OUT}))>=${256 * LEAST_STATE}){printf"\\\\%o",x%256;x=int(x/256)}}`;

/** Runs the decoder's steps backwards. A byte takes 1.22 characters, where base64 takes 1.33. */
function toBase93(bytes: Buffer): string {
  const digits: number[] = [];
  for (let [state, left] = [LEAST_STATE, bytes.length]; state > 0; state = Math.floor(state / BASE)) {
    if (left > 0 && state < BASE * LEAST_STATE) state = state * 256 + bytes.readUInt8(--left);
    const code = FIRST_DIGIT + (state % BASE);
    digits.push(code < LEFT_OUT ? code : code + 1);
  }
  return Buffer.from(digits.reverse()).toString();
}

const renderBase64 = (packed: Buffer) =>
  `waitcond=$(base64 -d <<'END' | gzip -dc\n${toBase64Lines(packed, LINE_CHARACTERS)}END\n) && eval "$waitcond"\n`;

/** In base64, which people know how to unpack. */
export const renderPacked = (text: string) => renderBase64(gzipTightly(text));

/** In as few characters as can be. */
export function renderDense(text: string): string {
  if (Buffer.byteLength(text) > TIGHT_LIMIT_BYTES) return renderPacked(text);
  const lines = toBase93(gzipTightly(text)).replace(new RegExp(`.{1,${LINE_CHARACTERS}}`, "g"), "$&\n");
  // The digits stand outside $( ), in which an old bash would look for their quotes' and brackets' partners.
  const decode = `waitcond(){ od -An -v -tu1 <<'E D'|awk '${DECODER}'\n${lines}E D\n}\n`;
  return `${decode}waitcond=$(printf "$(waitcond)"|gzip -dc)&&eval "$waitcond"\n`;
}
