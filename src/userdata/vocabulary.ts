// The fixed words of the userdata routes, which the command and the dashboard share.

export const userdataKinds = ["script", "cloud-init", "ignition", "powershell", "ec2-windows"] as const;
export type UserdataKind = (typeof userdataKinds)[number];

export const userdataFormats = [
  "sh",
  "mime",
  "cloud-config",
  "boothook",
  "ignition",
  "powershell",
  "ec2-windows",
] as const;
export type UserdataFormat = (typeof userdataFormats)[number];

export const logModes = ["live", "keep", "failure", "none"] as const;
export type LogMode = (typeof logModes)[number];

export const userdataEncodings = ["gzip", "base64", "gzip+base64"] as const;
export type UserdataEncoding = (typeof userdataEncodings)[number];

/** This also matches a template's name, such as setup.ps1.tpl. */
export const POWERSHELL_FILE = /\.ps1(\.\w+)?$/i;
