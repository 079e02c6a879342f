/** The programs in guest/, shrunk. scripts/build-guest.js makes this module. */
export const guestPrograms: Readonly<
  Record<
    | "sh/install.sh"
    | "sh/ready.sh"
    | "sh/script.sh"
    | "sh/bash-prelude.bash"
    | "sh/cloud-init.sh"
    | "sh/cloud-init.awk"
    | "sh/ignition.sh"
    | "windows/install.ps1"
    | "windows/unpack.ps1"
    | "windows/find.ps1"
    | "windows/agent.ps1"
    | "windows/checks.ps1"
    | "windows/ca.cs",
    string
  >
>;
