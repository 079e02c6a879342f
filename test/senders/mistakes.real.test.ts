// Each client loses a failure's body and breaks a failure, directly and through each proxy. None may end in a success.
import { startCaddy } from "../support/caddy.js";
import { projectText, replacing } from "../support/files.js";
import { startNginx } from "../support/nginx.js";
import { eventually, freePort } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { openWire, pathOf } from "../support/wire.js";
import { inPowerShell, inShell, useReceiver } from "./support.js";

const { server, create, rejectionsOf } = useReceiver();

const ways = {
  directly: async () => server.url,
  "through nginx": async () => {
    const port = await freePort();
    const { host } = new URL(server.url);
    const shipped = projectText("integrations/nginx/nginx.conf");
    await startNginx(
      replacing(shipped, { "node-a:8040": host, "node-b:8040": host, "8080": `127.0.0.1:${port}` }),
      port,
    );
    return `http://127.0.0.1:${port}`;
  },
  "through Caddy": async () => {
    const port = await freePort();
    await startCaddy(server.url, port);
    return `http://127.0.0.1:${port}`;
  },
};

const FAILURE = `'{"status":"FAILURE"}'`;
const BROKEN = [
  `'{"status":"FAILURE","reason":"no "b" in C:\\temp\\"}'`,
  `'{status:FAILURE}'`,
  `'{"exit_code":1,"rea'`,
];
const POST = "Invoke-RestMethod -Method POST -Uri $URL";

const clients = {
  curl: {
    sends: "$WC_NOTIFY --data-binary",
    loses: [
      '$WC_NOTIFY --data-binary "$EMPTY"',
      "$WC_NOTIFY --data-binary @missing.json",
      "true | $WC_NOTIFY --data-binary @-",
      "echo | $WC_NOTIFY --data-binary @-",
      'curl -H "Content-Type: application/json" -d "$EMPTY" "$URL"',
      'curl -X PUT "$URL"',
      'curl -X POST "$URL?id=a"',
    ],
  },
  "GNU wget": {
    sends: 'wget -qO- "$URL" --post-data',
    loses: [
      'wget -qO- --post-data "$EMPTY" "$URL"',
      'wget -qO- --post-file /dev/null "$URL"',
      'wget -qO- --method POST "$URL"',
    ],
  },
  "busybox wget": {
    sends: 'busybox wget -qO- "$URL" --post-data',
    loses: ['busybox wget -qO- --post-data "$EMPTY" "$URL"', 'busybox wget -qO- --post-file /dev/null "$URL"'],
  },
  PowerShell: {
    sends: `${POST} -ContentType application/json -Body`,
    loses: [`${POST} -Body ([pscustomobject]@{status='FAILURE'})`, `${POST} -Body $EMPTY`, `${POST} -Body @{}`, POST],
  },
};

describeWith(
  "nginx",
  "caddy",
  "wget",
  "busybox",
  "pwsh",
)("a sender's mistake", () => {
  describe.each(Object.keys(ways))("%s", (way) => {
    let url: string;
    beforeAll(async () => void (url = await ways[way]()));

    async function createHere() {
      const handle = await create();
      const moved = (text: string) => text.replace(server.url, url);
      return { ...handle, signal_url: moved(handle.signal_url), curl_cli: moved(handle.curl_cli) };
    }

    /** Runs each script for a new handle, and gives the handles as they then stand. */
    async function runEach(client: string, scripts: string[][]) {
      const handles = await Promise.all(scripts.map(createHere));
      if (client === "PowerShell") {
        const tried = (lines: string[]) => lines.map((line) => `try { ${line} } catch {}`).join("\n");
        const all = scripts.map((lines, index) => `$URL = '${handles[index].signal_url}'\n${tried(lines)}`);
        await inPowerShell(all.join("\n"), handles[0]);
      } else {
        for (const [index, lines] of scripts.entries()) await inShell(`set +e\n${lines.join("\n")}`, handles[index]);
      }
      return Promise.all(handles.map((handle) => server.read(handle)));
    }

    describe.each(Object.keys(clients))("with %s", (client) => {
      const { sends, loses } = clients[client];

      it("a lost body is refused, and the handle's reason says so", async () => {
        const refused = { state: "pending", received: 0, reason: expect.stringContaining("(empty_body)") };
        expect(
          await runEach(
            client,
            loses.map((line) => [line]),
          ),
        ).toMatchObject(loses.map(() => refused));
      });

      it("a broken failure fails, though a good success follows it", async () => {
        const scripts = BROKEN.map((body) => [`${sends} ${body}`, `${sends} '{"status":"SUCCESS"}'`]);
        const failed = { state: "failed", rejections: 1, failures: 1, reason: expect.stringContaining("malformed") };
        expect(await runEach(client, scripts)).toMatchObject(BROKEN.map(() => failed));
      });
    });

    it("curl_cli alone is a success, as are the mistakes that the manual says make the same request", async () => {
      const lines = [
        "$WC_NOTIFY",
        "$WC_NOTIFY $ARGS",
        '$WC_NOTIFY -H Content-Type: -d "$EMPTY"',
        ": >empty; $WC_NOTIFY -T empty",
      ];
      const scripts = [...lines.map((line) => [line]), ["$WC_NOTIFY", `--data-binary ${FAILURE}`]];
      expect(await runEach("curl", scripts)).toMatchObject(scripts.map(() => ({ state: "succeeded" })));
    });

    it("the curl_cli of release 0.1.0 alone is a success, or behind Caddy is refused as empty", async () => {
      const [handle] = await runEach("curl", [['curl -fisS -X POST -H Content-Type:application/json "$URL"']]);
      const causes = (await rejectionsOf(handle)).map(({ cause }) => cause);
      expect([handle.state, causes]).toEqual(way === "through Caddy" ? ["pending", ["empty_body"]] : ["succeeded", []]);
    });

    it("a body that nginx drops or finds empty leaves a bare request too, but only through nginx", async () => {
      const scripts = [[`$WC_NOTIFY -H Content-Length: -d ${FAILURE}`], ["true | $WC_NOTIFY -T -"]];
      const succeeded = (await runEach("curl", scripts)).map(({ state }) => state === "succeeded");
      expect(succeeded).toEqual(scripts.map(() => way === "through nginx"));
    });

    if (way === "through Caddy") return;

    it("a sender that closes its side at once is counted", async () => {
      const handle = await create({ count: 10 });
      for (let id = 0; id < 10; id++) {
        const head = `POST ${pathOf(handle)}?exit_code=0&id=${id} HTTP/1.1\r\nHost: x\r\nContent-Length: 0`;
        (await openWire(url)).socket.end(`${head}\r\n\r\n`);
      }
      await eventually(async () => (await server.read(handle)).state === "succeeded");
    });

    it("a GET with 9 KB of query is among the handle's rejections", async () => {
      const [handle] = await runEach("curl", [[`curl "$URL?exit_code=0&reason=${"x".repeat(9000)}"`]]);
      expect(await rejectionsOf(handle)).toMatchObject([{ code: "method_not_allowed" }]);
    });

    it("a wait that its caller has left is let go", async () => {
      const { name } = await create();
      const { socket } = await openWire(url);
      const head = `GET /v1/handles/${name}/wait?timeout=600 HTTP/1.1\r\nHost: x`;
      socket.write(`${head}\r\nAuthorization: Bearer ${server.adminKey}\r\n\r\n`);
      await server.untilParked(1);
      socket.destroy();
      await server.untilParked(0);
    });
  });
});
