// The packed package on a real machine, under the systemd unit, installed as the manual says. The tests share one
// guest and run in order. They need the npm registry.
import { jest } from "@jest/globals";
import { codeBlocks, projectPath, replacing } from "../support/files.js";
import { eventually, run, scratchFolder } from "../support/processes.js";
import { ltsNode } from "../support/tools.js";
import { BOOT_LIMIT_MS, describeWithGuest } from "./guest.js";
import { bootWithShell } from "./shell.js";

jest.setTimeout(2 * BOOT_LIMIT_MS);

const DATA = "/var/lib/waitcond";
const GUEST_ADDRESS = "10.0.2.15";
/** conda-forge's Node looks for OpenSSL's settings where it was first installed, which may be in a home folder. */
const RELOCATE_NODE = `mkdir /etc/systemd/system/service.d
printf '[Service]\\nEnvironment=OPENSSL_CONF=/dev/null\\n' >/etc/systemd/system/service.d/openssl.conf
systemctl daemon-reload`;

/** The guest reaches no registry, so the package is installed here, and handed over with Node as its /usr/local. */
async function packUsrLocal() {
  const [files, prefix] = [scratchFolder(), scratchFolder()];
  const lines = `cd "$1"
    npm install --global --ignore-scripts --prefix "$1" "./$(npm pack --ignore-scripts --silent "$2")"
    tar cf "$3/local.tar" bin lib -C "$4" bin/node $(cd "$4" && find lib -maxdepth 1 -name '*.so*')`;
  const env = { PATH: `${ltsNode}/bin:${process.env.PATH}` };
  expect(await run("sh", ["-ec", lines, "sh", prefix, projectPath(), files, ltsNode], { env })).toMatchObject({
    code: 0,
  });
  return files;
}

describeWithGuest("under systemd, the installed package", () => {
  let guest: Awaited<ReturnType<typeof bootWithShell>>;

  const patiently = (lines: string) => eventually(async () => (await guest.shell(lines), true), BOOT_LIMIT_MS / 2);
  const untilReady = () => patiently("sleep 1; curl -fsS 127.0.0.1:8040/readyz");
  const unit = (property: string) => guest.shell(`systemctl show waitcond --value --property ${property}`);
  const api = (path: string, flags = "") =>
    guest.shell(`curl -fsS -H "Authorization: Bearer $(cat ${DATA}/admin-key)" ${flags} 127.0.0.1:8040${path}`);
  const read = async (name: string) => JSON.parse(await api(`/v1/handles/${name}`));
  const create = async (name: string, settings: object) =>
    JSON.parse(await api(`/v1/handles/${name}`, `-X PUT --json '${JSON.stringify(settings)}'`));
  const signal = (handle, id: string) => guest.shell(`curl -fsS -d status=SUCCESS -d id=${id} ${handle.signal_url}`);
  const untilParked = () =>
    eventually(async () => /^waitcond_waiters\S* 1$/m.test(await api("/metrics")), BOOT_LIMIT_MS / 2);

  beforeAll(async () => {
    guest = await bootWithShell(await packUsrLocal(), RELOCATE_NODE);
    await guest.shell("mount -o ro /dev/vdb /mnt; tar xf /mnt/local.tar -C /usr/local");
    const [install] = codeBlocks("docs/operating.md")["Run it under systemd"];
    // The guest has no npm.
    const changes = { "10.0.0.5": GUEST_ADDRESS, "$(npm root --global)": "/usr/local/lib/node_modules" };
    expect(await guest.shell(replacing(install, changes))).toContain("admin");
  }, 2 * BOOT_LIMIT_MS);

  it("runs confined, with no warning from itself or from systemd", async () => {
    expect(await guest.shell("systemd-analyze verify waitcond.service")).toBe("");
    await guest.shell("systemd-analyze security --threshold=20 waitcond.service");
    const pid = await unit("MainPID");
    expect(await guest.shell(`stat -c '%U %a' /proc/${pid} ${DATA}`)).toBe("waitcond 555\nwaitcond 700");
    expect(await guest.shell(`cat /proc/${pid}/limits`)).toMatch(/open files +65536/);
    const log = await guest.shell("journalctl --unit waitcond --output cat");
    expect(log).toContain('"listening"');
    expect(log).not.toMatch(/"level":"(warn|error)"/);
  });

  it("serves the dashboard, and wraps userdata", async () => {
    await create("wrapped", {});
    expect(await api("/")).toContain("<title>");
    expect(await api("/v1/handles/wrapped/userdata", "--data-binary $'#cloud-config\\nruncmd: [date]'")).toContain(
      GUEST_ADDRESS,
    );
  });

  it("keeps a wait through a reload, a kill and a stop", async () => {
    const handle = await create("web", { count: 3, timeout: "6h" });
    await guest.shell(`(waitcond wait web --data-dir ${DATA} || echo "exit $?"; echo ended) &>/root/waited &`);
    await untilParked();
    const pid = await unit("MainPID");
    await guest.shell("systemctl reload waitcond");
    await signal(handle, "a");
    expect(await unit("MainPID")).toBe(pid);

    await guest.shell(`kill -9 ${pid}`);
    await untilReady();
    expect(await unit("NRestarts")).toBe("1");
    await untilParked();
    await signal(handle, "b");

    await guest.shell("systemctl stop waitcond");
    expect([await unit("Result"), await unit("ExecMainCode"), await unit("ExecMainStatus")]).toEqual([
      "success",
      "1",
      "0",
    ]);
    await guest.shell("systemctl start waitcond");
    await untilReady();
    expect(await read("web")).toMatchObject({ state: "pending", received: 2, deadline: handle.deadline });
    await signal(handle, "c");
    await patiently("sleep 1; grep ended /root/waited");
    expect(await guest.shell("cat /root/waited")).toMatch(/web succeeded: 3 of 3 received\nended$/);
  });

  it.each([
    ["a reboot", "systemctl reboot"],
    // This syncs nothing, so whatever the server has not synced is lost.
    ["a crash of the machine", "echo b >/proc/sysrq-trigger"],
  ])("keeps counts, tokens and deadlines through %s", async (title, command) => {
    const name = title.replaceAll(" ", "-");
    const handle = await create(name, { count: 2, timeout: "6h" });
    const brief = await create(`${name}-brief`, { timeout: "6h" });
    await signal(handle, "a");
    await api(`/v1/handles/${brief.name}`, `-X PATCH --json '{"timeout": 20}'`);
    await guest.restartBy(command);
    await untilReady();

    const { token, deadline } = handle;
    expect(await read(name)).toMatchObject({ state: "pending", received: 1, token, deadline });
    await signal(handle, "a");
    expect(await read(name)).toMatchObject({ received: 1 });
    await signal(handle, "b");
    expect(await read(name)).toMatchObject({ state: "succeeded" });
    expect(JSON.parse(await api(`/v1/handles/${brief.name}/wait?timeout=60`))).toMatchObject({ state: "timed_out" });
  });

  it("fails to start with a bad setting, and is ready once a start has returned", async () => {
    await guest.shell("echo WAITCOND_LOG_LEVEL=loud >>/etc/waitcond/waitcond.env");
    expect(await guest.attempt("systemctl restart waitcond")).toMatchObject({ code: 1 });
    await guest.shell("sed -i /loud/d /etc/waitcond/waitcond.env; systemctl restart waitcond");
    await api("/readyz");
  });

  it("takes a backup inside the unit's sandbox, which the manual's steps restore", async () => {
    const handle = await create("saved", { timeout: "6h" });
    await guest.shell(`install -d -o waitcond /var/backups/waitcond
      sed -E -e 's|^Type=.*|Type=oneshot\\nReadWritePaths=/var/backups/waitcond|' -e '/^(Restart|Runtime|ExecReload)/d' \\
        -e 's|waitcond serve|waitcond backup /var/backups/waitcond/monday.db|' \\
        /etc/systemd/system/waitcond.service >/run/systemd/system/backup.service
      systemctl start backup || { journalctl --unit backup; false; }`);
    await signal(handle, "lost");

    await guest.shell(`systemctl stop waitcond
      runuser -u waitcond -- sh -e <<'END'\n${codeBlocks("docs/backups.md").Restore[0]}END
      systemctl start waitcond`);
    await untilReady();
    expect(await read("saved")).toMatchObject({ state: "pending", received: 0 });
    await signal(handle, "a");
    expect(await read("saved")).toMatchObject({ state: "succeeded" });
  });
});
