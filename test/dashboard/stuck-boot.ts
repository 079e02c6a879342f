// A deployment that is late, played against a server whose clock can be moved. Of 200 machines, one hangs on apt's lock,
// one dies, twelve fail alike, and three are never heard, one of them because its signal is refused.
import type { Server } from "../support/server.js";

const ids = Array.from({ length: 200 }, (_, index) => `web-${index + 1}`);
const [HUNG, DEAD, REFUSED] = ["web-137", "web-58", "web-9"];
const unheard = [REFUSED, "web-71", "web-72"];
const failing = ids.slice(160, 172);

const green = (text: string) => `\u001b[32m${text}\u001b[0m`;
const red = (text: string) => `\u001b[1;31m${text}\u001b[0m`;
const packages = ["nginx-common", "nginx", "libpq5", "ca-certificates"];

const STAGES = [
  {
    name: "cloud-init: init",
    seconds: 14,
    output: (id: string) =>
      `Cloud-init v. 22.4.2 running 'init'\n[  ${green("OK")}  ] Reached target Network is Online.\nSet the hostname to ${id}\n`,
  },
  {
    name: "installing packages",
    seconds: 48,
    output: (id: string) =>
      "+ apt-get update\nReading package lists... 0%\rReading package lists... Done\n+ apt-get install -y nginx\n" +
      (id === HUNG ? "" : packages.map((name) => `Unpacking ${name} ...\nSetting up ${name} ...\n`).join("")),
  },
  { name: "mounting /data", seconds: 9, output: () => "+ mount /dev/vdb /data\n" },
  { name: "starting nginx", seconds: 21, output: () => "+ systemctl start nginx\n" },
];
const WAITING =
  "\u001b[33mWaiting for cache lock: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 812 (unattended-upgr)\u001b[0m\n";
const NO_DISK = `${red("mount: /data: special device /dev/vdb does not exist.")}\n`;

export async function playStuckBoot(server: Server, name = "web-fleet") {
  server.clock.freeze();
  const labels = { env: "prod", release: "4.12" };
  const handle = await server.create({ name, expect: ids, count: 185, max_failures: 15, timeout: "15m", labels });
  const beat = (id: string, output: string) => server.beat(handle, `id=${id}`, output);
  const signal = (id: string, status: string, fields = {}) => server.signal(handle, { id, status, ...fields });
  await server.signal(await server.ok("PUT", `/v1/handles/${name}/tokens/${REFUSED}`), "{status:SUCCESS}");

  let booting = ids.filter((id) => !unheard.includes(id));
  for (const [index, stage] of STAGES.entries()) {
    await Promise.all(
      booting.map((id) => signal(id, "PROGRESS", { reason: stage.name }).then(() => beat(id, stage.output(id)))),
    );
    server.clock.advance(stage.seconds);
    if (index === 1) booting = booting.filter((id) => id !== HUNG);
    if (index === 2) {
      await Promise.all(
        failing.map((id) =>
          beat(id, NO_DISK).then(() => signal(id, "FAILURE", { reason: "The script exited with 32" })),
        ),
      );
      booting = booting.filter((id) => !failing.includes(id));
    }
    await beat(HUNG, index === 0 ? "" : WAITING);
  }
  await beat(DEAD, "[   94.210] Out of memory: Killed process 1 (systemd)\n");
  for (const id of booting.filter((id) => id !== DEAD)) {
    await signal(id, "SUCCESS");
    server.clock.advance(0.15);
  }
  for (let round = 0; round < 14; round++) {
    await beat(HUNG, WAITING);
    server.clock.advance(30);
  }
  await beat(HUNG, WAITING);
  return handle;
}
