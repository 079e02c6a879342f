/** The programs in guest/, shrunk. scripts/build-guest.js makes this module. */
export const guestPrograms: Readonly<
  Record<
    | "sh/install.sh"
    | "sh/ready.sh"
    | "sh/script.sh"
    | "sh/bash-prelude.bash"
    | "sh/cloud-init.sh"
    | "sh/cloud-init.awk"
    | "sh/ignition.sh",
    string
  >
>;
