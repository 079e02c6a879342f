// The four parts of prom-client that are used. Its index also loads OpenTelemetry's API, a push client and cluster
// support, which together take 7 MiB.
import { createRequire } from "node:module";
import type * as Prometheus from "prom-client";

const require = createRequire(import.meta.url);

export const Counter = require("prom-client/lib/counter.js") as typeof Prometheus.Counter;
export const Gauge = require("prom-client/lib/gauge.js") as typeof Prometheus.Gauge;
export const Histogram = require("prom-client/lib/histogram.js") as typeof Prometheus.Histogram;
export const Registry = require("prom-client/lib/registry.js") as typeof Prometheus.Registry;
