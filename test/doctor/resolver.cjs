// Stands in for DNS in the command's process, so that no test asks a real name server. Only wait.test has an address.
const dns = require("node:dns");

const { lookup } = dns;
dns.lookup = (host, options, callback) => {
  if (/^[\d.]+$|:/.test(host)) lookup(host, options, callback);
  else if (host === "wait.test") lookup("127.0.0.1", options, callback);
  else process.nextTick(callback, Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: "ENOTFOUND" }));
};
